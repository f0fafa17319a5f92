//! Message content: a string, or a list of blocks whose types the formats largely share.

use serde_json::Value;

use super::entry::{Entry, Fields};
use crate::contract::{Blob, Bytes, JsonMap, Part, Thinking, ToolCall, ToolResult};

/// Moves what lies under `key` into parts. What a block holds besides stays where it is.
pub fn take_content(holder: &mut JsonMap, key: &str, entry: &mut Entry) {
    match holder.get_mut(key) {
        Some(Value::String(_)) => entry.event.parts.push(Part::Text(holder.take(key))),
        Some(Value::Array(blocks)) => {
            entry.event.parts.reserve_exact(blocks.len());
            blocks.iter_mut().for_each(|block| take_block(block, entry));
        }
        None | Some(Value::Null) => {}
        Some(block) => take_block(block, entry),
    }
}

fn take_block(block: &mut Value, entry: &mut Entry) {
    let Value::Object(block) = block else {
        match block.as_str() {
            Some(text) => entry.event.parts.push(Part::Text(text.to_owned())),
            None => entry.unknown.push("block \"\"".to_owned()),
        }
        return;
    };
    let part = match block.text("type") {
        "text" | "input_text" | "output_text"
            if block.get("text").is_some_and(Value::is_string) =>
        {
            Some(Part::Text(block.take("text")))
        }
        "refusal" => block.take_text("refusal").map(Part::Text),
        "thinking" => Some(thinking(block.take("thinking"), block.take("signature"))),
        "redacted_thinking" => Some(thinking(String::new(), block.take("data"))),
        "summary_text" | "reasoning_text" => Some(thinking(block.take("text"), String::new())),
        "tool_use" | "server_tool_use" => Some(Part::ToolCall(ToolCall {
            id: block.take("id"),
            name: block.take("name"),
            arguments: block.remove("input").unwrap_or_default(),
        })),
        "tool_result" => Some(Part::ToolResult(ToolResult {
            call_id: block.take("tool_use_id"),
            name: String::new(),
            value: block.remove("content").unwrap_or_default(),
            is_error: block.is_true("is_error"),
        })),
        "image" | "document" => block.object("source").and_then(take_source),
        "image_url" | "input_image" => match block.object("image_url") {
            Some(image) => take_data_url(image, "url"),
            None => take_data_url(block, "image_url"),
        },
        "file" => block.object("file").and_then(|file| take_data_url(file, "file_data")),
        "input_audio" => block.object("input_audio").and_then(|audio| {
            take_base64(audio, "data", 0, format!("audio/{}", audio.text("format")))
        }),
        other => {
            entry.unknown.push(format!("block {other:?}"));
            None
        }
    };
    entry.event.parts.extend(part);
}

pub fn thinking(text: String, signature: String) -> Part {
    Part::Thinking(Thinking { text, signature })
}

fn take_source(source: &mut JsonMap) -> Option<Part> {
    let media_type = source.text("media_type").to_owned();
    match source.text("type") {
        "base64" => take_base64(source, "data", 0, media_type),
        "text" => {
            let data = Bytes(source.take_text("data")?.into_bytes());
            Some(Part::Bytes(Blob { media_type, data }))
        }
        _ => None,
    }
}

/// An attachment that a `data:` URL holds. Any other URL stays in the record.
pub fn take_data_url(holder: &mut JsonMap, key: &str) -> Option<Part> {
    let url = holder.text(key);
    let (media_type, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
    take_base64(holder, key, url.len() - data.len(), media_type.to_owned())
}

fn take_base64(holder: &mut JsonMap, key: &str, from: usize, media_type: String) -> Option<Part> {
    let data = Bytes::try_from(holder.get(key)?.as_str()?[from..].to_owned()).ok()?;
    holder.remove(key);
    Some(Part::Bytes(Blob { media_type, data }))
}
