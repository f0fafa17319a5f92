//! Past the limits that columns, pages and buffers usually have.

use std::collections::BTreeMap;

use replay_runtime::replay_case;

use crate::awkward::long_text;

const KIB: usize = 1024;

replay_case! {
    /// A message is not cut at 64 KiB.
    case message_over_64_kib {
        let chat = session("s");
        let text = long_text(65 * KIB);
        chat.user(text);
        chat.user("next");
        expect chat.events[0].parts[0].text.len() == text.len();
    }

    /// A message is not cut at 1 MiB.
    case message_over_1_mib {
        let chat = session("s");
        let text = long_text(1100 * KIB);
        chat.user(text);
        expect chat.events[0].parts[0].text.len() == text.len();
    }

    /// A tool's output is not cut at 64 KiB.
    case tool_result_over_64_kib {
        let chat = session("s");
        let text = long_text(65 * KIB);
        chat.user("Read it");
        let call = chat.tool_call("read", { "path": "log" });
        chat.tool_result(call, { "text": (text) });
        expect chat.events[2].parts[0].tool_result.value["text"].len() == text.len();
    }

    /// An attachment is not cut at 64 KiB.
    case bytes_over_64_kib {
        let chat = session("s");
        let data: Vec<u8> = (0..=250).cycle().take(65 * KIB).collect();
        chat.bytes("image/png", data);
        expect chat.events[0].parts[0].bytes.data.exists();
    }

    /// State may grow past 64 KiB by steps that are each below it.
    case state_over_64_kib {
        let text = long_text(33 * KIB);
        let chat = session("s", state: { "first": (text) });
        chat.user("More", state: { "second": (text) });
        expect chat.state["first"].len() == text.len();
        expect chat.state["second"].len() == text.len();
    }

    /// Labels and error messages are not cut at 255 or 1,024 characters.
    case long_labels {
        let chat = session("s");
        let (path, trace) = ("agent.".repeat(50), long_text(2 * KIB));
        chat.user("deep", branch: path);
        chat.assistant("failed", response: { "error": { "message": (trace) } });
        expect chat.events[0].branch == path;
        expect chat.events[1].response.error.message == trace;
    }

    /// A summary is not cut at 64 KiB.
    case summary_over_64_kib {
        let chat = session("s");
        let text = long_text(65 * KIB);
        chat.user("Hello");
        chat.summarize(text: text);
        expect chat.summaries[""].text.len() == text.len();
    }

    /// Long memories that differ only at the end are two, and neither is cut.
    case long_memories {
        let ann = user("ann");
        let text = long_text(9 * KIB);
        let first = ann.add_memory(format!("{text}a"));
        ann.add_memory(format!("{text}b"));
        expect ann.memories.len() == 2;
        expect first.text.len() == text.len() + 1;
    }

    /// One delta may hold more keys than a statement has parameters.
    case over_1000_state_keys {
        let chat = session("s");
        let delta: BTreeMap<String, usize> = (0..1001).map(|n| (format!("k{n}"), n)).collect();
        chat.user("Hello", state: delta);
        expect chat.state.len() == 1001;
    }

    /// A history is not cut at 100 events, and a delete takes all of it.
    case over_100_events {
        let chat = session("s");
        for n in 0..110 { chat.user(n.to_string()); }
        expect chat.events.len() == 110;
        chat.delete();
        chat.create();
        expect chat.events.is_empty();
    }

    /// A history is not cut at 1,000 or at 10,000 events.
    case over_10000_events {
        let chat = session("s");
        for n in 0..10_001 { chat.user(n.to_string()); }
        expect chat.events.len() == 10_001;
    }

    /// A list is not cut at 100 sessions.
    case over_100_sessions {
        let ann = user("ann");
        for n in 0..101 { session(format!("s{n}"), user: "ann"); }
        expect ann.sessions.len() == 101;
    }

    /// A track is not cut at 100 events.
    case over_100_track_events {
        let chat = session("s");
        for n in 0..101 { chat.track("log", { "n": (n) }); }
        let log = chat.read_track("log");
        expect log.len() == 101;
    }

    /// Listing and clearing go past the first 100 memories.
    case over_100_memories {
        let ann = user("ann");
        for n in 0..110 { ann.add_memory(format!("Fact {n}")); }
        expect ann.memories.len() == 110;
        ann.clear_memories();
        expect ann.memories.is_empty();
    }
}
