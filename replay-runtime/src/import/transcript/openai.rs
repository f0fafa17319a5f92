//! Messages as OpenAI's chat API takes them.

use std::time::Duration;

use serde_json::Value;

use super::blocks::{take_content, thinking};
use super::entry::{Entry, Fields};
use super::mend::arguments;
use super::thread::Thread;
use crate::contract::{JsonMap, Part, ToolCall, ToolResult};

pub fn recognises(record: &JsonMap) -> bool {
    let roles = ["system", "developer", "user", "assistant", "tool", "function"];
    let says_something =
        ["content", "tool_calls", "function_call"].iter().any(|key| record.contains_key(*key));
    roles.contains(&record.text("role")) && says_something
        || record.get("messages").and_then(|list| list.get(0)?.as_object()).is_some_and(recognises)
}

pub fn read(thread: Thread, number: u32, mut message: JsonMap) -> Entry {
    *thread.time = *thread.time + Duration::from_secs(1);
    let mut entry = Entry::default();
    entry.event.id = format!("message-{number}");
    entry.event.role = message.take("role");
    match entry.event.role.as_str() {
        "" => entry.note_unknown(),
        "tool" | "function" => {
            entry.event.parts = vec![Part::ToolResult(ToolResult {
                call_id: message.take("tool_call_id"),
                name: message.take("name"),
                value: message.remove("content").unwrap_or_default(),
                is_error: false,
            })];
        }
        _ => {
            entry.event.author = message.take("name");
            let reasoning = message.take_text("reasoning_content");
            entry.event.parts.extend(reasoning.map(|text| thinking(text, String::new())));
            take_content(&mut message, "content", &mut entry);
            take_content(&mut message, "refusal", &mut entry);
            take_calls(&mut message, &mut entry);
        }
    }
    entry.close(message);
    entry
}

fn take_calls(message: &mut JsonMap, entry: &mut Entry) {
    let older = message.object("function_call").map(take_call);
    entry.event.parts.extend(older.map(Part::ToolCall));
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
    for call in calls.into_iter().flatten().filter_map(Value::as_object_mut) {
        let kind = if call.contains_key("custom") { "custom" } else { "function" };
        match call.object(kind).map(take_call) {
            Some(taken) => {
                entry.event.parts.push(Part::ToolCall(ToolCall { id: call.take("id"), ..taken }));
            }
            None => entry.unknown.push(format!("tool call {:?}", call.text("type"))),
        }
    }
}

fn take_call(function: &mut JsonMap) -> ToolCall {
    let given = function.remove("arguments").map(arguments).or_else(|| function.remove("input"));
    ToolCall {
        id: String::new(),
        name: function.take("name"),
        arguments: given.unwrap_or_default(),
    }
}
