//! Events come back whole and in order.

use replay_runtime::replay_case;

replay_case! {
    /// A question and its answer come back as they were sent.
    case single_turn {
        let chat = session("s");
        chat.user("Hello");
        chat.assistant("Hello. How can I help?");
        expect chat.events[*].role == ["user", "assistant"];
        expect chat.events[0].parts[0].text == "Hello";
    }

    /// Events keep their append order, although their ids sort the other way.
    case multi_turn {
        let chat = session("s");
        for turn in 0..3 {
            chat.user(format!("q{turn}"));
            chat.assistant(format!("a{turn}"));
        }
        expect chat.events[*].parts[0].text == ["q0", "a0", "q1", "a1", "q2", "a2"];
    }

    /// A tool call keeps its name and arguments, and its result stays linked to it.
    case tool_call_and_result {
        let chat = session("s");
        chat.user("Weather in Paris?");
        let call = chat.tool_call("weather", { "city": "Paris", "days": 2 });
        chat.tool_result(call, { "celsius": [21.5, 19] });
        expect chat.events[1].parts[0].tool_call.arguments["city"] == "Paris";
        expect chat.events[2].parts[0].tool_result.call_id == call.call_id();
        expect chat.events[2].parts[0].tool_result.value["celsius"] == [21.5, 19];
    }

    /// Saying the same thing twice makes two events, even at the same instant.
    case equal_content_is_no_repeat {
        let chat = session("s");
        chat.user("yes", at: 1s);
        chat.user("yes", at: 1s);
        expect chat.events.len() == 2;
    }

    /// An event keeps the id that its caller gave it.
    case ids_are_the_callers {
        let chat = session("s");
        let ids = ["6F9619FF-8B86-D011-B42D-00C04FC964FF", "msg_01", "7"];
        for id in ids { chat.user("hi", id: id); }
        expect chat.events[*].id == ids;
    }

    /// A history need not start with the user, nor take turns.
    case roles_in_any_order {
        let chat = session("s");
        chat.assistant("Welcome");
        chat.assistant("Still there?");
        chat.user("Yes");
        chat.user("Sorry");
        expect chat.events[*].role == ["assistant", "assistant", "user", "user"];
    }

    /// A system message is an event like any other, and a second does not replace the first.
    case system_messages {
        let chat = session("s");
        chat.system("Be brief");
        chat.user("Hello");
        chat.system("Be kind");
        expect chat.events[*].role == ["system", "user", "system"];
    }

    /// Results that come in another order than their calls stay as they came, each with its link.
    case tool_results_out_of_order {
        let chat = session("s");
        chat.user("Compare Paris and Lyon");
        let paris = chat.tool_call("weather", { "city": "Paris" }, call_id: "call_a");
        let lyon = chat.tool_call("weather", { "city": "Lyon" }, call_id: "call_b");
        chat.tool_result(lyon, { "celsius": 24 });
        chat.tool_result(paris, { "celsius": 21 });
        expect chat.events[*].parts[0].tool_result.call_id == ["call_b", "call_a"];
    }

    /// A call that still waits for its result is kept.
    case tool_call_without_result {
        let chat = session("s");
        chat.user("Book it");
        chat.tool_call("ask_approval", {});
        expect chat.events[1].parts[0].tool_call.name == "ask_approval";
    }

    /// Some models number their calls afresh in each turn, so a call's id is no key.
    case tool_call_id_reused {
        let chat = session("s");
        chat.user("Roll twice");
        for roll in [3, 5] {
            let call = chat.tool_call("roll", { "sides": 6 }, call_id: "call_0");
            chat.tool_result(call, { "roll": (roll) });
        }
        expect chat.events[*].parts[0].tool_result.value["roll"] == [3, 5];
    }

    /// Streamed fragments are not stored, and the whole message that follows them is.
    case partial_events_are_not_stored {
        let chat = session("s");
        chat.user("Hello");
        chat.assistant("Hel", partial: true);
        chat.assistant("Hello there");
        expect chat.events[*].parts[0].text == ["Hello", "Hello there"];
    }

    /// A fragment does not use up the id that the whole message then comes with.
    case partial_event_leaves_its_id_free {
        requires partial_events: not_stored;
        let chat = session("s");
        chat.user("Hello");
        chat.assistant("Hel", id: "reply", partial: true);
        chat.assistant("Hello there", id: "reply");
        expect chat.events[*].parts[0].text == ["Hello", "Hello there"];
    }
}
