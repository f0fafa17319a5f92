use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::expect::Expect;
use crate::contract::{ErrorKind, Op, Snapshot};

/// A line in a source file, a case file or a transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The file.
    pub file: Arc<str>,
    /// The line, counted from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub location: Location,
    pub action: Action,
}

/// Two steps are the same wherever they were written.
impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        self.action == other.action
    }
}

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly every step is a call")]
pub enum Action {
    Call(Call),
    Expect(Box<Expect>),
    Check(Check),
    Parallel(Vec<Branch>),
    Reopen,
    Wait(Duration),
}

/// An operation, and how to perform it.
///
/// The engine completes three things in `op`: a memory id that is an earlier call's `bind`
/// becomes the store's id; a summary's empty text or boundary is filled in; and a paged session
/// list reads every page.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub op: Op,
    /// The name under which later steps refer to its result.
    pub bind: Option<String>,
    /// The named connection to use.
    pub via: Option<String>,
    pub fault: Option<Fault>,
    /// Whether the harness retries after `fault`.
    pub retry: bool,
    /// The error that the reference must give.
    pub fails: Option<ErrorKind>,
}

impl From<Op> for Call {
    fn from(op: Op) -> Self {
        Self { op, bind: None, via: None, fault: None, retry: true, fails: None }
    }
}

/// A failure that a step asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The call fails before the store sees it.
    FailBefore,
    /// The store answers, and the reply is lost.
    FailAfter,
    /// The call is dropped in flight.
    Cancel,
}

/// One thread of a `parallel` block. It holds calls only.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub name: String,
    pub steps: Vec<Step>,
}

/// A closure that panics if a snapshot is wrong.
#[derive(Clone)]
pub struct Check(pub Arc<dyn Fn(&Snapshot) + Send + Sync>);

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Check")
    }
}

impl PartialEq for Check {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        match &self.action {
            Action::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The steps of its branches, if it is a `parallel` block.
    pub fn inner(&self) -> impl Iterator<Item = &Step> {
        let branches = match &self.action {
            Action::Parallel(branches) => &branches[..],
            _ => &[],
        };
        branches.iter().flat_map(|branch| &branch.steps)
    }
}
