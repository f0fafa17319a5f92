//! Runs a fixture or the `replay` command in a folder of its own.

use std::process::Command;

use replay_runtime::evidence::{EntryStatus, Report};
use tempfile::TempDir;

pub const REPLAY: &str = env!("CARGO_BIN_EXE_replay");

pub struct Ran {
    pub code: i32,
    pub output: String,
    pub folder: TempDir,
}

pub fn fixture_command(fixture: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(crate::fixtures::VARIABLE, fixture);
    command
}

/// `command` in `folder`, where its report and its temporary files also go.
pub fn inside<'a>(command: &'a mut Command, folder: &TempDir) -> &'a mut Command {
    std::fs::create_dir_all(folder.path().join("tmp")).unwrap();
    command.current_dir(folder.path()).env("TMPDIR", folder.path().join("tmp"));
    command.env("REPLAY_REPORT", "out.json").env_remove("NEXTEST")
}

pub fn run(command: &mut Command, folder: TempDir) -> Ran {
    let output = inside(command, &folder).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Ran { code: output.status.code().unwrap(), output: text, folder }
}

pub fn fixture(name: &str, arguments: &[&str]) -> Ran {
    run(fixture_command(name).args(arguments), TempDir::new().unwrap())
}

impl Ran {
    pub fn report(&self) -> Report {
        let text = std::fs::read(self.folder.path().join("out.json")).expect(&self.output);
        serde_json::from_slice(&text).expect(&self.output)
    }

    pub fn names(&self, status: EntryStatus) -> Vec<String> {
        self.report()
            .entries
            .into_iter()
            .filter(|entry| entry.status == status)
            .map(|entry| entry.name)
            .collect()
    }

    pub fn causes(&self) -> Vec<String> {
        self.report().findings.into_iter().map(|finding| finding.cause).collect()
    }

    #[track_caller]
    pub fn assert(&self, code: i32, text: &str) -> &Self {
        assert!(
            self.code == code && self.output.contains(text),
            "exit {}:\n{}",
            self.code,
            self.output
        );
        self
    }

    #[track_caller]
    pub fn assert_left_nothing(&self) {
        assert_eq!(std::fs::read_dir(self.folder.path().join("tmp")).unwrap().count(), 0);
    }
}
