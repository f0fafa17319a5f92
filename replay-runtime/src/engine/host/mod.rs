//! The engine as an ordinary async API.

use std::borrow::Cow;
use std::panic::Location as Caller;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::book::Book;
use super::entry::{DEFAULT_TIMEOUT, LONGEST_TIMEOUT, applicable_rules};
use super::judge::Judge;
use super::link::{self, Flow, Journal, Link};
use super::observed::Observed;
use super::oracle::Oracle;
use super::order::Respect;
use super::touched::snapshot;
use super::veil::Veil;
use super::verdict::{Moment, Verdict};
use super::watch::Site;
use crate::compare::DiffKind;
use crate::contract::{Backend, Error, ErrorKind, Op, Outcome, Result, Setup, Snapshot, runtime};
use crate::process::lock;
use crate::script::{Case, Location, Stamps};

mod notes;
mod typed;

pub use typed::{HostConnection, HostSession, Reply};

/// A store in a fresh namespace, for tests that are ordinary async code.
///
/// Calls run on threads of their own, so those that a test joins really overlap, and one that
/// hangs gives an error. [`Host::verify`] holds all that happened against the reference.
/// Dropping the last handle closes the store and removes its data.
#[derive(Clone)]
pub struct Host(Arc<Inner>);

struct Inner {
    link: Arc<Link>,
    timeout: Mutex<Duration>,
    steps: AtomicUsize,
    stamps: Mutex<Stamps>,
    /// Calls that the judge has not seen yet.
    history: Mutex<Vec<Observed<'static>>>,
    judge: Mutex<Judge>,
    /// Calls hold it shared. What needs the store at rest holds it alone.
    gate: tokio::sync::RwLock<()>,
}

impl Host {
    /// Opens `backend`.
    #[track_caller]
    pub fn open(backend: &Backend) -> impl Future<Output = Result<Self>> + use<> {
        Self::start(backend.clone(), None, Caller::caller())
    }

    /// Opens `backend` with sessions and shared state that expire.
    #[track_caller]
    pub fn open_with_ttl(
        backend: &Backend,
        ttl: Duration,
    ) -> impl Future<Output = Result<Self>> + use<> {
        Self::start(backend.clone(), Some(ttl), Caller::caller())
    }

    async fn start(backend: Backend, ttl: Option<Duration>, caller: &Caller<'_>) -> Result<Self> {
        let usable = backend.unavailable.clone().map_or_else(|| backend.profile.validate(), Err);
        usable.map_err(|cause| Error::new(ErrorKind::Invalid, cause))?;
        let rules = applicable_rules(&[], &backend);
        let case = Arc::new(Case { name: "host".to_owned(), ..Case::default() });
        let veil = Some(Veil::new(&case, &backend));
        let journal = Journal::new(Book::new(case, &backend.name, rules.clone(), veil));
        let oracle = Oracle::new(&backend.profile, rules, ttl);
        let mut setup = Setup::default();
        setup.ttl = ttl;
        let link = Arc::new(Link::new(backend, setup, journal));
        let host = Self(Arc::new(Inner {
            judge: Mutex::new(Judge::new(link.clone(), oracle, Vec::new())),
            link,
            timeout: Mutex::new(DEFAULT_TIMEOUT),
            steps: AtomicUsize::new(0),
            stamps: Mutex::default(),
            history: Mutex::default(),
            gate: tokio::sync::RwLock::new(()),
        }));
        host.connect("", caller).await?;
        Ok(host)
    }

