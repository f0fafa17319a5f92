//! The reference with a layer on top.

use std::sync::Arc;

use replay_runtime::contract::{
    Capability, Connection, LocalFuture, Op, Outcome, Provider, Result, Session, Setup, block_on,
};
use replay_runtime::{Backend, Case, Diff, Entry, backends};

type Inner<'a> = &'a dyn Fn(&Op) -> Outcome;
type Behaviour = Arc<dyn Fn(Inner, &Op) -> Outcome + Send + Sync>;

struct Layered<T>(T, Behaviour);

impl Provider for Layered<Arc<dyn Provider>> {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async { Ok(Arc::new(Layered(self.0.connect(setup).await?, self.1.clone())) as _) })
    }
}

impl Connection for Layered<Arc<dyn Connection>> {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async {
            let outcome = self.1(&|op| block_on(self.0.call(op)), op);
            // So that `cancel` can strike after the commit.
            tokio::task::yield_now().await;
            outcome
        })
    }
}

/// A store named `wrong` that answers as `behaviour` does, given the reference to call.
pub fn layered(behaviour: impl Fn(Inner, &Op) -> Outcome + Send + Sync + 'static) -> Backend {
    let reference = backends::inmemory();
    let mut profile = reference.profile;
    profile.capabilities.insert(Capability::Durable);
    Backend::new("wrong", profile, Layered(reference.provider, Arc::new(behaviour)))
}

/// A store that edits each session that `get_session` returns.
pub fn editing(edit: impl Fn(&mut Session) + Send + Sync + 'static) -> Backend {
    layered(move |inner, op| {
        let mut outcome = inner(op);
        if let (Op::GetSession { .. }, Outcome::Session(Some(session))) = (op, &mut outcome) {
            edit(session);
        }
        outcome
    })
}

pub fn failures(case: Case, backend: &Backend) -> Vec<Diff> {
    let verdict = Entry::new(case, backend).run();
    assert_eq!(verdict.skipped, None);
    verdict.failures().cloned().collect()
}

/// Each failure as `kind path`.
pub fn places(case: Case, backend: &Backend) -> Vec<String> {
    failures(case, backend).iter().map(|diff| format!("{} {}", diff.kind, diff.path)).collect()
}
