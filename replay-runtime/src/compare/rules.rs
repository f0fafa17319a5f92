//! Which rule, if any, excuses a difference.

use std::mem::discriminant;

use serde_json::Value;

use super::difference::{DiffKind, Difference, within_session};
use crate::contract::{Rule, Subject, Timestamp, Tolerance};

/// The first of `rules` that excuses `difference`, found by a read addressed to `asked`.
pub fn excusing(rules: &[Rule], asked: &Subject, difference: &Difference) -> Option<usize> {
    let path = &difference.path.0[..];
    rules.iter().position(|rule| {
        let covers = |subject, path| {
            rule.subject.as_ref().is_none_or(|only| only == subject) && rule.path.covers(path)
        };
        let in_session = within_session(path).is_some_and(|path| covers(&difference.subject, path));
        (in_session || covers(asked, path)) && tolerates(rule.rule, difference)
    })
}

fn tolerates(tolerance: Tolerance, difference: &Difference) -> bool {
    let changed = matches!(difference.kind, DiffKind::Changed | DiffKind::Clock);
    let values = difference.baseline.as_ref().zip(difference.actual.as_ref()).filter(|_| changed);
    let time = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
    match (tolerance, values) {
        (Tolerance::Ignore, _) => true,
        (Tolerance::Unordered, _) => difference.kind == DiffKind::Moved,
        (_, None) => false,
        (Tolerance::Within(limit), Some((a, b))) => distance(a, b).is_some_and(|gap| gap <= limit),
        (Tolerance::WithinTime(limit), Some((a, b))) => {
            time(a).zip(time(b)).is_some_and(|(a, b)| a.distance(b) <= limit)
        }
        (Tolerance::SameType, Some((a, b))) => discriminant(a) == discriminant(b),
        (Tolerance::NotEmpty, Some((_, actual))) => match actual {
            Value::Null => false,
            Value::String(text) => !text.is_empty() && time(actual) != Some(Timestamp::default()),
            Value::Array(items) => !items.is_empty(),
            Value::Object(entries) => !entries.is_empty(),
            Value::Bool(_) | Value::Number(_) => true,
        },
    }
}

/// Integers are subtracted as integers, or two large ones would round to the same float.
fn distance(a: &Value, b: &Value) -> Option<f64> {
    let (a, b) = (a.as_number()?, b.as_number()?);
    match a.as_i128().zip(b.as_i128()) {
        Some((a, b)) => Some(a.abs_diff(b) as f64),
        None => Some((a.as_f64()? - b.as_f64()?).abs()),
    }
}
