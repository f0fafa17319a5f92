use std::process::Command;
use std::time::Duration;

use pollster::block_on;
use replay_runtime::contract::{Backend, ErrorKind, Event, Outcome};
use replay_runtime::protocol::{Adapter, LINE_LIMIT};

use crate::support::{Entry, append, assert_gone, assert_mentions, get, in_repository};

fn bad(fault_at_hello: Option<&str>) -> Adapter {
    Adapter::new("bad", ["python3", "bad_adapter.py"].into_iter().chain(fault_at_hello))
        .current_dir(in_repository("replay-runtime/tests/wire"))
}

fn started() -> Backend {
    bad(None).start().unwrap()
}

/// Makes a healthy call, which the adapter answers with its process id.
fn pid(entry: &Entry) -> String {
    match entry.call(&get("behave")) {
        Outcome::Session(Some(session)) => session.id,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_fault(outcome: &Outcome, phrases: &[&str]) {
    let error = outcome.error().unwrap_or_else(|| panic!("{outcome:?} is no error"));
    assert_eq!(error.kind, ErrorKind::Other);
    assert_mentions(&error.message, phrases);
    assert!(error.message.len() < 5000 && !error.message.contains('\x1b'));
}

/// The entries in flight fail with the cause, and the next one gets a new process.
#[track_caller]
fn assert_replaced(fault: &str, phrases: &[&str]) {
    let backend = started();
    let (entry, neighbour) = (Entry::on(&*backend.provider), Entry::on(&*backend.provider));
    let (old, hold) = (pid(&entry), get("hold"));
    let in_flight = neighbour.begin(&hold);
    let outcome = entry.call(&get(fault));
    assert_fault(&outcome, phrases);
    assert_fault(&outcome, &["the adapter `bad`", "its stderr ends with:"]);
    assert_eq!(block_on(in_flight), outcome);
    assert_gone(&old);

    // A reopened entry must not be shown an empty store as if it were its own.
    assert!(block_on(backend.provider.connect(&entry.setup)).is_err());
    block_on(backend.provider.remove(&entry.setup)).unwrap();
    let new = pid(&Entry::on(&*backend.provider));
    assert_ne!(new, old);
    backend.provider.shutdown();
    assert_gone(&new);
}

/// Only the call fails, since the stream is still in step.
#[track_caller]
fn assert_only_the_call_fails(fault: &str, phrases: &[&str]) {
    let backend = started();
    let entry = Entry::on(&*backend.provider);
    let before = pid(&entry);
    assert_fault(&entry.call(&get(fault)), phrases);
    assert_eq!(pid(&entry), before);
}

#[test]
fn a_command_that_does_not_exist() {
    let error = Adapter::new("bad", ["no-such-adapter"]).start().unwrap_err();
    assert_mentions(&error, &["`bad`", "cannot start \"no-such-adapter\"", "No such file"]);
    assert_mentions(&Adapter::new("bad", [""; 0]).start().unwrap_err(), &["has no command"]);
}

#[test]
fn no_shell_reads_the_command() {
    let error = Adapter::new("bad", ["echo", "$HOME; *"]).start().unwrap_err();
    assert_mentions(&error, &["printed text on stdout", "`$HOME; *`"]);
}

#[test]
fn a_long_line_is_not_cut_inside_a_credential() {
    let line = format!("{} postgres://ann:swordfish-swordfish-swordfish@db", "x".repeat(165));
    let error = Adapter::new("bad", ["echo", &line]).start().unwrap_err();
    assert!(error.contains("xxx…") && !error.contains("sword"), "{error}");
}

#[test]
fn faults_at_hello() {
    for (fault, phrase) in [
        ("exit", "exited (exit status: 3)"),
        ("print", "printed text on stdout"),
        ("answer_unknown_id", "unknown id"),
        ("misspell", "answered `hello` with the wrong shape"),
        ("speak_version_2", "speaks protocol version 2, and this Replay speaks 1"),
        ("state_a_faulty_profile", "no record has the path `events[*].colour`"),
    ] {
        let error = bad(Some(fault)).start().unwrap_err();
        assert_mentions(&error, &[phrase]);
        assert!(error.ends_with(&format!("about to {fault}")), "{error}");
    }
}

#[test]
fn an_adapter_that_never_says_hello() {
    let error = bad(Some("hang")).startup_timeout(Duration::from_millis(50)).start().unwrap_err();
    assert_mentions(&error, &["did not answer `hello` in 50ms"]);
}

#[test]
fn an_adapter_that_exits() {
    assert_replaced("exit", &["exited (exit status: 3)", "about to exit"]);
}

#[test]
fn an_adapter_that_exits_while_its_child_holds_the_pipes() {
    assert_replaced("exit_leaving_a_child", &["exited (exit status: 3)"]);
}

#[test]
fn an_adapter_that_closes_stdout() {
    assert_replaced("close_stdout", &["closed its stdout"]);
}

#[test]
fn an_adapter_that_prints_text() {
    assert_replaced("print", &["printed text on stdout", r"Loading \u{1b}[1mmodel"]);
}

#[test]
fn an_adapter_that_breaks_json() {
    assert_replaced("break_json", &["not JSON", "NaN"]);
}

#[test]
fn an_adapter_that_answers_an_unknown_id() {
    assert_replaced("answer_unknown_id", &["unknown id"]);
}

#[test]
fn an_adapter_that_exceeds_the_line_limit() {
    assert_replaced("exceed_the_limit", &["limit of 128 MiB a line"]);
}

#[test]
fn an_adapter_that_floods_stderr() {
    let backend = started();
    assert_eq!(Entry::on(&*backend.provider).call(&get("flood")), Outcome::Session(None));
    assert_replaced("flood_and_exit", &["noise\n  last words"]);
}

#[test]
fn an_adapter_that_answers_the_wrong_shape() {
    assert_only_the_call_fails("misspell", &["`get_session`", "session.events[0]", "timestmp"]);
    assert_only_the_call_fails("answer_another_operation", &["wrong shape", "expected `session`"]);
    assert_only_the_call_fails("answer_null", &["wrong shape", "null"]);
    assert_only_the_call_fails("refuse", &["-32601", "no such method"]);
}

#[test]
fn a_request_over_the_line_limit_is_not_sent() {
    let backend = started();
    let entry = Entry::on(&*backend.provider);
    // Each character takes six bytes as JSON.
    let huge = append("s", Event::user("\0".repeat(LINE_LIMIT / 6 + 1)));
    assert_fault(&entry.call(&huge), &["`append_event` cannot be sent", "128 MiB"]);
    pid(&entry);
}

#[test]
fn a_hung_call_spares_the_healthy_entry_beside_it() {
    let backend = started();
    let (hung, healthy) = (Entry::on(&*backend.provider), Entry::on(&*backend.provider));
    let hang = get("hang");
    let call = hung.begin(&hang);
    let old = pid(&healthy);

    let diagnosis = backend.provider.abandon(&hung.setup).unwrap();
    assert_mentions(&diagnosis, &["did not answer `get_session`"]);
    assert_fault(&block_on(call), &[&diagnosis]);
    assert_eq!(pid(&healthy), old);
    assert_ne!(pid(&Entry::on(&*backend.provider)), old);
    block_on(backend.provider.remove(&healthy.setup)).unwrap();
    assert_gone(&old);
}

#[test]
fn a_frozen_adapter_releases_a_caller_that_is_stuck_writing() {
    let backend = started();
    let entry = Entry::on(&*backend.provider);
    let (old, freeze) = (pid(&entry), get("freeze"));
    let _frozen = entry.begin(&freeze);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| entry.call(&append("s", Event::user("x".repeat(1 << 20)))));
        backend.provider.abandon(&entry.setup).unwrap();
        assert_fault(&writer.join().unwrap(), &["the adapter `bad`"]);
    });
    assert_gone(&old);
}

