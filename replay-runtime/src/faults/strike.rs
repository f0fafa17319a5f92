//! Faults as a layer on the seam between the harness and a connection.

use std::task::Poll;

use fastrand::Rng;

use crate::contract::{Connection, LocalFuture, Op, Outcome};
use crate::script::Fault;

/// What the harness knows about a write that a fault struck.
#[allow(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Struck {
    /// The store never saw it.
    Unsent,
    /// The store gave this answer, and the caller never got it.
    Lost(Outcome),
    /// The caller got this answer in spite of the fault.
    Acknowledged(Outcome),
    /// It was over before the fault could fire.
    Missed(Outcome),
    /// It may or may not have landed.
    Unknown,
}

impl Struck {
    /// What a caller knows from the answer that it got across a fault.
    pub fn answered(outcome: Outcome) -> Self {
        if outcome.error().is_some() { Self::Unknown } else { Self::Acknowledged(outcome) }
    }
}

/// A fault from outside the store. Every connection has to be opened again after it.
pub trait Saboteur: Send + Sync {
    /// Performs `op` and strikes while it is in flight. With `surely`, it must not miss.
    fn strike<'a>(
        &'a self,
        connection: &'a dyn Connection,
        op: &'a Op,
        rng: &'a mut Rng,
        surely: bool,
    ) -> LocalFuture<'a, Struck>;
}

pub async fn strike(fault: Fault, connection: &dyn Connection, op: &Op, rng: &mut Rng) -> Struck {
    match fault {
        Fault::FailBefore => Struck::Unsent,
        Fault::FailAfter => Struck::Lost(connection.call(op).await),
        Fault::Cancel => {
            // Most stores wait once or twice in a write; a SQL transaction waits at each statement.
            let waits = [1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8];
            cancel(connection.call(op), waits[rng.usize(..waits.len())]).await
        }
    }
}

/// Drops `call` the `waits`-th time that it waits. If it ends first, its reply is dropped.
async fn cancel(mut call: LocalFuture<'_, Outcome>, mut waits: u32) -> Struck {
    std::future::poll_fn(|context| match call.as_mut().poll(context) {
        Poll::Ready(outcome) => Poll::Ready(Struck::Lost(outcome)),
        Poll::Pending if waits == 1 => Poll::Ready(Struck::Unknown),
        Poll::Pending => {
            waits -= 1;
            Poll::Pending
        }
    })
    .await
}
