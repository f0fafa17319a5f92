//! One case on one backend in one mode, from opening the store to the verdict.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::book::Book;
use super::judge::Judge;
use super::link::{Journal, Link};
use super::oracle::Oracle;
use super::peers::Peer;
use super::prepare::MemoryIds;
use super::run::Run;
use super::veil::Veil;
use super::verdict::{Diff, Verdict};
use super::watch::Site;
use crate::backends::inmemory;
use crate::compare::DiffKind;
use crate::contract::{Backend, Capability, Profile, Rule, Setup};
use crate::faults::{self, Mode, Plan, Saboteur};
use crate::flight::Log;
use crate::script::{Action, Case};

pub const DEFAULT_SEED: u64 = 0;
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// As good as none, and a deadline so far off does not overflow.
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(1 << 31);

/// A case that several entries run, with what they can share.
pub struct SharedCase {
    pub case: Arc<Case>,
    validity: OnceLock<Result<(), String>>,
    /// The expectations that fail on the reference under the default dialect.
    unmet: OnceLock<Vec<Diff>>,
}

impl SharedCase {
    pub fn new(case: Case) -> Arc<Self> {
        Arc::new(Self { case: Arc::new(case), validity: OnceLock::new(), unmet: OnceLock::new() })
    }

    pub fn validate(&self) -> Result<(), String> {
        self.validity.get_or_init(|| self.case.validate()).clone()
    }
}

/// One case on one backend in one mode. This is what the runner runs for each test name.
#[derive(Clone)]
pub struct Entry {
    subject: Arc<SharedCase>,
    backend: Backend,
    mode: Mode,
    seed: u64,
    exhaustive: bool,
    timeout: Duration,
    reference: Option<Backend>,
    also_against: Vec<Backend>,
    reveals: bool,
    log: Option<Log>,
    /// This is the run that decides whether the case's expectations are right.
    is_yardstick: bool,
}

impl Entry {
    /// A `clean` entry with the default seed.
    pub fn new(case: Case, backend: &Backend) -> Self {
        Self::sharing(&SharedCase::new(case), backend)
    }

    pub(crate) fn sharing(subject: &Arc<SharedCase>, backend: &Backend) -> Self {
        Self {
            subject: subject.clone(),
            backend: backend.clone(),
            mode: Mode::Clean,
            seed: DEFAULT_SEED,
            exhaustive: false,
            timeout: DEFAULT_TIMEOUT,
            reference: None,
            also_against: Vec::new(),
            reveals: false,
            log: None,
            is_yardstick: false,
        }
    }

    /// Sets the fault mode.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the seed from which fault points are chosen.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Strikes every write, however many there are.
    pub fn exhaustive(self, exhaustive: bool) -> Self {
        Self { exhaustive, ..self }
    }

    /// Sets how long a call may take, unless the case says.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Shows credentials and a transcript's text in its differences, in place of an outline.
    pub fn reveal(self, reveals: bool) -> Self {
        Self { reveals, ..self }
    }

    /// Records its calls, faults and retries in `log`.
    pub fn record(self, log: Log) -> Self {
        Self { log: Some(log), ..self }
    }

    /// What is kept out of its failures.
    pub(crate) fn veil(&self) -> Option<Veil> {
        (!self.reveals).then(|| Veil::new(self.case(), &self.backend))
    }

    pub(crate) fn against(self, reference: Option<Backend>, also_against: Vec<Backend>) -> Self {
        Self { reference, also_against, ..self }
    }

    /// The same entry for another case.
    pub(crate) fn with_case(&self, case: Case) -> Self {
        Self { subject: SharedCase::new(case), log: None, ..self.clone() }
    }

    /// Its backend, and those that it is compared with.
    pub(crate) fn backends(&self) -> impl Iterator<Item = &Backend> {
        std::iter::once(&self.backend).chain(&self.reference).chain(&self.also_against)
    }

    pub(crate) fn case(&self) -> &Arc<Case> {
        &self.subject.case
    }

