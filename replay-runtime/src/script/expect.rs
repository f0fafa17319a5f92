//! `expect` lines as data, and how they are decided.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::json::{compare_numbers, equal};
use crate::contract::node::{Node, View, is_default};
use crate::contract::path::Segment;
use crate::contract::text::{excerpt, literal};
use crate::contract::{Op, Path, Timestamp, UserKey};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    #[serde(rename = "of")]
    pub source: Source,
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Path,
    /// Test the length of what the path names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub len: bool,
    pub test: Test,
    /// Read again until it holds or the step times out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub eventually: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(clippy::large_enum_variant, reason = "an expectation is boxed as a whole")]
pub enum Source {
    /// A fresh read.
    Read(Op),
    /// What an earlier call returned.
    Result(String),
    /// A fresh read of the memory that an earlier call added.
    Memory { owner: UserKey, name: String },
}

impl Source {
    /// The read that it makes.
    pub fn op(&self) -> Option<Op> {
        match self {
            Self::Read(op) => Some(op.clone()),
            Self::Result(_) => None,
            Self::Memory { owner, .. } => Some(Op::ListMemories { owner: owner.clone() }),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[doc(hidden)]
pub enum Test {
    Eq(Value),
    Ne(Value),
    Lt(Value),
    Le(Value),
    Gt(Value),
    Ge(Value),
    Contains(Value),
    Lacks(Value),
    Exists(bool),
    Distinct(bool),
}

impl Expect {
    /// Decides the expectation on `root`, and says what it found there if it does not hold.
    pub fn check(&self, root: Option<&dyn Node>) -> Result<(), Option<Value>> {
        let mut is_time = false;
        let found = root.and_then(|root| match self.len {
            true => length(root, &self.path.0).map(Value::from),
            false => select(root, &self.path.0, &mut is_time),
        });
        let holds = match (&self.test, &found) {
            (Test::Exists(exists), _) => {
                *exists == root.is_some_and(|root| leads_anywhere(root, &self.path.0))
            }
            (_, None) => false,
            (test, Some(found)) => test.holds(found, is_time),
        };
        if holds { Ok(()) } else { Err(found) }
    }

    /// The line in the DSL, after `expect`, about a handle named `root`.
    pub fn source_text(&self, root: &str) -> String {
        let mut place = root.to_owned();
        for segment in &self.path.0 {
            place += &segment_text(segment);
        }
        if self.len {
            place += ".len()";
        }
        let not = |holds: bool| if holds { "" } else { "!" };
        let compare = |operator: &str, value| format!("{place} {operator} {}", literal(value));
        let test = match &self.test {
            Test::Eq(value) => compare("==", value),
            Test::Ne(value) => compare("!=", value),
            Test::Lt(value) => compare("<", value),
            Test::Le(value) => compare("<=", value),
            Test::Gt(value) => compare(">", value),
            Test::Ge(value) => compare(">=", value),
            Test::Contains(value) => format!("{place}.contains({})", literal(value)),
            Test::Lacks(value) => format!("!{place}.contains({})", literal(value)),
            Test::Exists(holds) => format!("{}{place}.exists()", not(*holds)),
            Test::Distinct(holds) => format!("{}{place}.is_distinct()", not(*holds)),
        };
        if self.eventually { format!("eventually {test}") } else { test }
    }

    /// Says that the expectation met `found`.
    pub fn failure(&self, found: Option<&Value>) -> String {
        let found = found.map_or_else(|| "nothing".to_owned(), literal);
        let line = self.source_text("…");
        format!("`expect {}` found {}", excerpt(&line, 0, 200), excerpt(&found, 0, 200))
    }
}

/// A segment as it is written in the DSL.
pub fn segment_text(segment: &Segment) -> String {
    match segment {
        Segment::Field(name) => format!(".{name}"),
        Segment::Key(key) => format!("[{key:?}]"),
        Segment::Index(index) => format!("[{index}]"),
        Segment::Any => "[*]".to_owned(),
    }
}

impl Test {
    fn holds(&self, found: &Value, is_time: bool) -> bool {
        let spelled = |wanted: &Value| if is_time { respell_times(wanted) } else { wanted.clone() };
        let order = |wanted| order(found, wanted, is_time);
        match self {
            Self::Eq(wanted) => equal(found, &spelled(wanted)),
            Self::Ne(wanted) => !equal(found, &spelled(wanted)),
            Self::Lt(wanted) => order(wanted).is_some_and(Ordering::is_lt),
            Self::Le(wanted) => order(wanted).is_some_and(Ordering::is_le),
            Self::Gt(wanted) => order(wanted).is_some_and(Ordering::is_gt),
            Self::Ge(wanted) => order(wanted).is_some_and(Ordering::is_ge),
            Self::Contains(wanted) => contains(found, &spelled(wanted)) == Some(true),
            Self::Lacks(wanted) => contains(found, &spelled(wanted)) == Some(false),
            Self::Exists(exists) => *exists,
            Self::Distinct(distinct) => found.as_array().is_some_and(|items| {
                *distinct == (items.iter().collect::<HashSet<_>>().len() == items.len())
            }),
        }
    }
}

fn as_time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

/// One instant has many spellings, and records use only one.
fn respell_times(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(respell_times).collect(),
        _ => as_time(value).map_or_else(|| value.clone(), |time| time.to_string().into()),
    }
}

fn order(found: &Value, wanted: &Value, is_time: bool) -> Option<Ordering> {
    match (found, wanted) {
        _ if is_time => Some(as_time(found)?.cmp(&as_time(wanted)?)),
        (Value::Number(a), Value::Number(b)) => compare_numbers(a, b),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

fn contains(found: &Value, wanted: &Value) -> Option<bool> {
    match (found, wanted) {
        (Value::Array(items), _) => Some(items.iter().any(|item| equal(item, wanted))),
        (Value::String(text), Value::String(part)) => Some(text.contains(part)),
        (Value::Object(entries), Value::String(key)) => Some(entries.contains_key(key)),
        _ => None,
    }
}

/// Follows `path` up to its first `[*]`, and returns the rest of it.
fn descend<'a, 'p>(
    node: &'a dyn Node,
    path: &'p [Segment],
) -> Option<(&'a dyn Node, &'p [Segment])> {
    let child = match (node.view(), path.first()) {
        (View::Absent, _) => return None,
        (View::Present(inner), _) => return descend(inner, path),
        (_, None | Some(Segment::Any)) => return Some((node, path)),
        (View::Fields(fields), Some(segment)) => {
            fields.into_iter().find(|(name, _)| segment.is_field(name))?.1
        }
        (View::Keys(entries), Some(Segment::Key(key))) => *entries.get(key.as_str())?,
        (View::Items(items), Some(Segment::Index(index))) => {
            let from_start = if *index < 0 { index + items.len() as i64 } else { *index };
            *items.get(usize::try_from(from_start).ok()?)?
        }
        _ => return None,
    };
    descend(child, &path[1..])
}

fn children(node: &dyn Node) -> Option<Vec<&dyn Node>> {
    match node.view() {
        View::Items(items) => Some(items),
        View::Keys(entries) => Some(entries.into_values().collect()),
        _ => None,
    }
}

fn select(node: &dyn Node, path: &[Segment], is_time: &mut bool) -> Option<Value> {
    match descend(node, path)? {
        (node, []) => {
            *is_time = node.downcast::<Timestamp>().is_some();
            Some(node.json())
        }
        (node, [_, rest @ ..]) => Some(
            children(node)?.into_iter().filter_map(|item| select(item, rest, is_time)).collect(),
        ),
    }
}

/// Past a `[*]`, one item that has the rest of the path is enough.
fn leads_anywhere(node: &dyn Node, path: &[Segment]) -> bool {
    descend(node, path).is_some_and(|(node, path)| match path {
        [] => true,
        [_, rest @ ..] => {
            children(node).into_iter().flatten().any(|item| leads_anywhere(item, rest))
        }
    })
}

/// Items in a list or map, or bytes in a text.
fn length(node: &dyn Node, path: &[Segment]) -> Option<usize> {
    match descend(node, path)? {
        (node, []) => match children(node) {
            Some(children) => Some(children.len()),
            None => node.json().as_str().map(str::len),
        },
        _ => select(node, path, &mut false)?.as_array().map(Vec::len),
    }
}
