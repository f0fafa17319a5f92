//! Survives a store that hangs or panics.
//!
//! A thread that blocks cannot be interrupted, so an entry runs on a thread of its own, and the
//! thread that waits for it watches how long each call has been under way.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use crate::contract::{STACK_BYTES, runtime};
use crate::process::lock;
use crate::script::Location;

/// The step that a call belongs to.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub step: usize,
    pub location: Location,
    pub branch: Option<Arc<str>>,
}

/// A call that is under way.
#[derive(Clone)]
pub struct Pending {
    pub site: Site,
    pub backend: Arc<str>,
    pub operation: &'static str,
    pub since: Instant,
}

#[derive(Default)]
pub struct Watch {
    /// The next ticket, and the calls under way by ticket, which is oldest first.
    calls: Mutex<(u64, BTreeMap<u64, Pending>)>,
}

impl Watch {
    /// Runs `call` where the watcher can see it.
    pub fn during<T>(&self, pending: Pending, call: impl FnOnce() -> T) -> Result<T, String> {
        let ticket = {
            let (tickets, calls) = &mut *lock(&self.calls);
            *tickets += 1;
            calls.insert(*tickets, pending);
            *tickets
        };
        let result = catch(call);
        lock(&self.calls).1.remove(&ticket);
        result
    }

    /// The call that a step has under way.
    pub fn call_of(&self, step: usize) -> Option<Pending> {
        lock(&self.calls).1.values().find(|call| call.site.step == step).cloned()
    }

    /// Runs `work` on another thread, and leaves it behind if one of its calls passes `timeout`.
    pub fn supervise<T: Send + 'static>(
        &self,
        timeout: Duration,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Result<T, String>, Pending> {
        let (sender, receiver) = mpsc::channel();
        let first_ticket = lock(&self.calls).0 + 1;
        runtime().spawn_blocking(move || sender.send(catch(work)).ok());
        let mut patience = timeout;
        loop {
            match receiver.recv_timeout(patience) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok(Err("its thread ended".to_owned()));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            let oldest =
                lock(&self.calls).1.range(first_ticket..).next().map(|(_, call)| call.clone());
            patience = match oldest {
                Some(call) if call.since.elapsed() >= timeout => return Err(call),
                Some(call) => timeout.saturating_sub(call.since.elapsed()),
                None => timeout,
            };
        }
    }
}

pub fn thread() -> std::thread::Builder {
    std::thread::Builder::new().name("replay-entry".to_owned()).stack_size(STACK_BYTES)
}

thread_local! {
    /// While `catch` runs on this thread, where the hook leaves a panic's message.
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and turns a panic into its message instead of printing it.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            CAUGHT.with_borrow_mut(|caught| match caught {
                Some(message) => {
                    let place =
                        panic.location().map(|at| format!(" at {}:{}", at.file(), at.line()));
                    let text = panic.payload_as_str().unwrap_or("no message");
                    *message = format!("panicked{}: {text}", place.unwrap_or_default());
                }
                None => print(panic),
            });
        }));
    });
    let outer = CAUGHT.replace(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let message = CAUGHT.replace(outer).filter(|message| !message.is_empty());
    result.map_err(|_| message.unwrap_or_else(|| "panicked".to_owned()))
}
