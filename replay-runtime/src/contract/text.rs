//! Users' text, made safe to read in a terminal or in Rust source.

use std::fmt::Write;

use serde_json::Value;

/// Escapes control, invisible and combining characters, and leaves quotes alone.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// A value as a JSON literal of the DSL, whose strings use Rust's escapes.
pub fn literal(value: &Value) -> String {
    let mut text = String::new();
    write_literal(&mut text, value).expect("writing to a string cannot fail");
    text
}

fn write_literal(out: &mut String, value: &Value) -> std::fmt::Result {
    match value {
        Value::String(text) => write!(out, "{text:?}"),
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_literal(out, item)?;
            }
            write!(out, "]")
        }
        Value::Object(entries) if !entries.is_empty() => {
            for (index, (key, item)) in entries.iter().enumerate() {
                write!(out, "{}{key:?}: ", if index == 0 { "{ " } else { ", " })?;
                write_literal(out, item)?;
            }
            write!(out, " }}")
        }
        other => write!(out, "{other}"),
    }
}

/// At most `width` characters of `text` around the character at `focus`.
pub fn excerpt(text: &str, focus: usize, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.to_owned();
    }
    let start = focus.saturating_sub(width / 2).min(length - width);
    let kept: String = text.chars().skip(start).take(width).collect();
    let cut = |count: usize| match count {
        0 => String::new(),
        _ => format!("…({count} more)…"),
    };
    format!("{}{kept}{}", cut(start), cut(length - start - width))
}

/// At most `width` bytes of a program's line, safe to print.
///
/// It ends between words, since half of a credential would no longer be recognised as one.
pub(crate) fn line_start(line: &[u8], width: usize) -> String {
    let line = line.trim_ascii_end();
    if line.len() <= width {
        return visible(&String::from_utf8_lossy(line));
    }
    let end = line[..width].iter().rposition(|byte| b" \t\"'".contains(byte)).unwrap_or(0);
    visible(&String::from_utf8_lossy(&line[..end])) + "…"
}
