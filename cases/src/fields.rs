//! Every field and every kind of content has a place in the store.

use replay_runtime::replay_case;
use replay_runtime::serde_json::json;

replay_case! {
    /// Who spoke is kept apart from the role that they spoke in.
    case author_and_role {
        let chat = session("s");
        chat.user("Plan it");
        chat.assistant("Step one", author: "planner");
        chat.assistant("Done", author: "Coder 2");
        expect chat.events[*].author == ["user", "planner", "Coder 2"];
        expect chat.events[*].role == ["user", "assistant", "assistant"];
    }

    /// An event keeps its run, parent, branch, filter key and tag, and the next inherits none.
    case lineage {
        let chat = session("s");
        let question = chat.user("Plan it");
        chat.assistant(
            "Step one", invocation_id: "run-1", parent: question, branch: "root.planner",
            filter_key: "root/planner", tag: "draft",
        );
        chat.assistant("Step two");
        expect chat.events[*].invocation_id == ["", "run-1", ""];
        expect chat.events[*].branch == ["", "root.planner", ""];
        expect chat.events[1].parent_id == question.id();
        expect chat.events[1].filter_key == "root/planner";
        expect chat.events[1].tag == "draft";
    }

    /// What the application keeps with an event comes back.
    case extensions {
        let chat = session("s");
        chat.user("Hello", extensions: { "a2a:task": "t-1", "trace": { "spans": [1, 2] } });
        expect chat.events[0].extensions == { "a2a:task": "t-1", "trace": { "spans": [1, 2] } };
    }

    /// Extensions that are named like an event's own fields do not replace those.
    case extensions_named_like_fields {
        let chat = session("s");
        let extensions = json!({
            "id": "x", "role": "x", "author": "x", "timestamp": 1, "session_id": "x",
        });
        chat.user("Hello", id: "mine", extensions: extensions);
        expect chat.events[0].id == "mine";
        expect chat.events[0].extensions == extensions;
    }

    /// Each action is kept by itself.
    case actions {
        let chat = session("s");
        chat.user("Refund me");
        chat.assistant("Over to billing", actions: { "transfer_to_agent": "billing" });
        chat.assistant("Beyond me", actions: { "escalate": true });
        chat.assistant("As it is", actions: { "skip_summarization": true });
        expect chat.events[1].actions.transfer_to_agent == "billing";
        expect chat.events[*].actions.escalate == [false, false, true, false];
        expect chat.events[*].actions.skip_summarization == [false, false, false, true];
    }

    /// The model's name, token counts and finish reason are kept.
    case response {
        let chat = session("s");
        chat.user("Hello");
        chat.assistant("Hi", response: {
            "model": "model-1", "finish_reason": "STOP", "done": true,
            "usage": { "input_tokens": 120000, "output_tokens": 7, "cached_tokens": 90000 },
        });
        expect chat.events[1].response.model == "model-1";
        expect chat.events[1].response.usage.cached_tokens == 90000;
        expect chat.events[1].response.done == true;
    }

    /// A failed model call leaves an event with an error and no content.
    case response_error {
        let chat = session("s");
        chat.user("Hello");
        chat.event(
            "assistant", [], response: { "error": { "code": "429", "message": "Slow down" } },
        );
        expect chat.events[1].response.error.code == "429";
    }

    /// Calls that finish later stay marked.
    case long_running_tools {
        let chat = session("s");
        chat.user("Deploy");
        chat.tool_call("deploy", { "to": "prod" }, call_id: "job", long_running_tool_ids: ["job"]);
        expect chat.events[1].long_running_tool_ids == ["job"];
    }

    /// A tool's failure stays a failure.
    case tool_error {
        let chat = session("s");
        chat.user("Read it");
        let call = chat.tool_call("read", { "path": "notes" });
        chat.tool_result(call, { "error": "no such file" }, is_error: true);
        expect chat.events[2].parts[0].tool_result.is_error == true;
    }

    /// Reasoning stays reasoning, with the signature that the provider will ask for.
    case thinking {
        let chat = session("s");
        chat.user("Why?");
        chat.thinking("Let me see", signature: "c2ln+/8=");
        expect chat.events[1].parts[0].thinking == {
            "text": "Let me see", "signature": "c2ln+/8=",
        };
    }

    /// Every byte value survives, though the whole is no UTF-8.
    case binary_content {
        let chat = session("s");
        let every_byte: Vec<u8> = (0..=255).collect();
        chat.bytes("image/png", every_byte);
        chat.bytes("application/octet-stream", [0xfb, 0xff]);
        expect chat.events[0].parts[0].bytes.media_type == "image/png";
        expect chat.events[1].parts[0].bytes.data == "+/8=";
    }

    /// Texts in one event are not joined.
    case several_texts {
        let chat = session("s");
        chat.event("user", [{ "text": "b" }, { "text": "a" }, { "text": "a" }]);
        expect chat.events[0].parts[*].text == ["b", "a", "a"];
    }

    /// Text and several calls in one event keep their order.
    case mixed_parts {
        let chat = session("s");
        chat.user("Compare them");
        chat.event("assistant", [
            { "text": "First Paris" },
            { "tool_call": { "id": "z", "name": "weather", "arguments": { "city": "Paris" } } },
            { "text": "then Lyon" },
            { "tool_call": { "id": "a", "name": "weather", "arguments": { "city": "Lyon" } } },
        ]);
        expect chat.events[1].parts[2].text == "then Lyon";
        expect chat.events[1].parts[*].tool_call.id == ["z", "a"];
    }

    /// An empty text is still a part, and an event with no parts is still an event.
    case empty_content {
        let chat = session("s");
        chat.user("Hello");
        chat.assistant("");
        chat.event("assistant", []);
        expect chat.events[1].parts.len() == 1;
        expect chat.events[2].parts.is_empty();
    }
}
