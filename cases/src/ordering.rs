//! Events are read in append order, whatever their ids and times say.

use std::time::Duration;

use replay_runtime::replay_case;

replay_case! {
    /// Events with one timestamp keep their order, whichever way their ids sort.
    case equal_timestamps {
        let chat = session("s");
        let ids = ["m", "z", "a", "q"];
        for id in ids { chat.user(id, id: id, at: 1s); }
        expect chat.events[*].id == ids;
    }

    /// A store's sort need not be stable once there are more than a few ties.
    case many_equal_timestamps {
        let chat = session("s");
        let ids: Vec<String> = (0..40).map(|n| format!("e{}", n * 17 % 40)).collect();
        for id in &ids { chat.user("tick", id: id, at: 1s); }
        expect chat.events[*].id == ids;
    }

    /// Events a millisecond apart keep their order inside one second.
    case within_one_second {
        let chat = session("s");
        let texts: Vec<String> = (0..20).map(|n| n.to_string()).collect();
        for (n, text) in (0..).zip(&texts) { chat.user(text, at: Duration::from_millis(n)); }
        expect chat.events[*].parts[0].text == texts;
    }

    /// An event from a writer whose clock is behind still goes last.
    case clock_runs_backwards {
        let chat = session("s");
        chat.user("first", at: 30s);
        chat.assistant("second", at: 10s);
        chat.user("third", at: 20s);
        expect chat.events[*].parts[0].text == ["first", "second", "third"];
    }

    /// As text, `01Z` sorts after `01.5Z`, and a count of seconds gains a digit in 2001.
    case times_that_sort_badly_as_text {
        let chat = session("s");
        let times = [
            "2001-09-09T01:46:39Z", "2001-09-09T01:46:40Z", "2001-09-09T01:46:40.5Z",
            "2001-09-09T01:46:40.55Z",
        ];
        for time in times { chat.user(time, at: time); }
        expect chat.events[*].parts[0].text == times;
    }

    /// A call, its result and the answer keep their order at one instant, whatever their roles.
    case one_turn_at_one_instant {
        let chat = session("s");
        chat.user("Time?", at: 1s);
        let call = chat.tool_call("clock", { "zone": "UTC" }, at: 1s);
        chat.tool_result(call, { "hour": 12 }, at: 1s);
        chat.assistant("Noon", at: 1s);
        expect chat.events[*].role == ["user", "assistant", "tool", "assistant"];
    }

    /// Events are not grouped by their run or branch.
    case interleaved_runs {
        let chat = session("s");
        chat.user("go");
        for run in ["b", "a", "b"] { chat.assistant(run, invocation_id: run, branch: run); }
        expect chat.events[*].parts[0].text == ["go", "b", "a", "b"];
    }

    /// Appends that alternate between sessions keep each one's order.
    case interleaved_sessions {
        let left = session("left");
        let right = session("right");
        for text in ["2", "1"] {
            left.user(text);
            right.user(text);
        }
        expect left.events[*].parts[0].text == ["2", "1"];
        expect right.events[*].parts[0].text == ["2", "1"];
    }
}
