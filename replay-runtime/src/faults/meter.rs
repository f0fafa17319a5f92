//! Measures writes, so that a fault can be aimed inside the next one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use crate::contract::{Connection, LocalFuture, Op, Outcome, Result};

/// Follows the connections of one entry.
pub struct Meter {
    /// A count that only rises, such as nanoseconds or round trips.
    gauge: Box<dyn Fn() -> u64 + Send + Sync>,
    last_write: AtomicU64,
    open: AtomicUsize,
}

impl Meter {
    pub fn new(first_guess: u64, gauge: impl Fn() -> u64 + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { gauge: Box::new(gauge), last_write: first_guess.into(), open: 0.into() })
    }

    pub fn follow(self: &Arc<Self>, inner: Arc<dyn Connection>) -> Arc<dyn Connection> {
        self.open.fetch_add(1, Ordering::Relaxed);
        Arc::new(Metered { inner, meter: self.clone() })
    }

    /// How far the gauge rose during the last write that succeeded.
    pub fn last_write(&self) -> u64 {
        self.last_write.load(Ordering::Relaxed)
    }

    pub fn has_open_connections(&self) -> bool {
        self.open.load(Ordering::Relaxed) > 0
    }
}

struct Metered {
    inner: Arc<dyn Connection>,
    meter: Arc<Meter>,
}

impl Connection for Metered {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            let Meter { gauge, last_write, .. } = &*self.meter;
            let before = gauge();
            let outcome = self.inner.call(op).await;
            if op.is_write() && outcome.error().is_none() {
                last_write.store(gauge() - before, Ordering::Relaxed);
            }
            outcome
        })
    }

    fn close(&self) -> LocalFuture<'_, Result<()>> {
        self.inner.close()
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        self.meter.open.fetch_sub(1, Ordering::Relaxed);
    }
}
