use replay_runtime::evidence::{EntryStatus, RunStatus};

use crate::process::fixture;

crate::tests! {
    fn a_known_failure_does_not_fail_the_run_or_count_as_a_pass() {
        let ran = fixture("all_known", &[]);
        let report = ran.assert(0, "ignored (known failure: no column)").report();
        assert_eq!((report.status, report.totals.known_failures, report.totals.passed), (RunStatus::Passed, 6, 12));
    }

    fn a_second_bug_in_the_same_entry_still_fails() {
        assert_eq!(fixture("one_known", &[]).assert(1, "6 failed").causes(), ["wrong/get_session/changed/events[*].branch"]);
    }

    fn one_that_starts_passing_fails_the_run_unless_it_is_flaky() {
        let ran = fixture("mended", &[]);
        assert_eq!(ran.assert(1, "no longer shows").names(EntryStatus::Failed), ["wrong::fixtures::tagged::two_handles"]);
        assert!(!ran.output.contains("--exact"), "{}", ran.output);
        fixture("flaky", &[]).assert(0, "18 passed");
    }

    fn a_run_of_some_of_its_entries_does_not_judge_it() {
        fixture("mended", &["::clean"]).assert(0, "3 passed");
    }
}
