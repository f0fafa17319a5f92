//! Text comes back byte for byte. Where one text could spoil a read, each has its own session.

use replay_runtime::replay_case;

use crate::awkward::{CONTROL, LOOKALIKES, MIXED, NUL, SYNTAX, UNICODE, WHITESPACE};

replay_case! {
    /// Emoji, combining marks and the edges of Unicode come back as they were.
    case unicode {
        for (n, text) in UNICODE.into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user(text);
            expect chat.events[0].parts[0].text == text;
        }
    }

    /// Nothing is trimmed, and no line ending is changed.
    case whitespace {
        let chat = session("s");
        for text in WHITESPACE { chat.user(text); }
        expect chat.events[*].parts[0].text == WHITESPACE;
    }

    /// Control characters are kept.
    case control_characters {
        let chat = session("s");
        for text in CONTROL { chat.user(text); }
        expect chat.events[*].parts[0].text == CONTROL;
    }

    /// Quotes, backslashes, placeholders and markup are neither escaped nor unescaped.
    case syntax {
        for (n, text) in SYNTAX.into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user(text);
            expect chat.events[0].parts[0].text == text;
        }
    }

    /// A message that looks like JSON, a number or a date stays text.
    case lookalikes {
        for (n, text) in LOOKALIKES.into_iter().enumerate() {
            let chat = session(format!("s{n}"));
            chat.user(text);
            expect chat.events[0].parts[0].text == text;
        }
    }

    /// NUL is kept or refused, and the session goes on.
    case nul_in_message {
        let chat = session("s");
        chat.user(NUL);
        chat.user("next");
        expect chat.events[*].parts[0].text == [(NUL), "next"];
    }

    /// NUL in a tool's output is kept or refused, and the session goes on.
    case nul_in_tool_result {
        let chat = session("s");
        chat.user("Read it");
        let call = chat.tool_call("read", { "path": "a.out" });
        chat.tool_result(call, { "bytes": (NUL) });
        chat.user("next");
        expect chat.events[2].parts[0].tool_result.value["bytes"] == NUL;
    }

    /// NUL in a delta is kept, or refused together with its event.
    case nul_in_state {
        let chat = session("s");
        chat.user("value", state: { "k": (NUL) });
        chat.user("key", state: { (NUL): 1 });
        chat.user("next", state: { "before": 2 });
        expect chat.state == { "k": (NUL), (NUL): 1, "before": 2 };
    }

    /// NUL does not end an id.
    case nul_in_id {
        let short = session("before");
        let long = session(NUL);
        long.user("Hello");
        expect short.events.is_empty();
    }

    /// An event's labels take any text.
    case in_event_fields {
        let chat = session("s");
        chat.user(
            "labels", author: MIXED, invocation_id: MIXED, parent_id: MIXED, branch: MIXED,
            tag: MIXED, filter_key: MIXED,
        );
        chat.assistant(
            "response",
            response: { "model": (MIXED), "error": { "code": (MIXED), "message": (MIXED) } },
        );
        chat.assistant("action", actions: { "transfer_to_agent": (MIXED) });
        expect chat.events[0].author == MIXED;
        expect chat.events[1].response.error.message == MIXED;
    }

    /// Reasoning takes any text, since one changed byte voids its signature.
    case in_thinking {
        let chat = session("s");
        chat.user("Why?");
        chat.thinking(MIXED);
        expect chat.events[1].parts[0].thinking.text == MIXED;
    }

    /// A tool's name, call id, arguments and result take any text.
    case in_tool_calls {
        let chat = session("s");
        chat.user("Run it");
        let call = chat.tool_call(MIXED, { (MIXED): (SYNTAX) }, call_id: MIXED);
        chat.tool_result(call, { "unicode": (UNICODE), "lookalikes": (LOOKALIKES) });
        expect chat.events[1].parts[0].tool_call.arguments[MIXED] == SYNTAX;
        expect chat.events[2].parts[0].tool_result.value["lookalikes"] == LOOKALIKES;
    }

    /// State takes any text, and text that looks like another type stays text.
    case in_state {
        for (n, text) in LOOKALIKES.into_iter().chain([MIXED]).enumerate() {
            let chat = session(format!("s{n}"), state: { "initial": (text) });
            chat.user("Hello", state: { "delta": (text) });
            expect chat.state == { "initial": (text), "delta": (text) };
        }
    }

    /// A summary takes any text, and its topics are not split or sorted.
    case in_summaries {
        let chat = session("s");
        chat.user("Hello");
        chat.summarize(text: MIXED, topics: ["z, y", (MIXED), "a", "a"]);
        expect chat.summaries[""].text == MIXED;
        expect chat.summaries[""].topics == ["z, y", (MIXED), "a", "a"];
    }

    /// A memory takes any text, and its lists are not split or sorted.
    case in_memories {
        let ann = user("ann");
        let memory = ann.add_memory(
            MIXED, topics: ["z, y", (MIXED), "a"], participants: ["Smith, Zoe", "bob", "Bob"],
            location: MIXED,
        );
        ann.add_memory("42");
        expect memory.text == MIXED;
        expect memory.topics == ["z, y", (MIXED), "a"];
        expect memory.participants == ["Smith, Zoe", "bob", "Bob"];
    }
}
