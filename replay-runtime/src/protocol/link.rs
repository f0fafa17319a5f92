//! The harness's end of one adapter process: sends requests and matches replies to them.
//!
//! A caller that is alone reads its own reply, which saves waking a second thread. Calls that are
//! slow, concurrent or dropped are left to the link's reader thread.

use std::collections::HashMap;
use std::io::Write;
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};
use std::{future, thread};

use serde_json::Value;

use super::lines::{Lines, NoLine, encode, over_the_limit, quote};
use super::message::{Hello, JsonRpc, Method, Request, VERSION};
use super::replies::{HELLO_ID, read_hello, read_reply, unknown_id};
use crate::contract::text::visible;
use crate::contract::{Error, ErrorKind, Outcome};
use crate::process::{Probe, lock};

/// How long a caller blocks on its own reply.
const OWN_READ: Duration = Duration::from_millis(5);
/// How often the reader thread looks for a process that died while a descendant holds its stdout.
const LIFE_CHECK: Duration = Duration::from_millis(100);
/// How long a process gets to exit once one of its pipes has closed.
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// How long an entry waits for the reply to a call that it has cancelled.
const CANCEL_GRACE: Duration = Duration::from_secs(2);

pub(super) struct Link {
    name: String,
    pub probe: Probe,
    requests: Mutex<Option<ChildStdin>>,
    replies: Mutex<Lines<ChildStdout>>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    hello: Option<Hello>,
    last_id: u64,
    /// Requests whose reply has not come.
    awaited: HashMap<u64, Awaited>,
    /// Replies that their callers have yet to collect.
    arrived: HashMap<u64, Outcome>,
    /// The reader thread is at work.
    delegated: bool,
    /// The start of a line that the adapter began and has not ended.
    unended: Option<String>,
    /// Why no more replies will come.
    failure: Option<String>,
}

struct Awaited {
    method: &'static str,
    namespace: Arc<str>,
    /// `None` once the caller has gone.
    waker: Option<Waker>,
    cancelled_at: Option<Instant>,
}

impl Link {
    /// Starts the process and says hello, without waiting for the answer.
    pub fn spawn(name: &str, command: &mut Command) -> Result<Arc<Self>, String> {
        let (probe, stdout) = Probe::spawn_keeping_stdout(command)
            .map_err(|cause| format!("the adapter `{}`: {cause}", visible(name)))?;
        let link = Arc::new(Self {
            name: visible(name),
            requests: Mutex::new(probe.take_stdin()),
            replies: Mutex::new(Lines::new(stdout)),
            probe,
            state: Mutex::new(State { delegated: true, ..State::default() }),
            changed: Condvar::new(),
        });
        let reader = link.clone();
        thread::spawn(move || reader.read_when_delegated());
        link.send(Some(HELLO_ID), Method::Hello { version: VERSION })?;
        Ok(link)
    }

    pub fn hello(&self, timeout: Duration) -> Result<Hello, String> {
        let silent = |state: &mut State| state.hello.is_none() && state.failure.is_none();
        let waited = self.changed.wait_timeout_while(lock(&self.state), timeout, silent);
        let state = waited.unwrap_or_else(PoisonError::into_inner).0;
        if let Some(hello) = &state.hello {
            return Ok(hello.clone());
        }
        let what = format!("did not answer `hello` in {timeout:?}{}", state.unended_note());
        drop(state);
        Err(self.fail(&what))
    }

    pub fn is_usable(&self) -> bool {
        lock(&self.state).failure.is_none() && self.probe.exit_status().is_none()
    }

