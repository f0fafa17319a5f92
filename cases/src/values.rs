//! JSON comes back exactly. Where one value could spoil a read, each has its own session.

use replay_runtime::replay_case;
use replay_runtime::serde_json::json;

use crate::awkward::{empties, floats, integers, mixed_value, shapes};

replay_case! {
    /// Integers keep every digit, in a tool's arguments and result.
    case integers_in_tool_calls {
        for (n, value) in integers().into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user("Echo it");
            let call = chat.tool_call("echo", { "v": (value) });
            chat.tool_result(call, { "v": (value) });
            expect chat.events[1].parts[0].tool_call.arguments["v"] == value;
        }
    }

    /// Integers keep every digit, in state that a later write saves again.
    case integers_in_state {
        for (n, value) in integers().into_iter().enumerate() {
            let chat = session(format!("s{n}"), state: { "initial": (value), "delta": "old" });
            chat.user("Set it", state: { "delta": (value) });
            chat.user("Go on", state: { "step": 1 });
            expect chat.state == { "initial": (value), "delta": (value), "step": 1 };
        }
    }

    /// Fractions keep every bit, in a tool's arguments and result.
    case floats_in_tool_calls {
        for (n, value) in floats().into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user("Echo it");
            let call = chat.tool_call("echo", { "v": (value) });
            chat.tool_result(call, { "v": (value) });
            expect chat.events[1].parts[0].tool_call.arguments["v"] == value;
        }
    }

    /// Fractions keep every bit, in state that a later write saves again.
    case floats_in_state {
        for (n, value) in floats().into_iter().enumerate() {
            let chat = session(format!("s{n}"), state: { "initial": (value), "delta": "old" });
            chat.user("Set it", state: { "delta": (value) });
            chat.user("Go on", state: { "step": 1 });
            expect chat.state == { "initial": (value), "delta": (value), "step": 1 };
        }
    }

    /// Empty and false values are not left out, in a tool's arguments and result.
    case empties_in_tool_calls {
        for (n, value) in empties().into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user("Echo it");
            let call = chat.tool_call("echo", { "v": (value) });
            chat.tool_result(call, { "v": (value) });
            expect chat.events[1].parts[0].tool_call.arguments["v"] == value;
        }
    }

    /// Empty and false values are not left out, in state that a later write saves again.
    case empties_in_state {
        for (n, value) in empties().into_iter().enumerate() {
            let chat = session(format!("s{n}"), state: { "initial": (value), "delta": "old" });
            chat.user("Set it", state: { "delta": (value) });
            chat.user("Go on", state: { "step": 1 });
            expect chat.state == { "initial": (value), "delta": (value), "step": 1 };
        }
    }

    /// Objects and lists keep their keys, order and depth, in a tool's arguments and result.
    case shapes_in_tool_calls {
        for (n, value) in shapes().into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user("Echo it");
            let call = chat.tool_call("echo", { "v": (value) });
            chat.tool_result(call, { "v": (value) });
            expect chat.events[1].parts[0].tool_call.arguments["v"] == value;
        }
    }

    /// Objects and lists keep their keys, order and depth, in state that a later write saves again.
    case shapes_in_state {
        for (n, value) in shapes().into_iter().enumerate() {
            let chat = session(format!("s{n}"), state: { "initial": (value), "delta": "old" });
            chat.user("Set it", state: { "delta": (value) });
            chat.user("Go on", state: { "step": 1 });
            expect chat.state == { "initial": (value), "delta": (value), "step": 1 };
        }
    }

    /// A tool's result need not be an object.
    case bare_tool_results {
        let results = [json!("plain"), json!("{\"a\": 1}"), json!([1]), json!(0), json!(null)];
        for (n, result) in results.into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user("Run it");
            let call = chat.tool_call("run", { "n": (n) });
            chat.tool_result(call, result);
            expect chat.events[2].parts[0].tool_result.value == result;
        }
    }

    /// Arguments that a model left unfinished are text, and stay text.
    case unfinished_tool_arguments {
        let chat = session("s");
        chat.user("Run it");
        chat.tool_call("run", "{\"city\": \"Par");
        expect chat.events[1].parts[0].tool_call.arguments == "{\"city\": \"Par";
    }

    /// Extensions hold any JSON.
    case in_extensions {
        let chat = session("s");
        chat.user("mixed", extensions: mixed_value());
        chat.user("bare", extensions: { "null": null, "text": "42", "shapes": (shapes()) });
        expect chat.events[0].extensions == mixed_value();
        expect chat.events[1].extensions["text"] == "42";
    }

    /// A direct write holds any JSON.
    case in_direct_writes {
        let chat = session("s");
        chat.set_state(mixed_value());
        chat.set_state({ "digits": "42", "large": 9007199254740993 });
        expect chat.state["integers"] == integers();
        expect chat.state["digits"] == "42";
    }

    /// App and user state hold any JSON.
    case in_shared_state {
        let chat = session("s");
        chat.user("mixed", state: { "app:v": (mixed_value()), "user:v": (mixed_value()) });
        chat.user(
            "bare",
            state: { "app:digits": "42", "user:digits": "42", "app:off": false, "user:zero": 0 },
        );
        expect chat.state["app:v"] == mixed_value();
        expect chat.state["user:digits"] == "42";
    }

    /// A track's payload is any JSON.
    case in_tracks {
        let chat = session("s");
        let payloads = [mixed_value(), json!("42"), json!([]), json!(null)];
        for payload in &payloads { chat.track("log", payload); }
        expect chat.tracks["log"][*].payload == payloads;
    }

    /// A memory's metadata holds any JSON.
    case in_memories {
        let ann = user("ann");
        let mixed = ann.add_memory("mixed", metadata: mixed_value());
        ann.add_memory("bare", metadata: { "null": null, "digits": "42", "off": false });
        expect mixed.metadata == mixed_value();
    }
}
