//! JSON values as the contract compares them.

use std::cmp::Ordering;

use serde_json::{Number, Value};

/// Orders by exact value: `1` equals `1.0`, and 2^53+1 does not equal 2^53.
pub fn compare_numbers(a: &Number, b: &Number) -> Option<Ordering> {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        // The float's whole part converts exactly, or saturates far outside 64 bits.
        (Some(a), None) => {
            let b = b.as_f64()?;
            Some(a.cmp(&(b as i128)).then(0.0.partial_cmp(&b.fract())?))
        }
        (None, Some(_)) => compare_numbers(b, a).map(Ordering::reverse),
        (None, None) => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}

pub fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => compare_numbers(a, b) == Some(Ordering::Equal),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => a == b,
    }
}

/// serde_json reads 128 levels, and records and messages take some of them.
pub const MAX_DEPTH: usize = 100;

/// Whether arrays and objects nest more than `limit` deep.
pub fn is_deeper_than(value: &Value, limit: usize) -> bool {
    let deeper = |item| is_deeper_than(item, limit - 1);
    match value {
        Value::Array(items) => limit == 0 || items.iter().any(deeper),
        Value::Object(entries) => limit == 0 || entries.values().any(deeper),
        _ => false,
    }
}
