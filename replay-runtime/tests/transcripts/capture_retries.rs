//! Failed writes: their retries, their gaps, and the filling of those.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::rig::{Failure, Rig, gap};
use crate::written::{said, texts};

const SECOND: Duration = Duration::from_secs(1);

/// Refuses the message `bad`, and gives the seconds at which it was tried.
fn refuse_bad(rig: &Rig) -> Arc<Mutex<Vec<u64>>> {
    let (tries, clock, start) =
        (Arc::new(Mutex::new(Vec::new())), rig.clock.clone(), rig.clock.now());
    let noted = tries.clone();
    rig.fail(move |event| {
        (texts(std::slice::from_ref(event)) == ["bad"]).then(|| {
            noted.lock().unwrap().push(clock.now().distance(start).as_secs());
            Failure::BeforeCommit
        })
    });
    tries
}

#[test]
fn one_refused_message_is_retried_five_times_and_blocks_nothing() {
    let rig = Rig::new();
    let tries = refuse_bad(&rig);
    rig.append(said("a") + &said("bad") + &said("b"));
    let report = rig.start().run(|_| {}).unwrap();
    assert_eq!(*tries.lock().unwrap(), [0, 1, 3, 7, 15, 31]);
    assert_eq!(rig.heard(), ["a", "[write_failed]", "b"]);
    assert_eq!((report.is_success(), report.unfilled), (false, 1));
    let event = &rig.events()[1];
    assert_eq!(
        *gap(event),
        json!({ "reason": "write_failed", "records": 1, "detail": "unavailable: no answer" })
    );
    assert_eq!(event.extensions["source"]["offset"], said("a").len());

    assert_eq!(rig.pass().unfilled, 1);
    rig.fail(|_| None);
    assert!(rig.pass().is_success());
    assert_eq!(rig.heard(), ["a", "[write_failed]", "b", "bad", "[filled]"]);
    assert_eq!(rig.events()[3].extensions["source"]["line"], 2);
    assert!(!rig.own_files().iter().any(|(_, text)| text.contains("\"bad\"")));
}

#[test]
fn only_the_timer_spends_an_attempt_and_not_during_a_pause() {
    let rig = Rig::new();
    let tries = refuse_bad(&rig);
    rig.append(said("bad"));
    for _ in 0..8 {
        rig.pass();
        rig.append(said("later"));
    }
    rig.pause();
    for _ in 0..8 {
        rig.clock.advance(SECOND * 60);
        assert_eq!(rig.pass().retry_at, None);
    }
    let status = rig.home.status(None).unwrap().remove(0);
    assert_eq!(status.waiting.map(|it| (it.events, it.retries)), Some((1, 0)));
    assert_eq!((status.transcripts[0].position, rig.heard().len()), (0, 0));
    rig.resume();
    rig.pass();
    assert_eq!(*tries.lock().unwrap(), [0, 480]);
}

#[test]
fn a_failed_write_goes_first_after_a_restart_even_if_its_line_is_gone() {
    for failure in [Failure::BeforeCommit, Failure::AfterCommit] {
        let rig = Rig::new();
        rig.fail(move |_| Some(failure));
        rig.append(said("a") + &said("b"));
        assert!(!rig.pass().is_success());
        std::fs::write(&rig.file, said("c")).unwrap();
        rig.fail(|_| None);
        assert!(rig.start().run(|_| {}).unwrap().is_success());
        assert_eq!(rig.heard(), ["a", "b", "[rewritten]", "c"]);
    }
}

#[test]
fn a_gap_outlives_a_store_that_is_down() {
    let rig = Rig::new();
    rig.fail(|_| Some(Failure::BeforeCommit));
    rig.append(said("a") + &said("b") + &said("c"));
    assert_eq!(rig.start().run(|_| {}).unwrap().unfilled, 1);
    assert!(!rig.pass().is_success());
    let status = rig.home.status(None).unwrap().remove(0);
    assert_eq!((status.unrecorded_gaps, status.gaps[0].records), (1, 3));

    rig.fail(|_| None);
    rig.append(said("d"));
    assert!(rig.pass().is_success());
    assert_eq!(rig.heard(), ["[write_failed]", "a", "b", "c", "[filled]", "d"]);
}

#[cfg(feature = "sqlite")]
#[test]
fn a_message_that_fails_a_whole_transaction_is_singled_out() {
    use replay_runtime::capture::{Capture, Destination, Options, dump};

    let rig = Rig::new();
    let path = rig.root.join("store.db");
    let url = format!("sqlite:{}", path.display());
    let store = Destination::open(&url).unwrap();
    let trigger = "CREATE TRIGGER refuse BEFORE INSERT ON replay_kept_events
        WHEN new.body LIKE '%\"text\":\"37\"%' BEGIN SELECT RAISE(ABORT, 'no'); END";
    rusqlite::Connection::open(&path).unwrap().execute_batch(trigger).unwrap();
    rig.append((0..6000).map(|number| said(&number.to_string())).collect::<String>());
    let options = Options { home: rig.home.clone(), format: None, clock: rig.clock.clone() };
    let report = Capture::new(&rig.root, store, options).unwrap().run(|_| {}).unwrap();
    assert_eq!((report.stored, report.unfilled), (5999, 1));

    let mut dumped = Vec::new();
    dump(&url, &mut dumped).unwrap();
    let session: replay_runtime::contract::Session = serde_json::from_slice(&dumped).unwrap();
    let expected = (0..6000).filter(|number| *number != 37).map(|number| number.to_string());
    assert!(texts(&session.events) == expected.collect::<Vec<_>>());
    assert_eq!(session.events[37].tag, "capture_gap");
}
