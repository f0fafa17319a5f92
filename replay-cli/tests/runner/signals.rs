use std::process::Command;
use std::time::Duration;

use replay_runtime::evidence::RunStatus;
use replay_runtime::process::{Probe, Signal};
use tempfile::TempDir;

use crate::process::{Ran, fixture_command, inside};

const PATIENCE: Duration = Duration::from_secs(60);

/// A run whose first entry is held inside the store, and which has taken one signal.
fn interrupted(signal: Signal) -> (Probe, TempDir) {
    let folder = TempDir::new().unwrap();
    assert!(Command::new("mkfifo").arg(folder.path().join("gate")).status().unwrap().success());
    let mut command = fixture_command("gated");
    let probe =
        Probe::spawn(inside(command.args(["--test-threads", "1", "--timeout", "60s"]), &folder))
            .unwrap();
    probe.wait_for_line("creating", PATIENCE).unwrap();
    probe.signal(signal).unwrap();
    probe.wait_for_line("interrupted", PATIENCE).unwrap();
    (probe, folder)
}

crate::tests! {
    fn the_first_signal_finishes_the_running_entry_and_reports() {
        for (signal, code) in [(Signal::Interrupt, 130), (Signal::Terminate, 143)] {
            let (probe, folder) = interrupted(signal);
            std::fs::write(folder.path().join("gate"), "").unwrap();
            let exit = probe.wait_for_exit(PATIENCE).unwrap();
            let ran = Ran { code: exit.code().unwrap(), output: probe.stdout(), folder };
            let report = ran.assert(code, "ignored (interrupted)").report();
            assert_eq!((report.status, report.entries.len(), report.planned.entries), (RunStatus::Interrupted, 1, 18));
            ran.assert_left_nothing();
        }
    }

    fn the_second_signal_ends_the_run_at_once() {
        let (probe, _folder) = interrupted(Signal::Terminate);
        probe.signal(Signal::Interrupt).unwrap();
        assert_eq!(probe.wait_for_exit(PATIENCE).unwrap().code(), Some(130));
    }
}
