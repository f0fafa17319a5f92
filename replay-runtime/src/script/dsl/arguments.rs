//! The kinds of value that steps take. A bad one becomes an error that refuses the case.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::contract::Timestamp;
use crate::contract::json::{MAX_DEPTH, is_deeper_than};
use crate::script::EPOCH;

pub type Json = Result<Value, String>;

/// A constant part of a JSON literal.
pub fn json(text: &str) -> Json {
    serde_json::from_str(text).map_err(|cause| cause.to_string()).and_then(shallow)
}

pub fn splice<T: Serialize + ?Sized>(value: &T) -> Json {
    let refuse = |cause| format!("a value has no exact JSON form: {cause}");
    serde_json::to_value(value).map_err(refuse).and_then(shallow)
}

pub fn splice_key(key: &dyn Text) -> String {
    key.text().to_owned()
}

pub fn array(items: Vec<Json>) -> Json {
    items.into_iter().collect::<Json>().and_then(shallow)
}

pub fn object(entries: Vec<(String, Json)>) -> Json {
    let mut object = serde_json::Map::new();
    for (key, value) in entries {
        if object.contains_key(&key) {
            return Err(format!("the key {key:?} appears twice in one object"));
        }
        object.insert(key, value?);
    }
    shallow(object.into())
}

fn shallow(value: Value) -> Json {
    if is_deeper_than(&value, MAX_DEPTH) {
        return Err(format!("a value nests more than {MAX_DEPTH} deep"));
    }
    Ok(value)
}

/// What goes between the brackets of a path, for an index or key that is computed.
pub fn index<T: Serialize + ?Sized>(index: &T) -> String {
    serde_json::to_string(index).unwrap_or_default()
}

#[diagnostic::on_unimplemented(message = "this argument takes text", label = "not text")]
pub trait Text {
    fn text(&self) -> &str;
}

#[diagnostic::do_not_recommend]
impl<T: AsRef<str>> Text for T {
    fn text(&self) -> &str {
        self.as_ref()
    }
}

#[diagnostic::on_unimplemented(
    message = "this argument takes a time",
    label = "not a time",
    note = "write RFC 3339 text, an offset such as `5ms`, or an event's handle"
)]
pub trait Time {
    fn time(&self) -> Result<Timestamp, String>;
}

#[diagnostic::do_not_recommend]
impl<T: Time + ?Sized> Time for &T {
    fn time(&self) -> Result<Timestamp, String> {
        T::time(self)
    }
}

#[diagnostic::do_not_recommend]
impl Time for str {
    fn time(&self) -> Result<Timestamp, String> {
        self.parse()
    }
}

#[diagnostic::do_not_recommend]
impl Time for String {
    fn time(&self) -> Result<Timestamp, String> {
        self.parse()
    }
}

#[diagnostic::do_not_recommend]
impl Time for Timestamp {
    fn time(&self) -> Result<Timestamp, String> {
        Ok(*self)
    }
}

#[diagnostic::do_not_recommend]
impl Time for Duration {
    fn time(&self) -> Result<Timestamp, String> {
        Ok(EPOCH + *self)
    }
}
