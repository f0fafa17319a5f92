//! Real child processes under a test's control.

mod output;
mod probe;
mod tree;

pub use probe::{Probe, ProbeError};
pub use tree::Signal;
pub(crate) use tree::kill_all;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays valid when a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
