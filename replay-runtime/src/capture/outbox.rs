//! Gets writes into the store: retries them, gives them up as a gap, and fills that gap later.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::batch::{Batch, append, create};
use super::destination::Destination;
use super::gap::{Gap, Position, Reason};
use super::home::{self, Cached};
use super::pauses::Pauses;
use super::report::Report;
use super::state::{self, Advance, MAX_RETRIES, Pending, State, Unfilled};
use crate::contract::{Clock, ErrorKind, Event, Op, Result, SessionKey, Timestamp};
use crate::import::transcript::about;

const FIRST_DELAY: Duration = Duration::from_secs(1);

/// So many refusals in a row end an attempt to fill a gap.
const MAX_REFUSALS: usize = 8;

/// How far the saved position may fall behind the store.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Outbox {
    pub folder: PathBuf,
    pub state: Cached<State>,
    pub destination: Destination,
    pub clock: Clock,
    pub report: Report,
    /// The gaps that this run has made or tried to fill, while the store was up.
    tried: HashSet<String>,
    unsaved_since: Option<Instant>,
}

impl Outbox {
    pub fn new(folder: PathBuf, destination: Destination, clock: Clock) -> Self {
        let state = Cached::new(folder.join(state::FILE));
        let (report, tried) = Default::default();
        Self { folder, state, destination, clock, report, tried, unsaved_since: None }
    }

    /// Notes a change that may be saved late.
    pub fn touch(&mut self) {
        self.unsaved_since.get_or_insert_with(Instant::now);
    }

    pub fn flush(&mut self) -> Result<(), String> {
        if self.unsaved_since.is_some() {
            self.state.save()?;
        }
        self.unsaved_since = None;
        Ok(())
    }

    fn save(&mut self) -> Result<(), String> {
        self.touch();
        self.flush()
    }

    /// Gives `false` if the writes failed, and now wait for their retry.
    pub fn deliver(
        &mut self,
        source: &str,
        mut batch: Batch,
        advance: Advance,
    ) -> Result<bool, String> {
        let (count, session) = (batch.ops.len(), batch.ops.last().and_then(Op::session).cloned());
        let written =
            if count == 0 { Ok(()) } else { self.destination.write(&mut batch.ops, count) };
        let (source, due) = (source.to_owned(), self.clock.now() + FIRST_DELAY);
        let mut pending = Pending { source, batch, advance, retries: 0, due, error: String::new() };
        if let Err(error) = written {
            pending.error = error.to_string();
            return self.keep(pending).map(|()| false);
        }
        self.witness(session);
        self.finish(pending);
        if self.unsaved_since.is_some_and(|since| since.elapsed() > SAVE_INTERVAL) {
            self.flush()?;
        }
        Ok(true)
    }

    fn witness(&mut self, session: Option<SessionKey>) {
        let witness = &mut self.state.content.witness;
        *witness = session.or(witness.take());
    }

    fn keep(&mut self, pending: Pending) -> Result<(), String> {
        self.state.content.pending = Some(pending);
        self.save()
    }

    fn finish(&mut self, Pending { source, batch, advance, .. }: Pending) {
        let state = &mut self.state.content;
        self.report.stored += batch.records;
        self.report.note_gaps(batch.gaps.into_iter().filter(|gap| state.list(gap)));
        for kind in batch.unknown {
            *self.report.unknown.entry(kind).or_default() += 1;
        }
        state.advance(source, advance);
        self.touch();
    }

    /// When the pending writes are next tried. Never, while their source is paused.
    pub fn due(&self, pauses: &Pauses) -> Option<Timestamp> {
        let pending = self.state.content.pending.as_ref().filter(|it| !pauses.cover(&it.source))?;
        // A time further off than any delay means that the clock was set back.
        let now = self.clock.now();
        Some(if pending.due > now + FIRST_DELAY * (1 << MAX_RETRIES) { now } else { pending.due })
    }

    /// Retries the pending writes if their time has come. Gives whether more may follow them.
    pub fn retry(&mut self, pauses: &Pauses) -> Result<bool, String> {
        let is_due = self.due(pauses).is_some_and(|due| due <= self.clock.now());
        let Some(mut pending) = self.state.content.pending.take_if(|_| is_due) else {
            return Ok(self.state.content.pending.is_none());
        };
        let session = pending.batch.ops.last().and_then(Op::session).cloned();
        let mut first = first_event(&pending.batch.ops);
        while let Err(error) = self.write_in_order(&mut pending.batch.ops) {
            // Each write has its own attempts, and this round was one of them.
            if first != first_event(&pending.batch.ops) {
                pending.retries = 0;
            }
            pending.retries += 1;
            pending.error = error.to_string();
            if pending.retries < MAX_RETRIES {
                pending.due = self.clock.now() + FIRST_DELAY * (1 << pending.retries);
                return self.keep(pending).map(|()| false);
            }
            if !self.give_up(&mut pending)? {
                self.finish(pending);
                return self.save().map(|()| false);
            }
            (first, pending.retries) = (first_event(&pending.batch.ops), 0);
        }
        self.witness(session);
        self.finish(pending);
        self.save().map(|()| true)
    }

