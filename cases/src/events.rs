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
}
