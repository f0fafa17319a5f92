//! What a record becomes, and the moves that take its fields there.

use serde_json::Value;

use crate::contract::{
    Boundary, Event, JsonMap, Op, Part, SessionKey, SummaryRequest, Timestamp, Usage,
};

/// An event. Its id is the source's own, which may be empty or repeated.
#[derive(Default)]
pub struct Entry {
    pub event: Event,
    pub compaction: Option<Compaction>,
    /// The types in it that no reader knows.
    pub unknown: Vec<String>,
}

pub struct Compaction {
    pub text: String,
    /// The source's id of the last record that it covers, if that is not its own.
    pub leaf: Option<String>,
}

impl Compaction {
    /// The operation that stores it as a summary of all up to `last`.
    pub fn op(self, session: &SessionKey, last: &Event) -> Op {
        let request = SummaryRequest {
            filter_key: last.filter_key.clone(),
            text: self.text,
            topics: Vec::new(),
            boundary: Boundary { last_event_id: last.id.clone(), cutoff: last.timestamp },
            force: true,
        };
        Op::Summarize { session: session.clone(), request }
    }
}

impl Entry {
    pub fn tagged(tag: String) -> Self {
        Self { event: Event { tag, ..Event::default() }, ..Self::default() }
    }

    pub fn note_unknown(&mut self) {
        self.unknown.push(format!("record {:?}", self.event.tag));
    }

    /// Makes its text a summary of the conversation so far.
    pub fn compact(&mut self) {
        let texts = self.event.parts.iter().filter_map(|part| match part {
            Part::Text(text) if !text.is_empty() => Some(text.as_str()),
            _ => None,
        });
        let text = texts.collect::<Vec<_>>().join("\n");
        self.compaction = (!text.is_empty()).then_some(Compaction { text, leaf: None });
    }

    /// Keeps what is left of the record, and gives bookkeeping the role `system`.
    pub fn close(&mut self, rest: JsonMap) {
        let event = &mut self.event;
        if !rest.is_empty() {
            event.extensions.insert("record".to_owned(), Value::Object(rest));
        }
        if event.role.is_empty() {
            event.role.push_str("system");
        }
        if event.author.is_empty() {
            event.author.clone_from(&event.role);
        }
    }
}

/// Reading a record's fields. A field of an unexpected type is never taken, so it is never lost.
pub trait Fields {
    /// The string under `key`, or an empty one.
    fn text(&self, key: &str) -> &str;
    fn take_text(&mut self, key: &str) -> Option<String>;
    fn is_true(&self, key: &str) -> bool;
    fn object(&mut self, key: &str) -> Option<&mut JsonMap>;
    fn take_time(&mut self, key: &str) -> Option<Timestamp>;

    fn take(&mut self, key: &str) -> String {
        self.take_text(key).unwrap_or_default()
    }
}

impl Fields for JsonMap {
    fn text(&self, key: &str) -> &str {
        self.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    fn take_text(&mut self, key: &str) -> Option<String> {
        match self.remove_entry(key)? {
            (_, Value::String(text)) => Some(text),
            (key, other) => {
                self.insert(key, other);
                None
            }
        }
    }

    fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some(&Value::Bool(true))
    }

    fn object(&mut self, key: &str) -> Option<&mut JsonMap> {
        self.get_mut(key)?.as_object_mut()
    }

    fn take_time(&mut self, key: &str) -> Option<Timestamp> {
        let time = self.get(key)?.as_str()?.parse().ok()?;
        self.remove(key);
        Some(time)
    }
}

pub fn usage(input: &Value, output: &Value, cached: &Value) -> Usage {
    let [input_tokens, output_tokens, cached_tokens] =
        [input, output, cached].map(|count| count.as_u64().unwrap_or(0));
    Usage { input_tokens, output_tokens, cached_tokens }
}
