//! The time and peak memory of each `replay` command, on an input and on ten times as much.
//!
//! It needs GNU time. A direct child's peak would start at that of this process.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::command::{REPLAY, folder_of};
use crate::conversations::{MB, claude, generate};
use crate::engine::{GROWING, conversation};
use crate::measure::{print, time};
use crate::sizes::sized;

/// Each runs in a folder that holds `chat.jsonl`, and the output of the one before as `last.json`.
const ON_A_TRANSCRIPT: [&str; 7] = [
    "validate chat.jsonl",
    "import chat.jsonl --to rust",
    "import chat.jsonl --to json",
    "validate last.json",
    "run --backend sqlite ::clean --case chat.jsonl",
    "capture chat.jsonl --into sqlite:kept/store.db --state kept",
    "dump sqlite:kept/store.db",
];

/// Seconds and megabytes of the faster of two runs. A virtual machine's first use of memory is slow.
fn measure(folder: &Path, arguments: &str) -> (f64, f64) {
    let [first, second] = [(); 2].map(|()| measure_once(folder, arguments));
    fs::rename(folder.join(".output"), folder.join("last.json")).unwrap();
    if first < second { first } else { second }
}

fn measure_once(folder: &Path, arguments: &str) -> (f64, f64) {
    if arguments.starts_with("capture") {
        let _ = fs::remove_dir_all(folder.join("kept"));
        fs::create_dir(folder.join("kept")).unwrap();
    }
    let (peak, output) = (folder.join(".peak"), folder.join(".output"));
    let mut command = Command::new("time");
    command.args(["--format=%M", "--output"]).arg(&peak).arg(REPLAY).args(arguments.split(' '));
    command.current_dir(folder).stdout(File::create(output).unwrap());
    let elapsed = time(|| assert!(command.output().unwrap().status.success(), "{arguments}"));
    let kibibytes: f64 = fs::read_to_string(peak).unwrap().trim().parse().unwrap();
    (elapsed.as_secs_f64(), kibibytes * 1024.0 / MB as f64)
}

fn compare(what: &str, [small, large]: [(f64, f64); 2], memory_at_most: f64) {
    let times = format!("{:.2} s against {:.2} s", large.0, small.0);
    print(&format!("{what}: time"), large.0 / small.0, 12.0, &times);
    let sizes = format!("{:.0} MB against {:.0} MB", large.1, small.1);
    print(&format!("{what}: memory"), large.1 / small.1, memory_at_most, &sizes);
}

fn transcript(megabytes: u64) -> TempDir {
    let folder = TempDir::new().unwrap();
    generate(&folder.path().join("chat.jsonl"), megabytes * MB, claude);
    folder
}

pub fn run() {
    let folders = [10, 100].map(transcript);
    for arguments in ON_A_TRANSCRIPT {
        compare(arguments, folders.each_ref().map(|it| measure(it.path(), arguments)), 12.0);
    }
    let folders = [100, 1000].map(transcript);
    for arguments in &ON_A_TRANSCRIPT[5..] {
        let what = format!("1 GB / 100 MB, {}", arguments.split(' ').next().unwrap());
        compare(&what, folders.each_ref().map(|it| measure(it.path(), arguments)), 1.25);
    }

    let run = |cases: TempDir| {
        let arguments = format!("run --backend sqlite ::clean --case {}", cases.path().display());
        measure(TempDir::new().unwrap().path(), &arguments)
    };
    for (what, case, small) in GROWING {
        let folders = [10 * small, 100 * small].map(|size| folder_of(&sized(size, case), 1));
        compare(&format!("run, {what}"), folders.map(run), 12.0);
    }
    let case = sized(2, conversation);
    compare("run, cases and entries", [1000, 10_000].map(|n| run(folder_of(&case, n))), 12.0);
    let explore = |scripts| {
        let arguments = format!("explore --backend sqlite --scripts {scripts}");
        measure(TempDir::new().unwrap().path(), &arguments)
    };
    compare("explore", [500, 5000].map(explore), 12.0);
}
