//! Splits a line, or a whole JSON document, into records and the damage between them.

use std::ops::Range;

use serde_json::Value;

use super::Format;
use super::mend::{self, CUT, HALF_SURROGATE};
use crate::contract::JsonMap;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Bounds the search for whole records in a damaged line, which could otherwise be quadratic.
const MAX_FALSE_STARTS: usize = 256;

/// A list of conversations holds lists of messages, and nothing lies deeper.
const MAX_LISTS: usize = 2;

pub struct Piece {
    pub range: Range<usize>,
    pub content: Content,
}

pub enum Content {
    Record(JsonMap),
    /// A list of messages starts. These are the fields beside it.
    Conversation(JsonMap),
    /// Bytes that hold no record, and why.
    Damage(String),
    /// An escape in the record before, which stood for no character.
    Replaced,
}

impl Content {
    /// Why its bytes are a gap, if they are.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Damage(cause) => Some(cause),
            Self::Replaced => Some(HALF_SURROGATE),
            Self::Record(_) | Self::Conversation(_) => None,
        }
    }
}

pub fn split(bytes: &[u8], format: Option<Format>) -> Vec<Piece> {
    let mut splitter = Splitter { bytes, format, at: 0, pieces: Vec::new(), false_starts: 0 };
    let mut damaged = false;
    while splitter.peek().is_some() {
        // The punctuation of a list whose start was lost is no further damage.
        if damaged && splitter.eat(b",]}") {
            continue;
        }
        let (start, count) = (splitter.at, splitter.pieces.len());
        if let Err(cause) = splitter.item(0) {
            let read = splitter.pieces[count..].iter().map(|piece| piece.range.end).max();
            splitter.skip_damage(read.unwrap_or(start), cause);
            damaged = true;
        }
    }
    splitter.pieces
}

struct Splitter<'a> {
    bytes: &'a [u8],
    format: Option<Format>,
    at: usize,
    pieces: Vec<Piece>,
    false_starts: usize,
}

