//! Keeps credentials and private conversations out of a failure, and still says what differs.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::compare::{DiffKind, Difference};
use crate::contract::path::Segment;
use crate::contract::{Backend, Subject};
use crate::flight::{REDACTED, Secrets, is_secret_key};
use crate::script::Case;

/// Fields whose types hold no text, so that they can be shown for a private case too.
const TIMES_AND_COUNTS: &[&str] = &[
    "timestamp",
    "created_at",
    "updated_at",
    "cutoff",
    "event_time",
    "version",
    "score",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
];
const HINT: &str = "may quote the transcript; --reveal shows it";

pub struct Veil {
    case: Arc<Case>,
    backend: Backend,
    /// Gathered at the first failure, so that an entry that passes pays nothing.
    secrets: OnceLock<Secrets>,
}

impl Veil {
    pub fn new(case: &Arc<Case>, backend: &Backend) -> Self {
        Self { case: case.clone(), backend: backend.clone(), secrets: OnceLock::new() }
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| {
            let mut secrets = Secrets::of_environment();
            secrets.learn_variables(self.backend.command.iter().flat_map(|it| it.env.clone()));
            // Nothing of a private case is shown anyway.
            for op in self.case.ops().filter(|_| !self.case.private) {
                secrets.learn(&serde_json::to_value(op).unwrap_or_default(), false);
            }
            secrets
        })
    }

    /// The explanation of a failure that is no comparison. What follows its colon is the store's.
    pub fn explanation(&self, step: usize, kind: DiffKind, text: &str) -> String {
        if kind == DiffKind::Expectation
            && let Some(end) = end_of_secret_key(text)
        {
            return format!("{} …` does not hold; --reveal shows the values", &text[..end]);
        }
        match text.split_once(": ") {
            _ if !self.case.private || kind == DiffKind::Inconclusive => self.secrets().scrub(text),
            // The store has been given nothing yet. Further lines are an adapter's earlier output.
            _ if step == 0 => self.secrets().scrub(text.lines().next().unwrap_or_default()),
            Some((ours, _)) => format!("{ours}: the message {HINT}"),
            None => text.to_owned(),
        }
    }

    pub fn difference(&self, difference: &Difference) -> Difference {
        let (is_private, secrets) = (self.case.private, self.secrets());
        let mut shown = difference.clone();
        let is_error = difference.path.under("error").is_some();
        if let Some(note) = shown.note.as_mut().filter(|note| is_error && !note.is_empty()) {
            *note = if is_private { format!("the message {HINT}") } else { secrets.scrub(note) };
        }

        let mut is_hidden = is_private
            && !difference
                .path
                .0
                .last()
                .is_some_and(|last| TIMES_AND_COUNTS.iter().any(|field| last.is_field(field)));
        for segment in &mut shown.path.0 {
            if let Segment::Key(key) = segment {
                is_hidden |= is_secret_key(key);
                *key = if is_private { REDACTED.to_owned() } else { secrets.scrub(key) };
            }
        }
        let names = match &mut shown.subject {
            Subject::App(app) => vec![app],
            Subject::User(owner) => vec![&mut owner.user],
            Subject::Session(key) => vec![&mut key.id],
        };
        names.into_iter().chain(&mut shown.item).for_each(|name| *name = secrets.scrub(name));
        // The sides of these are error kinds and indexes.
        if is_error || difference.kind == DiffKind::Moved {
            return shown;
        }

        // A store may have damaged a secret beyond recognition, so one on either side hides both.
        let (baseline, actual) = (difference.baseline.as_ref(), difference.actual.as_ref());
        let mut texts = baseline.into_iter().chain(actual).filter_map(Value::as_str);
        if is_hidden || texts.any(|text| secrets.scrub(text) != text) {
            shown.baseline = baseline.map(|value| outline(value, actual, false));
            shown.actual = actual.map(|value| outline(value, baseline, true));
        } else {
            shown.baseline.iter_mut().chain(&mut shown.actual).for_each(|v| scrub(v, secrets));
        }
        shown
    }
}

/// Where the first `["key"]` that names a credential ends.
fn end_of_secret_key(text: &str) -> Option<usize> {
    text.match_indices("\"]").find_map(|(end, close)| {
        let (_, key) = text[..end].rsplit_once("[\"")?;
        is_secret_key(key).then_some(end + close.len())
    })
}

fn scrub(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) => *text = secrets.scrub(text),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, secrets)),
        Value::Object(entries) => {
            let scrubbed = std::mem::take(entries).into_iter().map(|(key, mut item)| {
                match is_secret_key(&key) {
                    true => item = outline(&item, None, false),
                    false => scrub(&mut item, secrets),
                }
                (secrets.scrub(&key), item)
            });
            *entries = scrubbed.collect();
        }
        _ => {}
    }
}

/// A value's type and size, and where it first parts from `other`.
fn outline(value: &Value, other: Option<&Value>, is_second: bool) -> Value {
    let counted =
        |count: usize, unit: &str| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    let spelling = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut text = match value {
        Value::Null | Value::Bool(_) => return value.clone(),
        Value::Array(items) => format!("a list of {}", counted(items.len(), "item")),
        Value::Object(entries) => format!("an object with {}", counted(entries.len(), "key")),
        Value::String(text) => counted(text.chars().count(), "character"),
        Value::Number(number) => {
            format!("a number of {}", counted(number.to_string().len(), "character"))
        }
    };
    let is_alike = |other: &&Value| {
        (value.is_string() && other.is_string()) || (value.is_number() && other.is_number())
    };
    if let Some(other) = other.filter(is_alike) {
        let (ours, theirs) = (spelling(value), spelling(other));
        let same = ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b).count();
        let (ours, theirs) =
            (ours.chars().nth(same).map(class), theirs.chars().nth(same).map(class));
        text += &match ours {
            None => ", and no more".to_owned(),
            Some(_) if is_second && ours == theirs => {
                format!("; character {} is another", same + 1)
            }
            Some(class) => format!("; character {} is {class}", same + 1),
        };
    }
    format!("[REDACTED: {text}]").into()
}

/// Names a character only if it is one that stores mangle, and that tells nothing of the text.
fn class(character: char) -> String {
    match character {
        _ if character.is_control() || character.is_whitespace() || character == '\u{fffd}' => {
            return format!("U+{:04X}", u32::from(character));
        }
        '0'..='9' => "a digit",
        'a'..='z' => "a small letter",
        'A'..='Z' => "a capital",
        '"' | '\'' => "a quote",
        '\\' => "a backslash",
        '\u{10000}'.. => "beyond U+FFFF",
        '\u{80}'.. => "not ASCII",
        _ => "punctuation",
    }
    .to_owned()
}
