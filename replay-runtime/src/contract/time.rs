use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An instant in nanoseconds since 1970 UTC, which covers the years 1678 to 2261.
///
/// Its text and JSON form is RFC 3339.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The instant this many nanoseconds after 1970.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since 1970.
    pub const fn nanos(self) -> i64 {
        self.0
    }

    /// Rounds down to a whole `unit`.
    pub fn truncated(self, unit: Duration) -> Self {
        let excess = self.0.rem_euclid(nanos_in(unit).max(1));
        Self(self.0.saturating_sub(excess))
    }

    /// How far apart the two instants are.
    pub fn distance(self, other: Self) -> Duration {
        Duration::from_nanos(self.0.abs_diff(other.0))
    }
}

fn nanos_in(duration: Duration) -> i64 {
    i64::try_from(duration.as_nanos()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(nanos_in(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(nanos_in(duration)))
    }
}

impl FromStr for Timestamp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let instant: jiff::Timestamp = text.parse().map_err(|cause| {
            format!("{text:?} is not a time such as \"2024-05-01T12:00:00Z\": {cause}")
        })?;
        i64::try_from(instant.as_nanosecond())
            .map(Self)
            .map_err(|_| format!("{text:?} is outside the years 1678 to 2261"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instant = jiff::Timestamp::from_nanosecond(self.0.into()).map_err(|_| fmt::Error)?;
        write!(f, "{instant}")
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Timestamp {
    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "date-time" })
    }
}

/// Where a store reads the time: the system's clock, or one that only the harness moves.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    injected: Option<Arc<AtomicI64>>,
}

impl Clock {
    /// The system's clock.
    pub fn system() -> Self {
        Self::default()
    }

    /// A clock that stands at `start` until it is advanced.
    pub fn injected(start: Timestamp) -> Self {
        Self { injected: Some(Arc::new(AtomicI64::new(start.0))) }
    }

    /// The current time.
    pub fn now(&self) -> Timestamp {
        Timestamp(match &self.injected {
            Some(nanos) => nanos.load(Ordering::SeqCst),
            None => i64::try_from(jiff::Timestamp::now().as_nanosecond()).unwrap_or(i64::MAX),
        })
    }

    /// Moves an injected clock forward. The system's clock moves by itself.
    pub fn advance(&self, duration: Duration) {
        if let Some(nanos) = &self.injected {
            nanos.fetch_add(nanos_in(duration), Ordering::SeqCst);
        }
    }

    /// Moves an injected clock forward to `time`, and never back.
    pub fn advance_to(&self, time: Timestamp) {
        if let Some(nanos) = &self.injected {
            nanos.fetch_max(time.0, Ordering::SeqCst);
        }
    }

    /// Whether the harness moves this clock.
    pub fn is_injected(&self) -> bool {
        self.injected.is_some()
    }
}