    /// Why it cannot run, if it cannot.
    pub(crate) fn skip_reason(&self) -> Option<String> {
        let (case, backend) = (self.case(), &self.backend);
        let misfit = (!self.mode.applies_to(backend))
            .then(|| format!("{} does not apply to {}", self.mode, backend.name));
        let on_reference = || {
            let reason = case.skip_reason(self.reference.as_ref()?)?;
            Some(format!("on the reference, {reason}"))
        };
        backend
            .unavailable
            .clone()
            .or(misfit)
            .or_else(|| case.skip_reason(backend))
            .or_else(on_reference)
    }

    /// Runs it to the end, whatever the store does.
    pub fn run(&self) -> Verdict {
        let case = self.case();
        let rules = applicable_rules(&case.rules, &self.backend);
        let journal =
            Journal::new(Book::new(case.clone(), &self.backend.name, rules.clone(), self.veil()));
        let site = Site { location: case.location.clone(), ..Site::default() };
        let fail = |operation, kind, cause: &str| {
            journal.book().fail(&site, &self.backend.name, operation, kind, cause)
        };

        if let Err(cause) = self.subject.validate().and_then(|()| self.backend.profile.validate()) {
            fail("case", DiffKind::Inconclusive, &cause);
        } else if let Some(reason) = self.skip_reason() {
            return Verdict { skipped: Some(reason), ..Verdict::default() };
        } else if let Err(cause) = self.supervise(&journal, rules, &site) {
            fail("open", DiffKind::Lifecycle, &cause);
        }
        let verdict = journal.book().take_verdict();
        Verdict { duration: journal.started.elapsed(), ..verdict }
    }

    fn link(&self, backend: &Backend, mut setup: Setup, journal: &Arc<Journal>) -> Link {
        let mut backend = backend.clone();
        if backend.adopts_dialect {
            backend.profile.dialect =
                self.case().dialect_over(backend.profile.dialect).unwrap_or_default();
        }
        setup.ttl = self.case().ttl;
        let link = Link::new(backend, setup, journal.clone());
        if let Some(log) = &self.log {
            link.record(log.clone());
        }
        link
    }

