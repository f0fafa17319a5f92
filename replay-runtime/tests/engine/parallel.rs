use std::sync::Barrier;

use replay_runtime::contract::{Error, ErrorKind, Op, Outcome, Part};
use replay_runtime::{Backend, DiffKind, Entry, Mode, backends, replay_case};
use serde_json::json;

use crate::stores::{editing, failures, layered, places};

replay_case! {
    case pair {
        let chat = session("s");
        parallel {
            branch a { chat.user("a", state: { "last": "a" }); }
            branch b { chat.user("b", state: { "last": "b" }); }
        }
    }

    case crowd {
        let chat = session("s");
        parallel {
            for writer in 0..16 {
                branch writer {
                    for i in 0..100 { chat.user(format!("{writer}.{i}"), state: { (format!("w{writer}")): (i), "last": [(writer), (i)] }); }
                }
            }
        }
        expect chat.events.len() == 1600;
    }

    case reads_its_own_write {
        let chat = session("s");
        parallel {
            branch a { chat.user("a"); chat.get(recent: 9); }
            branch b { chat.user("b"); chat.get(recent: 9); }
        }
    }

    case reads_no_events {
        let chat = session("s");
        parallel {
            branch reader { chat.get(recent: 0); }
            branch writer { chat.user("b"); }
        }
    }

    case reads_the_last_event {
        let chat = session("s");
        chat.user("before");
        parallel {
            branch reader { chat.get(recent: 1); }
            branch writer { chat.assistant("during"); }
        }
    }

    case two_tracks {
        let chat = session("s");
        parallel {
            branch a { chat.track("t", "first"); chat.track("u", "a"); }
            branch b { chat.track("t", "second"); }
        }
    }

    case tracks_between_reads {
        let chat = session("s");
        let other = session("t");
        parallel {
            branch a { chat.track("t", 1); chat.get(); chat.track("t", 2); }
            branch b { other.user("b"); }
        }
    }

    case contested {
        let chat = session("s");
        parallel {
            for writer in 0..8 {
                branch writer { for i in 0..8 { chat.set_state({ "k": (i) }); chat.clear_state(); } }
            }
        }
    }

    case races {
        let chat = session("s", create: false);
        let ann = user("user");
        parallel {
            for racer in 0..3 {
                branch racer {
                    chat.create(state: { "user:by": (racer) });
                    for i in 0..5 { chat.user("x", state: { "n": (i) }); }
                    chat.user("same", id: "shared", tag: racer.to_string());
                    chat.summarize();
                    ann.add_memory("same");
                }
            }
        }
        expect chat.events.len() == 16;
        expect ann.memories.len() == 1;
    }
}

#[test]
fn branches_are_inside_the_store_at_the_same_time() {
    let meeting = Barrier::new(2);
    let store = layered(move |inner, op| {
        if matches!(op, Op::AppendEvent { .. }) {
            meeting.wait();
        }
        inner(op)
    });
    Entry::new(pair(), &store).run().assert_passed();
}

#[test]
fn any_serial_order_passes() {
    for seed in 0..20 {
        for mode in [Mode::Clean, Mode::FailAfter, Mode::TwoHandles] {
            for case in [pair(), reads_its_own_write(), races(), contested()] {
                Entry::new(case, &backends::inmemory()).mode(mode).seed(seed).run().assert_passed();
            }
        }
    }
}

/// A right store in which a windowed read waits for the append of this text.
fn reading_after(text: &'static str) -> Backend {
    let written = Barrier::new(2);
    layered(move |inner, op| match op {
        Op::AppendEvent { event, .. } if event.parts == [Part::Text(text.into())] => {
            (inner(op), written.wait()).0
        }
        Op::GetSession { window, .. } if window.recent.is_some() => (written.wait(), inner(op)).1,
        _ => inner(op),
    })
}

#[test]
fn an_updated_time_alone_can_place_a_read_after_a_write() {
    Entry::new(reads_no_events(), &reading_after("b")).run().assert_passed();
}

#[test]
fn without_ids_what_an_event_holds_can_place_a_read_after_a_write() {
    let mut store = reading_after("during");
    store.profile.unsupported_fields =
        ["events[*].id", "updated_at"].map(|path| path.parse().unwrap()).into();
    Entry::new(reads_the_last_event(), &store).run().assert_passed();
}

