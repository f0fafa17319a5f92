//! Lets a user's data into a row by an allow-list.

use std::borrow::Cow;

use std::sync::LazyLock;

use serde_json::Value;

use super::secrets::{REDACTED, Secrets, letters, secret_kind};
use crate::contract::JsonMap;
use crate::contract::text::excerpt;

const MAX_DEPTH: usize = 16;
const MAX_ITEMS: usize = 32;
static SECRETS: LazyLock<Secrets> = LazyLock::new(Secrets::of_environment);

const TEXT_WIDTH: usize = 200;

/// Kept if they hold a number or a boolean.
const MEASURES: &[&str] = &[
    "attempt",
    "bytes",
    "cached_tokens",
    "count",
    "duration_ms",
    "events",
    "exit_code",
    "expected",
    "found",
    "index",
    "input_tokens",
    "lines",
    "ok",
    "output_tokens",
    "sessions",
    "status",
    "step",
    "turn",
];
/// Looked into if they hold an object or a list.
const CONTAINERS: &[&str] = &[
    "arguments",
    "config",
    "data",
    "env",
    "error",
    "headers",
    "input",
    "items",
    "messages",
    "metadata",
    "options",
    "output",
    "request",
    "response",
    "result",
    "usage",
];
/// A key that ends in one of these holds conversation.
const CONTENT: &[&str] = &["prompt", "content", "message", "text", "body", "instructions"];

/// What goes into a row, and an account of what does not.
#[derive(Default)]
pub struct Payload {
    pub fields: JsonMap,
    pub redacted: Vec<Cow<'static, str>>,
    pub redacted_keys: usize,
}

impl Payload {
    /// Adds what is safe of `data`. Of `allowed` fields, text is safe too.
    pub fn admit(&mut self, data: &Value, allowed: &[String]) {
        match self.filter(data, "", allowed, 0) {
            Value::Object(fields) => self.fields.extend(fields),
            other => drop(self.fields.insert("value".to_owned(), other)),
        }
    }

    fn filter(&mut self, value: &Value, path: &str, allowed: &[String], depth: usize) -> Value {
        match value {
            Value::Object(entries) if depth < MAX_DEPTH => {
                let kept = entries.iter().filter_map(|(key, item)| {
                    let field = self.field(key, item, path, allowed, depth);
                    self.redacted_keys += usize::from(field.is_none());
                    field
                });
                Value::Object(kept.collect())
            }
            Value::Array(items) if depth < MAX_DEPTH && items.len() <= MAX_ITEMS => {
                let path = format!("{}[*]", if path.is_empty() { "value" } else { path });
                items.iter().map(|item| self.filter(item, &path, allowed, depth + 1)).collect()
            }
            _ => self.hide(if path.is_empty() { "value" } else { path }),
        }
    }

    /// A field under a name of ours, since the user's spelling could itself hold anything.
    fn field(
        &mut self,
        key: &str,
        value: &Value,
        parent: &str,
        allowed: &[String],
        depth: usize,
    ) -> Option<(String, Value)> {
        let spelling = letters(key);
        let among = |names: &[&'static str]| names.iter().copied().find(|n| letters(n) == spelling);
        let path = |name: &str| match parent {
            "" => name.to_owned(),
            _ => format!("{parent}.{name}"),
        };
        let is_scalar = !(value.is_object() || value.is_array());

        let (name, kept) = if let Some(kind) = secret_kind(key) {
            (kind, None)
        } else if allowed.iter().any(|name| name == key) {
            let kept = match value {
                Value::String(text) => excerpt(&SECRETS.scrub(text), 0, TEXT_WIDTH).into(),
                _ if is_scalar => value.clone(),
                _ => self.filter(value, &path(key), allowed, depth + 1),
            };
            (key, Some(kept))
        } else if let Some(name) = among(MEASURES) {
            (name, (is_scalar && !value.is_string()).then(|| value.clone()))
        } else if let Some(name) = among(CONTAINERS) {
            (name, Some(self.filter(value, &path(name), allowed, depth + 1)))
        } else {
            let singular = spelling.strip_suffix('s').unwrap_or(&spelling);
            let is_its = |name: &&&str| singular.ends_with(name.trim_end_matches('s'));
            let bare_key = (singular == "key").then_some(&"key");
            (*CONTENT.iter().find(is_its).or(bare_key)?, None)
        };
        Some((name.to_owned(), kept.unwrap_or_else(|| self.hide(&path(name)))))
    }

    fn hide(&mut self, path: &str) -> Value {
        if !self.redacted.iter().any(|known| known == path) {
            self.redacted.push(path.to_owned().into());
        }
        REDACTED.into()
    }
}
