use std::io::Write;
use std::process::Command;

use pollster::block_on;
use replay_runtime::contract::{Backend, ErrorKind, Event, Op, Outcome};
use replay_runtime::process::Probe;
use replay_runtime::protocol::Adapter;

use crate::served::{
    assert_bad_requests_get_their_codes, assert_the_setup_crosses, assert_values_cross_exactly,
};
use crate::support::{Entry, PATIENCE, append, assert_mentions, create, get, in_repository, key};

const EXAMPLE: &str = "adapters/python/example/store.py:Example";

fn kit(store: &str) -> Adapter {
    Adapter::new("kit", ["python3", "-B", "-m", "replay_adapter", store])
        .env("PYTHONPATH", "adapters/python/src")
        .current_dir(in_repository(""))
}

fn fixture(class: &str) -> String {
    format!("replay-runtime/tests/wire/kit_stores.py:{class}")
}

fn started(class: &str) -> Backend {
    kit(&fixture(class)).start().unwrap()
}

fn command(class: &str) -> Command {
    let mut command = Command::new("python3");
    command.args(["-B", "-m", "replay_adapter", &fixture(class)]);
    command.env("PYTHONPATH", "adapters/python/src").current_dir(in_repository(""));
    command
}

#[test]
fn values_and_the_setup_cross_exactly() {
    let backend = kit(EXAMPLE).start().unwrap();
    assert_values_cross_exactly(&backend);
    assert_the_setup_crosses(&backend);
}

#[test]
fn the_example_survives_a_kill() {
    let process = kit(EXAMPLE).spawn().unwrap();
    let entry = Entry::on(&process);
    let created = entry.call(&create("s"));
    assert_eq!(created.error(), None);
    process.kill();
    drop(process);
    let successor = kit(EXAMPLE).spawn().unwrap();
    assert_eq!(Entry::with(&successor, entry.setup).call(&get("s")), created);
}

#[test]
fn prints_stay_off_the_stream() {
    let backend = started("Plain");
    assert_eq!(Entry::on(&*backend.provider).call(&get("print")), Outcome::Session(None));
}

#[test]
fn an_adapter_has_its_own_environment() {
    let backend = kit(&fixture("Plain")).env("TZ", "IST-5:30").start().unwrap();
    let zone = Entry::on(&*backend.provider).call(&get("zone"));
    assert!(matches!(zone, Outcome::Session(Some(session)) if session.id == "+0530"));
}

#[test]
fn plain_methods_run_at_once() {
    let backend = started("Plain");
    assert!(backend.profile.blocking);
    let (entry, meet) = (Entry::on(&*backend.provider), get("meet"));
    for call in [entry.begin(&meet), entry.begin(&meet), entry.begin(&meet)] {
        assert_eq!(block_on(call), Outcome::Session(None));
    }
}

#[test]
fn a_failure_has_its_kind_and_ends_only_its_call() {
    let backend = started("Plain");
    let entry = Entry::on(&*backend.provider);
    for (op, kind, phrase) in [
        (get("invalid"), ErrorKind::Invalid, r"half a pair: \ud800"),
        (get("conflict"), ErrorKind::Conflict, "BlockingIOError: busy"),
        (get("bug"), ErrorKind::Other, "KeyError: 'oops' (at kit_stores.py:"),
        (get("stop"), ErrorKind::Other, "raised StopIteration"),
        (get("nan"), ErrorKind::Other, "Out of range float"),
        (get("surrogate"), ErrorKind::Other, "wrong shape"),
        (Op::ClearState { session: key("s") }, ErrorKind::Unsupported, "`clear_state`"),
    ] {
        let error = entry.call(&op).error().cloned().unwrap();
        assert_eq!(error.kind, kind, "{error}");
        assert_mentions(&error.message, &[phrase]);
    }
    assert_eq!(entry.call(&get("s")), Outcome::Session(None));
}

#[test]
fn an_async_method_is_cancelled_and_unwinds_before_the_next_call() {
    let backend = started("Async");
    assert!(!backend.profile.blocking);
    let entry = Entry::on(&*backend.provider);
    drop(entry.begin(&append("s", Event::user("hi"))));
    assert_eq!(entry.call(&get("s")), Outcome::Session(None));
}

#[test]
fn it_exits_when_its_input_ends_even_while_the_store_is_frozen() {
    let adapter = Probe::spawn(&mut command("Frozen")).unwrap();
    let mut stdin = adapter.take_stdin().unwrap();
    let open = r#"{"jsonrpc":"2.0","id":1,"method":"open","params":{"connection":1,"setup":{"namespace":"n","dir":"."}}}"#;
    writeln!(stdin, "{open}").unwrap();
    adapter.wait_for_line("frozen", PATIENCE).unwrap();
    drop(stdin);
    assert!(adapter.wait_for_exit(PATIENCE).unwrap().success());
}

#[test]
fn bad_requests_get_their_codes() {
    assert_bad_requests_get_their_codes(&mut command("Plain"));
}

#[test]
fn a_wrong_file_or_class_is_named() {
    assert_mentions(&kit("nowhere.py:Mine").start().unwrap_err(), &["'nowhere.py' is not a file"]);
    assert_mentions(&kit(&fixture("Typo")).start().unwrap_err(), &["Store named 'Typo'"]);
}
