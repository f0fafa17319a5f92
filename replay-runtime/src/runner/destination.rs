//! Where a process leaves its report.
//!
//! nextest starts a process to list the entries, and then one for each attempt at each. They
//! cannot share a file, so each writes its own under `<report>.parts/<run id>/`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::flags::Flags;
use crate::evidence::{Planned, Report, check_format, parts_folder};

impl Flags {
    /// Whether nextest started this very process. One that a test starts has its variables too.
    pub(super) fn is_nextest(&self) -> bool {
        env::var_os("NEXTEST").is_some()
            && match env::var("NEXTEST_TEST_NAME") {
                Ok(name) => self.is_exact() && self.selects(&name),
                Err(_) => self.is_exact() || self.libtest.list,
            }
    }

    /// A list has no report, but for nextest's, which tells a merge what to expect.
    pub(super) fn report_path(&self) -> Option<&Path> {
        let is_plan = self.is_nextest() && !self.libtest.ignored;
        self.report.as_deref().filter(|_| !self.libtest.list || is_plan)
    }

    /// Finds out now if the report cannot be written, and leaves no earlier run's in its place.
    pub(super) fn claim_report(&self) -> Result<(), String> {
        let Some(path) = self.report_path() else { return Ok(()) };
        let claimed = match self.is_nextest() {
            true if self.libtest.list && path.is_file() => {
                fs::remove_file(path).and_then(|()| run_folder(path).map(drop))
            }
            true => run_folder(path).map(drop),
            false => check_format(path).and_then(|()| fs::File::create(path).map(drop)),
        };
        claimed.map_err(|cause| unwritable(path, &cause))
    }

    pub(super) fn write_report(&self, report: &Report) -> Result<(), String> {
        let Some(path) = self.report_path() else { return Ok(()) };
        let written = match self.is_nextest() {
            true => self.write_part(path, report.clone()),
            false => report.write(path),
        };
        written.map_err(|cause| unwritable(path, &cause))
    }

    fn write_part(&self, path: &Path, mut part: Report) -> io::Result<()> {
        let attempt = env::var("NEXTEST_ATTEMPT").ok().and_then(|number| number.parse().ok());
        if let Some(number @ 2..) = attempt {
            part.entries
                .iter_mut()
                .for_each(|entry| entry.attempts = vec![entry.as_attempt(number)]);
        }
        let (shard, kind) = match self.libtest.list {
            true => (Planned::PLAN.to_owned(), Planned::PLAN),
            false => (run_id(), "entry"),
        };
        part.planned.shard = Some(shard);
        // A process that is killed while it writes leaves nothing that a merge would read.
        let file = run_folder(path)?.join(format!("{kind}-{:016x}.json", fastrand::u64(..)));
        let unfinished = file.with_extension("tmp");
        part.write(&unfinished)?;
        fs::rename(unfinished, file)
    }
}

/// Older versions of nextest give the process that lists none.
fn run_id() -> String {
    env::var("NEXTEST_RUN_ID").unwrap_or_else(|_| "list".to_owned())
}

fn run_folder(report: &Path) -> io::Result<PathBuf> {
    let folder = parts_folder(report).join(run_id());
    fs::create_dir_all(&folder).map(|()| folder)
}

fn unwritable(path: &Path, cause: &io::Error) -> String {
    format!("the report cannot be written to {}: {cause}", path.display())
}
