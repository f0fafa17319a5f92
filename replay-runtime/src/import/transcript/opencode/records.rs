//! OpenCode's records as events: one for a session, one for a message and one for each part.

use serde_json::Value;

use super::super::blocks::{take_data_url, thinking};
use super::super::entry::{Entry, Fields, usage};
use super::{Header, Kind, Progress, Reading};
use crate::contract::{Event, JsonMap, Part, Response, Timestamp, ToolCall, ToolResult};
use crate::script::EPOCH;

/// The parts that say nothing a model reads as a message.
const BOOKKEEPING: [&str; 8] =
    ["agent", "compaction", "patch", "retry", "snapshot", "step-finish", "step-start", "subtask"];

pub fn read(mut record: JsonMap, message: Option<&Header>, reading: &mut Reading) {
    let mut entry = Entry::tagged(reading.item.kind.name().to_owned());
    let event = &mut entry.event;
    event.id = record.take_text("id").unwrap_or_else(|| reading.item.name.clone());
    let created = time(&record, "created").or_else(|| millis(record.get("time_created")?));
    event.timestamp = created.unwrap_or(EPOCH);
    let mut result = None;
    match reading.item.kind {
        Kind::Session => {}
        Kind::Message => reading.header = Some(read_message(&mut record, event, &reading.session)),
        Kind::Part => {
            let message = message.filter(|header| !header.id.is_empty());
            record.take("messageID");
            event.parent_id.clone_from(&reading.item.owner);
            event.invocation_id.clone_from(&reading.item.owner);
            event.role = message.map_or("unknown", |header| &header.role).to_owned();
            event.author = message.map(|header| header.agent.clone()).unwrap_or_default();
            let start = time(&record, "start");
            event.timestamp = start.or(message.map(|it| it.created)).unwrap_or(event.timestamp);
            result = read_part(&mut record, &mut entry);
            if entry.event.tag == "tool" && result.is_none() {
                reading.progress = Progress::Running;
            } else if let (Some(start), None, Some(header)) = (start, time(&record, "end"), message)
                && !header.is_over
            {
                reading.progress = Progress::Streaming(start);
            }
            if message.is_some_and(|header| header.is_summary) {
                entry.compact();
            }
        }
    }
    entry.close(record);
    reading.entries.push(entry);
    reading.entries.extend(result);
}

fn millis(value: &Value) -> Option<Timestamp> {
    value.as_i64()?.checked_mul(1_000_000).map(Timestamp::from_nanos)
}

fn time(holder: &JsonMap, which: &str) -> Option<Timestamp> {
    millis(holder.get("time")?.get(which)?)
}

fn read_message(record: &mut JsonMap, event: &mut Event, session: &str) -> Header {
    event.role = record.take("role");
    event.parent_id = record.take("parentID");
    event.invocation_id.clone_from(&event.id);
    if event.role == "assistant" {
        event.author = record.text("agent").to_owned();
    }
    let mut response = Response {
        model: record.take("modelID"),
        finish_reason: record.take("finish"),
        done: time(record, "completed").is_some(),
        ..Response::default()
    };
    if let Some(used) = record.get("tokens") {
        response.usage = usage(&used["input"], &used["output"], &used["cache"]["read"]);
    }
    if let Some(error) = record.get("error") {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        response.error.code = text(&error["name"]);
        response.error.message = text(&error["data"]["message"]);
    }
    let is_over = event.role != "assistant" || response.done || !response.error.code.is_empty();
    event.response = response;
    Header {
        id: event.id.clone(),
        session: session.to_owned(),
        role: event.role.clone(),
        agent: event.author.clone(),
        created: event.timestamp,
        is_summary: record.is_true("summary"),
        is_over,
    }
}

/// Fills in a part's event, and gives a second one for a tool's result.
fn read_part(record: &mut JsonMap, entry: &mut Entry) -> Option<Entry> {
    entry.event.tag = record.take("type");
    let part = match entry.event.tag.as_str() {
        "text" => record.take_text("text").map(Part::Text),
        "reasoning" => Some(thinking(record.take("text"), String::new())),
        "file" => take_data_url(record, "url"),
        "tool" => return read_tool(record, &mut entry.event),
        tag if BOOKKEEPING.contains(&tag) => None,
        _ => {
            entry.note_unknown();
            None
        }
    };
    entry.event.parts.extend(part);
    None
}

fn read_tool(record: &mut JsonMap, event: &mut Event) -> Option<Entry> {
    let (id, name) = (record.take("callID"), record.take("tool"));
    let mut no_state = JsonMap::new();
    let state = record.object("state").unwrap_or(&mut no_state);
    let arguments = state.remove("input").unwrap_or_default();
    event.parts = vec![Part::ToolCall(ToolCall { id: id.clone(), name: name.clone(), arguments })];
    event.timestamp = time(state, "start").unwrap_or(event.timestamp);
    let (field, is_error) = match state.text("status") {
        "completed" => ("output", false),
        "error" => ("error", true),
        _ => return None,
    };
    let value = state.remove(field).unwrap_or_default();
    let result = Part::ToolResult(ToolResult { call_id: id, name, value, is_error });
    let event = Event {
        id: format!("{}-result", event.id),
        timestamp: time(state, "end").unwrap_or(event.timestamp),
        parent_id: event.id.clone(),
        invocation_id: event.invocation_id.clone(),
        tag: event.tag.clone(),
        ..Event::from_role("tool", vec![result])
    };
    Some(Entry { event, ..Entry::default() })
}
