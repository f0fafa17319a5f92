use replay_runtime::protocol::Adapter;
use replay_runtime::{Entry, Mode};

use crate::fixtures::counting;
use crate::process::{REPLAY, fixture};

const CRASH: &[&str] = &["--exhaustive", "counting::crash"];

crate::tests! {
    fn crash_catches_an_event_and_its_delta_in_two_transactions() {
        fixture("two_transactions", &["counting::", "--skip", "crash"]).assert(0, "5 passed");
        // Where a kill lands is up to the scheduler, so a busy machine may need more of them.
        let runs = (0..10).map(|seed| fixture("two_transactions", &[CRASH, &["--seed", &seed.to_string()]].concat()));
        let caught = runs.into_iter().find(|ran| ran.code != 0).expect("410 kills all missed");
        caught.assert(1, "after crash struck append_event, which must apply whole or not at all");
    }

    fn crash_catches_an_answer_that_comes_before_its_write() {
        fixture("acknowledges_first", &["counting::clean"]).assert(0, "1 passed");
        assert!(fixture("acknowledges_first", CRASH).causes().contains(&"wrong/get_session/missing/events[*]".to_owned()));
    }

    fn sqlite_survives_a_thousand_kills() {
        let sqlite = Adapter::new("sqlite", [REPLAY, "serve", "sqlite"]).start().unwrap();
        let mut kills = 0;
        for seed in 0..25 {
            let verdict = Entry::new(counting(), &sqlite).mode(Mode::Crash).exhaustive(true).seed(seed).run();
            verdict.assert_passed();
            kills += verdict.timeline.iter().filter(|moment| moment.fault == Some(Mode::Crash)).count();
        }
        assert_eq!(kills, 1025);
    }
}
