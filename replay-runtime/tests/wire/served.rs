//! `serve`, in a second copy of this test binary.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use pollster::block_on;
use replay_runtime::backends::inmemory;
use replay_runtime::contract::{
    Backend, Blob, Bytes, Clock, Connection, ErrorKind, Event, LocalFuture, Op, Outcome, Part,
    Provider, Result, Setup, Timestamp,
};
use replay_runtime::process::Probe;
use replay_runtime::protocol::{Adapter, serve};
use serde_json::{Value, json};

use crate::schema::manual_exchange;
use crate::support::{Entry, PATIENCE, append, assert_mentions, create, get};

/// The reference, with a trick for some session ids.
struct Tricky;

struct TrickyConnection {
    inner: Arc<dyn Connection>,
    meeting: Barrier,
    dropped: AtomicBool,
}

impl Provider for Tricky {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async {
            let inner = inmemory().provider.connect(setup).await?;
            let (meeting, dropped) = (Barrier::new(3), AtomicBool::new(false));
            Ok(Arc::new(TrickyConnection { inner, meeting, dropped }) as _)
        })
    }
}

struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

impl Connection for TrickyConnection {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            match op.session().map_or("", |key| &key.id) {
                "print" => println!("stray"),
                "panic" => panic!("on purpose"),
                "meet" => drop(self.meeting.wait()),
                "hang" => {
                    let _flag = SetOnDrop(&self.dropped);
                    std::future::pending::<()>().await;
                }
                "await_drop" => {
                    while !self.dropped.load(Ordering::SeqCst) {
                        tokio::time::sleep(Duration::from_millis(1)).await;
                    }
                }
                _ => {}
            }
            self.inner.call(op).await
        })
    }
}

#[test]
#[ignore = "the server that the other tests start"]
fn server() {
    if std::env::args().any(|argument| argument == "--exact") {
        serve(&Backend::new("tricky", inmemory().profile, Tricky)).unwrap();
        std::process::exit(0);
    }
}

fn argv() -> [String; 4] {
    // The two reads drop libtest's heading.
    let script =
        r#""$0" served::server --exact --ignored --nocapture -q | { read a; read b; cat; }"#;
    ["sh", "-c", script, std::env::current_exe().unwrap().to_str().unwrap()].map(String::from)
}

fn served() -> Backend {
    Adapter::new("served", argv()).start().unwrap()
}

/// Checks that awkward values come back from a store of the default dialect exactly.
pub fn assert_values_cross_exactly(backend: &Backend) {
    let values = json!({
        "integers": [u64::MAX, i64::MIN, (1u64 << 53) + 1],
        "floats": [0.1 + 0.2, 5e-324, f64::MAX, 1.0],
        "text": "\0\n\r\u{2028}\u{feff}😀",
        "null": null,
    });
    let blob = Blob { media_type: "x/y".into(), data: Bytes((0..=255).collect()) };
    let event = Event {
        id: "e".into(),
        timestamp: Timestamp::from_nanos(-1_234_567_890_123_456_789),
        extensions: values.as_object().unwrap().clone(),
        ..Event::from_role("user", vec![Part::Bytes(blob), Part::Text("é".repeat(1 << 20))])
    };
    let entry = Entry::on(&*backend.provider);
    entry.call(&create("s"));
    assert_eq!(entry.call(&append("s", event.clone())), Outcome::Done);
    let Outcome::Session(Some(session)) = entry.call(&get("s")) else { panic!("no session") };
    assert!(session.events == [event]);
}

/// Checks that the injected clock and the time to live reach the store.
pub fn assert_the_setup_crosses(backend: &Backend) {
    let start = Timestamp::from_nanos(1_700_000_000_123_456_789);
    let mut setup = Setup::default();
    (setup.clock, setup.ttl) = (Clock::injected(start), Some(Duration::from_secs(60)));
    let entry = Entry::with(&*backend.provider, setup);
    let Outcome::Session(Some(session)) = entry.call(&create("s")) else { panic!("no session") };
    assert_eq!(session.created_at, start);
    entry.setup.clock.advance(Duration::from_secs(60) - Duration::from_nanos(1));
    assert_ne!(entry.call(&get("s")), Outcome::Session(None));
    entry.setup.clock.advance(Duration::from_nanos(1));
    assert_eq!(entry.call(&get("s")), Outcome::Session(None));
}

