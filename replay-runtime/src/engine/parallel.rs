//! Runs the branches of a block on threads of their own, from a barrier.

use std::borrow::Cow;
use std::io;
use std::panic::resume_unwind;
use std::sync::{Arc, Barrier, OnceLock};

use super::link::{Flow, Link, Stop};
use super::observed::Observed;
use super::order::Respect;
use super::prepare::{MemoryIds, complete};
use super::recovery::{is_safe_to_repeat, mode_of};
use super::run::Run;
use super::watch::{self, Site};
use crate::backends::inmemory::Model;
use crate::compare::DiffKind;
use crate::contract::{Connection, Op};
use crate::script::{Branch, Call, Fault};

/// A branch's call, with all that must be decided before the threads start.
struct Task<'a> {
    call: &'a Call,
    site: Site,
    connection: Arc<dyn Connection>,
    fault: Option<Fault>,
}

/// What one branch did.
#[derive(Default)]
struct Lane<'a> {
    observed: Vec<Observed<'a>>,
    /// Each step's call, with the place of its first answer in `observed`.
    answers: Vec<(&'a Call, usize)>,
    ids: MemoryIds,
}

impl<'a> Run<'a> {
    pub fn parallel(&mut self, branches: &'a [Branch]) -> Flow<()> {
        let block = self.site.clone();
        let tasks = branches.iter().map(|branch| self.tasks(branch)).collect::<Flow<Vec<_>>>()?;
        // Each stale write means that another succeeded, so this many retries are enough.
        let retries = tasks.iter().map(Vec::len).sum();
        let (link, model, barrier) =
            (&*self.link, &self.judge.oracle.model, &Barrier::new(tasks.len()));
        let all_started = &OnceLock::new();
        let lanes = std::thread::scope(|scope| {
            let start = |tasks: Vec<Task<'a>>| {
                let mut lane = Lane { ids: self.ids.clone(), ..Lane::default() };
                watch::thread().spawn_scoped(scope, move || {
                    // The barrier would wait for ever for a thread that could not be started.
                    let true = *all_started.wait() else { return Err(Stop) };
                    barrier.wait();
                    tasks
                        .iter()
                        .try_for_each(|task| lane.perform(task, link, model, retries))
                        .map(|()| lane)
                })
            };
            let threads: io::Result<Vec<_>> = tasks.into_iter().map(start).collect();
            all_started.get_or_init(|| threads.is_ok());
            let threads = threads.map_err(|cause| {
                let explanation = format!("a branch's thread could not be started: {cause}");
                link.fail(&block, "parallel", DiffKind::Inconclusive, &explanation)
            })?;
            let joined: Vec<_> = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
                .collect();
            joined.into_iter().collect::<Flow<Vec<Lane>>>()
        })?;

        let before = self.ids.clone();
        let (mut observed, mut answers) = (Vec::new(), Vec::new());
        for lane in lanes {
            self.ids
                .0
                .extend(lane.ids.0.into_iter().filter(|(name, id)| before.0.get(name) != Some(id)));
            observed.push(lane.observed);
            answers.push(lane.answers);
        }
        let connection = self.connection(None)?;
        let closing = self.judge.read_all(&*connection, &block)?;
        let assessed =
            self.judge.review_concurrent(observed, closing, Respect::LanesOnly, &block)?;
        for (answers, assessed) in answers.into_iter().zip(assessed) {
            for (call, index) in
                answers.into_iter().filter(|(call, _)| call.bind.is_some() || call.fails.is_some())
            {
                self.conclude(call, &assessed[index].site, assessed[index].judged.clone());
            }
        }
        Ok(())
    }

    fn tasks(&mut self, branch: &'a Branch) -> Flow<Vec<Task<'a>>> {
        let (name, own): (Arc<str>, _) = (branch.name.as_str().into(), self.connection(None)?);
        let calls = branch.steps.iter().filter_map(|step| Some((step, step.call()?)));
        calls
            .map(|(step, call)| {
                self.site.step += 1;
                self.judge.touch(&call.op);
                let planned = self.planned_fault(self.site.step);
                self.fired += usize::from(planned.is_some());
                let connection = match &call.via {
                    Some(via) => self.connection(Some(via))?,
                    None => own.clone(),
                };
                let site = Site {
                    step: self.site.step,
                    location: step.location.clone(),
                    branch: Some(name.clone()),
                };
                Ok(Task { call, site, connection, fault: call.fault.or(planned) })
            })
            .collect()
    }
}

impl<'a> Lane<'a> {
    fn perform(&mut self, task: &Task<'a>, link: &Link, model: &Model, retries: usize) -> Flow<()> {
        let Task { call, site, connection, fault } = task;
        let op =
            complete(&call.op, &self.ids, model, self.observed.iter().map(|earlier| &*earlier.op));
        let perform = |op| link.perform(&**connection, op, site, retries);
        let mark = |fault| link.drive(site, (op.name(), Some(mode_of(fault))), async {}, |()| None);
        if *fault == Some(Fault::FailBefore) {
            mark(Fault::FailBefore)?;
            if !call.retry {
                return Ok(());
            }
        }
        let first = perform(op.clone())?;
        self.ids.learn(call, &first.outcome);
        self.answers.push((call, self.observed.len()));
        self.observed.push(first);
        if *fault == Some(Fault::FailAfter) {
            mark(Fault::FailAfter)?;
            let next = match op.session() {
                _ if !call.retry => return Ok(()),
                Some(key) if !is_safe_to_repeat(&op, &link.setup.dialect) => {
                    Cow::Owned(Op::get(key.clone()))
                }
                _ => op.clone(),
            };
            self.observed.push(perform(next)?);
        }
        Ok(())
    }
}
