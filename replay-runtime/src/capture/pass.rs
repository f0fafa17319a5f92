use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Instant;
use std::{io, iter, thread};

use super::batch::Batch;
use super::destination::Destination;
use super::home::{self, Cached, Home, key, overlap};
use super::mark::digest;
use super::outbox::Outbox;
use super::pauses::{self, Pauses};
use super::report::{Report, Waiting};
use super::state::{self, Advance, State};
use super::{file, items};
use crate::contract::Clock;
use crate::import::transcript::sources::{self, Source};
use crate::import::transcript::stamp::{Stamp, is_gone};
use crate::import::transcript::{Format, about, opencode};

/// Copies one file or folder into one store.
pub struct Capture {
    pub(super) root: PathBuf,
    /// What lies under the root and is no source.
    pub(super) except: Vec<PathBuf>,
    format: Option<Format>,
    pauses: Cached<Pauses>,
    pub(super) outbox: Outbox,
    has_checked_store: bool,
}

/// How to capture.
pub struct Options {
    /// Where to keep positions and pauses.
    pub home: Home,
    /// How to read a file, or which files of a folder to read.
    pub format: Option<Format>,
    /// What times the retries.
    pub clock: Clock,
}

/// Why a pass leaves a source before its end.
enum Stop {
    /// Writes wait for a retry.
    Blocked,
    /// A pause began or ended after the source was read.
    Stale,
    Unreadable(String),
    /// Capture's own files cannot be written.
    Fatal(String),
}

impl Capture {
    /// Prepares to capture into the built-in store at `url`. A mistyped source creates no store.
    pub fn into_url(source: &Path, url: &str, options: Options) -> Result<Self, String> {
        options.home.locate(source)?;
        Self::new(source, Destination::open(url)?, options)
    }

    /// Prepares to capture the file or folder at `source`.
    pub fn new(source: &Path, destination: Destination, options: Options) -> Result<Self, String> {
        let Options { home, format, clock } = options;
        let root = home.locate(source)?;
        let identity = digest(&[key(&root).as_bytes(), &destination.identity.to_le_bytes()]);
        let folder = home.captures().join(format!("{identity:016x}"));

        if destination.files.contains(&root) {
            return Err(about(source, "the source and the store are the same file"));
        }
        drop(home::lock(&folder)?);
        let except = [&destination.files[..], &[home::resolve(&home.0)?]].concat();
        let outbox = Outbox::new(folder, destination, clock);
        Ok(Self { root, except, format, pauses: home.pauses(), outbox, has_checked_store: false })
    }

    /// Retries what is due, then stores all that is new. It never sleeps, but waits its turn if
    /// another process is in a pass over the same source and store.
    pub fn pass(&mut self) -> Result<Report, String> {
        let started = Instant::now();
        let _lock = home::lock(&self.outbox.folder)?;
        self.outbox.state.refresh()?;
        self.check_store()?;
        loop {
            self.pauses.refresh()?;
            match self.copy() {
                Ok(()) | Err(Stop::Blocked) => break,
                Err(Stop::Stale) => self.outbox.report.problems.clear(),
                Err(Stop::Unreadable(cause) | Stop::Fatal(cause)) => {
                    // What is in memory may be ahead of what is safe on disk.
                    self.outbox.state = Cached::new(self.outbox.folder.join(state::FILE));
                    return Err(cause);
                }
            }
        }
        self.outbox.flush()?;
        let report = self.report();
        Ok(Report { duration: started.elapsed(), ..report })
    }

    /// Starts afresh if the store has lost all that it was given, as when its file was deleted.
    fn check_store(&mut self) -> Result<(), String> {
        let Outbox { state, destination, .. } = &mut self.outbox;
        let State { source, store, .. } = &mut state.content;
        if source.is_empty() {
            // `pause` and `status` must know of this capture from its first moment.
            (*source, *store) = (key(&self.root), destination.name.clone());
            state.save()?;
        }
        if self.has_checked_store {
            return Ok(());
        }
        let mut asked = HashSet::new();
        let sessions = state.content.sessions().filter(|session| asked.insert(session.clone()));
        let answer =
            sessions.map(|session| destination.has(&session)).find(|has| *has != Ok(false));
        self.has_checked_store = !matches!(answer, Some(Err(_)));
        if answer.is_none() && !asked.is_empty() {
            let State { source, store, unfilled, .. } = std::mem::take(&mut state.content);
            state.content = State { source, store, unfilled, ..State::default() };
            state.content.unfilled.iter_mut().for_each(|gap| gap.is_recorded = false);
            state.save()?;
        }
        Ok(())
    }

    fn copy(&mut self) -> Result<(), Stop> {
        if !self.outbox.retry(&self.pauses.content).map_err(Stop::Fatal)? {
            return Err(Stop::Blocked);
        }
        self.outbox.mend(&self.pauses.content).map_err(Stop::Fatal)?;
        let sources = pauses::find(&self.root, &self.except).map_err(Stop::Unreadable)?;
        if sources.is_empty() && !self.root.exists() {
            self.outbox.report.problems.push(about(&self.root, "it no longer exists"));
        }
        let mut present = HashSet::new();
        for source in &sources {
            let copied = match (source, self.format) {
                (Source::OpenCode(path), None | Some(Format::OpenCode)) => self.copy_items(path),
                (Source::OpenCode(_), _) | (_, Some(Format::OpenCode)) => Ok(()),
                (Source::File(path), _) => self.copy_file(path),
            };
            match copied {
                Err(Stop::Unreadable(cause)) => self.outbox.report.problems.push(cause),
                other => other?,
            }
            present.insert(key(source.path()));
        }
        let State { files, shelves, .. } = &mut self.outbox.state.content;
        let count = files.len() + shelves.len();
        files.retain(|source, _| present.contains(source));
        shelves.retain(|source, _| present.contains(source));
        if files.len() + shelves.len() < count {
            self.outbox.touch();
        }
        Ok(())
    }

