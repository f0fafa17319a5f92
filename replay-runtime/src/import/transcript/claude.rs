//! Claude Code's records.

use super::blocks::take_content;
use super::entry::{Entry, Fields, usage};
use super::thread::Thread;
use crate::contract::{JsonMap, Part};

/// The types that say nothing a model reads as a message.
const BOOKKEEPING: [&str; 12] = [
    "agent-name",
    "agent-setting",
    "ai-title",
    "attachment",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "tag",
];

pub fn recognises(record: &JsonMap) -> bool {
    match record.text("type") {
        "" => false,
        "summary" => record.contains_key("leafUuid"),
        "file-history-snapshot" => true,
        _ => session(record).is_some() || record.contains_key("parentUuid"),
    }
}

pub fn session(record: &JsonMap) -> Option<&str> {
    Some(record.text("sessionId")).filter(|id| !id.is_empty())
}

pub fn read(thread: Thread, mut record: JsonMap) -> Entry {
    if let Some(session) = record.take_text("sessionId").filter(|id| !id.is_empty()) {
        *thread.conversation = session;
    }
    *thread.time = record.take_time("timestamp").unwrap_or(*thread.time);
    let mut entry = Entry::tagged(record.take("type"));
    let event = &mut entry.event;
    event.id = record.take("uuid");
    // The first record after a compaction has no parent but the logical one.
    event.parent_id = record
        .take_text("parentUuid")
        .unwrap_or_else(|| record.text("logicalParentUuid").to_owned());
    if record.is_true("isSidechain") {
        event.branch = match record.text("agentId") {
            "" => "sidechain".to_owned(),
            agent => format!("agent-{agent}"),
        };
        event.filter_key.clone_from(&event.branch);
    }
    match event.tag.as_str() {
        "user" | "assistant" => {
            event.role.clone_from(&event.tag);
            if let Some(message) = record.object("message") {
                read_message(message, &mut entry);
            }
            if record.is_true("isCompactSummary") {
                entry.compact();
            }
        }
        "system" => take_content(&mut record, "content", &mut entry),
        "summary" => {
            take_content(&mut record, "summary", &mut entry);
            entry.compact();
            if let Some(compaction) = &mut entry.compaction {
                compaction.leaf = Some(record.text("leafUuid").to_owned());
            }
        }
        tag if BOOKKEEPING.contains(&tag) => {}
        _ => entry.note_unknown(),
    }
    entry.close(record);
    entry
}

fn read_message(message: &mut JsonMap, entry: &mut Entry) {
    take_content(message, "content", entry);
    let event = &mut entry.event;
    let is_result = |part: &Part| matches!(part, Part::ToolResult(_));
    if !event.parts.is_empty() && event.parts.iter().all(is_result) {
        "tool".clone_into(&mut event.role);
    }
    event.invocation_id = message.take("id");
    event.response.model = message.take("model");
    event.response.finish_reason = message.take("stop_reason");
    event.response.done = event.response.finish_reason == "end_turn";
    if let Some(used) = message.get("usage") {
        event.response.usage =
            usage(&used["input_tokens"], &used["output_tokens"], &used["cache_read_input_tokens"]);
    }
}
