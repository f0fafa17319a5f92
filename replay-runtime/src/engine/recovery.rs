//! A write that a fault strikes: find out what became of it, then retry as the contract says.

use std::borrow::Cow;

use super::link::Flow;
use super::observed::{Observed, Timing};
use super::oracle::Judged;
use super::run::Run;
use crate::compare::Span;
use crate::contract::{Dialect, Op};
use crate::faults::{Mode, Struck, strike};
use crate::script::{Call, Fault};

/// Whether a caller that lost the reply may send the write again without looking first.
pub fn is_safe_to_repeat(op: &Op, dialect: &Dialect) -> bool {
    match op {
        Op::AppendEvent { .. } => dialect.same_event_id.ignores_repeats(),
        Op::Summarize { request, .. } => !request.force,
        Op::CreateSession { .. } | Op::AppendTrack { .. } | Op::UpdateMemory { .. } => false,
        _ => true,
    }
}

pub fn mode_of(fault: Fault) -> Mode {
    match fault {
        Fault::FailBefore => Mode::FailBefore,
        Fault::FailAfter => Mode::FailAfter,
        Fault::Cancel => Mode::Cancel,
    }
}

impl Run<'_> {
    /// Makes a call under its fault, if it has one. Inside is the verdict, if it reached the store.
    pub fn disturbed(&mut self, call: &Call, op: &Op) -> Flow<Option<Option<Judged>>> {
        let fault = call.fault.or(self.planned_fault(self.site.step));
        let saboteur = self.saboteur.clone().filter(|_| self.plan.strikes(self.site.step));
        if fault.is_none() && saboteur.is_none() {
            return Ok(None);
        }
        let mode = fault.map_or(self.mode, mode_of);
        let connection = self.connection(call.via.as_deref())?;
        let surely = self.fired == 0 && self.plan.is_last(self.site.step);
        let rng = &mut self.plan.rng;
        let blow = async {
            match (fault, &saboteur) {
                (Some(fault), _) => strike(fault, &*connection, op, rng).await,
                (None, Some(saboteur)) => saboteur.strike(&*connection, op, rng, surely).await,
                (None, None) => unreachable!("a fault or a saboteur was found above"),
            }
        };
        let (struck, timing) =
            self.link.drive(&self.site, (op.name(), Some(mode)), blow, |_| None)?;
        drop(connection);
        if !matches!(struck, Struck::Missed(_)) {
            self.fired += usize::from(call.fault.is_none());
            if fault.is_none() {
                self.link.drop_all(&self.site)?;
            }
        }
        self.recover(call, op, struck, timing, &format!("after {mode} struck {}", op.name()))
            .map(Some)
    }

    fn recover(
        &mut self,
        call: &Call,
        op: &Op,
        struck: Struck,
        timing: Timing,
        context: &str,
    ) -> Flow<Option<Judged>> {
        let must_retry =
            call.retry && !matches!(struck, Struck::Acknowledged(_) | Struck::Missed(_));
        let first = match struck {
            Struck::Lost(outcome) | Struck::Acknowledged(outcome) | Struck::Missed(outcome)
                if self.link.is_stale(&outcome) =>
            {
                self.fresh_read(Some(context))?;
                return self.attempt(call, op).map(Some);
            }
            Struck::Lost(outcome) | Struck::Acknowledged(outcome) | Struck::Missed(outcome) => {
                self.ids.learn(call, &outcome);
                let observed =
                    Observed { op: Cow::Borrowed(op), outcome, site: self.site.clone(), timing };
                let judged = self.judge.review(observed, None)?.judged;
                self.fresh_read(Some(context))?;
                Some(judged)
            }
            Struck::Unsent => self.fresh_read(Some(context)).map(|_| None)?,
            Struck::Unknown => self.find_out(op, timing, context)?,
        };
        if !must_retry || (first.is_some() && !is_safe_to_repeat(op, &self.link.setup.dialect)) {
            return Ok(first);
        }
        let retried = self.attempt(call, op)?;
        Ok(Some(first.unwrap_or(retried)))
    }

    /// Decides from a fresh read whether a write with no answer landed. It must be all or nothing.
    fn find_out(&mut self, op: &Op, timing: Timing, context: &str) -> Flow<Option<Judged>> {
        std::thread::sleep(self.link.backend.profile.settle);
        let connection = self.connection(None)?;
        let reads = self.judge.read_all(&*connection, &self.site)?;
        let span = Span { end: self.link.setup.clock.now(), ..timing.span };
        let mut landed = self.judge.oracle.clone();
        landed.apply(op, span);
        let if_landed = landed.distance(&reads);
        let if_not = self.judge.oracle.clone().distance(&reads);

        let mut judged = None;
        if if_landed < if_not {
            judged = Some(Judged::matching(self.judge.assume(op, span, &self.site)?));
        }
        let context = format!("{context}, which must apply whole or not at all");
        self.judge.review_all(reads, Some(&context))?;
        Ok(judged)
    }
}
