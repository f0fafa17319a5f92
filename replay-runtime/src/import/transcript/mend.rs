//! Parses one JSON value, including the two things that serde_json refuses or rounds.

use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use crate::contract::json::is_deeper_than;

/// Leaves room, within serde_json's 128 levels, for the event and the case around a record.
const MAX_DEPTH: usize = 90;

pub const HALF_SURROGATE: &str = "half a surrogate pair, kept as U+FFFD";
pub const CUT: &str = "the record is cut short";

pub struct Parsed {
    pub value: Value,
    pub length: usize,
    /// The escapes that stood for no character.
    pub replaced: Vec<Range<usize>>,
}

/// The value at the start of `bytes`. An integer past 64 bits becomes a string of its digits.
pub fn parse(bytes: &[u8]) -> Result<Parsed, String> {
    let mut values = Deserializer::from_slice(bytes).into_iter();
    if let Some(Ok(value)) = values.next()
        && is_plain(&value, MAX_DEPTH)
    {
        return Ok(Parsed { value, length: values.byte_offset(), replaced: Vec::new() });
    }
    let length = extent(bytes)?;
    let text = str::from_utf8(&bytes[..length]).map_err(|_| "it is not UTF-8")?;
    let (text, replaced) = mended(text);
    let value = serde_json::from_str(&text).map_err(cause)?;
    if is_deeper_than(&value, MAX_DEPTH) {
        return Err(format!("it nests more than {MAX_DEPTH} deep"));
    }
    Ok(Parsed { value, length, replaced })
}

/// The length of the well-formed value at the start of `bytes`.
pub fn extent(bytes: &[u8]) -> Result<usize, String> {
    let mut values = Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    values.next().ok_or(CUT)?.map_err(cause)?;
    Ok(values.byte_offset())
}

/// A tool's arguments as JSON or, if they are not exactly that, as the text that they are.
pub fn arguments(given: Value) -> Value {
    let parsed = given.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    parsed.filter(|value| !value.is_string() && is_plain(value, MAX_DEPTH)).unwrap_or(given)
}

fn cause(error: serde_json::Error) -> String {
    if error.is_eof() {
        return CUT.to_owned();
    }
    // Its line and column count from the value, not from the file.
    let message = error.to_string();
    format!("broken JSON: {}", message.split(" at line ").next().unwrap_or_default())
}

/// Whether it is shallow enough, and holds no number that may be a rounded integer.
fn is_plain(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|item| is_plain(item, depth - 1)),
        Value::Object(map) => depth > 0 && map.values().all(|item| is_plain(item, depth - 1)),
        Value::Number(number) if number.is_f64() => number.as_f64().is_some_and(|n| n.abs() < 9e18),
        _ => true,
    }
}

/// Well-formed JSON with its lone surrogates replaced and its long integers quoted.
fn mended(text: &str) -> (String, Vec<Range<usize>>) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut out, mut replaced) = (String::with_capacity(text.len()), Vec::new());
    let (mut at, mut in_string) = (0, false);
    while let Some(next) = text[at..].chars().next() {
        let mut length = next.len_utf8();
        match next {
            '"' => in_string = !in_string,
            '\\' => match (unit(at), unit(at + 6)) {
                (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => length = 12,
                (Some(0xD800..0xE000), _) => {
                    out.push('\u{fffd}');
                    replaced.push(at..at + 6);
                    at += 6;
                    continue;
                }
                _ => length = 2,
            },
            '-' | '0'..='9' if !in_string => {
                let rest = &text[at..];
                length = rest.find(|c| !"+-.0123456789eE".contains(c)).unwrap_or(rest.len());
                let number = &rest[..length];
                let fits = number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok();
                if !fits && !number.contains(['.', 'e', 'E']) {
                    out.extend(["\"", number, "\""]);
                    at += length;
                    continue;
                }
            }
            _ => {}
        }
        out.push_str(&text[at..at + length]);
        at += length;
    }
    (out, replaced)
}