/// Sends lines by hand, ends the input, and returns the replies.
pub fn exchange(command: &mut Command, lines: &[&str]) -> Vec<Value> {
    let server = Probe::spawn(command).unwrap();
    let mut stdin = server.take_stdin().unwrap();
    let replies = lines.iter().map(|line| {
        write!(stdin, "{line}\r\n\n").unwrap();
        serde_json::from_str(&server.wait_for_line("\"jsonrpc\"", PATIENCE).unwrap()).unwrap()
    });
    let replies = replies.collect();
    drop(stdin);
    assert!(server.wait_for_exit(PATIENCE).unwrap().success());
    replies
}

/// Checks that each bad request gets its JSON-RPC code, and that the server goes on.
pub fn assert_bad_requests_get_their_codes(command: &mut Command) {
    let requests = [
        "hello?",
        "[]",
        r#"{"jsonrpc":"2.0","id":"a","method":"dance"}"#,
        r#"{"params":{"connection":9},"method":"close","id":2,"jsonrpc":"2.0"}"#,
    ];
    let replies = exchange(command, &requests);
    let codes: Vec<_> = replies.iter().map(|r| json!([r["id"], r["error"]["code"]])).collect();
    assert_eq!(json!(codes), json!([[null, -32700], [null, -32600], ["a", -32601], [2, -32602]]));
}

fn command() -> Command {
    let mut command = Command::new("sh");
    command.args(&argv()[1..]);
    command
}

#[test]
fn the_profile_and_values_cross_exactly() {
    let backend = served();
    assert_eq!(backend.profile, inmemory().profile);
    assert_values_cross_exactly(&backend);
    assert_the_setup_crosses(&backend);
}

#[test]
fn data_belongs_to_its_namespace_until_that_is_removed() {
    let provider = served().provider;
    let first = Entry::on(&*provider);
    let created = first.call(&create("s"));
    block_on(first.connection.close()).unwrap();
    assert_eq!(Entry::on(&*provider).call(&get("s")), Outcome::Session(None));
    assert_eq!(Entry::with(&*provider, first.setup.clone()).call(&get("s")), created);
    block_on(provider.remove(&first.setup)).unwrap();
    assert_eq!(Entry::with(&*provider, first.setup).call(&get("s")), Outcome::Session(None));
}

#[test]
fn calls_that_block_run_at_once_even_after_quick_ones() {
    let backend = served();
    let (entry, meet) = (Entry::on(&*backend.provider), get("meet"));
    for _ in 0..20 {
        (0..50).for_each(|_| assert_eq!(entry.call(&get("s")), Outcome::Session(None)));
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| assert_eq!(entry.call(&meet), Outcome::Session(None)));
            }
        });
    }
}

#[test]
fn each_thread_gets_its_own_replies() {
    let backend = served();
    let entry = &Entry::on(&*backend.provider);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || {
                for id in (0..300).map(|call| format!("{thread}-{call}")) {
                    let created = entry.call(&create(&id));
                    assert!(matches!(created, Outcome::Session(Some(new)) if new.id == id));
                }
            });
        }
    });
}

#[test]
fn dropping_a_call_drops_the_stores_future() {
    let backend = served();
    let entry = Entry::on(&*backend.provider);
    drop(entry.begin(&get("hang")));
    assert_eq!(entry.call(&get("await_drop")), Outcome::Session(None));
}

#[test]
fn a_store_may_print_and_panic() {
    let backend = served();
    let entry = Entry::on(&*backend.provider);
    let error = entry.call(&get("panic")).error().cloned().unwrap();
    assert_eq!(error.kind, ErrorKind::Other);
    assert_mentions(&error.message, &["panicked: on purpose"]);
    assert_eq!(entry.call(&get("print")), Outcome::Session(None));
}

#[test]
fn bad_requests_get_their_codes() {
    assert_bad_requests_get_their_codes(&mut command());
}

#[test]
fn the_manuals_exchange_is_what_happens() {
    let (requests, replies): (Vec<_>, Vec<_>) = manual_exchange().into_iter().partition(|m| m.0);
    let requests: Vec<_> = requests.iter().map(|(_, request)| request.to_string()).collect();
    let actual = exchange(&mut command(), &requests.iter().map(|r| &**r).collect::<Vec<_>>());
    let expected: Vec<_> = replies.into_iter().map(|(_, reply)| reply).collect();
    // The manual's profile is a shorter one.
    assert_eq!(actual[1..], expected[1..]);
}
