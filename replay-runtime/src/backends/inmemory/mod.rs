//! The reference: a direct model of the contract that follows every dialect switch.
//!
//! It shares no logic with the other stores but the search scorer, so that a bug cannot cancel out.

mod memories;
mod model;
mod session;

use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

pub(crate) use model::Model;
pub(crate) use session::filter_matches;

use crate::contract::{
    Backend, Capability, Clock, Connection, LocalFuture, Op, Outcome, Profile, Provider, Result,
    Setup,
};

/// The reference store as a backend. It has every capability but `durable`.
pub fn inmemory() -> Backend {
    let profile = Profile {
        capabilities: Capability::ALL.into_iter().filter(|c| *c != Capability::Durable).collect(),
        injected_clock: true,
        settle: Duration::ZERO,
        ..Profile::default()
    };
    Backend { adopts_dialect: true, ..Backend::new("inmemory", profile, InMemory) }
}

struct InMemory;

impl Provider for InMemory {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        let model = setup.shared(|| Mutex::new(Model::new(setup.dialect, setup.ttl)));
        let handle = Handle { model, clock: setup.clock.clone() };
        Box::pin(async { Ok(Arc::new(handle) as Arc<dyn Connection>) })
    }
}

struct Handle {
    model: Arc<Mutex<Model>>,
    clock: Clock,
}

impl Connection for Handle {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            // These stand for the two network trips, so that `cancel` can land on either side.
            suspend().await;
            let outcome = {
                let mut model = self.model.lock().expect("the model does not panic");
                model.apply(op, self.clock.now())
            };
            suspend().await;
            outcome
        })
    }
}

/// Returns to the executor once.
pub(crate) async fn suspend() {
    let mut resumed = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut resumed, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