    fn supervise(
        &self,
        journal: &Arc<Journal>,
        rules: Arc<[Rule]>,
        site: &Site,
    ) -> Result<(), String> {
        let case = self.case();
        let (mut backend, mut setup) = (self.backend.clone(), Setup::default());
        let saboteur = faults::install(self.mode, &mut backend, &mut setup)?;
        let link = Arc::new(self.link(&backend, setup, journal));
        let others = self.also_against.iter().filter(|other| case.skip_reason(other).is_none());
        let peers = self
            .reference
            .iter()
            .map(|other| (other, true))
            .chain(others.map(|other| (other, false)));
        let peers = peers.map(|(other, is_reference)| {
            let mut link = self.link(other, Setup::default(), journal);
            link.is_peer = true;
            Peer {
                oracle: Oracle::new(&link.backend.profile, Arc::new([]), case.ttl),
                link: Arc::new(link),
                is_reference,
            }
        });
        let judge = Judge::new(
            link.clone(),
            Oracle::new(&link.backend.profile, rules, case.ttl),
            peers.collect(),
        );
        let links: Vec<Arc<Link>> =
            judge.peers.iter().map(|peer| peer.link.clone()).chain([link]).collect();

        let timeout = case.timeout.unwrap_or(self.timeout).min(LONGEST_TIMEOUT);
        let (entry, to_close, start) = (self.clone(), links.clone(), site.clone());
        let ended = journal.watch.supervise(timeout, move || {
            let site = entry.perform(judge, saboteur, start, timeout);
            for link in to_close {
                // Both enter their own failures, and the data must go even if closing fails.
                let _ = (link.close_all(&site), link.clean_up(&site));
            }
        });
        match ended {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(panic)) => {
                journal.book().fail(site, &backend.name, "replay", DiffKind::Panic, &panic)
            }
            Err(hung) => {
                // Freeing the call may end it with an error, which is no finding of its own.
                journal.abandoned.store(true, Ordering::Relaxed);
                let link = links.iter().rfind(|link| *link.backend.name == *hung.backend);
                link.inspect(|link| link.report_hang(&hung, timeout));
            }
        }
        journal.abandoned.store(true, Ordering::Relaxed);
        for link in links {
            let (left, site) = (link.clone(), site.clone());
            let _ = journal.watch.supervise(timeout, move || left.clean_up(&site).is_ok());
            link.setup.remove_dir();
        }
        Ok(())
    }

    /// Runs the steps, and gives the site where they ended.
    fn perform(
        &self,
        judge: Judge,
        saboteur: Option<Arc<dyn Saboteur>>,
        site: Site,
        timeout: Duration,
    ) -> Site {
        let (case, link) = (self.case(), judge.link.clone());
        let mut run = Run {
            case,
            mode: self.mode,
            plan: Plan::new(case, self.mode, &link.backend.profile, self.seed, self.exhaustive),
            saboteur,
            timeout,
            link: link.clone(),
            judge,
            site,
            ids: MemoryIds::default(),
            results: HashMap::new(),
            recent_reads: Vec::new(),
            fired: 0,
            unmet: Vec::new(),
            is_patient: case
                .steps
                .iter()
                .any(|step| matches!(&step.action, Action::Expect(e) if e.eventually)),
            turns: 0,
            investigations: 0,
        };
        if run.all_steps().is_ok() {
            self.account_for_expectations(&run);
            if !run.judge.has_observed && !link.journal.book().has_failures() {
                let cause =
                    "the case observed nothing: no read returned data, and it expects nothing";
                link.fail(&run.site, "case", DiffKind::Inconclusive, cause);
            }
            if self.mode != Mode::Clean && run.fired == 0 {
                link.fail(
                    &run.site,
                    self.mode.name(),
                    DiffKind::Inconclusive,
                    &format!("{} never fired", self.mode),
                );
            }
        }
        run.site
    }

    /// An expectation that the reference did not meet is the case's fault, unless the reference
    /// was following this backend away from the default.
    fn account_for_expectations(&self, run: &Run) {
        let (case, link) = (self.case(), &run.link);
        let Profile { dialect, unsupported_fields, own_ranking, .. } = &link.backend.profile;
        let is_standard =
            case.dialect_over(Default::default()).is_ok_and(|standard| standard == *dialect)
                && unsupported_fields.is_empty()
                && !own_ranking
                && !run.judge.has_departed
                && !link.journal.book().has_failures();
        let blame_case = |site: &Site, failure: &str| {
            let explanation = format!("on the reference, {failure}");
            link.journal.book().fail(
                site,
                "inmemory",
                "expect",
                DiffKind::Expectation,
                &explanation,
            );
        };
        if is_standard || self.is_yardstick {
            return run.unmet.iter().for_each(|(site, failure)| blame_case(site, failure));
        }
        let wrong = self.subject.unmet.get_or_init(|| {
            let mut reference = inmemory();
            reference.profile.capabilities.insert(Capability::Durable);
            let verdict = Self {
                is_yardstick: true,
                reveals: self.reveals,
                ..Self::sharing(&self.subject, &reference)
            }
            .run();
            verdict.diffs.into_iter().filter(|diff| diff.kind == DiffKind::Expectation).collect()
        });
        let mut book = link.journal.book();
        wrong.iter().for_each(|diff| {
            book.keep(Diff { backend_b: link.backend.name.clone(), ..diff.clone() })
        });
        for (site, failure) in
            run.unmet.iter().filter(|(site, _)| !wrong.iter().any(|diff| diff.step == site.step))
        {
            let veiled = book
                .veil
                .as_ref()
                .map(|veil| veil.explanation(site.step, DiffKind::Expectation, failure));
            let failure = veiled.as_ref().unwrap_or(failure);
            book.notes.push(format!("{}: set aside for this backend: {failure}", site.location));
        }
    }
}

/// The case's rules for `backend`, then those of its profile.
pub fn applicable_rules(own: &[Rule], backend: &Backend) -> Arc<[Rule]> {
    own.iter()
        .chain(&backend.profile.rules)
        .filter(|rule| rule.applies_to(&backend.name))
        .cloned()
        .collect()
}
