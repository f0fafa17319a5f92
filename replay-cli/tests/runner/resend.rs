//! A small real server, and a client that may send a write again after a cut.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use replay_runtime::contract::{
    Capability, Connection, Error, ErrorKind, LocalFuture, Op, Outcome, Provider, Result, Setup,
    block_on,
};
use replay_runtime::{Backend, Case, Entry, Mode, Verdict, backends};
use serde_json::{Value, json};

/// The server hangs up on it, with no reply.
const GOODBYE: &str = "goodbye";

/// It is not registered, since the fixtures would run it.
fn timings(between: &[Value]) -> Case {
    let create = json!({ "create_session": { "session": "s" } });
    let track = json!({ "append_track": { "session": "s", "event": { "track": "t" } } });
    let steps = [vec![vec![create]], vec![[between, &[track]].concat(); 10]].concat().concat();
    let case = json!({ "schema": "replay.case.v1", "name": "timings", "steps": steps });
    Case::from_json("timings", &case.to_string()).unwrap()
}

fn start_server() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let store = block_on(backends::inmemory().provider.connect(&Setup::default())).unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let store = store.clone();
            std::thread::spawn(move || {
                let lines = BufReader::new(&client).lines().map_while(|line| line.ok());
                for line in lines.take_while(|line| line != GOODBYE) {
                    let outcome = block_on(store.call(&serde_json::from_str(&line).unwrap()));
                    (&client).write_all(format!("{}\n", json!(outcome)).as_bytes()).ok();
                }
            });
        }
    });
    address
}

#[derive(Default)]
struct Driver {
    /// Sockets of closed connections, which say goodbye late, as from a background task.
    closing: Mutex<Vec<TcpStream>>,
    failed_sends: AtomicUsize,
}

struct Client {
    address: SocketAddr,
    tries: usize,
    socket: Mutex<Option<TcpStream>>,
    driver: Arc<Driver>,
}

impl Client {
    fn send(&self, op: &Op) -> Result<Outcome> {
        if op.is_write() {
            for mut socket in self.driver.closing.lock()?.drain(..) {
                socket.write_all(format!("{GOODBYE}\n").as_bytes()).ok();
                socket.read_to_end(&mut Vec::new()).ok();
            }
        }
        let mut slot = self.socket.lock()?;
        let mut socket = slot.take().map_or_else(|| TcpStream::connect(self.address), Ok)?;
        socket.write_all(format!("{}\n", json!(op)).as_bytes())?;
        let mut line = String::new();
        BufReader::new(&socket).read_line(&mut line)?;
        let outcome = serde_json::from_str(&line)?;
        *slot = Some(socket);
        Ok(outcome)
    }
}

impl Provider for Client {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        let client = Self {
            address: setup.proxy.unwrap_or(self.address),
            tries: self.tries,
            socket: Mutex::default(),
            driver: self.driver.clone(),
        };
        Box::pin(async { Ok(Arc::new(client) as _) })
    }
}

impl Connection for Client {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        if matches!(op, Op::AppendEvent { event, .. } if event.partial) {
            return Box::pin(async { Outcome::Done });
        }
        let answer = (0..self.tries).find_map(|_| {
            let answer = self.send(op).ok();
            self.driver.failed_sends.fetch_add(usize::from(answer.is_none()), Ordering::Relaxed);
            answer
        });
        Box::pin(async {
            answer.unwrap_or(Outcome::Error(Error::new(ErrorKind::Unavailable, "cut")))
        })
    }

    fn close(&self) -> LocalFuture<'_, Result<()>> {
        self.driver.closing.lock().unwrap().extend(self.socket.lock().unwrap().take());
        Box::pin(async { Ok(()) })
    }
}

fn verdict(tries: usize, mode: Mode) -> Verdict {
    run(timings(&[]), tries, mode, Arc::default())
}

fn run(case: Case, tries: usize, mode: Mode, driver: Arc<Driver>) -> Verdict {
    let (address, mut profile) = (start_server(), backends::inmemory().profile);
    profile.injected_clock = false;
    profile.capabilities.insert(Capability::Durable);
    let mut backend = Backend::new(
        "client",
        profile,
        Client { address, tries, socket: Mutex::default(), driver },
    );
    backend.server = Some(address.to_string());
    Entry::new(case, &backend).mode(mode).exhaustive(true).run()
}

crate::tests! {
    fn only_disconnect_catches_a_client_that_resends() {
        verdict(2, Mode::FailAfter).assert_passed();
        let found = verdict(2, Mode::Disconnect);
        assert_eq!(found.failures().next().unwrap().cause, "client/get_session/duplicated/tracks[*]");
    }

    fn a_client_that_reports_the_cut_passes() {
        let found = verdict(1, Mode::Disconnect);
        found.assert_passed();
        assert_eq!(found.timeline.iter().filter(|moment| moment.fault.is_some()).count(), 11);
    }

    fn a_write_that_never_leaves_the_client_is_not_struck() {
        let partial = json!({ "append_event": { "session": "s", "event": { "partial": true } } });
        let (case, driver) = (timings(&[partial]), Arc::<Driver>::default());
        let found = run(case, 1, Mode::Disconnect, driver);
        assert_eq!(found.timeline.iter().filter(|moment| moment.fault.is_some()).count(), 11);
    }

    fn a_closed_connections_goodbye_does_not_use_up_a_cut() {
        let (case, driver) = (timings(&[json!({ "reopen": true })]), Arc::<Driver>::default());
        run(case, 1, Mode::Disconnect, driver.clone()).assert_passed();
        assert_eq!(driver.failed_sends.load(Ordering::Relaxed), 11);
    }
}
