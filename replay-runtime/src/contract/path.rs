use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Segment {
    /// `.name`: a field of a record.
    Field(String),
    /// `["name"]`: a key that a user chose.
    Key(String),
    /// `[3]`, or `[-1]` for the last item.
    Index(i64),
    /// `[*]`: every item or key.
    Any,
}

impl Segment {
    pub fn is_field(&self, name: &str) -> bool {
        matches!(self, Self::Field(field) if field == name)
    }

    fn covers(&self, other: &Self) -> bool {
        self == other || (*self == Self::Any && !matches!(other, Self::Field(_)))
    }
}

/// A place in a record, such as `events[2].parts[0].text`, or a pattern with `[*]` in it.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Path(pub(crate) Vec<Segment>);

impl Path {
    /// Whether `place` is at or under a place that this pattern names.
    pub(crate) fn covers(&self, place: &[Segment]) -> bool {
        self.0.len() <= place.len() && self.0.iter().zip(place).all(|(a, b)| a.covers(b))
    }

    /// The rest of the path, if it starts with the field `name`.
    pub(crate) fn under(&self, name: &str) -> Option<&[Segment]> {
        let (first, rest) = self.0.split_first()?;
        first.is_field(name).then_some(rest)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Field(name) if position == 0 => f.write_str(name)?,
                Segment::Field(name) => write!(f, ".{name}")?,
                Segment::Key(key) => write!(f, "[{}]", serde_json::Value::from(key.as_str()))?,
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Any => f.write_str("[*]")?,
            }
        }
        Ok(())
    }
}

impl FromStr for Path {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut segments = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let parsed = match rest.strip_prefix('[') {
                Some(inside) => bracket(inside),
                None if segments.is_empty() => field(rest),
                None => rest.strip_prefix('.').and_then(field),
            };
            let (segment, after) = parsed.ok_or_else(|| {
                format!(
                    "the path {text:?} is malformed at {rest:?}; \
                     write .field, [0], [*] or [\"key\"]"
                )
            })?;
            segments.push(segment);
            rest = after;
        }
        Ok(Self(segments))
    }
}

fn field(text: &str) -> Option<(Segment, &str)> {
    let after = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let name = &text[..text.len() - after.len()];
    (!name.is_empty()).then(|| (Segment::Field(name.to_owned()), after))
}

fn bracket(text: &str) -> Option<(Segment, &str)> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let key = strings.next()?.ok()?;
        let after = text[strings.byte_offset()..].strip_prefix(']')?;
        return Some((Segment::Key(key), after));
    }
    match text.split_once(']')? {
        ("*", after) => Some((Segment::Any, after)),
        (index, after) => Some((Segment::Index(index.parse().ok()?), after)),
    }
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}
