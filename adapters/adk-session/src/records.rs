//! Replay's records to the package's, and back.

use std::collections::HashMap;

use adk_core::{Content, Event, FunctionResponseData, Part, UsageMetadata};
use adk_session::Session;
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, SubsecRound, Utc};
use serde_json::{Value, json};

use crate::json::{optional_text, text};
use crate::store::Failure;

/// Cut to the microsecond that the shared profile states, since PostgreSQL keeps no more.
pub fn to_time(time: &Value) -> Result<Option<DateTime<Utc>>, Failure> {
    let time: Option<DateTime<Utc>> = time.as_str().map(str::parse).transpose()?;
    Ok(time.map(|time| time.trunc_subsecs(6)))
}

pub fn to_state(state: &Value) -> HashMap<String, Value> {
    state.as_object().cloned().into_iter().flatten().collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn to_event(wire: &Value) -> Result<Event, Failure> {
    let mut event = Event::with_id(text(&wire["id"]), text(&wire["invocation_id"]));
    event.timestamp = to_time(&wire["timestamp"])?.unwrap_or_default();
    event.author = text(&wire["author"]);
    event.branch = text(&wire["branch"]);
    event.long_running_tool_ids = items(&wire["long_running_tool_ids"]).map(text).collect();
    // The tag has no field of its own, and stands for what applications keep in this map.
    event.provider_metadata.extend(optional_text(&wire["tag"]).map(|tag| ("tag".into(), tag)));

    let actions = &wire["actions"];
    event.actions.state_delta = to_state(&wire["state_delta"]);
    event.actions.skip_summarization = actions["skip_summarization"] == true;
    event.actions.transfer_to_agent = optional_text(&actions["transfer_to_agent"]);
    event.actions.escalate = actions["escalate"] == true;

    let (reply, response) = (&mut event.llm_response, &wire["response"]);
    let parts = items(&wire["parts"]).map(to_part).collect::<Result<_, _>>()?;
    reply.content = Some(Content { role: text(&wire["role"]), parts });
    reply.provider_metadata = wire.get("extensions").cloned();
    reply.partial = wire["partial"] == true;
    reply.turn_complete = response["done"] == true;
    reply.error_code = optional_text(&response["error"]["code"]);
    reply.error_message = optional_text(&response["error"]["message"]);
    if let Some(usage) = response.get("usage") {
        let count = |name: &str| i32::try_from(usage[name].as_u64().unwrap_or(0));
        reply.usage_metadata = Some(UsageMetadata {
            prompt_token_count: count("input_tokens")?,
            candidates_token_count: count("output_tokens")?,
            cache_read_input_token_count: Some(count("cached_tokens")?),
            ..UsageMetadata::default()
        });
    }
    Ok(event)
}

fn to_part(part: &Value) -> Result<Part, Failure> {
    Ok(if let Some(thinking) = part.get("thinking") {
        let signature = optional_text(&thinking["signature"]);
        Part::Thinking { thinking: text(&thinking["text"]), signature }
    } else if let Some(blob) = part.get("bytes") {
        let data = BASE64_STANDARD.decode(text(&blob["data"]))?;
        Part::InlineData {
            mime_type: text(&blob["media_type"]),
            data,
            uri: None,
            annotations: None,
        }
    } else if let Some(call) = part.get("tool_call") {
        Part::FunctionCall {
            name: text(&call["name"]),
            args: call["arguments"].clone(),
            id: optional_text(&call["id"]),
            thought_signature: None,
        }
    } else if let Some(result) = part.get("tool_result") {
        let response = FunctionResponseData::new(text(&result["name"]), result["value"].clone());
        let id = optional_text(&result["call_id"]);
        Part::FunctionResponse { function_response: response, id, annotations: None }
    } else {
        Part::Text { text: text(&part["text"]) }
    })
}

pub fn from_session(session: &dyn Session, app_prefix: &str) -> Value {
    json!({
        "app": session.app_name().strip_prefix(app_prefix).unwrap_or(session.app_name()),
        "user": session.user_id(),
        "id": session.id(),
        "state": session.state().all(),
        "events": session.events().all().into_iter().map(from_event).collect::<Value>(),
        "updated_at": session.last_update_time().to_rfc3339(),
    })
}

fn from_event(mut event: Event) -> Value {
    let (reply, actions) = (event.llm_response, event.actions);
    let content = reply.content.unwrap_or_else(|| Content::new(""));
    let usage = reply.usage_metadata.unwrap_or_default();
    json!({
        "id": event.id,
        "timestamp": event.timestamp.to_rfc3339(),
        "author": event.author,
        "role": content.role,
        "parts": content.parts.into_iter().map(from_part).collect::<Value>(),
        "invocation_id": event.invocation_id,
        "branch": event.branch,
        "tag": event.provider_metadata.remove("tag").unwrap_or_default(),
        "state_delta": actions.state_delta,
        "extensions": reply.provider_metadata.unwrap_or_else(|| json!({})),
        "partial": reply.partial,
        "long_running_tool_ids": event.long_running_tool_ids,
        "actions": {
            "skip_summarization": actions.skip_summarization,
            "transfer_to_agent": actions.transfer_to_agent.unwrap_or_default(),
            "escalate": actions.escalate,
        },
        "response": {
            "done": reply.turn_complete,
            "error": {
                "code": reply.error_code.unwrap_or_default(),
                "message": reply.error_message.unwrap_or_default(),
            },
            "usage": {
                "input_tokens": usage.prompt_token_count,
                "output_tokens": usage.candidates_token_count,
                "cached_tokens": usage.cache_read_input_token_count.unwrap_or(0),
            },
        },
    })
}

fn from_part(part: Part) -> Value {
    match part {
        Part::Text { text } => json!({ "text": text }),
        Part::Thinking { thinking, signature } => {
            json!({ "thinking": { "text": thinking, "signature": signature.unwrap_or_default() } })
        }
        Part::InlineData { mime_type, data, .. } => {
            json!({ "bytes": { "media_type": mime_type, "data": BASE64_STANDARD.encode(data) } })
        }
        Part::FunctionCall { name, args, id, .. } => {
            let id = id.unwrap_or_default();
            json!({ "tool_call": { "id": id, "name": name, "arguments": args } })
        }
        Part::FunctionResponse { function_response: result, id, .. } => {
            let (id, name, value) = (id.unwrap_or_default(), result.name, result.response);
            json!({ "tool_result": { "call_id": id, "name": name, "value": value } })
        }
        // Nothing stored such a part, so it shows as a difference.
        other => json!({ "text": format!("{other:?}") }),
    }
}
