use replay_runtime::replay_case;

replay_case! {
    /// A tool result stays linked to its call, and user state reaches the user's other sessions.
    case tool_call_round_trip {
        let chat = session("trip", state: { "locale": "en" });
        let other = session("billing");

        chat.user("Weather in Paris?");
        let call = chat.tool_call("weather", { "city": "Paris" });
        chat.tool_result(call, { "celsius": 21.5 });
        chat.assistant("21.5 °C.", state: { "user:units": "metric" });

        expect chat.events.len() == 4;
        expect other.state["user:units"] == "metric";

        allow_diff chat.events[*].timestamp: within(1ms), on: "mysql", reason: "DATETIME(3) column";
    }

    case two_agents_interleave {
        let chat = session("s");
        chat.user("go", fault: fail_after);
        parallel {
            branch planner { for i in 0..20 { chat.assistant(format!("plan {i}")); } }
            branch coder { for i in 0..20 { chat.assistant(format!("code {i}")); } }
        }
        expect chat.events.len() == 41;
    }
}