impl Splitter<'_> {
    fn peek(&mut self) -> Option<u8> {
        loop {
            let rest = self.bytes[self.at..].trim_ascii_start();
            self.at = self.bytes.len() - rest.len();
            if !rest.starts_with(BYTE_ORDER_MARK) {
                return rest.first().copied();
            }
            self.at += BYTE_ORDER_MARK.len();
        }
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.peek().is_some_and(|next| any_of.contains(&next));
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, byte: u8) -> Result<(), String> {
        match self.peek() {
            None => Err(CUT.to_owned()),
            Some(_) if self.eat(&[byte]) => Ok(()),
            Some(_) => Err(format!("broken JSON: expected `{}`", char::from(byte))),
        }
    }

    fn push(&mut self, range: Range<usize>, content: Content) {
        self.pieces.push(Piece { range, content });
    }

    fn value(&mut self, replaced: &mut Vec<Range<usize>>) -> Result<Value, String> {
        let parsed = mend::parse(&self.bytes[self.at..])?;
        replaced.extend(parsed.replaced.iter().map(|at| self.at + at.start..self.at + at.end));
        self.at += parsed.length;
        Ok(parsed.value)
    }

    /// Reads a record, or a conversation with its records.
    fn item(&mut self, lists: usize) -> Result<(), String> {
        let first = self.peek().ok_or(CUT)?;
        let (start, count) = (self.at, self.pieces.len());
        let may_hold_messages = self.format.is_none_or(|format| format == Format::OpenAiChat);
        let mut replaced = Vec::new();
        let read = match first {
            b'[' if lists < MAX_LISTS => return self.list(lists),
            b'{' if lists < MAX_LISTS && may_hold_messages => self.object(lists, &mut replaced),
            _ => self.value(&mut replaced).and_then(|value| match value {
                Value::Object(record) => Ok(Some(record)),
                _ => Err("it is not a JSON object".to_owned()),
            }),
        };
        match read {
            Ok(Some(record)) => self.push(start..self.at, Content::Record(record)),
            Ok(None) => {}
            // A value that is whole but unusable spoils nothing around it.
            Err(cause) if self.pieces.len() == count && (first == b'{' || lists > 0) => {
                self.at = start + mend::extent(&self.bytes[start..]).map_err(|_| cause.clone())?;
                self.push(start..self.at, Content::Damage(cause));
                return Ok(());
            }
            Err(cause) => return Err(cause),
        }
        replaced.into_iter().for_each(|range| self.push(range, Content::Replaced));
        Ok(())
    }

    fn list(&mut self, lists: usize) -> Result<(), String> {
        let start = self.at;
        self.at += 1;
        if self.eat(b"]") {
            self.push(start..self.at, Content::Damage("the list has no message".to_owned()));
            return Ok(());
        }
        self.push(start..start + 1, Content::Conversation(JsonMap::new()));
        loop {
            self.item(lists + 1)?;
            if !self.eat(b",") {
                return self.expect(b']');
            }
        }
    }

    /// Reads an object field by field, so that each of its `messages` keeps its own place.
    /// It gives the object back unless it has such a list.
    fn object(
        &mut self,
        lists: usize,
        replaced: &mut Vec<Range<usize>>,
    ) -> Result<Option<JsonMap>, String> {
        let (start, mut fields, mut opening) = (self.at, JsonMap::new(), None);
        self.at += 1;
        let mut read_fields = || {
            while self.peek() != Some(b'}') {
                let Value::String(key) = self.value(replaced)? else {
                    return Err("broken JSON: key must be a string".to_owned());
                };
                self.expect(b':')?;
                if key == "messages" && self.peek() == Some(b'[') && !fields.contains_key("type") {
                    opening = Some(self.pieces.len());
                    self.list(lists)?;
                } else {
                    fields.insert(key, self.value(replaced)?);
                }
                if !self.eat(b",") {
                    break;
                }
            }
            self.expect(b'}')
        };
        let read = read_fields();
        let Some(opening) = opening.map(|index| &mut self.pieces[index]) else {
            return read.map(|()| Some(fields));
        };
        opening.range.start = start;
        if let Content::Conversation(beside) = &mut opening.content {
            *beside = fields;
        }
        read.map(|()| None)
    }

    /// Marks the bytes from `start` to the next whole record as damage.
    fn skip_damage(&mut self, start: usize, mut cause: String) {
        self.at = self.next_record(start, cause == CUT).unwrap_or(self.bytes.len());
        let lost = self.bytes[start..self.at].trim_ascii_end();
        if lost.starts_with(b"\xff\xfe") || lost.starts_with(b"\xfe\xff") {
            cause = "it is UTF-16; save it as UTF-8".to_owned();
        } else if lost.contains(&0) {
            cause = "zero bytes in place of JSON".to_owned();
        } else if self.at < self.bytes.len() && lost.starts_with(b"{") {
            cause = CUT.to_owned();
        }
        self.push(start..start + lost.len(), Content::Damage(cause));
    }

    fn next_record(&mut self, after: usize, may_be_nested: bool) -> Option<usize> {
        let mut from = after + 1;
        while self.false_starts < MAX_FALSE_STARTS {
            let start = from + memchr::memchr(b'{', self.bytes.get(from..)?)?;
            from = start + 1;
            if !self.bytes[from..].trim_ascii_start().starts_with(b"\"") {
                continue;
            }
            let Ok(parsed) = mend::parse(&self.bytes[start..]) else {
                self.false_starts += 1;
                continue;
            };
            from = start + parsed.length;
            let record = parsed.value.as_object()?;
            let format = Format::of(record);
            let ends_line = !may_be_nested && self.bytes[from..].trim_ascii().is_empty();
            if format.is_some() && self.format.is_none_or(|own| format == Some(own)) {
                let before = self.bytes[after + 1..start].trim_ascii_end();
                let list = after + before.len();
                let opens_list =
                    before.ends_with(b"[") && mend::extent(&self.bytes[list..]).is_ok();
                return Some(if opens_list { list } else { start });
            } else if ends_line && record.contains_key("type") {
                return Some(start);
            }
        }
        None
    }
}
