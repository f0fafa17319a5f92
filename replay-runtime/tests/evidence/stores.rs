//! Wrong stores, and reading what a recorder wrote.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use replay_runtime::backends;
use replay_runtime::contract::{
    Backend, Connection, Error, ErrorKind, LocalFuture, Op, Outcome, Provider, Result, Setup,
};
use serde_json::Value;

type Change = fn(&Op, Outcome) -> Outcome;

struct Changed<T>(T, Change);

impl Provider for Changed<Arc<dyn Provider>> {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move {
            Ok(Arc::new(Changed(self.0.connect(setup).await?, self.1)) as Arc<dyn Connection>)
        })
    }
}

impl Connection for Changed<Arc<dyn Connection>> {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move { (self.1)(op, self.0.call(op).await) })
    }
}

/// The reference, with its answers changed.
pub fn changing(change: Change) -> Backend {
    let mut backend = backends::inmemory().named("wrong");
    backend.provider = Arc::new(Changed(backend.provider, change));
    backend
}

/// Replaces text anywhere in an answer.
pub fn replaced(outcome: Outcome, from: &str, to: &str) -> Outcome {
    serde_json::from_str(&serde_json::to_string(&outcome).unwrap().replace(from, to)).unwrap()
}

/// Refuses appends with a message that quotes them, as databases do.
pub fn quoting() -> Backend {
    changing(|op, outcome| match op {
        Op::AppendEvent { .. } => Outcome::Error(Error::new(ErrorKind::Other, format!("{op:?}"))),
        _ => outcome,
    })
}

pub fn panicking() -> Backend {
    changing(
        |op, outcome| if matches!(op, Op::AppendEvent { .. }) { panic!("{op:?}") } else { outcome },
    )
}

pub fn rows(log: &Path) -> Vec<Value> {
    fs::read_to_string(log)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
