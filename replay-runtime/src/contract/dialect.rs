//! The choices on which stores may differ. The first value of each switch is the default.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::op::Op;

macro_rules! switches {
    ($(
        $(#[$doc:meta])*
        $switch:ident: $type:ident { $($(#[$meta:meta])* $value:ident: $variant:ident,)* }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
            #[serde(rename_all = "snake_case")]
            pub enum $type {
                $($(#[$meta])* $variant,)*
            }
        )*

        /// A store's choices. The reference follows them, and the store is held to them.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct Dialect {
            $($(#[$doc])* pub $switch: $type,)*
            /// Input that the store may refuse with an error, or else keep exactly.
            pub refused: Refused,
        }

        impl Dialect {
            /// Sets a switch by name.
            pub(crate) fn set(&mut self, switch: &str, value: &str) -> Result<(), String> {
                match (switch, value) {
                    $(
                        $((stringify!($switch), stringify!($value)) => self.$switch = $type::$variant,)*
                        (stringify!($switch), _) => {
                            let values = [$(stringify!($value)),*].join(", ");
                            return Err(format!("`{switch}` has no value {value:?}; it has {values}"));
                        }
                    )*
                    _ => {
                        let switches = [$(stringify!($switch)),*].join(", ");
                        return Err(format!("there is no switch {switch:?}; there are {switches}"));
                    }
                }
                Ok(())
            }

            /// Each switch with its value, by name.
            pub(crate) fn settings(&self) -> Vec<(&'static str, &'static str)> {
                vec![$((stringify!($switch), match self.$switch {
                    $($type::$variant => stringify!($value),)*
                })),*]
            }
        }

        /// Lets rustc check the names in a `requires` line.
        #[doc(hidden)]
        #[allow(non_upper_case_globals)]
        pub mod names {
            $(pub mod $switch {
                $(pub const $value: (&str, &str) = (stringify!($switch), stringify!($value));)*
            })*
        }
    };
}

switches! {
    /// An event is appended with an id that the session already has.
    same_event_id: SameEventId {
        /// Ignored if the event is equal, else `conflict`.
        #[default]
        ignored: Ignored,
        /// Always `already_exists`.
        refused: Refused,
        /// Stored a second time.
        appended: Appended,
        /// Ignored if the event is equal, else stored a second time.
        appended_unless_equal: AppendedUnlessEqual,
        /// Replaces the old event in its place.
        overwritten: Overwritten,
    }
    /// A session is created with an id that exists.
    create_existing: CreateExisting {
        /// `already_exists`.
        #[default]
        refused: Refused,
        /// The old session is returned unchanged.
        returns_old: ReturnsOld,
        /// The old session is deleted first.
        replaces: Replaces,
        /// The initial state is set on the old session.
        merges_state: MergesState,
    }
    /// An event is appended to a session that does not exist.
    append_to_missing: AppendToMissing {
        /// `not_found`.
        #[default]
        not_found: NotFound,
        /// Nothing happens.
        ignored: Ignored,
        /// The session is created.
        creates: Creates,
    }
    /// A connection writes to a session that changed since it last read it.
    stale_write: StaleWrite {
        /// The write applies.
        #[default]
        accepted: Accepted,
        /// It may give `conflict`; the harness reads again and retries.
        may_conflict: MayConflict,
    }
    /// A partial event is appended.
    partial_events: PartialEvents {
        /// It is acknowledged and dropped.
        #[default]
        not_stored: NotStored,
        /// It is stored.
        stored: Stored,
    }
    /// A partial event carries a state delta.
    partial_delta: PartialDelta {
        /// State does not change.
        #[default]
        ignored: Ignored,
        /// The delta applies.
        applied: Applied,
    }
    /// A state delta holds a null.
    null_in_delta: NullInDelta {
        /// The key holds null.
        #[default]
        stored: Stored,
        /// The key is deleted.
        deletes: Deletes,
    }
    /// A session is given keys that start with `app:` or `user:`.
    shared_keys: SharedKeys {
        /// They go to shared state.
        #[default]
        routed: Routed,
        /// They stay in the session.
        kept: Kept,
    }
    /// A session is given keys that start with `temp:`.
    temp_keys: TempKeys {
        /// They are stored nowhere, not even in the event's delta.
        #[default]
        dropped: Dropped,
        /// They are stored like any other.
        stored: Stored,
    }
    /// The order in which events are read.
    event_order: EventOrder {
        /// As appended.
        #[default]
        append: Append,
        /// By timestamp, with ties as appended.
        timestamp: Timestamp,
    }
    /// Where an `after` or `recent` window starts.
    window_start: WindowStart {
        /// Where it was asked to.
        #[default]
        exact: Exact,
        /// At its first user event. If it has none, the last one before it is put in front.
        user_turn: UserTurn,
    }
    /// The order of a session list.
    list_order: ListOrder {
        /// By updated time, descending.
        #[default]
        newest_first: NewestFirst,
        /// By updated time, ascending.
        oldest_first: OldestFirst,
        /// Any.
        unordered: Unordered,
    }
    /// Whether listed sessions carry their events.
    list_events: ListEvents {
        /// They carry none.
        #[default]
        without: Without,
        /// They carry all.
        with: With,
    }
    /// Where a session's updated time comes from.
    updated_time: UpdatedTime {
        /// The store's clock.
        #[default]
        clock: Clock,
        /// Its last event's timestamp, or the store's clock while it has none.
        last_event: LastEvent,
    }
    /// How finely times are kept.
    time_precision: TimePrecision {
        /// To the nanosecond.
        #[default]
        nanosecond: Nanosecond,
        /// To the microsecond.
        microsecond: Microsecond,
        /// To the millisecond.
        millisecond: Millisecond,
        /// To the second.
        second: Second,
        /// The store keeps no times.
        not_kept: NotKept,
    }
}

impl SameEventId {
    /// Whether sending the very same event again changes nothing.
    pub(crate) fn ignores_repeats(self) -> bool {
        matches!(self, Self::Ignored | Self::AppendedUnlessEqual)
    }
}

impl TimePrecision {
    /// The smallest step between two kept times.
    pub fn unit(self) -> Duration {
        match self {
            Self::Nanosecond | Self::NotKept => Duration::from_nanos(1),
            Self::Microsecond => Duration::from_micros(1),
            Self::Millisecond => Duration::from_millis(1),
            Self::Second => Duration::from_secs(1),
        }
    }
}

/// Input that a store may refuse with an error, or else keep exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Refused {
    /// Any text that holds U+0000.
    pub nul: bool,
    /// Ids, state keys, track names and filter keys of more than so many bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ids_over: Option<usize>,
    /// Operations of more than so many bytes, as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values_over: Option<usize>,
}

impl Refused {
    /// Whether the store may refuse `op`.
    pub(crate) fn covers(&self, op: &Op) -> bool {
        if *self == Self::default() {
            return false;
        }
        let mut ids = op.ids();
        match op {
            Op::AppendEvent { event, .. } => ids.push(&event.filter_key),
            Op::Summarize { request, .. } => ids.push(&request.filter_key),
            Op::GetSummary { filter_key, .. } | Op::GetContext { filter_key, .. } => {
                ids.push(filter_key);
            }
            _ => {}
        }
        let json = serde_json::json!(op);
        (self.nul && holds_nul(&json))
            || self.ids_over.is_some_and(|limit| ids.iter().any(|id| id.len() > limit))
            || self.values_over.is_some_and(|limit| json.to_string().len() > limit)
    }
}

fn holds_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(holds_nul),
        Value::Object(map) => map.iter().any(|(key, item)| key.contains('\0') || holds_nul(item)),
        _ => false,
    }
}
