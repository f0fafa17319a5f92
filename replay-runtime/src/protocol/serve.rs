//! The store's end of the protocol.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};
use std::task::Poll;
use std::time::{Duration, Instant};
use std::{future, thread};

use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;

use super::lines::{Lines, NoLine, encode, over_the_limit};
use super::message::{Envelope, Hello, Method, Reply, Request, RpcError, VERSION, WireSetup};
use super::turns::Turns;
use crate::contract::{Backend, Connection, Error, ErrorKind, Outcome, Setup, block_on};
use crate::process::lock;

/// A call this short is over before a second thread could have woken.
const QUICK_CALL: Duration = Duration::from_micros(50);
/// How long requests may run on once the input has ended.
const LAST_CALLS: Duration = Duration::from_secs(1);

/// Serves `backend` on stdin and stdout, several calls at once, until stdin ends.
///
/// On Unix, whatever else the process prints from here on goes to stderr. The caller should exit
/// when this returns, since a call that hangs still holds its thread.
pub fn serve(backend: &Backend) -> io::Result<()> {
    if let Some(reason) = &backend.unavailable {
        return Err(io::Error::other(format!("`{}` cannot run: {reason}", backend.name)));
    }
    let (ended, end) = mpsc::channel();
    let server = Arc::new(Server {
        backend: backend.clone(),
        turns: Turns::default(),
        requests: Mutex::new(Lines::new(Box::new(io::stdin()))),
        replies: Mutex::new(claim_stdout()?),
        running: Mutex::default(),
        setups: Mutex::default(),
        connections: Mutex::default(),
        ended,
    });
    server.add_thread();
    let result = end.recv().unwrap_or(Ok(()));
    let start = Instant::now();
    while !lock(&server.running).is_empty() && start.elapsed() < LAST_CALLS {
        thread::sleep(Duration::from_millis(1));
    }
    result
}

#[cfg(unix)]
fn claim_stdout() -> io::Result<Box<dyn Write + Send>> {
    let stream = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(Box::new(std::fs::File::from(stream)))
}

#[cfg(not(unix))]
fn claim_stdout() -> io::Result<Box<dyn Write + Send>> {
    Ok(Box::new(io::stdout()))
}

struct Server {
    backend: Backend,
    turns: Turns,
    requests: Mutex<Lines<Box<dyn Read + Send>>>,
    replies: Mutex<Box<dyn Write + Send>>,
    /// By request id. Dropping the sender cancels the request.
    running: Mutex<HashMap<Value, Option<oneshot::Sender<()>>>>,
    setups: Mutex<HashMap<String, Setup>>,
    connections: Mutex<HashMap<u64, Arc<Open>>>,
    ended: mpsc::Sender<io::Result<()>>,
}

struct Open {
    connection: Arc<dyn Connection>,
    setup: Setup,
}

impl Server {
    fn add_thread(self: &Arc<Self>) {
        let server = self.clone();
        thread::spawn(move || server.ended.send(server.work()));
    }

    fn work(self: &Arc<Self>) -> io::Result<()> {
        let mut slow = true;
        loop {
            self.turns.take();
            let Some((id, method, more)) = self.next_request()? else {
                return Ok(());
            };
            let (cancel, cancelled) = oneshot::channel();
            lock(&self.running).insert(id.clone(), Some(cancel));
            if !self.turns.pass(slow || more) {
                self.add_thread();
            }
            let start = Instant::now();
            let answer = run(self.answer(method), cancelled);
            slow = start.elapsed() > QUICK_CALL;
            self.reply(id.clone(), answer)?;
            lock(&self.running).remove(&id);
        }
    }

    /// The next request for the store, and whether another is already behind it.
    fn next_request(&self) -> io::Result<Option<(Value, Method<'static>, bool)>> {
        let mut requests = lock(&self.requests);
        loop {
            let line = match requests.next() {
                Ok(line) => line,
                Err(NoLine::TooLong) => {
                    return Err(io::Error::other(format!("a request is {}", over_the_limit())));
                }
                Err(_) => {
                    return match requests.rest().trim_ascii() {
                        [] => Ok(None),
                        _ => Err(io::Error::other("the last request has no line end")),
                    };
                }
            };
            match serde_json::from_slice(line) {
                Ok(Request { method: Method::Cancel { id }, .. }) => {
                    lock(&self.running).get_mut(&id).map(Option::take);
                }
                Ok(Request { id: None, .. }) => {}
                Ok(Request { id: Some(id), method: Method::Hello { .. }, .. }) => {
                    let Backend { profile, server, .. } = self.backend.clone();
                    self.reply(id, Ok(Hello { version: VERSION, profile, server }))?;
                }
                Ok(Request { id: Some(id), method, .. }) => {
                    return Ok(Some((id, method, !requests.rest().is_empty())));
                }
                Err(cause) => {
                    if let Some((id, code)) = classify(line) {
                        self.reply::<()>(id, Err(RpcError { code, message: cause.to_string() }))?;
                    }
                }
            }
        }
    }

