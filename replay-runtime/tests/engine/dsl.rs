use std::sync::atomic::{AtomicUsize, Ordering};

use replay_runtime::contract::{Op, Outcome};
use replay_runtime::{Case, Entry, Mode, replay_case};

use crate::stores::{layered, places};

replay_case! {
    /// Every kind of step and test.
    case tour {
        ttl 1h;
        timeout 30s;
        let shop = app("app");
        let ann = user("user");
        let second = connection();
        let chat = session("s", state: { "n": -1, "real": 1.5e3 });
        let mut words = Vec::new();
        words.push("b");
        for (index, word) in ["a", words[0]].into_iter().enumerate() {
            if index == 0 { chat.system(word); } else { chat.user(&word[..1], via: second, state: { (word): (index) }); }
        }
        let call = chat.tool_call("t", null, call_id: "c1", at: "2021-01-01T01:00:00+01:00");
        let result = chat.tool_result(call, "ok", parent: call, id: "r");
        chat.event("user", [{ "text": "x" }, { "bytes": { "media_type": "a/b", "data": "AAE=" } }], fault: fail_after);
        chat.create(fails: already_exists);
        chat.summarize(through: result, force: true);
        chat.track("t", 1, at: 1500us);
        shop.set_state({ "a": 1, "b": 2 });
        shop.delete_state(["b"]);
        ann.set_state({ "u": true });
        let tea = ann.add_memory("green tea", kind: episode, event_time: call);
        ann.update_memory(tea, location: "Kyoto");
        reopen;
        wait(59m);

        let window = chat.get(after: call, recent: 1);
        let page = chat.get(offset: 1, limit: 2);
        let context = chat.context();
        let hits = ann.search("tea", kind: episode, from: 1s, limit: 1);
        let listed = ann.list_sessions(page_size: 1);
        expect window.events[*].id == [(call.id())];
        expect page.events[*].role == ["user", "assistant"];
        expect context.events.len() == 1;
        expect hits[0].score == 0.5;
        expect listed[*].id == ["s"];
        expect chat.events[2].timestamp == "2021-01-01T00:00:00.000Z";
        expect chat.events[-2].parent_id == call.id();
        expect chat.events[*].id.is_distinct();
        expect chat.state[words[0]] >= 1;
        expect chat.state.contains("app:a");
        expect !chat.events[*].role.contains("robot");
        expect chat.tracks["t"][0].timestamp < "2020-01-01T00:00:01Z";
        expect shop.state == { "a": 1 };
        expect tea.location == "Kyoto";
        wait(2m);
        expect !chat.exists();
        expect ann.state.is_empty();
        allow_diff ann.memories[*].score: within(0.01), on: ["a", "b"], reason: "floats";
    }

    case closure {
        let chat = session("s");
        chat.user("hi");
        expect |snapshot| { assert_eq!(snapshot[&chat].events[0].author, "user") };
    }

    case background {
        let chat = session("s");
        chat.user("hi");
        chat.summarize(text: "greeted");
        expect eventually chat.summaries[""].text == "greeted";
    }

    case impatient {
        let chat = session("s");
        chat.user("hi");
        chat.summarize(text: "greeted");
        expect chat.summaries[""].text == "greeted";
    }
}

#[test]
fn every_kind_of_step_runs_in_every_mode() {
    let store = layered(|inner, op| inner(op));
    for mode in Mode::ALL.into_iter().filter(|mode| mode.applies_to(&store)) {
        Entry::new(tour(), &store).mode(mode).exhaustive(true).run().assert_passed();
        Entry::new(closure(), &store).mode(mode).run().assert_passed();
    }
    assert_eq!(tour().name(), "dsl::tour");
}

#[test]
fn a_case_comes_back_from_json_unless_it_has_a_closure() {
    assert_eq!(Case::from_json("tour.json", &tour().to_json().unwrap()).unwrap(), tour());
    assert!(closure().to_json().unwrap_err().contains("a closure has no JSON form"));
}

#[test]
fn eventually_waits_for_a_summary_that_comes_late() {
    let slow = || {
        let reads = AtomicUsize::new(0);
        layered(move |inner, op| match (op, inner(op)) {
            (Op::GetSession { .. }, Outcome::Session(Some(mut session)))
                if reads.fetch_add(1, Ordering::SeqCst) < 3 =>
            {
                session.summaries.clear();
                Outcome::Session(Some(session))
            }
            (_, outcome) => outcome,
        })
    };
    assert_eq!(places(background(), &slow()), [""; 0]);
    assert_eq!(places(impatient(), &slow()), [r#"missing summaries[""]"#]);
}
