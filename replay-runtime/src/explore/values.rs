//! Values that stores tend to get wrong.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::contract::{
    Actions, Blob, Bytes, Event, JsonMap, Part, Response, ResponseError, SessionKey, Thinking,
    ToolCall, ToolResult, Usage,
};

const WORDS: &[&str] = &["tea", "rain", "Lyon", "plan", "green", "train", "天气", "café"];

const TEXTS: &[&str] = &[
    "",
    " ",
    " padded ",
    "line\nbreak\r\n",
    "tab\t",
    "nul\0byte",
    "😀",
    "e\u{301}",
    "é",
    "\u{feff}mark",
    "\u{2028}",
    "\u{202e}",
    "\u{10ffff}",
    "\u{fffd}",
    "\u{1b}[0m",
    "\"quoted\"",
    "'; --",
    "back\\slash",
    "\\u0000",
    "100%",
    "$1 ?",
    "<b>&amp;",
    "{\"a\":1}",
    "[1]",
    "null",
    "true",
    "007",
    "1e3",
    "NaN",
    "2024-05-01T12:00:00+02:00",
    "ÀÉİß",
];

/// Names that a collation, a pattern, a cleaner or a prefix scan takes for one another.
const CONFUSABLE: &[&[&str]] = &[
    &["a", "b", "c"],
    &["key", "Key", "KEY"],
    &["e", "é", "e\u{301}"],
    &["x", "x ", " x"],
    &["a_b", "a-b", "a%b"],
    &["a*", "ab", "a?"],
    &["s1", "s10", "s1:0"],
    &["1", "01", "1.0"],
    &["a.b", "a/b", "a:b"],
    &["_x", "$x", "__proto__"],
    &["user", "app", "null"],
    &["😀", "😁", "'\"\\"],
    &["n\0a", "n\0b", "n"],
];

pub const FILTER_KEYS: &[&str] = &["", "", "a", "a/b", "a/c", "ab", "a_", "A", "b"];

/// The random source of one script, and how awkward that script is.
pub struct Values {
    pub rng: Rng,
    /// The percentage of values that are awkward.
    awkwardness: u8,
    /// The names that this script's keys and tracks are drawn from.
    keys: Vec<String>,
    /// How many more values may be huge.
    huge_left: u8,
}

impl Values {
    pub fn new(mut rng: Rng) -> Self {
        let awkwardness = [0, 20, 60][rng.usize(..3)];
        let huge_left = u8::from(rng.u8(..25) == 0);
        let mut values = Self { rng, awkwardness, keys: Vec::new(), huge_left };
        values.keys = values.family();
        values
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// One of `items`, if there is any.
    pub fn any<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.rng.choice(items).cloned()
    }

    pub fn maybe<T>(&mut self, percent: u8, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.chance(percent).then(|| make(self))
    }

