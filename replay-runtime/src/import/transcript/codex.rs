//! Codex CLI's records: bare items after a header, or items and events in an envelope.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::blocks::{take_content, thinking};
use super::entry::{Compaction, Entry, Fields, usage};
use super::mend::arguments;
use super::thread::Thread;
use crate::contract::{JsonMap, Part, ToolCall, ToolResult};

/// What earlier records said about the ones that follow.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Context {
    is_named: bool,
    turn: String,
    model: String,
}

pub fn recognises(record: &JsonMap) -> bool {
    let is_envelope = record.contains_key("payload") && record.contains_key("timestamp");
    is_envelope && record.contains_key("type")
        || record.text("record_type") == "state"
        || is_header(record) && (record.len() == 2 || record.contains_key("instructions"))
            // The payload of a later generation's `session_meta` has the same fields, and more.
            && !record.contains_key("originator")
}

fn is_header(record: &JsonMap) -> bool {
    let has_text = |key| !record.text(key).is_empty();
    has_text("id") && has_text("timestamp") && !record.contains_key("type")
}

pub fn read(mut thread: Thread, context: &mut Context, mut record: JsonMap) -> Entry {
    let is_header = is_header(&record);
    *thread.time = record.take_time("timestamp").unwrap_or(*thread.time);
    let mut entry = Entry::tagged(record.take("type"));
    if let Some(payload) = record.object("payload") {
        read_payload(&mut thread, context, payload, &mut entry);
    } else if is_header {
        "session_meta".clone_into(&mut entry.event.tag);
        name(&mut thread, context, &record);
    } else if let Some(kind) = record.take_text("record_type") {
        entry.event.tag = kind;
    } else {
        read_item(&mut record, &mut entry);
    }
    entry.event.invocation_id.clone_from(&context.turn);
    if entry.event.role == "assistant" {
        entry.event.response.model.clone_from(&context.model);
    }
    entry.close(record);
    entry
}

/// A fork replays its parent's header after its own, so only the first counts.
fn name(thread: &mut Thread, context: &mut Context, header: &JsonMap) {
    if !context.is_named && !header.text("id").is_empty() {
        context.is_named = true;
        header.text("id").clone_into(thread.conversation);
    }
}

fn read_payload(
    thread: &mut Thread,
    context: &mut Context,
    payload: &mut JsonMap,
    entry: &mut Entry,
) {
    if let Some(Value::String(turn)) = payload.get("turn_id") {
        context.turn.clone_from(turn);
    }
    match entry.event.tag.as_str() {
        "response_item" => {
            entry.event.tag = payload.take("type");
            read_item(payload, entry);
        }
        "session_meta" => name(thread, context, payload),
        "turn_context" => payload.text("model").clone_into(&mut context.model),
        "compacted" => read_compaction(payload, entry),
        // These repeat the text of an item for the screen, so they get no parts.
        "event_msg" => {
            if let Some(used) = payload.get("info").map(|info| &info["last_token_usage"]) {
                entry.event.response.usage = usage(
                    &used["input_tokens"],
                    &used["output_tokens"],
                    &used["cached_input_tokens"],
                );
            }
            entry.event.response.done = payload.text("type") == "task_complete";
        }
        "world_state" => {}
        _ => entry.note_unknown(),
    }
}

fn read_compaction(payload: &mut JsonMap, entry: &mut Entry) {
    if !payload.text("message").is_empty() {
        take_content(payload, "message", entry);
        return entry.compact();
    }
    // When the server compacts, the summary is only there in encrypted form.
    let history = payload.get("replacement_history").and_then(Value::as_array);
    let sealed =
        history.into_iter().flatten().rev().find_map(|item| item["encrypted_content"].as_str());
    entry.compaction = sealed.map(|text| Compaction { text: text.to_owned(), leaf: None });
}

fn read_item(item: &mut JsonMap, entry: &mut Entry) {
    entry.event.id = item.take("id");
    let role = match entry.event.tag.as_str() {
        "message" => {
            take_content(item, "content", entry);
            entry.event.role = item.take("role");
            return;
        }
        "reasoning" => {
            take_content(item, "summary", entry);
            take_content(item, "content", entry);
            if let Some(sealed) = item.take_text("encrypted_content") {
                match entry.event.parts.last_mut() {
                    Some(Part::Thinking(last)) => last.signature = sealed,
                    _ => entry.event.parts.push(thinking(String::new(), sealed)),
                }
            }
            "assistant"
        }
        tag @ ("function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call") => {
            let given = item.remove("arguments").map(arguments);
            let given = given.or_else(|| item.remove("input")).or_else(|| item.remove("action"));
            let name = item.take_text("name").unwrap_or_else(|| tag.replace("_call", ""));
            let call =
                ToolCall { id: item.take("call_id"), name, arguments: given.unwrap_or_default() };
            entry.event.parts = vec![Part::ToolCall(call)];
            "assistant"
        }
        "function_call_output" | "custom_tool_call_output" => {
            let value = item.remove("output").unwrap_or_default();
            let is_error = value["success"] == false;
            let result =
                ToolResult { call_id: item.take("call_id"), name: String::new(), value, is_error };
            entry.event.parts = vec![Part::ToolResult(result)];
            "tool"
        }
        _ => return entry.note_unknown(),
    };
    role.clone_into(&mut entry.event.role);
}
