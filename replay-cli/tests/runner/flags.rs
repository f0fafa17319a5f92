use std::fs;
use std::process::Command;

use replay_runtime::evidence::{EntryStatus, Report, RunStatus};
use serde_json::Value;
use tempfile::TempDir;

use crate::fixtures::{self, LOSES_TAGS};
use crate::process::{REPLAY, fixture, fixture_command, run};

fn without_times(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !name.ends_with("_ms") && name != "generated_at");
            fields.values_mut().for_each(without_times);
        }
        Value::Array(items) => items.iter_mut().for_each(without_times),
        _ => {}
    }
}

crate::tests! {
    fn a_filter_runs_its_entries_and_no_others() {
        let ran = fixture("right", &["sqlite::"]);
        let modes = ["clean", "crash", "fail_after", "fail_before", "reopen", "two_handles"];
        let names = ["counting", "remembering", "tagged"].map(|case| modes.map(|mode| format!("sqlite::fixtures::{case}::{mode}")));
        assert_eq!(ran.assert(0, "18 passed").names(EntryStatus::Passed), names.concat());
        assert_eq!(ran.report().entries.len(), 18);
        ran.assert_left_nothing();
        let several = fixture("right", &["tagged::clean", "remembering::cancel", "--skip", "sqlite", "--no-capture"]);
        assert_eq!(several.names(EntryStatus::Passed), ["inmemory::fixtures::remembering::cancel", "inmemory::fixtures::tagged::clean"]);
    }

    fn a_filter_that_matches_nothing_is_empty() {
        assert_eq!(fixture("right", &["nothing"]).assert(0, "0 passed").report().status, RunStatus::Empty);
        let mut command = Command::new(REPLAY);
        run(command.args(["run", "--backend", "inmemory", "no such entry"]), TempDir::new().unwrap()).assert(2, "no entry ran");
    }

    fn a_failing_run_writes_a_report_that_its_schema_accepts() {
        let ran = fixture("lossy", &[]);
        ran.assert(1, r#"s1.user("x", tag: "t");"#);
        assert_eq!(ran.causes(), ["wrong/get_session/changed/events[*].branch", LOSES_TAGS]);
        let report = ran.report();
        assert_eq!((report.status, report.totals.failed, report.findings[1].entries.len()), (RunStatus::Failed, 6, 6));
        assert_eq!(report.unused_rules.iter().map(|unused| &unused.rule.reason[..]).collect::<Vec<_>>(), ["never needed"]);
        let written: Value = serde_json::from_slice(&fs::read(ran.folder.path().join("out.json")).unwrap()).unwrap();
        jsonschema::validate(&Report::json_schema(), &written).unwrap();

        let failed = report.entries.iter().find(|entry| entry.status == EntryStatus::Failed).unwrap();
        let flags = shlex::split(failed.rerun.split_once(" -- ").unwrap().1).unwrap();
        let again = fixture("lossy", &flags.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(again.assert(1, "0 passed; 1 failed").report().entries[0].diffs, failed.diffs);
    }

    fn two_runs_give_the_same_report_apart_from_times() {
        let [first, second] = [(); 2].map(|()| {
            let mut report = serde_json::json!(fixture("lossy", &["--skip", "crash"]).report());
            without_times(&mut report);
            report
        });
        assert_eq!(first, second);
    }

    fn a_report_that_cannot_be_written_stops_the_run_before_it_starts() {
        let ran = fixture("right", &["--report", "no/such/folder/out.json"]);
        assert!(!ran.assert(2, "cannot be written to no/such/folder/out.json").output.contains("running"));
    }

    fn a_run_that_could_prove_nothing_is_refused() {
        let table: [(&str, &[&str], &str); 7] = [
            ("no_backend", &[], "no backend is registered"),
            ("no_scripts", &[], "0 scripts would test nothing"),
            ("two_backends", &[], "two backends are named \"sqlite\""),
            ("two_cases", &[], "two cases are named \"fixtures::tagged\""),
            ("empty_case", &[], "cannot be a case's name"),
            ("right", &["--reference", "oracle"], "the reference \"oracle\" is not among the backends"),
            ("right", &["--case", "tmp"], "holds no case file"),
        ];
        for (name, arguments, cause) in table {
            assert_eq!(fixture(name, arguments).assert(2, cause).report().status, RunStatus::Failed);
        }
    }

    fn a_hang_and_a_panic_fail_their_own_entries() {
        let ran = fixture("hangs_and_panics", &["::clean", "--timeout", "3s"]);
        assert_eq!(ran.assert(1, "fixtures.rs:20: step 3: append_event did not return").causes(), ["wrong/add_memory/panic", "wrong/append_event/hang"]);
        assert_eq!(ran.names(EntryStatus::Passed), ["wrong::fixtures::counting::clean"]);
        ran.assert_left_nothing();
    }

    fn case_files_take_the_place_of_the_compiled_cases() {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("one.json"), fixtures::tagged().to_json().unwrap().replace("fixtures::tagged", "from_file")).unwrap();
        let ran = run(fixture_command("lossy").args(["--case", "one.json", "::clean"]), folder);
        assert_eq!(ran.assert(1, "written at one.json:").names(EntryStatus::Failed), ["wrong::from_file::clean"]);
        assert_eq!(ran.report().entries.len(), 2);
    }

    fn another_reference_takes_the_models_place() {
        let ran = fixture("lossy_twins", &["--reference", "twin", "::clean"]);
        assert_eq!(ran.names(EntryStatus::Failed), ["twin::fixtures::tagged::clean"]);
        let diff = fixture("lossy", &["--reference", "wrong", "sqlite::fixtures::tagged::clean"]).report().entries[0].diffs[0].clone();
        assert_eq!((&diff.backend_a[..], &diff.backend_b[..], diff.actual), ("wrong", "sqlite", "b".into()));
    }

    fn all_pairs_adds_the_other_backends() {
        let entry = fixture("lossy", &["--all-pairs", "wrong::fixtures::tagged::clean"]).report().entries.remove(0);
        let baselines: Vec<&str> = entry.diffs.iter().map(|diff| &diff.backend_a[..]).collect();
        assert_eq!(baselines, ["inmemory", "inmemory", "sqlite", "sqlite"]);
        fixture("lossy", &["--all-pairs", "--skip", "tagged"]).assert(0, "24 passed");
        fixture("unequal", &["--all-pairs", "shares::clean"]).assert(0, "2 passed");
    }

    fn a_rule_for_the_whole_run_keeps_its_differences_in_the_report() {
        let entry = fixture("excused", &["tagged::clean"]).assert(0, "1 passed").report().entries.remove(0);
        assert!(entry.diffs.len() == 2 && entry.diffs.iter().all(|diff| diff.allowed_diff && diff.explanation == "blanked"));
    }

    fn replay_toml_names_adapters_rules_and_known_failures() {
        let folder = TempDir::new().unwrap();
        let config = format!(
            "backends = [\"inmemory\"]\n[adapters.wire]\ncommand = [{REPLAY:?}, \"serve\", \"sqlite\"]\ncrash = true\n\
             [[rules]]\npath = \"events[*].timestamp\"\nrule = {{ within_time = \"1ms\" }}\non = [\"wire\"]\nreason = \"coarse\"\n\
             [[known_failures]]\nentries = \"wire::*\"\ncause = \"wire/*\"\nreason = \"now and then\"\nflaky = true\n"
        );
        fs::write(folder.path().join("replay.toml"), config).unwrap();
        let ran = run(Command::new(REPLAY).args(["run", "::single_turn::c"]), folder);
        let names = ["inmemory::events::single_turn::cancel", "inmemory::events::single_turn::clean", "wire::events::single_turn::clean", "wire::events::single_turn::crash"];
        assert_eq!(ran.assert(0, "4 passed, 0 failed").names(EntryStatus::Passed), names);
        assert_eq!(ran.report().unused_rules[0].backend, "wire");
        fs::write(ran.folder.path().join("replay.toml"), "\nbackend = \"redis://:hunter2@host\"").unwrap();
        let refused = run(Command::new(REPLAY).arg("run"), ran.folder);
        assert!(!refused.assert(2, "replay.toml:2: unknown field `backend`").output.contains("hunter2"));
    }
}