    async fn answer(&self, method: Method<'_>) -> Result<Outcome, RpcError> {
        let provider = &self.backend.provider;
        let not_open = |number| RpcError {
            code: RpcError::INVALID_PARAMS,
            message: format!("connection {number} is not open"),
        };
        let result = match method {
            Method::Call { connection: number, now, op } => {
                let open = lock(&self.connections).get(&number).cloned();
                let open = open.ok_or_else(|| not_open(number))?;
                now.inspect(|now| open.setup.clock.advance_to(*now));
                return Ok(open.connection.call(&op).await);
            }
            Method::Open { connection: number, setup } => {
                let setup = self.setup(setup);
                provider.connect(&setup).await.map(|connection| {
                    lock(&self.connections).insert(number, Arc::new(Open { connection, setup }));
                })
            }
            Method::Close { connection: number } => {
                let open = lock(&self.connections).remove(&number);
                open.ok_or_else(|| not_open(number))?.connection.close().await
            }
            Method::Remove { setup } => {
                let setup = self.setup(setup);
                lock(&self.setups).remove(&setup.namespace);
                lock(&self.connections).retain(|_, open| open.setup.namespace != setup.namespace);
                provider.remove(&setup).await
            }
            Method::Hello { .. } | Method::Cancel { .. } => unreachable!("served while reading"),
        };
        Ok(Outcome::of(result, |()| Outcome::Done))
    }

    fn setup(&self, described: WireSetup) -> Setup {
        let mut setups = lock(&self.setups);
        let earlier = setups.get(&described.namespace);
        let setup = described.into_setup(earlier);
        setups.insert(setup.namespace.clone(), setup.clone());
        setup
    }

    fn reply<T: Serialize>(&self, id: Value, answer: Result<T, RpcError>) -> io::Result<()> {
        let reply = Reply::new(id, answer);
        match encode(&reply) {
            Ok(line) => lock(&self.replies).write_all(&line),
            Err(cause) => {
                let message = format!("the reply cannot be sent: {cause}");
                self.reply::<()>(
                    reply.id,
                    Err(RpcError { code: RpcError::INTERNAL_ERROR, message }),
                )
            }
        }
    }
}

/// Drives a request until it ends, panics or is cancelled.
fn run(
    answer: impl Future<Output = Result<Outcome, RpcError>>,
    mut cancelled: oneshot::Receiver<()>,
) -> Result<Outcome, RpcError> {
    let failure = |kind, message: &str| Ok(Outcome::Error(Error::new(kind, message)));
    let mut answer = std::pin::pin!(answer);
    let either = future::poll_fn(|context| match answer.as_mut().poll(context) {
        Poll::Pending => {
            let cancelled = std::pin::Pin::new(&mut cancelled).poll(context);
            cancelled.map(|_| failure(ErrorKind::Unavailable, "the call was cancelled"))
        }
        ready => ready,
    });
    catch_unwind(AssertUnwindSafe(|| block_on(either))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        failure(ErrorKind::Other, &format!("the store panicked: {text}"))
    })
}

/// The id and JSON-RPC code for a line that is no request. A notification gets no reply.
fn classify(line: &[u8]) -> Option<(Value, i32)> {
    let known = ["hello", "open", "call", "close", "remove", "cancel"];
    Some(match serde_json::from_slice(line) {
        Ok(Envelope { id, method: None }) => (id, RpcError::INVALID_REQUEST),
        Ok(Envelope { id: Value::Null, .. }) => return None,
        Ok(Envelope { id, method: Some(method) }) if known.contains(&&*method) => {
            (id, RpcError::INVALID_PARAMS)
        }
        Ok(Envelope { id, .. }) => (id, RpcError::METHOD_NOT_FOUND),
        Err(cause) if cause.is_data() => (Value::Null, RpcError::INVALID_REQUEST),
        Err(_) => (Value::Null, RpcError::PARSE_ERROR),
    })
}
