//! One adapter process as a store.

use std::borrow::Cow;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::link::{Link, failed};
use super::message::{Method, WireSetup, injected_now};
use super::replies::expected_instead;
use crate::contract::{
    Clock, Connection, Error, ErrorKind, LocalFuture, Op, Outcome, Provider, Result, Setup,
};

/// One running adapter, from [`Adapter::spawn`](super::Adapter::spawn).
///
/// Dropping it kills the process and keeps the data.
pub struct AdapterProcess {
    pub(super) link: Arc<Link>,
    connections: AtomicU64,
}

impl AdapterProcess {
    pub(super) fn spawn(name: &str, command: &mut Command) -> Result<Self, String> {
        Ok(Self { link: Link::spawn(name, command)?, connections: AtomicU64::new(0) })
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.link.probe.id()
    }

    /// Sends SIGKILL to its process tree and waits for the exit.
    ///
    /// A call in flight still gets a reply that was written in time, and otherwise an error.
    pub fn kill(&self) {
        if self.link.probe.kill().is_err() {
            self.link.fail("outlived SIGKILL");
        }
    }
}

impl Drop for AdapterProcess {
    fn drop(&mut self) {
        self.link.fail("was stopped");
    }
}

impl Provider for AdapterProcess {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move {
            let remote = Remote {
                link: self.link.clone(),
                number: self.connections.fetch_add(1, Ordering::Relaxed) + 1,
                namespace: setup.namespace.as_str().into(),
                clock: setup.clock.clone(),
            };
            let open = Method::Open { connection: remote.number, setup: WireSetup::of(setup)? };
            command(&self.link, &remote.namespace, open).await?;
            Ok(Arc::new(remote) as Arc<dyn Connection>)
        })
    }

    fn remove<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        Box::pin(async move {
            let remove = Method::Remove { setup: WireSetup::of(setup)? };
            command(&self.link, &setup.namespace.as_str().into(), remove).await
        })
    }

    fn abandon(&self, setup: &Setup) -> Option<String> {
        Some(self.link.abandon(&setup.namespace, true))
    }

    fn shutdown(&self) {
        self.link.shut_down();
    }
}

struct Remote {
    link: Arc<Link>,
    number: u64,
    namespace: Arc<str>,
    clock: Clock,
}

impl Connection for Remote {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            let now = injected_now(&self.clock);
            let call = Method::Call { connection: self.number, now, op: Cow::Borrowed(op) };
            let outcome = self.link.request(&self.namespace, call).await;
            match expected_instead(op, &outcome) {
                Some(expected) => failed(&wrong_result(&self.link, op.name(), expected)),
                None => outcome,
            }
        })
    }

    fn close(&self) -> LocalFuture<'_, Result<()>> {
        Box::pin(command(&self.link, &self.namespace, Method::Close { connection: self.number }))
    }
}

/// Makes a request whose result is `done`.
async fn command(link: &Link, namespace: &Arc<str>, method: Method<'_>) -> Result<()> {
    let name = method.name();
    match link.request(namespace, method).await {
        Outcome::Done => Ok(()),
        Outcome::Error(error) => Err(error),
        _ => Err(Error::new(ErrorKind::Other, wrong_result(link, name, "done"))),
    }
}

fn wrong_result(link: &Link, method: &str, expected: &str) -> String {
    link.message(&format!("answered `{method}` with the wrong shape: expected `{expected}`"))
}
