//! Operations as the script takes them. It treats a null as a value, so what is absent is left out.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value, json};

use crate::backends::network::digest;
use crate::backends::semantics::{Holder, encode, fresh_id, page_or_all, without_temporary_keys};
use crate::contract::{
    Address, JsonMap, MemoryPatch, Op, Scope, SessionKey, Summary, Timestamp, UserKey, Window,
};

pub const TIME_DIGITS: usize = 20;

/// Digits that sort as the times do.
pub fn sortable(time: Timestamp) -> String {
    format!("{:0TIME_DIGITS$}", time.nanos().abs_diff(i64::MIN))
}

pub fn request(op: &Op) -> Value {
    let mut request = arguments(op);
    request["name"] = op.name().into();
    let mut owned_by = |UserKey { app, user }: &UserKey| {
        request["owner"] = encode(&[app, user]).into();
        request["app_scope"] = encode(&Scope::app(app)).into();
        request["user_scope"] = encode(&Scope::user(app, user)).into();
    };
    match op.address() {
        Address::Session(key) => {
            owned_by(&key.owner());
            request["address"] = encode(key).into();
        }
        Address::Owner(owner) => owned_by(owner),
        Address::Shared(scope) => request["scope"] = encode(scope).into(),
    }
    request
}

fn arguments(op: &Op) -> Value {
    match op {
        Op::CreateSession { session, state } => {
            json!({ "changes": settings(session, state), "window": limits(&Window::default()) })
        }
        Op::GetSession { window, .. } => json!({ "window": limits(window) }),
        Op::ListSessions { page, .. } => {
            json!({ "window": limits(&Window { page: *page, ..Window::default() }) })
        }
        Op::AppendEvent { session, event } => {
            let event = without_temporary_keys(event);
            json!({
                "id": event.id,
                "partial": event.partial,
                "filter_key": event.filter_key,
                "entry": sortable(event.timestamp) + &encode(&event),
                "fingerprint": fingerprint(&event),
                "changes": settings(session, &event.state_delta),
            })
        }
        Op::SetState { session, values } => json!({ "changes": settings(session, values) }),
        Op::DeleteState { session, keys } => {
            json!({ "changes": Vec::from_iter(keys.iter().filter_map(|key| routed(session, key, None))) })
        }
        Op::ClearState { .. } => json!({ "changes": [] }),
        Op::SetSharedState { scope, values } => {
            let changes =
                values.iter().map(|(key, value)| Change::new(Some(scope), key, Some(value)));
            json!({ "changes": Vec::from_iter(changes) })
        }
        Op::DeleteSharedState { scope, keys } => {
            let changes = keys.iter().map(|key| Change::new(Some(scope), key, None));
            json!({ "changes": Vec::from_iter(changes) })
        }
        Op::Summarize { session, request } => json!({
            "filter_key": request.filter_key,
            "last_event_id": request.boundary.last_event_id,
            "force": request.force,
            "wording": fingerprint(&(&request.text, &request.topics)),
            "summary": encode(&Summary {
                session_id: session.id.clone(),
                filter_key: request.filter_key.clone(),
                text: request.text.clone(),
                topics: request.topics.clone(),
                boundary: request.boundary.clone(),
                ..Summary::default()
            }),
        }),
        Op::GetSummary { filter_key, .. } | Op::GetContext { filter_key, .. } => {
            json!({ "filter_key": filter_key })
        }
        Op::AppendTrack { event, .. } => {
            json!({ "track": event.track, "entry": sortable(event.timestamp) + &encode(event) })
        }
        Op::ReadTrack { track, window, .. } => json!({ "track": track, "window": limits(window) }),
        Op::AddMemory { memory, .. } => json!({
            "id": fresh_id(),
            "fields": {
                "text": encode(&memory.text),
                "topics": encode(&memory.topics),
                "kind": encode(&memory.kind),
                "event_time": encode(&memory.event_time),
                "participants": encode(&memory.participants),
                "location": encode(&memory.location),
                "metadata": encode(&memory.metadata),
                "metadata_fingerprint": fingerprint(&memory.metadata),
            },
        }),
        Op::UpdateMemory { id, patch, .. } => json!({ "id": id, "fields": patched_fields(patch) }),
        Op::DeleteMemory { id, .. } => json!({ "id": id }),
        Op::DeleteSession { .. }
        | Op::ListSharedState { .. }
        | Op::ClearMemories { .. }
        | Op::ListMemories { .. }
        | Op::SearchMemories { .. } => json!({}),
    }
}

#[derive(Serialize)]
struct Change<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
    key: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
}

impl<'a> Change<'a> {
    fn new(scope: Option<&Scope>, key: &'a str, value: Option<&Value>) -> Self {
        Self { scope: scope.map(encode), key, value: value.map(encode) }
    }
}

fn settings<'a>(session: &SessionKey, values: &'a JsonMap) -> Vec<Change<'a>> {
    values.iter().filter_map(|(key, value)| routed(session, key, Some(value))).collect()
}

fn routed<'a>(session: &SessionKey, key: &'a str, value: Option<&Value>) -> Option<Change<'a>> {
    let (holder, key) = Holder::of(key)?;
    let scope = match holder {
        Holder::Session => None,
        Holder::User => Some(Scope::user(&session.app, &session.user)),
        Holder::App => Some(Scope::app(&session.app)),
    };
    Some(Change::new(scope.as_ref(), key, value))
}

/// Counts stop at the most items that Redis holds in a list, which Lua's floats hold exactly.
fn limits(window: &Window) -> Value {
    let page = page_or_all(window.page);
    let [recent, offset, limit] = [window.recent.unwrap_or(usize::MAX), page.offset, page.limit]
        .map(|count| u32::try_from(count).unwrap_or(u32::MAX));
    let mut limits = json!({ "recent": recent, "offset": offset, "limit": limit });
    if let Some(after) = window.after {
        limits["after"] = sortable(after).into();
    }
    limits
}

fn patched_fields(patch: &MemoryPatch) -> Value {
    let mut fields = json!(patch);
    for value in fields.as_object_mut().into_iter().flat_map(JsonMap::values_mut) {
        *value = encode(value).into();
    }
    if let Some(metadata) = &patch.metadata {
        fields["metadata_fingerprint"] = fingerprint(metadata).into();
    }
    fields
}

/// The same for values that are equal, though their JSON may differ in key order or a zero's sign.
fn fingerprint(value: &impl Serialize) -> String {
    fn unsign_zeros(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(unsign_zeros),
            Value::Object(entries) => entries.values_mut().for_each(unsign_zeros),
            _ if value.is_f64() && *value == 0.0 => *value = 0.0.into(),
            _ => {}
        }
    }
    let mut value = json!(value);
    value.sort_all_objects();
    unsign_zeros(&mut value);
    BASE64_STANDARD.encode(digest(&encode(&value)))
}
