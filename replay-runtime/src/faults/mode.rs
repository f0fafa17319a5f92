use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::{Backend, Capability};

/// What happens at a case's writes.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Nothing.
    #[default]
    Clean,
    /// The call fails before the store sees it, and is retried.
    FailBefore,
    /// The store commits, the reply is lost, and the call is retried.
    FailAfter,
    /// The call's future is dropped in flight.
    Cancel,
    /// The store is closed and opened again.
    Reopen,
    /// Steps alternate between two connections.
    TwoHandles,
    /// The process that hosts the store gets SIGKILL.
    Crash,
    /// A proxy cuts the store's connection to its server.
    Disconnect,
}

impl Mode {
    /// Every mode, the gentlest first.
    pub const ALL: [Self; 8] = [
        Self::Clean,
        Self::FailBefore,
        Self::FailAfter,
        Self::Cancel,
        Self::Reopen,
        Self::TwoHandles,
        Self::Crash,
        Self::Disconnect,
    ];

    /// Such as `fail_after`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::FailBefore => "fail_before",
            Self::FailAfter => "fail_after",
            Self::Cancel => "cancel",
            Self::Reopen => "reopen",
            Self::TwoHandles => "two_handles",
            Self::Crash => "crash",
            Self::Disconnect => "disconnect",
        }
    }

    /// Whether `backend` can be put through this mode.
    pub fn applies_to(self, backend: &Backend) -> bool {
        let is_durable = backend.profile.has(Capability::Durable);
        match self {
            Self::Clean | Self::FailBefore | Self::FailAfter => true,
            Self::Cancel => !backend.profile.blocking,
            Self::Reopen => is_durable,
            Self::TwoHandles => backend.profile.has(Capability::Shared),
            Self::Crash => cfg!(unix) && is_durable && backend.crashes && backend.command.is_some(),
            Self::Disconnect => is_durable && backend.server.is_some(),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