    fn sometimes<T: Default>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        self.maybe(40, make).unwrap_or_default()
    }

    pub fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(1..=most)).map(|_| make(self)).collect()
    }

    fn is_awkward(&mut self) -> bool {
        self.chance(self.awkwardness)
    }

    /// Three names that differ, for some stores only barely.
    pub fn family(&mut self) -> Vec<String> {
        if self.awkwardness == 0 {
            return CONFUSABLE[0].iter().map(|name| (*name).to_owned()).collect();
        }
        let prefix =
            if self.chance(6) { "long".repeat(self.pick(&[40, 80])) } else { String::new() };
        self.pick(CONFUSABLE).iter().map(|name| format!("{prefix}{name}")).collect()
    }

    /// The sessions of a script. They share ids across owners, or collide once their parts are joined.
    pub fn sessions(&mut self) -> Vec<SessionKey> {
        if self.is_awkward() && self.chance(30) {
            let mark = self.pick(&[":", "/", "|", "_", "-", "."]);
            let joined = |a: &str, b: &str| format!("{a}{mark}{b}");
            return vec![
                SessionKey::new("a", joined("b", "c"), "d"),
                SessionKey::new("a", "b", joined("c", "d")),
                SessionKey::new(joined("a", "b"), "c", "d"),
            ];
        }
        let (apps, users, ids) = (self.family(), self.family(), self.family());
        let spread = self.pick(&[[1, 1, 1], [1, 1, 3], [1, 1, 3], [1, 3, 1], [2, 1, 1], [2, 2, 2]]);
        let mut keys: Vec<SessionKey> = (0..4)
            .map(|_| {
                SessionKey::new(
                    self.pick(&apps[..spread[0]]),
                    self.pick(&users[..spread[1]]),
                    self.pick(&ids[..spread[2]]),
                )
            })
            .collect();
        keys.sort();
        keys.dedup();
        keys
    }

    pub fn key(&mut self) -> String {
        self.keys[self.rng.usize(..self.keys.len())].clone()
    }

    pub fn words(&mut self) -> String {
        self.several(3, |values| values.pick(WORDS)).join(" ")
    }

    pub fn text(&mut self) -> String {
        if self.huge_left > 0 && self.chance(10) {
            self.huge_left -= 1;
            return "é字".repeat(self.pick(&[14_000, 14_000, 14_000, 220_000]));
        }
        if self.is_awkward() { self.pick(TEXTS).to_owned() } else { self.words() }
    }

    pub fn json(&mut self, depth: u8) -> Value {
        match self.rng.u8(..if depth == 0 { 6 } else { 9 }) {
            0 | 1 => self.text().into(),
            2 | 3 if self.is_awkward() => self.pick(&[
                json!(9_007_199_254_740_993_u64),
                json!(u64::MAX),
                json!(i64::MIN),
                json!(0.1),
                json!(0.300_000_000_000_000_04),
                json!(51.248_178_375_505_404),
                json!(1e308),
                json!(5e-324),
                json!(1e21),
                json!(-1),
                json!(0),
            ]),
            2 | 3 => self.rng.u8(..10).into(),
            4 => self.rng.bool().into(),
            5 => self.pick(&[Value::Null, Value::Null, json!([]), json!({})]),
            6 => self.several(3, |values| values.json(depth - 1)).into(),
            _ => self.object(depth - 1).into(),
        }
    }

    pub fn object(&mut self, depth: u8) -> JsonMap {
        self.several(2, |values| (values.key(), values.json(depth))).into_iter().collect()
    }

    /// A key of a session's state, which may belong to another scope.
    pub fn state_key(&mut self) -> String {
        format!("{}{}", self.pick(&["", "", "", "", "app:", "user:", "temp:"]), self.key())
    }

    pub fn state(&mut self) -> JsonMap {
        self.several(3, |values| (values.state_key(), values.json(2))).into_iter().collect()
    }

    fn part(&mut self) -> Part {
        match self.rng.u8(..6) {
            0 => Part::Thinking(Thinking { text: self.text(), signature: self.words() }),
            1 => {
                let data = Bytes(self.pick(&[&[0xff, 0, 0x80, 0xc3][..], b"plain", b""]).to_vec());
                Part::Bytes(Blob { media_type: "image/png".to_owned(), data })
            }
            2 => Part::ToolCall(ToolCall {
                id: self.key(),
                name: self.words(),
                arguments: self.json(2),
            }),
            3 => Part::ToolResult(ToolResult {
                call_id: self.key(),
                name: self.words(),
                value: self.json(2),
                is_error: self.chance(30),
            }),
            _ => Part::Text(self.text()),
        }
    }

    /// An event with no id, time or state delta.
    pub fn event(&mut self) -> Event {
        let parts = if self.chance(60) {
            vec![Part::Text(self.text())]
        } else {
            self.several(2, Self::part)
        };
        let role = match parts[0] {
            Part::ToolResult(_) => "tool",
            Part::Text(_) | Part::Bytes(_) => {
                self.pick(&["user", "user", "assistant", "assistant", "system"])
            }
            _ => "assistant",
        };
        let mut event = Event::from_role(role, parts);
        event.filter_key = self.sometimes(|values| values.pick(FILTER_KEYS).to_owned());
        event.partial = self.chance(4);
        if self.chance(3) {
            event.parts.clear();
        }
        if self.chance(70) {
            return event;
        }
        // Model APIs count tokens in 32 bits.
        let tokens = |values: &mut Self| values.pick(&[0, 7, i32::MAX as u64]);
        Event {
            author: self.words(),
            invocation_id: self.sometimes(Self::key),
            parent_id: self.sometimes(Self::key),
            branch: self.sometimes(Self::key),
            tag: self.sometimes(Self::text),
            extensions: self.sometimes(|values| values.object(2)),
            long_running_tool_ids: self.sometimes(|values| {
                let mut ids = values.several(2, Self::key);
                ids.dedup();
                ids
            }),
            actions: self.sometimes(|v| Actions {
                skip_summarization: v.rng.bool(),
                transfer_to_agent: v.sometimes(Self::words),
                escalate: v.rng.bool(),
            }),
            response: self.sometimes(|v| Response {
                model: v.words(),
                usage: Usage {
                    input_tokens: tokens(v),
                    output_tokens: tokens(v),
                    cached_tokens: tokens(v),
                },
                finish_reason: v.sometimes(Self::words),
                error: v.sometimes(|v| ResponseError { code: v.key(), message: v.text() }),
                done: v.rng.bool(),
            }),
            ..event
        }
    }
}