    fn copy_file(&mut self, path: &Path) -> Result<(), Stop> {
        let Self { outbox, pauses, format, root, .. } = self;
        let (source, is_named) = (key(path), key(path) == key(root));
        let cursor = outbox.state.content.files.get(&source);
        let is_current =
            cursor.is_some_and(|it| Stamp::at(path).is_ok_and(|now| it.is_current(now)));
        // A file that was refused may be read in a format that is named now.
        let is_refused =
            cursor.is_some_and(|it| it.reader.is_none()) && is_named && format.is_some();
        if is_current && !is_refused
            || cursor.is_none() && !is_named && !sources::may_be_transcript(path)
        {
            return Ok(());
        }
        let unreadable = |cause: io::Error| match is_gone(&cause) {
            true => Ok(()),
            false => Err(Stop::Unreadable(about(path, cause))),
        };
        let (cursor, imposed) = (cursor.cloned().unwrap_or_default(), format.filter(|_| is_named));
        let mut scan = match file::Scan::begin(path, cursor, &pauses.content, imposed) {
            Ok(Some(scan))
                if format.is_none_or(|asked| scan.format().is_none_or(|it| it == asked)) =>
            {
                scan
            }
            Ok(_) => return Ok(()),
            Err(cause) => return unreadable(cause),
        };
        let is_long = scan.is_long();
        let mut batches = iter::from_fn(|| {
            let next = scan.next().transpose()?;
            Some((next, std::mem::take(&mut scan.parsed)))
        });
        let mut write = |(next, parsed): (io::Result<(Batch, file::Cursor)>, usize)| {
            outbox.report.parsed += parsed;
            next.map_or_else(unreadable, |(batch, cursor)| {
                deliver(outbox, pauses, &source, batch, Advance::File(Box::new(cursor)))
            })
        };
        if !is_long {
            return batches.try_for_each(write);
        }
        // The next batch is parsed while the store takes this one.
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(0);
            scope.spawn(move || batches.all(|next| sender.send(next).is_ok()));
            receiver.into_iter().try_for_each(&mut write)
        })
    }

    fn copy_items(&mut self, path: &Path) -> Result<(), Stop> {
        let Self { outbox, pauses, .. } = self;
        let (source, stamps, now) = (key(path), items::database_stamps(path), outbox.clock.now());
        let cursor = outbox.state.content.shelves.entry(source.clone()).or_default();
        if cursor.is_current(stamps, now) {
            return Ok(());
        }
        let shelf = opencode::open(path).map_err(Stop::Unreadable)?;
        let mut scan = items::Scan::begin(&*shelf, &source, cursor, &pauses.content, stamps, now)
            .map_err(Stop::Unreadable)?;
        while let Some((batch, change)) = scan.next().map_err(Stop::Unreadable)? {
            outbox.report.parsed += std::mem::take(&mut scan.parsed);
            if !change.is_empty() || !batch.ops.is_empty() {
                deliver(outbox, pauses, &source, batch, Advance::Items(change))?;
            }
        }
        Ok(())
    }

    fn report(&mut self) -> Report {
        let mut report = std::mem::take(&mut self.outbox.report);
        let (state, root) = (&self.outbox.state.content, key(&self.root));
        for (source, cursor) in &state.files {
            report.transcripts += usize::from(cursor.reader.is_some());
            report.unfinished += usize::from(cursor.unfinished() > 0);
            let path = Path::new(source);
            let refusal = cursor
                .refusal
                .as_ref()
                .filter(|_| *source == root || sources::is_named_as_lines(path));
            report.unrecognised.extend(refusal.map(|cause| about(path, cause)));
        }
        let seen = state.shelves.values().flat_map(|cursor| cursor.seen.values());
        report.unfinished += seen.filter(|seen| seen.waits_until.is_some()).count();
        report.transcripts += state.shelves.len();
        report.unfilled = state.unfilled.len();
        report.waiting = state.pending.as_ref().map(Waiting::from);
        report.retry_at = self.outbox.due(&self.pauses.content);
        report.is_paused = self.pauses.content.open.iter().any(|edges| overlap(&edges.root, &root));
        report
    }
}

/// Nothing that was read leaves memory unless the pauses are still as they were before the reading.
fn deliver(
    outbox: &mut Outbox,
    pauses: &Cached<Pauses>,
    source: &str,
    batch: Batch,
    advance: Advance,
) -> Result<(), Stop> {
    if pauses.is_stale() {
        return Err(Stop::Stale);
    }
    let is_written = outbox.deliver(source, batch, advance).map_err(Stop::Fatal)?;
    is_written.then_some(()).ok_or(Stop::Blocked)
}
