use std::borrow::Cow;
use std::time::{Duration, Instant};

use super::watch::Site;
use crate::compare::Span;
use crate::contract::{Op, Outcome};

/// A call, and what came of it.
#[derive(Clone)]
pub struct Observed<'a> {
    pub op: Cow<'a, Op>,
    pub outcome: Outcome,
    pub site: Site,
    pub timing: Timing,
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// By the store's clock.
    pub span: Span,
    pub began: Instant,
    pub ended: Instant,
}

impl Timing {
    pub fn duration(&self) -> Duration {
        self.ended - self.began
    }
}
