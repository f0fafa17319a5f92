use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::{Duration, Instant};

use pollster::block_on;
use replay_runtime::contract::{
    Connection, Event, LocalFuture, Op, Outcome, Provider, SessionKey, Setup,
};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn in_repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn key(id: &str) -> SessionKey {
    SessionKey::new("app", "user", id)
}

pub fn get(id: &str) -> Op {
    Op::get(key(id))
}

pub fn create(id: &str) -> Op {
    Op::CreateSession { session: key(id), state: Default::default() }
}

pub fn append(id: &str, event: Event) -> Op {
    Op::AppendEvent { session: key(id), event }
}

/// One test entry's connection.
pub struct Entry {
    pub setup: Setup,
    pub connection: Arc<dyn Connection>,
}

impl Entry {
    pub fn on(provider: &dyn Provider) -> Self {
        Self::with(provider, Setup::default())
    }

    pub fn with(provider: &dyn Provider, setup: Setup) -> Self {
        let connection = block_on(provider.connect(&setup)).unwrap();
        Self { setup, connection }
    }

    pub fn call(&self, op: &Op) -> Outcome {
        block_on(self.connection.call(op))
    }

    /// Sends a call and leaves it in flight.
    pub fn begin<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        let mut call = self.connection.call(op);
        assert!(call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        call
    }
}

#[track_caller]
pub fn assert_mentions(message: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(message.contains(phrase), "no {phrase:?} in:\n{message}");
    }
}

/// A zombie counts as gone, since an orphan is reaped at the pace of the system's init.
#[track_caller]
pub fn assert_gone(pid: &str) {
    let start = Instant::now();
    loop {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
        assert!(state.stderr.is_empty(), "{pid:?} is no process id");
        if matches!(state.stdout.trim_ascii().first(), None | Some(b'Z')) {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "process {pid} is still running");
    }
}
