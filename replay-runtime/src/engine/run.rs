//! Goes through a case's steps.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::book::is_plain_read;
use super::judge::{Assessment, Judge};
use super::link::{self, Flow, Link};
use super::observed::Observed;
use super::oracle::Judged;
use super::prepare::{MemoryIds, complete};
use super::watch::Site;
use crate::contract::{Connection, Op};
use crate::faults::{Mode, Plan, Saboteur};
use crate::script::{Action, Call, Case, Fault, Step};

/// The second connection of `two_handles`. No case can name it.
const SECOND: &str = "\0second";
/// A store that is wrong in every answer would otherwise be read whole after each step.
const MAX_INVESTIGATIONS: usize = 16;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct Run<'a> {
    pub case: &'a Case,
    pub mode: Mode,
    pub plan: Plan,
    pub saboteur: Option<Arc<dyn Saboteur>>,
    pub timeout: Duration,
    pub link: Arc<Link>,
    pub judge: Judge,
    pub site: Site,
    pub ids: MemoryIds,
    /// What the calls that have a name returned.
    pub results: HashMap<&'a str, Judged>,
    /// Reads made since the last step that could change anything.
    pub recent_reads: Vec<Assessment<'static>>,
    /// How often the mode has struck.
    pub fired: usize,
    /// The expectations that the reference did not meet.
    pub unmet: Vec<(Site, String)>,
    /// The case says that the store works in the background, so reads may have to be repeated.
    pub is_patient: bool,
    /// How many times a connection has been chosen.
    pub turns: usize,
    /// How many whole reads were made to explain a difference.
    pub investigations: usize,
}

impl<'a> Run<'a> {
    pub fn all_steps(&mut self) -> Flow<()> {
        self.link.connection("", &self.site)?;
        for step in &self.case.steps {
            self.site =
                Site { step: self.site.step + 1, location: step.location.clone(), branch: None };
            let number = self.site.step;
            self.step(step)?;
            if self.mode == Mode::Reopen && self.plan.strikes(number) {
                self.fired += 1;
                self.reopen()?;
                self.fresh_read(Some("after reopening"))?;
            }
        }
        self.site =
            Site { step: self.site.step + 1, location: self.case.location.clone(), branch: None };
        for _ in 0..if self.mode == Mode::TwoHandles { 2 } else { 1 } {
            self.fresh_read(Some("at the end of the case"))?;
        }
        Ok(())
    }

    fn step(&mut self, step: &'a Step) -> Flow<()> {
        if !matches!(step.action, Action::Expect(_)) {
            self.recent_reads.clear();
        }
        match &step.action {
            Action::Call(call) => self.call(call),
            Action::Expect(expect) => self.expect(expect),
            Action::Check(check) => self.check(check),
            Action::Parallel(branches) => self.parallel(branches),
            Action::Reopen => self.reopen(),
            Action::Wait(duration) => {
                let peers = self.judge.peers.iter().map(|peer| &*peer.link);
                link::wait(peers.chain([&*self.link]), *duration);
                Ok(())
            }
        }
    }

    fn reopen(&mut self) -> Flow<()> {
        self.recent_reads.clear();
        self.link.close_all(&self.site)
    }

    /// The connection that a call names, or else the one whose turn it is.
    pub fn connection(&mut self, via: Option<&str>) -> Flow<Arc<dyn Connection>> {
        self.turns += usize::from(via.is_none());
        let is_second =
            self.mode == Mode::TwoHandles && via.is_none() && self.turns.is_multiple_of(2);
        self.fired += usize::from(is_second);
        self.link.connection(via.unwrap_or(if is_second { SECOND } else { "" }), &self.site)
    }

    /// The fault that the mode injects at step `number`, of those that a step could ask for.
    pub fn planned_fault(&self, number: usize) -> Option<Fault> {
        let fault = match self.mode {
            Mode::FailBefore => Fault::FailBefore,
            Mode::FailAfter => Fault::FailAfter,
            Mode::Cancel => Fault::Cancel,
            _ => return None,
        };
        self.plan.strikes(number).then_some(fault)
    }

    fn call(&mut self, call: &'a Call) -> Flow<()> {
        let op = complete(&call.op, &self.ids, &self.judge.oracle.model, std::iter::empty());
        self.judge.touch(&op);
        let judged = match self.disturbed(call, &op)? {
            Some(judged) => judged,
            None => Some(self.attempt(call, &op)?),
        };
        if let Some(judged) = judged {
            self.conclude(call, &self.site.clone(), judged);
        }
        Ok(())
    }

    /// Makes a call with no fault, and reviews it.
    pub fn attempt(&mut self, call: &Call, op: &Op) -> Flow<Judged> {
        let connection = self.connection(call.via.as_deref())?;
        let observed = self.link.perform(&*connection, Cow::Borrowed(op), &self.site, 1)?;
        self.ids.learn(call, &observed.outcome);
        Ok(self.review(observed)?.judged)
    }

    /// Reviews a call, and looks at the whole store where that tells more.
    pub fn review<'o>(&mut self, observed: Observed<'o>) -> Flow<Assessment<'o>> {
        let assessment = self.judge.assess(observed)?;
        let has_failed = assessment.judged.actual().error().is_some()
            || assessment.judged.expected.error().is_some();
        // A window or a list may only be showing damage that a whole read names better.
        if !has_failed
            && !assessment.agrees()
            && !is_plain_read(&assessment.op)
            && self.investigations < MAX_INVESTIGATIONS
        {
            self.investigations += 1;
            self.fresh_read(None)?;
        }
        self.judge.enter(&assessment, None);
        if has_failed && assessment.op.is_write() {
            self.fresh_read(Some("after a write that should have changed nothing"))?;
        }
        Ok(assessment)
    }

    /// Reads all that the case has touched, and reviews it.
    pub fn fresh_read(&mut self, context: Option<&str>) -> Flow<Vec<Assessment<'static>>> {
        let connection = self.connection(None)?;
        let reads =
            self.patiently(self.is_patient, |run| run.judge.read_all(&*connection, &run.site))?;
        self.judge.review_all(reads, context)
    }

    /// Reads once, or if `is_patient` until the store has caught up or the step times out.
    pub fn patiently(
        &mut self,
        is_patient: bool,
        read: impl Fn(&Self) -> Flow<Vec<Observed<'static>>>,
    ) -> Flow<Vec<Observed<'static>>> {
        let deadline = Instant::now() + self.timeout;
        loop {
            let reads = read(self)?;
            if !is_patient {
                return Ok(reads);
            }
            self.judge.oracle.allow_until(self.link.setup.clock.now());
            if self.judge.oracle.clone().distance(&reads) == (0, 0) {
                return Ok(reads);
            }
            if Instant::now() >= deadline {
                // It has had its time, and later reads would each wait as long for nothing.
                self.is_patient = false;
                return Ok(reads);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}
