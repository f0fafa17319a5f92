//! A call over the wire protocol, against a pipe echo that parses and reprints the same JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use replay_runtime::contract::{
    Backend, Connection, Event, LocalFuture, Op, Outcome, Profile, Provider, Result, Session,
    SessionKey, Setup, block_on,
};
use replay_runtime::protocol::{Adapter, serve};
use serde_json::{Value, json};

use crate::measure::{ratio, time};

/// Tells a second copy of this program which end of a pipe to be.
const ROLE: &str = "REPLAY_BENCH_ROLE";

pub fn run() {
    match std::env::var(ROLE).as_deref() {
        Ok("echo") => echo().unwrap(),
        Ok(_) => serve(&Backend::new("idle", Profile::default(), Idle::default())).unwrap(),
        Err(_) => {
            compare("200-byte", 200, 2000);
            compare("1 MiB", 1 << 20, 10);
        }
    }
}

fn compare(size: &str, bytes: usize, calls: usize) {
    let program = std::env::current_exe().unwrap();
    let adapter = Adapter::new("idle", [program.as_os_str(), "protocol".as_ref()]);
    let (process, setup) = (adapter.env(ROLE, "store").spawn().unwrap(), Setup::default());
    let connection = block_on(process.connect(&setup)).unwrap();

    let mut echo = Command::new(&program);
    echo.arg("protocol").env(ROLE, "echo").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut echo = echo.spawn().unwrap();
    let mut sent = echo.stdin.take().unwrap();
    let mut echoed = BufReader::with_capacity(1 << 16, echo.stdout.take().unwrap());
    let mut line = Vec::new();

    let (session, event) = (SessionKey::new("app", "user", "session"), event_of(bytes));
    let append = Op::AppendEvent { session: session.clone(), event: event.clone() };
    let params = json!({ "connection": 1, "op": append });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "call", "params": params });
    let reply = json!({ "jsonrpc": "2.0", "id": 1, "result": holding(event) });

    // Each call is held against an echo of the message that carries its event.
    for (op, message) in [(append, request), (Op::get(session), reply)] {
        let call = || assert_eq!(block_on(connection.call(&op)).error(), None);
        let mut round_trip = || {
            write_line(&mut sent, &message).unwrap();
            line.clear();
            echoed.read_until(b'\n', &mut line).unwrap();
            serde_json::from_slice::<Value>(&line).unwrap()
        };
        ratio(
            &format!("{} over the wire / pipe echo, {size} event", op.name()),
            1.5,
            21,
            || time(|| (0..calls).for_each(|_| call())),
            || time(|| (0..calls).for_each(|_| drop(round_trip()))),
        );
    }
    drop(sent);
    echo.wait().unwrap();
}

/// An event of about so many bytes as JSON, whose text has quotes and line ends as chat does.
fn event_of(bytes: usize) -> Event {
    let text = "The \"weather\" tool says that it is 21 degrees in Paris today.\n".chars().cycle();
    Event {
        id: "event-0001".into(),
        timestamp: "2024-05-01T12:00:00.123456789Z".parse().unwrap(),
        ..Event::user(text.take(bytes - 120).collect::<String>())
    }
}

fn holding(event: Event) -> Outcome {
    Outcome::Session(Some(Session { events: vec![event], ..Session::default() }))
}

fn write_line(pipe: &mut impl Write, message: &Value) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)
}

fn echo() -> io::Result<()> {
    let (mut input, mut line) = (BufReader::with_capacity(1 << 16, io::stdin()), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        write_line(&mut io::stdout(), &serde_json::from_slice(&line)?)?;
        line.clear();
    }
    Ok(())
}

/// A store that does next to nothing, so that only the protocol is timed.
#[derive(Default)]
struct Idle {
    first_event: OnceLock<Event>,
}

impl Provider for Idle {
    fn connect<'a>(&'a self, _: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async { Ok(Arc::new(Self::default()) as _) })
    }
}

impl Connection for Idle {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            let Op::AppendEvent { event, .. } = op else {
                return holding(self.first_event.get().unwrap().clone());
            };
            self.first_event.get_or_init(|| event.clone());
            Outcome::Done
        })
    }
}
