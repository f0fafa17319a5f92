//! Whose turn it is to read the next request.
//!
//! The thread that reads a request also serves it. Waking another thread to read meanwhile costs
//! more than a quick call does, so after a quick call the turn is only left open: either its
//! holder comes back for it, or a thread on watch takes it at its next look.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::process::lock;

const WATCH_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Turns {
    state: Mutex<State>,
    passed: Condvar,
}

#[derive(Default)]
struct State {
    taken: bool,
    /// How many turns there have been, by which the watcher tells that all is quiet.
    count: u64,
    waiting: usize,
    watched: bool,
}

impl Turns {
    pub fn take(&self) {
        let mut state = lock(&self.state);
        let mut seen = None;
        state.waiting += 1;
        while state.taken {
            let busy = seen.replace(state.count) != Some(state.count);
            if busy && !state.watched {
                state.watched = true;
                let waited = self.passed.wait_timeout(state, WATCH_INTERVAL);
                state = waited.unwrap_or_else(PoisonError::into_inner).0;
                state.watched = false;
            } else {
                state = self.passed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        state.waiting -= 1;
        state.count += 1;
        state.taken = true;
    }

    /// Gives up the turn. Returns whether any thread is there to take it.
    pub fn pass(&self, at_once: bool) -> bool {
        let mut state = lock(&self.state);
        state.taken = false;
        if at_once || !state.watched {
            self.passed.notify_one();
        }
        state.waiting > 0
    }
}
