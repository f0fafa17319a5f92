//! Runs passes: until all is stored, or for good.

use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::pass::Capture;
use super::report::Report;

/// Covers what no notification tells: a resume, a network file system, a full watch table.
const POLL: Duration = Duration::from_secs(1);

/// Lets a burst of writes become one pass.
const REST: Duration = Duration::from_millis(20);

impl Capture {
    /// Stores all that the source holds now, and waits out the retries. `each` sees every pass.
    pub fn run(&mut self, mut each: impl FnMut(&Report)) -> Result<Report, String> {
        loop {
            let report = self.pass()?;
            each(&report);
            let Some(delay) = self.delay(&report) else { return Ok(report) };
            self.outbox.clock.advance(delay);
            if !self.outbox.clock.is_injected() {
                thread::sleep(delay);
            }
        }
    }

    /// Makes a pass whenever the source changes or a retry is due, until `each` gives `false`.
    pub fn follow(&mut self, mut each: impl FnMut(&Report) -> bool) -> Result<(), String> {
        let (wake, woken) = mpsc::sync_channel(1);
        let _watcher = self.watch(wake.clone());
        loop {
            let start = Instant::now();
            let report = self.pass()?;
            if !each(&report) {
                return Ok(());
            }
            // Looking at a large folder must not take up a whole core.
            let idle = if report.parsed == 0 { start.elapsed() } else { Duration::ZERO };
            let poll = POLL.max(idle * 20);
            if woken.recv_timeout(self.delay(&report).map_or(poll, |delay| delay.min(poll))).is_ok()
            {
                thread::sleep(REST);
            }
        }
    }

    fn delay(&self, report: &Report) -> Option<Duration> {
        let now = self.outbox.clock.now();
        report.retry_at.map(|due| due.max(now).distance(now))
    }

    fn watch(&self, wake: SyncSender<()>) -> Option<RecommendedWatcher> {
        let (except, root) = (self.except.clone(), self.root.to_string_lossy().into_owned());
        let handle = move |event: notify::Result<notify::Event>| {
            let is_source = |path: &std::path::PathBuf| {
                // By text, so that a database's log counts as the database.
                path.to_string_lossy().starts_with(&root)
                    && !except.iter().any(|own| path.starts_with(own))
            };
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_source))
            {
                // A full channel means that a pass is on its way.
                wake.try_send(()).ok();
            }
        };
        let mut watcher = notify::recommended_watcher(handle).ok()?;
        // A watch on a file would end when the file is replaced.
        let (folder, mode) = match self.root.is_dir() {
            true => (self.root.as_path(), RecursiveMode::Recursive),
            false => (self.root.parent()?, RecursiveMode::NonRecursive),
        };
        watcher.watch(folder, mode).ok().map(|()| watcher)
    }
}
