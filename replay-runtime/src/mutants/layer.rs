//! Puts one defect between the harness and a correct store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::backends::inmemory;
use crate::contract::{
    Backend, Capability, Connection, LocalFuture, Op, Outcome, Provider, Result, Setup,
};

/// A store with one realistic defect.
pub struct Mutant {
    /// The last part of `mutant::<name>`.
    pub name: &'static str,
    /// Where the defect lies: how the cause of a difference that catches it begins its path.
    pub(super) place: &'static str,
    pub(super) defect: for<'a> fn(&'a Layer, &'a Op) -> LocalFuture<'a, Outcome>,
}

/// A mutant as a backend.
pub struct Specimen {
    /// The wrong store.
    pub backend: Backend,
    fired: Arc<AtomicBool>,
}

impl Specimen {
    /// Whether the defect has changed anything since this was last asked.
    pub fn take_fired(&self) -> bool {
        self.fired.swap(false, Ordering::SeqCst)
    }
}

impl Mutant {
    /// Makes the wrong store.
    pub fn specimen(&'static self) -> Specimen {
        let (mut backend, fired) = (inmemory().named("mutant"), Arc::<AtomicBool>::default());
        backend.profile.capabilities.insert(Capability::Durable);
        backend.provider =
            Arc::new(Mutator { mutant: self, inner: backend.provider, fired: fired.clone() });
        Specimen { backend, fired }
    }

    /// Whether a difference with this cause lies where the defect does.
    pub fn lies_at(&self, cause: &str) -> bool {
        cause.splitn(4, '/').nth(3).is_some_and(|path| path.starts_with(self.place))
    }
}

struct Mutator {
    mutant: &'static Mutant,
    inner: Arc<dyn Provider>,
    fired: Arc<AtomicBool>,
}

impl Provider for Mutator {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move {
            let inner = self.inner.connect(setup).await?;
            Ok(Arc::new(Layer { mutant: self.mutant, inner, fired: self.fired.clone() })
                as Arc<dyn Connection>)
        })
    }
}

/// One connection of a mutant.
pub struct Layer {
    mutant: &'static Mutant,
    pub inner: Arc<dyn Connection>,
    fired: Arc<AtomicBool>,
}

impl Layer {
    /// Says that the defect has changed something.
    pub fn fire(&self) {
        self.fired.store(true, Ordering::SeqCst);
    }
}

impl Connection for Layer {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        (self.mutant.defect)(self, op)
    }
}
