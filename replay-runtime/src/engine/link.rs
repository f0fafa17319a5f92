//! An entry's connections to one backend. Every call through here is timed and watched.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use super::book::Book;
use super::observed::{Observed, Timing};
use super::tap::Tap;
use super::verdict::Moment;
use super::watch::{Pending, Site, Watch};
use crate::compare::{DiffKind, Span};
use crate::contract::dialect::StaleWrite;
use crate::contract::{
    Backend, Clock, Connection, ErrorKind, Op, Outcome, Page, Result, Setup, Timestamp, block_on,
};
use crate::faults::Mode;
use crate::flight::{Log, milliseconds};
use crate::process::lock;

/// 2025-01-01, where an injected clock starts.
const CLOCK_START: Timestamp = Timestamp::from_nanos(1_735_689_600_000_000_000);
/// How far each call moves an injected clock. The odd nanosecond shows a coarser column.
const CLOCK_TICK: Duration = Duration::from_nanos(1001);
/// A store that ignores the offset would give full pages for ever.
const MAX_PAGES: usize = 100_000;

/// The entry cannot go on. The reason is in its book.
pub struct Stop;
pub type Flow<T> = Result<T, Stop>;

/// What all links of an entry share with the thread that watches it.
pub struct Journal {
    pub watch: Watch,
    pub started: Instant,
    /// The watcher has given up, so whatever still runs must stop.
    pub abandoned: AtomicBool,
    book: Mutex<Book>,
}

impl Journal {
    pub fn new(book: Book) -> Arc<Self> {
        Arc::new(Self {
            watch: Watch::default(),
            started: Instant::now(),
            abandoned: AtomicBool::new(false),
            book: Mutex::new(book),
        })
    }

    pub fn book(&self) -> MutexGuard<'_, Book> {
        lock(&self.book)
    }
}

pub struct Link {
    pub backend: Backend,
    pub setup: Setup,
    pub journal: Arc<Journal>,
    /// Its backend is only compared with, so its calls are not the entry's to be timed.
    pub is_peer: bool,
    name: Arc<str>,
    tap: OnceLock<Tap>,
    connections: Mutex<Vec<(String, Arc<dyn Connection>)>>,
}

impl Link {
    pub fn new(backend: Backend, mut setup: Setup, journal: Arc<Journal>) -> Self {
        setup.dialect = backend.profile.dialect;
        if backend.profile.injected_clock {
            setup.clock = Clock::injected(CLOCK_START);
        }
        Self {
            name: backend.name.as_str().into(),
            backend,
            setup,
            journal,
            is_peer: false,
            tap: OnceLock::new(),
            connections: Mutex::default(),
        }
    }

    /// Records its calls from now on, unless it does so already.
    pub fn record(&self, log: Log) -> bool {
        self.tap.set(Tap::new(log, &self.name)).is_ok()
    }

    pub fn tap(&self) -> Option<&Tap> {
        self.tap.get()
    }

    pub fn fail(&self, site: &Site, operation: &str, kind: DiffKind, explanation: &str) -> Stop {
        self.journal.book().fail(site, &self.name, operation, kind, explanation);
        Stop
    }

    pub fn report_hang(&self, hung: &Pending, timeout: Duration) {
        self.tap().inspect(|tap| tap.hang(&hung.site, hung.operation, timeout));
        let mut explanation = format!("{} did not return within {timeout:?}", hung.operation);
        explanation
            .extend(self.backend.provider.abandon(&self.setup).map(|more| format!(": {more}")));
        self.fail(&hung.site, hung.operation, DiffKind::Hang, &explanation);
    }

