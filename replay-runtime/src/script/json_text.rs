//! Reading JSON that people write, with the mistakes that a plain parser would pass over refused.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::step::Location;
use crate::contract::json::{MAX_DEPTH, is_deeper_than};

/// How deep in a step a value can lie, as a tool call's arguments do in a branch.
const STEP_DEPTH: usize = 12;

/// A case file's text, whose slices know their lines.
pub struct Document<'a> {
    file: std::sync::Arc<str>,
    text: &'a str,
    line_starts: Vec<usize>,
}

impl<'a> Document<'a> {
    pub fn new(file: &str, text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).collect();
        Self { file: file.into(), text, line_starts }
    }

    pub fn start(&self) -> Location {
        self.location_at(0)
    }

    pub fn location(&self, part: &RawValue) -> Location {
        self.location_at(part.get().as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn location_at(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|start| *start <= offset) + 1;
        Location { file: self.file.clone(), line: u32::try_from(line).unwrap_or(u32::MAX) }
    }

    /// Parses the whole text.
    pub fn parse<T: serde::Deserialize<'a>>(&self) -> Result<T, String> {
        let refuse = |cause: &dyn std::fmt::Display| format!("{}: {cause}", self.file);
        serde_json::from_str(self.text).or_else(|_| {
            // These slower readings name the better cause: the syntax, or else the field.
            serde_json::from_str::<&RawValue>(self.text).map_err(|cause| refuse(&cause))?;
            let mut deserializer = serde_json::Deserializer::from_str(self.text);
            serde_path_to_error::deserialize(&mut deserializer).map_err(|cause| refuse(&cause))
        })
    }
}

/// Parses one step, refusing what would silently change on the way into a [`Value`].
pub fn exact_value(part: &RawValue) -> Result<Value, String> {
    let value = serde_json::from_str(part.get()).map_err(|cause| format!("{cause} of the step"))?;
    if is_deeper_than(&value, MAX_DEPTH + STEP_DEPTH) {
        return Err(format!("a value nests more than {MAX_DEPTH} deep"));
    }
    check_exact(part.get()).map(|()| value)
}

/// Converts a value, naming the field that does not fit.
pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|cause| cause.to_string())
}

/// Looks through well-formed JSON for repeated keys and for integers past 64 bits.
fn check_exact(mut rest: &str) -> Result<(), String> {
    let mut objects: Vec<HashSet<String>> = Vec::new();
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        match next {
            '{' => objects.push(HashSet::new()),
            '}' => drop(objects.pop()),
            '"' => {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
                let text = strings.next().and_then(Result::ok).unwrap_or_default();
                length = strings.byte_offset().max(1);
                if let Some(keys) = objects.last_mut()
                    && rest[length..].trim_start().starts_with(':')
                    && let Some(key) = keys.replace(text)
                {
                    return Err(format!("the key {key:?} appears twice in one object"));
                }
            }
            '-' | '0'..='9' => {
                length = rest.find(|c| !"+-.0123456789eE".contains(c)).unwrap_or(rest.len());
                let number = &rest[..length];
                let fits = number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok();
                if !fits && !number.contains(['.', 'e', 'E']) {
                    return Err(format!("the integer {number} is outside i64 and u64"));
                }
            }
            _ => {}
        }
        rest = &rest[length..];
    }
    Ok(())
}
