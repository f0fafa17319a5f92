use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use replay_runtime::process::{Probe, Signal};

use crate::support::{PATIENCE, assert_gone, assert_mentions};

fn shell(script: &str) -> Probe {
    Probe::spawn(Command::new("sh").args(["-c", script])).unwrap()
}

#[test]
fn a_handled_signal_ends_in_a_clean_exit() {
    let agent = shell("trap 'echo saved >&2; exit 7' TERM; echo up; while :; do sleep 0.05; done");
    agent.wait_for_line("up", PATIENCE).unwrap();
    agent.signal(Signal::Terminate).unwrap();
    assert_eq!(agent.wait_for_exit(PATIENCE).unwrap().code(), Some(7));
    assert_eq!((&*agent.stdout(), &*agent.stderr()), ("up\n", "saved\n"));
    assert_mentions(&agent.signal(Signal::Kill).unwrap_err().to_string(), &["ended", "saved"]);
}

#[test]
fn kill_reports_the_signal() {
    assert_eq!(shell("read line").kill().unwrap().signal(), Some(9));
}

#[test]
fn each_line_is_found_once() {
    let agent = shell(r"printf 'step 1\r\nstep 2'");
    assert_eq!(agent.wait_for_line("step", PATIENCE).unwrap(), "step 1");
    assert_eq!(agent.wait_for_line("step", PATIENCE).unwrap(), "step 2");
    let error = agent.wait_for_line("step", PATIENCE).unwrap_err().to_string();
    assert_mentions(&error, &["ended (exit status: 0) before", "step 2"]);
}

#[test]
fn a_missed_deadline_shows_the_output_as_text() {
    let agent = shell(r"printf 'no \033[2Jconfig\n' >&2; read line");
    agent.wait_for_line("config", PATIENCE).unwrap();
    let moment = Duration::from_millis(10);
    let error = agent.wait_for_line("ready", moment).unwrap_err().to_string();
    assert_mentions(&error, &["no line with \"ready\" in 10ms", r"no \u{1b}[2Jconfig"]);
    let error = agent.wait_for_exit(moment).unwrap_err().to_string();
    assert_mentions(&error, &["did not exit in 10ms", "config"]);
}

#[test]
fn a_flood_neither_blocks_the_program_nor_is_kept_whole() {
    let agent = shell("head -c 30000000 /dev/zero; head -c 30000000 /dev/zero >&2; echo; echo end");
    assert!(agent.wait_for_exit(PATIENCE).unwrap().success());
    assert_eq!(agent.wait_for_line("end", PATIENCE).unwrap(), "end");
    assert!((4 << 20..=8 << 20).contains(&agent.stderr().len()));
}

#[test]
fn stdin_reaches_the_program() {
    let agent = shell("cat");
    agent.take_stdin().unwrap().write_all(b"hello\n").unwrap();
    assert!(agent.wait_for_exit(PATIENCE).unwrap().success());
    assert_eq!(agent.stdout(), "hello\n");
}

#[test]
fn dropping_kills_descendants_whose_parent_has_exited() {
    let agent = shell("sleep 600 & echo $!");
    let child = agent.wait_for_line("", PATIENCE).unwrap();
    agent.wait_for_exit(PATIENCE).unwrap();
    drop(agent);
    assert_gone(&child);
}

#[test]
#[cfg(target_os = "linux")]
fn dropping_kills_descendants_that_left_the_group() {
    let agent = shell("setsid sh -c 'echo $$; exec sleep 600' & wait");
    let child = agent.wait_for_line("", PATIENCE).unwrap();
    drop(agent);
    assert_gone(&child);
}