    /// Drives one of the store's futures, and enters it in the timeline.
    pub fn drive<T>(
        &self,
        site: &Site,
        (operation, fault): (&'static str, Option<Mode>),
        future: impl Future<Output = T>,
        error_of: fn(&T) -> Option<ErrorKind>,
    ) -> Flow<(T, Timing)> {
        let clock = &self.setup.clock;
        clock.advance(CLOCK_TICK);
        let (start, began) = (clock.now(), Instant::now());
        let pending =
            Pending { site: site.clone(), backend: self.name.clone(), operation, since: began };
        let result = self.journal.watch.during(pending, || block_on(future));
        let timing =
            Timing { span: Span { start, end: clock.now() }, began, ended: Instant::now() };
        if self.journal.abandoned.load(Ordering::Relaxed) && operation != "cleanup" {
            return Err(Stop);
        }
        let moment = || Moment {
            step: site.step,
            branch: site.branch.as_deref().map(str::to_owned),
            operation: operation.into(),
            fault,
            error: result.as_ref().map_or(Some(ErrorKind::Other), error_of),
            start_ms: milliseconds(began - self.journal.started),
            duration_ms: milliseconds(timing.duration()),
        };
        if !self.is_peer {
            self.journal.book().timeline.push(moment());
        }
        if let Some((tap, mode)) = self.tap().zip(fault) {
            tap.fault(site, operation, mode, timing.duration());
        }
        match result {
            Ok(value) => Ok((value, timing)),
            Err(panic) => {
                self.tap().inspect(|tap| tap.panic(site, operation, timing.duration()));
                Err(self.fail(site, operation, DiffKind::Panic, &format!("{operation} {panic}")))
            }
        }
    }

    /// Opens, closes or cleans up. An error there fails the entry.
    fn manage<T>(
        &self,
        site: &Site,
        action: &'static str,
        work: impl Future<Output = Result<T>>,
    ) -> Flow<T> {
        let (result, timing) =
            self.drive(site, (action, None), work, |r| r.as_ref().err().map(|e| e.kind))?;
        self.tap()
            .inspect(|tap| tap.lifecycle(site, action, timing.duration(), result.as_ref().err()));
        result.map_err(|error| {
            self.fail(
                site,
                action,
                DiffKind::Lifecycle,
                &format!("{action} failed: {}", error.message),
            )
        })
    }

    /// The connection with this name, opened on first use.
    pub fn connection(&self, name: &str, site: &Site) -> Flow<Arc<dyn Connection>> {
        if let Some((_, open)) = lock(&self.connections).iter().find(|(known, _)| known == name) {
            return Ok(open.clone());
        }
        let opened =
            self.manage(site, "open", async { self.backend.provider.connect(&self.setup).await })?;
        lock(&self.connections).push((name.to_owned(), opened.clone()));
        Ok(opened)
    }

    pub fn close_all(&self, site: &Site) -> Flow<()> {
        self.end_connections(site, false)
    }

    /// Lets go of connections that a fault has broken, whatever they say to being closed.
    pub fn drop_all(&self, site: &Site) -> Flow<()> {
        self.end_connections(site, true)
    }

    fn end_connections(&self, site: &Site, are_broken: bool) -> Flow<()> {
        let connections = std::mem::take(&mut *lock(&self.connections));
        connections.into_iter().try_for_each(|(_, connection)| {
            // It is dropped inside the future, where a panic or a hang in its `Drop` is seen.
            self.manage(site, "close", async move {
                connection
                    .close()
                    .await
                    .or_else(|error| if are_broken { Ok(()) } else { Err(error) })
            })
        })
    }

    /// Removes the entry's data.
    pub fn clean_up(&self, site: &Site) -> Flow<()> {
        let removed =
            self.manage(site, "cleanup", async { self.backend.provider.remove(&self.setup).await });
        self.setup.remove_dir();
        removed
    }

    pub fn call<'a>(
        &self,
        connection: &dyn Connection,
        op: Cow<'a, Op>,
        site: &Site,
    ) -> Flow<Observed<'a>> {
        let observed = self.observe(connection, op, site)?;
        self.tap().inspect(|tap| tap.call(&observed));
        Ok(observed)
    }

    /// Makes the reads that together show all that has been touched.
    pub fn snapshot(
        &self,
        connection: &dyn Connection,
        reads: impl IntoIterator<Item = Op>,
        site: &Site,
    ) -> Flow<Vec<Observed<'static>>> {
        let reads = reads.into_iter().map(|op| self.observe(connection, Cow::Owned(op), site));
        let reads = reads.collect::<Flow<Vec<_>>>()?;
        self.tap().inspect(|tap| tap.snapshot(site, &reads));
        Ok(reads)
    }

    fn observe<'a>(
        &self,
        connection: &dyn Connection,
        op: Cow<'a, Op>,
        site: &Site,
    ) -> Flow<Observed<'a>> {
        let call = async { connection.call(&op).await };
        let (outcome, timing) =
            self.drive(site, (op.name(), None), call, |o| o.error().map(|e| e.kind))?;
        Ok(Observed { op, outcome, site: site.clone(), timing })
    }

    /// Makes a call as an application would: all pages of a list, and again after a stale write.
    pub fn perform<'a>(
        &self,
        connection: &dyn Connection,
        op: Cow<'a, Op>,
        site: &Site,
        retries: usize,
    ) -> Flow<Observed<'a>> {
        let mut observed = self.call(connection, op, site)?;
        for _ in 0..retries {
            let Some(key) = observed.op.session().filter(|_| self.is_stale(&observed.outcome))
            else {
                break;
            };
            self.call(connection, Cow::Owned(Op::get(key.clone())), site)?;
            observed = self.call(connection, observed.op, site)?;
        }
        self.read_further_pages(connection, &mut observed)?;
        Ok(observed)
    }

    /// Whether `outcome` may only say that the connection had not seen the latest write.
    pub fn is_stale(&self, outcome: &Outcome) -> bool {
        self.setup.dialect.stale_write == StaleWrite::MayConflict
            && outcome.error().is_some_and(|error| error.kind == ErrorKind::Conflict)
    }

    fn read_further_pages(&self, connection: &dyn Connection, first: &mut Observed) -> Flow<()> {
        let Op::ListSessions { owner, page: Some(Page { limit, .. }) } = &*first.op else {
            return Ok(());
        };
        let Outcome::Sessions(all) = &mut first.outcome else { return Ok(()) };
        let mut last_page = all.clone();
        for number in 1..MAX_PAGES {
            if last_page.len() > *limit {
                let explanation =
                    format!("a page of size {limit} holds {} sessions", last_page.len());
                self.fail(&first.site, "list_sessions(page)", DiffKind::Extra, &explanation);
            }
            if last_page.len() != *limit {
                break;
            }
            let page = Some(Page { offset: number * limit, limit: *limit });
            let op = Cow::Owned(Op::ListSessions { owner: owner.clone(), page });
            match self.call(connection, op, &first.site)?.outcome {
                Outcome::Sessions(next) => {
                    all.extend(next.iter().cloned());
                    last_page = if next == last_page { Vec::new() } else { next };
                }
                other => {
                    first.outcome = other;
                    break;
                }
            }
        }
        Ok(())
    }
}

/// Lets time pass for every store: by moving injected clocks, and by sleeping for the others.
pub fn wait<'a>(links: impl IntoIterator<Item = &'a Link>, duration: Duration) {
    let mut must_sleep = false;
    for link in links {
        link.setup.clock.advance(duration);
        must_sleep |= !link.setup.clock.is_injected();
    }
    if must_sleep {
        std::thread::sleep(duration);
    }
}
