//! What recording adds to a run, and how the time to write a report grows.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use replay_runtime::evidence::Report;

use crate::measure::{ratio, time};

/// Cases of ordinary size, in every mode.
const CASES: [&str; 4] =
    ["sqlite::events::", "sqlite::state::", "sqlite::memory::", "sqlite::tracks::"];

fn run_on_sqlite(flags: &[&Path]) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_replay"));
    command.args(["run", "--backend", "sqlite"]).args(CASES).args(flags).stdout(Stdio::null());
    time(|| assert!(command.status().unwrap().success()))
}

/// A real report, with its entries repeated under new names until there are `count`.
fn enlarged(report: &Report, count: usize) -> Report {
    let mut entries: Vec<_> = report.entries.iter().cycle().take(count).cloned().collect();
    for (number, entry) in entries.iter_mut().enumerate() {
        entry.case = format!("{}_{}", entry.case, number / report.entries.len());
        entry.name = format!("{}::{}::{}", entry.backend, entry.case, entry.fault);
    }
    Report::merge(vec![Report { entries, ..report.clone() }]).unwrap()
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let record = ["--record".as_ref(), folder.path()];
    let label = "a SQLite run with --record / without";
    ratio(label, 1.1, 9, || run_on_sqlite(&record), || run_on_sqlite(&[]));

    let seed = folder.path().join("seed.json");
    run_on_sqlite(&["--report".as_ref(), &seed]);
    let seed = Report::read(&seed).unwrap();
    let [small, large] = [1000, 100_000].map(|count| {
        let path = folder.path().join(format!("{count}.json"));
        enlarged(&seed, count).write(&path).unwrap();
        path
    });
    for format in ["json", "html", "xml"] {
        let out = folder.path().join("out").with_extension(format);
        let convert = |path: &Path| {
            time(|| Report::merge(Report::read_all(path).unwrap()).unwrap().write(&out).unwrap())
        };
        // The same number of entries on both sides, so that linear growth gives 1.
        let label = format!("a report of 100,000 entries as {format} / 100 reports of 1,000");
        ratio(&label, 1.5, 3, || convert(&large), || (0..100).map(|_| convert(&small)).sum());
    }
}
