//! Durations as text, such as `2s` or `30d`. jiff's own serde helpers refuse days.

use std::time::Duration;

pub use jiff::fmt::serde::unsigned_duration::friendly::compact::required::serialize;
use jiff::{Span, SpanRelativeTo};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub fn parse(text: &str) -> Result<Duration, String> {
    // A `Span` holds fewer hours than a duration that has been printed may have.
    let signed = text
        .parse()
        .or_else(|_| text.parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours()));
    let duration = signed.ok().and_then(|signed| Duration::try_from(signed).ok());
    duration.ok_or_else(|| {
        format!("{text:?} is no duration: write a number with ns, us, ms, s, m, h or d")
    })
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    parse(&String::deserialize(deserializer)?).map_err(Error::custom)
}
