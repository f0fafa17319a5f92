//! Exact JSON input without serde_json's `float_roundtrip`, which would reach the package too.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Result, Value, from_str};

pub fn parse(json: &str) -> Result<Value> {
    match json.as_bytes().first() {
        Some(b'{') => {
            let fields: BTreeMap<String, &RawValue> = from_str(json)?;
            fields.into_iter().map(|(key, raw)| Ok((key, parse(raw.get())?))).collect()
        }
        Some(b'[') => {
            from_str::<Vec<&RawValue>>(json)?.iter().map(|raw| parse(raw.get())).collect()
        }
        _ => match json.parse::<f64>() {
            Ok(float) if json.contains(['.', 'e', 'E']) => Ok(float.into()),
            _ => from_str(json),
        },
    }
}

/// A text field, which is empty when it is left out.
pub fn text(value: &Value) -> String {
    optional_text(value).unwrap_or_default()
}

pub fn optional_text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