    /// Writes in growing steps, and stops at the first event that fails by itself.
    fn write_in_order(&self, ops: &mut Vec<Op>) -> Result<()> {
        let mut events = 1;
        while !ops.is_empty() {
            match self.destination.write(ops, span(ops, events)) {
                Ok(()) => events *= 2,
                Err(_) if events > 1 => events = 1,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Makes a gap of the first write. If the store does not take that gap either, it is down:
    /// then all the writes become gaps that are recorded later, and this gives `false`.
    fn give_up(&mut self, pending: &mut Pending) -> Result<bool, String> {
        let count = span(&pending.batch.ops, 1);
        let is_up = self.record(&write_gap(&pending.batch.ops[..count], &pending.error)).is_ok();
        let count = if is_up { count } else { pending.batch.ops.len() };
        let mut sessions = BTreeMap::<_, Vec<Op>>::new();
        for op in
            pending.batch.ops.drain(..count).filter(|op| !matches!(op, Op::CreateSession { .. }))
        {
            let Some(session) = op.session() else { continue };
            sessions.entry(session.clone()).or_insert_with(|| vec![create(session)]).push(op);
        }
        for ops in sessions.into_values() {
            let gap = write_gap(&ops, &pending.error);
            home::save(&self.held(&gap), &ops)?;
            pending.batch.records = pending.batch.records.saturating_sub(gap.records);
            self.tried.extend(is_up.then(|| gap.id.clone()));
            self.report.note_gaps([gap.clone()]);
            let unfilled = &mut self.state.content.unfilled;
            unfilled.retain(|old| old.gap.id != gap.id);
            unfilled.push(Unfilled { source: pending.source.clone(), gap, is_recorded: is_up });
        }
        Ok(is_up)
    }

    fn held(&self, gap: &Gap) -> PathBuf {
        self.folder.join(format!("{}.json", gap.id))
    }

    fn record(&self, gap: &Gap) -> Result<()> {
        self.note(gap, gap.event(self.clock.now()))
    }

    fn note(&self, gap: &Gap, event: Event) -> Result<()> {
        let mut ops = Vec::new();
        append(&mut ops, gap.session.clone(), event);
        self.write_in_order(&mut ops)
    }

    /// Records the gaps that the store missed, and tries once in each run to fill each gap.
    pub fn mend(&mut self, pauses: &Pauses) -> Result<(), String> {
        for Unfilled { source, gap, is_recorded } in self.state.content.unfilled.clone() {
            if pauses.cover(&source) || self.tried.contains(&gap.id) {
                continue;
            }
            if !is_recorded {
                match self.record(&gap) {
                    Ok(()) => self.touch(),
                    Err(error) if error.kind == ErrorKind::Invalid => continue,
                    Err(_) => break,
                }
                let same = self.state.content.unfilled.iter_mut().filter(|it| it.gap.id == gap.id);
                same.for_each(|it| it.is_recorded = true);
            }
            self.tried.insert(gap.id.clone());
            self.fill(&gap)?;
        }
        Ok(())
    }

    fn fill(&mut self, gap: &Gap) -> Result<(), String> {
        let path = self.held(gap);
        let mut ops: Vec<Op> = home::load(&path)?;
        if ops.is_empty() {
            self.report.problems.push(about(&path, "the writes of this gap are missing"));
            return Ok(());
        }
        let (mut is_whole, mut refusals) = (true, 0);
        while refusals < MAX_REFUSALS {
            let first = first_event(&ops);
            if self.write_in_order(&mut ops).is_ok() {
                break;
            }
            refusals = if first == first_event(&ops) { refusals + 1 } else { 1 };
            ops.drain(..span(&ops, 1));
            is_whole = false;
        }
        if is_whole && self.note(gap, gap.filled_event(self.clock.now())).is_ok() {
            self.state.content.unfilled.retain(|unfilled| unfilled.gap.id != gap.id);
            self.report.stored += gap.records;
            self.report.filled += 1;
            self.save()?;
            std::fs::remove_file(&path).map_err(|cause| about(&path, cause))?;
        }
        Ok(())
    }
}

/// How many operations make up the first so many events, with their sessions and summaries.
fn span(ops: &[Op], events: usize) -> usize {
    let writes = ops.iter().enumerate().filter(|(index, op)| match op {
        Op::CreateSession { .. } => false,
        Op::Summarize { .. } => *index == 0,
        _ => true,
    });
    let Some((last, _)) = writes.take(events).last() else { return ops.len() };
    last + 1 + usize::from(matches!(ops.get(last + 1), Some(Op::Summarize { .. })))
}

/// What tells the first write from the others.
fn first_event(ops: &[Op]) -> Option<String> {
    ops.iter().find_map(|op| match op {
        Op::AppendEvent { event, .. } => Some(event.id.clone()),
        Op::Summarize { request, .. } => {
            Some(format!("summary {}", request.boundary.last_event_id))
        }
        _ => None,
    })
}

/// The gap that the writes of one session leave.
fn write_gap(ops: &[Op], error: &str) -> Gap {
    let events = ops.iter().filter_map(|op| match op {
        Op::AppendEvent { event, .. } => Some(event),
        _ => None,
    });
    let records = events.clone().count();
    let source = events.filter_map(Position::of).reduce(|mut all, next| {
        all.extend(&next);
        all
    });
    let session = ops.last().and_then(Op::session).cloned().unwrap_or_default();
    let first = first_event(ops).unwrap_or_default();
    let identity = [session.id.as_bytes(), first.as_bytes(), &(records as u64).to_le_bytes()];
    let gap = Gap::new(Reason::WriteFailed, &identity, source.unwrap_or_default(), error);
    Gap { session, records, ..gap }
}