/// An adapter, and a barrier that it passes once it has written what the test is about.
fn telling() -> (Adapter, impl FnOnce()) {
    let dir = tempfile::tempdir().unwrap();
    let fifo = dir.path().join("told");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    (bad(None).env("FIFO", fifo), move || drop(std::fs::read(dir.path().join("told")).unwrap()))
}

#[test]
fn an_adapter_that_never_ends_its_line() {
    let (adapter, wait_until_told) = telling();
    let backend = adapter.start().unwrap();
    let entry = Entry::on(&*backend.provider);
    let (old, never_end) = (pid(&entry), get("never_end"));
    let _call = entry.begin(&never_end);
    wait_until_told();
    let diagnosis = backend.provider.abandon(&entry.setup).unwrap();
    assert_mentions(&diagnosis, &["never ended it: `{\"jsonrpc\"", "about to never_end"]);
    assert_gone(&old);
}

#[test]
fn a_reply_written_before_the_kill_is_delivered() {
    let (adapter, wait_until_told) = telling();
    let process = adapter.spawn().unwrap();
    let entry = Entry::on(&process);
    let (answered, held) = (get("answer"), get("hold"));
    let answered = entry.begin(&answered);
    wait_until_told();
    process.kill();
    assert_eq!(block_on(answered), Outcome::Session(None));
    assert_fault(&entry.call(&held), &["SIGKILL"]);
}

#[test]
fn the_late_reply_to_a_dropped_call_is_no_unknown_id() {
    let backend = started();
    let entry = Entry::on(&*backend.provider);
    drop(entry.begin(&get("hold")));
    assert_eq!(pid(&entry), pid(&entry));
}