    /// Sets how long each call may take. The default is 10 seconds.
    pub fn step_timeout(self, timeout: Duration) -> Self {
        *lock(&self.0.timeout) = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// Every call so far.
    pub fn timeline(&self) -> Vec<Moment> {
        self.0.link.journal.book().timeline.clone()
    }

    /// A fresh read of all that has been touched, as the store gives it.
    #[track_caller]
    pub fn snapshot(&self) -> impl Future<Output = Result<Snapshot>> {
        let reads = self.at_rest(Caller::caller(), |inner, site| inner.catch_up(site));
        async {
            let reads = reads.await?;
            match reads.iter().find_map(|read| read.outcome.error()) {
                Some(error) => Err(error.clone()),
                None => Ok(snapshot(reads.iter().map(|read| (&*read.op, read.outcome.clone())))),
            }
        }
    }

    /// Compares every answer so far, and a fresh read, with the reference.
    #[track_caller]
    pub fn verify(&self) -> impl Future<Output = Verdict> {
        let compared = self.at_rest(Caller::caller(), |inner, site| {
            inner.catch_up(site)?;
            if !lock(&inner.judge).has_observed {
                inner.link.fail(
                    site,
                    "verify",
                    DiffKind::Inconclusive,
                    "no read has returned data",
                );
            }
            Ok(())
        });
        async {
            // What stops the comparison is in the book like any other failure.
            let _ = compared.await;
            let journal = &self.0.link.journal;
            let verdict = journal.book().take_verdict();
            journal.book().timeline.clone_from(&verdict.timeline);
            Verdict { duration: journal.started.elapsed(), ..verdict }
        }
    }

    /// Closes every connection. Each opens again at its next call.
    #[track_caller]
    pub fn reopen(&self) -> impl Future<Output = Result<()>> {
        self.at_rest(Caller::caller(), |inner, site| inner.link.close_all(site))
    }

    /// Lets time pass for the store, without sleeping if it takes an injected clock.
    #[track_caller]
    pub fn wait(&self, duration: Duration) -> impl Future<Output = Result<()>> {
        self.at_rest(Caller::caller(), move |inner, site| {
            inner.catch_up(site)?;
            link::wait([&*inner.link], duration);
            Ok(())
        })
    }

    async fn connect(&self, name: &str, caller: &Caller<'_>) -> Result<()> {
        let name = name.to_owned();
        self.at_rest(caller, move |inner, site| inner.link.connection(&name, site).map(drop)).await
    }

    async fn call(
        &self,
        connection: Arc<str>,
        op: Op,
        caller: &Caller<'_>,
    ) -> Result<Reply<Outcome>> {
        let _shared = self.0.gate.read().await;
        let branch = (!connection.is_empty()).then(|| connection.clone());
        self.on_thread(Site { branch, ..self.site(caller) }, move |inner, site| {
            let connection = inner.link.connection(&connection, site)?;
            let observed = inner.link.perform(&*connection, Cow::Owned(op), site, STALE_RETRIES)?;
            let reply =
                Reply { value: observed.outcome.clone(), duration: observed.timing.duration() };
            lock(&inner.history).push(observed);
            Ok(reply)
        })
        .await
    }

    async fn at_rest<T: Send + 'static>(
        &self,
        caller: &Caller<'_>,
        work: impl FnOnce(&Inner, &Site) -> Flow<T> + Send + 'static,
    ) -> Result<T> {
        let _alone = self.0.gate.write().await;
        self.on_thread(self.site(caller), work).await
    }

    fn site(&self, caller: &Caller) -> Site {
        let location = Location { file: caller.file().into(), line: caller.line() };
        Site { step: self.0.steps.fetch_add(1, Ordering::Relaxed), location, branch: None }
    }

    /// Runs `work` off the caller's runtime, which may have one thread, or a paused clock.
    async fn on_thread<T: Send + 'static>(
        &self,
        site: Site,
        work: impl FnOnce(&Inner, &Site) -> Flow<T> + Send + 'static,
    ) -> Result<T> {
        let (inner, own_site, timeout) = (self.0.clone(), site.clone(), *lock(&self.0.timeout));
        let link = &self.0.link;
        let mut task = runtime().spawn_blocking(move || work(&inner, &own_site).ok());
        let mut deadline = Instant::now() + timeout;
        let ended = loop {
            let limited = {
                let _timers = runtime().enter();
                tokio::time::timeout_at(deadline.into(), &mut task)
            };
            if let Ok(ended) = limited.await {
                break ended.ok().flatten();
            }
            match link.journal.watch.call_of(site.step) {
                Some(call) if call.since.elapsed() >= timeout => {
                    link.report_hang(&call, timeout);
                    break None;
                }
                call => deadline = call.map_or_else(Instant::now, |call| call.since) + timeout,
            }
        };
        ended.ok_or_else(|| Error::new(ErrorKind::Other, link.journal.book().failure_at(&site)))
    }
}

/// A test may join any number of writes to one session, and each that wins makes the others stale.
const STALE_RETRIES: usize = 100;

impl Inner {
    /// Reviews the calls since the last time, with a fresh read, which it returns.
    fn catch_up(&self, site: &Site) -> Flow<Vec<Observed<'static>>> {
        let mut calls = std::mem::take(&mut *lock(&self.history));
        calls.sort_by_key(|call| call.timing.began);
        let mut judge = lock(&self.judge);
        calls.iter().for_each(|call| judge.touch(&call.op));
        let closing = judge.read_all(&*self.link.connection("", site)?, site)?;

        let overlap = calls.windows(2).position(|pair| pair[1].timing.began < pair[0].timing.ended);
        let mut lanes: Vec<Vec<Observed>> = Vec::new();
        for call in calls.split_off(overlap.unwrap_or(calls.len())) {
            let is_over = |lane: &&mut Vec<Observed>| {
                lane.last().is_some_and(|last| last.timing.ended <= call.timing.began)
            };
            match lanes.iter_mut().find(is_over) {
                Some(lane) => lane.push(call),
                None => lanes.push(vec![call]),
            }
        }
        calls.into_iter().try_for_each(|call| judge.review(call, None).map(drop))?;
        if lanes.is_empty() {
            judge.review_all(closing.clone(), None)?;
        } else {
            judge.review_concurrent(lanes, closing.clone(), Respect::RealTime, site)?;
        }
        Ok(closing)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        let link = self.link.clone();
        let site = Site::default();
        let close = move || (link.close_all(&site).is_ok(), link.clean_up(&site).is_ok());
        // Nobody is left to hear of a failure, but a hang must not hold the test.
        let _ = self.link.journal.watch.supervise(*lock(&self.timeout), close);
        self.link.setup.remove_dir();
    }
}