    /// Sends a request in the first poll, which never waits for the reply.
    pub async fn request(&self, namespace: &Arc<str>, method: Method<'_>) -> Outcome {
        let name = method.name();
        let id = {
            let mut state = self.after_cancelled_calls(namespace);
            if let Some(failure) = &state.failure {
                return failed(failure);
            }
            if !state.awaited.is_empty() {
                self.delegate(&mut state);
            }
            state.last_id += 1;
            let (id, waker) = (state.last_id, Some(Waker::noop().clone()));
            state.awaited.insert(
                id,
                Awaited { method: name, namespace: namespace.clone(), waker, cancelled_at: None },
            );
            id
        };
        if let Err(refusal) = self.send(Some(id), method) {
            lock(&self.state).awaited.remove(&id);
            return failed(&refusal);
        }
        let unfinished = CancelOnDrop(self, id);
        let mut first = true;
        let outcome = future::poll_fn(|context| {
            if std::mem::take(&mut first) {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            self.poll_reply(id, context.waker())
        })
        .await;
        std::mem::forget(unfinished);
        outcome
    }

    /// Fails one namespace's requests, and says what is known about their silence.
    /// With `kill`, the process goes too.
    pub fn abandon(&self, namespace: &str, kill: bool) -> String {
        let mut state = lock(&self.state);
        let hung: Vec<_> = state
            .awaited
            .iter_mut()
            .filter(|(_, call)| &*call.namespace == namespace)
            .filter_map(|(id, call)| Some((*id, call.method, call.waker.take()?)))
            .collect();
        let request = hung.first().map_or(String::new(), |(_, method, _)| format!(" `{method}`"));
        if kill && state.failure.is_none() {
            // The reader then comes to the end of all that was written, and notes an unended line.
            let _ = self.probe.kill();
            self.delegate(&mut state);
            let waited =
                self.changed.wait_timeout_while(state, EXIT_GRACE, |s| s.failure.is_none());
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let diagnosis = self.message(&format!("did not answer{request}{}", state.unended_note()));
        for (id, _, waker) in hung {
            state.arrived.insert(id, failed(&diagnosis));
            waker.wake();
        }
        diagnosis
    }

    /// Ends the adapter's input, which asks it to exit, and kills what is left after that.
    pub fn shut_down(&self) {
        // A writer that holds the lock is stuck on an adapter that no longer reads.
        if self.requests.try_lock().map(|mut stdin| stdin.take()).is_ok() {
            let _ = self.probe.wait_for_exit(EXIT_GRACE);
        }
        self.fail("was shut down");
    }

    /// Kills the process and fails its requests. Returns the message of the first failure.
    pub fn fail(&self, what: &str) -> String {
        let mut state = lock(&self.state);
        if state.failure.is_none() {
            // Its stderr is whole only once it is dead.
            let _ = self.probe.kill();
            state.failure = Some(self.message(what));
            state.awaited.drain().filter_map(|(_, call)| call.waker).for_each(Waker::wake);
            self.changed.notify_all();
        }
        state.failure.clone().unwrap_or_default()
    }

    pub fn message(&self, what: &str) -> String {
        format!("the adapter `{}` {what}{}", self.name, self.probe.tail())
    }

    /// Lets an entry's cancelled calls end first, so that its next read sees what came of them.
    fn after_cancelled_calls(&self, namespace: &str) -> MutexGuard<'_, State> {
        let state = lock(&self.state);
        let own = state.awaited.iter().filter(|(_, call)| *call.namespace == *namespace);
        let Some((at, id)) = own.filter_map(|(id, call)| Some((call.cancelled_at?, *id))).max()
        else {
            return state;
        };
        let left = CANCEL_GRACE.saturating_sub(at.elapsed());
        let waited = self.changed.wait_timeout_while(state, left, |s| s.awaited.contains_key(&id));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Fails only if the request cannot be encoded. The reader explains a broken pipe.
    fn send(&self, id: Option<u64>, method: Method<'_>) -> Result<(), String> {
        let request = Request { jsonrpc: JsonRpc::V2, id: id.map(Value::from), method };
        let line = encode(&request)
            .map_err(|cause| format!("`{}` cannot be sent: {cause}", request.method.name()))?;
        let written = lock(&self.requests).as_mut().map(|stdin| stdin.write_all(&line));
        if matches!(written, Some(Err(_))) && self.probe.wait_for_exit(EXIT_GRACE).is_err() {
            self.fail("closed its stdin");
        }
        Ok(())
    }

    fn poll_reply(&self, id: u64, waker: &Waker) -> Poll<Outcome> {
        let mut state = lock(&self.state);
        if cfg!(unix) && !state.delegated && state.awaited.contains_key(&id) {
            // Taken before the state is let go, so that the reader thread cannot come between.
            if let Ok(replies) = self.replies.try_lock() {
                drop(state);
                self.read_one(replies, OWN_READ);
                state = lock(&self.state);
            }
        }
        if let Some(outcome) = state.arrived.remove(&id) {
            return Poll::Ready(outcome);
        }
        if let Some(failure) = &state.failure {
            return Poll::Ready(failed(failure));
        }
        state.awaited.entry(id).and_modify(|call| call.waker = Some(waker.clone()));
        self.delegate(&mut state);
        Poll::Pending
    }

    fn delegate(&self, state: &mut State) {
        if !std::mem::replace(&mut state.delegated, true) {
            self.changed.notify_all();
        }
    }

    fn read_when_delegated(&self) {
        loop {
            let idle = |state: &mut State| !state.delegated && state.failure.is_none();
            let state = self.changed.wait_while(lock(&self.state), idle);
            if state.unwrap_or_else(PoisonError::into_inner).failure.is_some() {
                return;
            }
            self.read_one(lock(&self.replies), LIFE_CHECK);
        }
    }

    fn read_one(&self, mut replies: MutexGuard<'_, Lines<ChildStdout>>, timeout: Duration) {
        let no_line = match replies.next_within(timeout).map(|line| self.deliver(line)) {
            Ok(Ok(caller)) => {
                // First, or the caller could not read its next reply itself.
                drop(replies);
                return caller.into_iter().for_each(Waker::wake);
            }
            Ok(Err(what)) => return drop(self.fail(&what)),
            Err(no_line) => no_line,
        };
        let rest = replies.rest();
        lock(&self.state).unended = (!rest.is_empty()).then(|| quote(rest));
        let what = match no_line {
            NoLine::Yet => {
                if self.probe.exit_status().is_some() {
                    // With the descendants gone, the pipe ends after the last reply.
                    let _ = self.probe.kill();
                }
                return;
            }
            NoLine::TooLong => format!("sent a line {}: {}", over_the_limit(), quote(rest)),
            NoLine::Ended => {
                let end = self.probe.wait_for_exit(EXIT_GRACE);
                let end = end.map_or("closed its stdout".to_owned(), |s| format!("exited ({s})"));
                end + &lock(&self.state).unended_note()
            }
        };
        self.fail(&what);
    }

    /// Keeps a line for its caller. An error means that the stream can no longer be trusted.
    fn deliver(&self, line: &[u8]) -> Result<Option<Waker>, String> {
        if lock(&self.state).hello.is_none() {
            let hello = read_hello(line)?;
            let mut state = lock(&self.state);
            (state.hello, state.unended, state.delegated) = (Some(hello), None, false);
            self.changed.notify_all();
            return Ok(None);
        }
        let (id, answer) = read_reply::<Outcome>(line)?;
        let mut state = lock(&self.state);
        let awaited = id.as_u64().and_then(|id| state.awaited.remove_entry(&id));
        let (id, call) = awaited.ok_or_else(|| unknown_id(line))?;
        state.unended = None;
        state.delegated &= !state.awaited.is_empty();
        if call.waker.is_some() {
            let outcome = answer.unwrap_or_else(|what| {
                failed(&self.message(&format!("answered `{}` with {what}", call.method)))
            });
            state.arrived.insert(id, outcome);
        } else {
            self.changed.notify_all();
        }
        Ok(call.waker)
    }
}

impl State {
    fn unended_note(&self) -> String {
        let note = |start| format!("; it began a line and never ended it: {start}");
        self.unended.as_ref().map(note).unwrap_or_default()
    }
}

struct CancelOnDrop<'a>(&'a Link, u64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(link, id) = *self;
        let mut state = lock(&link.state);
        state.arrived.remove(&id);
        if let Some(call) = state.awaited.get_mut(&id) {
            (call.waker, call.cancelled_at) = (None, Some(Instant::now()));
            link.delegate(&mut state);
            drop(state);
            let _ = link.send(None, Method::Cancel { id: id.into() });
        }
    }
}

/// A fault of the adapter. No kind but `other` is safe: the rest say something about the store.
pub(super) fn failed(message: &str) -> Outcome {
    Outcome::Error(Error::new(ErrorKind::Other, message))
}