#[test]
fn tracks_take_the_order_in_which_they_were_stored() {
    for unsupported in ["tracks", "tracks[*][*].id"] {
        // The append that is stored first returns last.
        let (stored, returned) = (Barrier::new(2), Barrier::new(2));
        let mut store = layered(move |inner, op| match op {
            Op::AppendTrack { event, .. } if event.payload == "second" => {
                (inner(op), stored.wait(), returned.wait()).0
            }
            Op::AppendTrack { event, .. } if event.payload == "first" => {
                (stored.wait(), inner(op)).1
            }
            Op::AppendTrack { event, .. } if event.payload == "a" => (returned.wait(), inner(op)).1,
            _ => match inner(op) {
                Outcome::Session(Some(mut session)) => {
                    session.tracks.retain(|_, _| unsupported != "tracks");
                    session.tracks.values_mut().flatten().for_each(|event| event.id.clear());
                    Outcome::Session(Some(session))
                }
                other => other,
            },
        });
        store.profile.unsupported_fields = vec![unsupported.parse().unwrap()];
        Entry::new(two_tracks(), &store).run().assert_passed();
    }
}

#[test]
fn any_write_in_a_block_may_move_the_updated_time() {
    let store = layered(|inner, op| {
        if let Op::AppendTrack { session, .. } = op {
            inner(&Op::SetState { session: session.clone(), values: Default::default() });
        }
        inner(op)
    });
    Entry::new(tracks_between_reads(), &store).run().assert_passed();
}

#[test]
fn events_and_state_must_agree_on_one_order() {
    let store = editing(|session| session.events.reverse());
    let found = failures(pair(), &store);
    assert!(found[0].explanation.contains("in every serial order"), "{}", found[0]);
}

#[test]
fn damage_that_every_order_shows_is_all_that_is_reported() {
    let store = editing(|session| drop(session.state.insert("stray".into(), json!(1))));
    for _ in 0..50 {
        assert_eq!(places(reads_its_own_write(), &store), [r#"extra state["stray"]"#]);
    }
}

#[test]
fn a_call_that_breaks_down_does_not_spoil_the_order_of_the_others() {
    let store = layered(|inner, op| match op {
        Op::AppendEvent { event, .. } if event.parts == [Part::Text("b".into())] => {
            Outcome::Error(Error::new(ErrorKind::Other, "database is locked"))
        }
        _ => inner(op),
    });
    let [refusal] = &failures(reads_its_own_write(), &store)[..] else { panic!("not one failure") };
    assert_eq!(refusal.cause, "wrong/append_event/refused/error.other");
    assert!(!refusal.explanation.contains("serial order"), "{refusal}");
}

#[test]
fn a_branch_must_see_its_own_write() {
    // Branch a's read is answered before b's write and returns after b's read, so the order that
    // the timing suggests is not the true one.
    let meeting = Barrier::new(2);
    let store = layered(move |inner, op| {
        if matches!(op, Op::AppendEvent { event, .. } if event.parts == [Part::Text("b".into())]) {
            meeting.wait();
        }
        let mut outcome = inner(op);
        if let (Op::GetSession { window, .. }, Outcome::Session(Some(session))) = (op, &mut outcome)
            && window.recent.is_some()
        {
            if std::mem::take(&mut session.events).len() == 1 {
                meeting.wait();
            }
            meeting.wait();
        }
        outcome
    });
    let found = failures(reads_its_own_write(), &store);
    assert!(
        !found.is_empty() && found.iter().all(|diff| diff.kind == DiffKind::Missing),
        "{found:?}"
    );
}

#[test]
fn sixteen_branches_of_a_hundred_get_a_verdict() {
    Entry::new(crowd(), &backends::inmemory()).run().assert_passed();
    let lossy = editing(|session| {
        session.events.retain(|event| event.parts != [Part::Text("7.50".into())])
    });
    let [lost] = &failures(crowd(), &lossy)[..] else { panic!("not one difference") };
    assert_eq!(lost.baseline["parts"], json!([{ "text": "7.50" }]));
    assert_eq!(
        places(crowd(), &editing(|session| drop(session.state.remove("w3")))),
        [r#"missing state["w3"]"#]
    );
    let reversed = failures(crowd(), &editing(|session| session.events.reverse()));
    assert!(
        !reversed.is_empty() && reversed.iter().all(|diff| diff.kind != DiffKind::Inconclusive)
    );
}

#[test]
fn a_search_that_cannot_finish_is_a_failure() {
    let store = editing(|session| drop(session.state.insert("k".into(), json!("never written"))));
    assert_eq!(failures(contested(), &store)[0].cause, "wrong/parallel/inconclusive");
}
