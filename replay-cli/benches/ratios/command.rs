//! The `replay` command as a whole process.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use replay_runtime::{Case, backends};
use tempfile::TempDir;

use crate::engine::{bare_calls, conversation, with_closing_read};
use crate::measure::{ratio, time};
use crate::sizes::sized;

pub const REPLAY: &str = env!("CARGO_BIN_EXE_replay");

fn timed(command: &mut Command) -> Duration {
    time(|| assert!(command.stdout(Stdio::null()).status().unwrap().success()))
}

pub fn folder_of(case: &Case, copies: usize) -> TempDir {
    let (folder, json) = (TempDir::new().unwrap(), case.to_json().unwrap());
    for copy in 0..copies {
        std::fs::write(
            folder.path().join(format!("{copy}.json")),
            json.replace(case.name(), &format!("copy_{copy}")),
        )
        .unwrap();
    }
    folder
}

fn run_cases(backend: &str, folder: &Path, filter: &str) -> Duration {
    timed(Command::new(REPLAY).args(["run", "--backend", backend, filter, "--case"]).arg(folder))
}

pub fn run() {
    let case = sized(2, conversation);
    let ten = folder_of(&case, 10);
    let ops = with_closing_read(&case);
    let bare = || {
        timed(Command::new(REPLAY).arg("--version"))
            + time(|| (0..10).for_each(|_| bare_calls(&backends::sqlite(), &ops)))
    };
    ratio(
        "replay run on ten small cases / process start and the bare calls",
        2.0,
        41,
        || run_cases("sqlite", ten.path(), "::clean"),
        bare,
    );

    let [many, few] = [5000, 500].map(|copies| folder_of(&case, copies));
    ratio(
        "10 times the cases and entries",
        12.0,
        3,
        || run_cases("inmemory", many.path(), "::"),
        || run_cases("inmemory", few.path(), "::"),
    );

    let matrix = |cores: &str| {
        timed(Command::new("taskset").args([
            "-c",
            cores,
            REPLAY,
            "run",
            "--backend",
            "inmemory",
            "--backend",
            "sqlite",
        ]))
    };
    if cfg!(target_os = "linux") {
        ratio("the default matrix on 2 cores / on 1", 0.588, 5, || matrix("0,1"), || matrix("0"));
    }
}
