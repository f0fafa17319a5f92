//! Puts one defect between the harness and a correct store.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::edit::{appended, each_value, redirected, texts, written_state};
use super::mutant::{Defect, Mutant};
use super::store::Store;
use crate::backends::inmemory;
use crate::backends::inmemory::{Model, suspend};
use crate::contract::{
    Backend, Capability, Clock, Connection, LocalFuture, Op, Outcome, Provider, Result, Setup,
};
use crate::process::lock;

/// Only passes if a single branch of a block ever reaches the store.
const BARRIER_LIMIT: Duration = Duration::from_secs(1);

/// A mutant as a backend.
pub struct Specimen {
    /// The wrong store.
    pub backend: Backend,
    fired: Arc<AtomicBool>,
}

impl Specimen {
    /// Whether the defect has changed an answer since this was last asked.
    pub fn take_fired(&self) -> bool {
        self.fired.swap(false, Ordering::SeqCst)
    }
}

impl Mutant {
    /// Makes the wrong store. It declares every capability and the default dialect.
    pub fn specimen(&'static self) -> Specimen {
        let (mut profile, fired) = (inmemory().profile, Arc::<AtomicBool>::default());
        profile.capabilities.insert(Capability::Durable);
        let mutator = Mutator { mutant: self, fired: fired.clone() };
        Specimen { backend: Backend::new("mutant", profile, mutator), fired }
    }
}

struct Mutator {
    mutant: &'static Mutant,
    fired: Arc<AtomicBool>,
}

impl Provider for Mutator {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        let shared = setup.shared(|| {
            let mut dialect = setup.dialect;
            for (switch, value) in self.mutant.undeclared {
                dialect.set(switch, value).expect("rustc has checked the names");
            }
            Shared {
                defect: &self.mutant.defect,
                store: Mutex::new(Store::new(dialect, setup.ttl)),
                twin: Mutex::new(Model::new(setup.dialect, setup.ttl)),
                clock: setup.clock.clone(),
                fired: self.fired.clone(),
                connections: AtomicUsize::new(0),
                barrier: Barrier::new(),
            }
        });
        let number = shared.connections.fetch_add(1, Ordering::Relaxed);
        Box::pin(async move { Ok(Arc::new(Layer { shared, number }) as Arc<dyn Connection>) })
    }
}

/// What the connections of one entry share.
struct Shared {
    defect: &'static Defect,
    store: Mutex<Store>,
    /// Gets every call and has no defect. The defect has fired once their answers differ.
    twin: Mutex<Model>,
    clock: Clock,
    fired: Arc<AtomicBool>,
    connections: AtomicUsize,
    barrier: Barrier,
}

/// One connection of a mutant.
struct Layer {
    shared: Arc<Shared>,
    number: usize,
}

impl Layer {
    fn store(&self) -> MutexGuard<'_, Store> {
        let mut store = lock(&self.shared.store);
        (store.now, store.connection) = (self.shared.clock.now(), self.number);
        store
    }

    /// `seen` counts the writes that had been accepted when the call began.
    fn answer(&self, op: &Op, seen: usize) -> Outcome {
        let mut store = self.store();
        store.right_answer = lock(&self.shared.twin).apply(op, store.now);
        let answer = perform(self.shared.defect, &mut store, op, seen);
        self.shared.fired.fetch_or(answer != store.right_answer, Ordering::SeqCst);
        answer
    }
}

impl Connection for Layer {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            suspend().await;
            let seen = self.store().writes();
            match self.shared.defect {
                Defect::Racing(_) => self.shared.barrier.meet(),
                Defect::Torn(first_half) if op.is_write() => {
                    let mut torn = Unfinished { layer: self, op, first_half: Some(*first_half) };
                    suspend().await;
                    torn.first_half = None;
                }
                _ => {}
            }
            let answer = self.answer(op, seen);
            suspend().await;
            answer
        })
    }

    fn close(&self) -> LocalFuture<'_, Result<()>> {
        if let Defect::Closing(close) = self.shared.defect {
            close(&mut self.store());
        }
        Box::pin(async { Ok(()) })
    }
}

/// A write between its two commits. Dropped there, it leaves the first behind.
struct Unfinished<'a> {
    layer: &'a Layer,
    op: &'a Op,
    first_half: Option<fn(&mut Store, &Op)>,
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        if let Some(commit) = self.first_half {
            commit(&mut self.layer.store(), self.op);
        }
    }
}

fn perform(defect: &Defect, store: &mut Store, op: &Op, seen: usize) -> Outcome {
    let mut request = op.clone();
    let mut taken_over = None;
    match (defect, &mut request) {
        (Defect::Writing(change), Op::AppendEvent { event, .. }) => change(event),
        (Defect::Parts(change), Op::AppendEvent { event, .. }) => {
            event.parts.iter_mut().for_each(change)
        }
        (Defect::Window(change), Op::GetSession { window, .. }) => change(window),
        (Defect::Query(change), Op::SearchMemories { query, .. }) => change(query),
        (Defect::Text(change), Op::AppendEvent { event, .. }) => {
            texts(event).for_each(|text| *text = change(text));
        }
        (Defect::Json(change), request) => {
            let values = written_state(request).into_iter().flat_map(|state| state.values_mut());
            values.for_each(|value| each_value(value, *change));
        }
        (Defect::Request(change), request) => change(request),
        (Defect::Naming(name), request) => {
            let own_name = op.session().map(name);
            if let Some(first) = store.keys().find(|key| Some(name(key)) == own_name) {
                *request = redirected(op, first);
            }
        }
        (Defect::Dropping(drops), _) if appended(op).is_some_and(|(_, event)| drops(event)) => {
            taken_over = Some(store.right_answer.clone());
        }
        (Defect::Before(act), _) => act(store, op),
        (Defect::Instead(answer), _) => taken_over = answer(store, op),
        (Defect::Racing(answer), _) => taken_over = answer(store, op, &store.writes_since(seen)),
        _ => {}
    }
    let mut answer = taken_over.unwrap_or_else(|| store.apply(&request));
    match (defect, op, &mut answer) {
        (Defect::Reading(change), Op::GetSession { .. }, Outcome::Session(Some(session))) => {
            change(session)
        }
        (Defect::Listing(change), _, Outcome::Sessions(sessions)) => change(sessions),
        (Defect::Recalling(change), Op::ListMemories { .. }, Outcome::Memories(all)) => change(all),
        (Defect::Answer(change), _, answer) => change(store, op, answer),
        (Defect::After(act), _, answer) if answer.error().is_none() => act(store, op),
        _ => {}
    }
    answer
}

/// Holds the first call of a `parallel` block until another branch has begun a call too.
///
/// Branches have threads of their own, so a call on the entry's thread never waits.
struct Barrier {
    entry_thread: ThreadId,
    /// The calls of the current block so far.
    arrivals: Mutex<usize>,
    arrived: Condvar,
}

impl Barrier {
    fn new() -> Self {
        let entry_thread = thread::current().id();
        Self { entry_thread, arrivals: Mutex::new(0), arrived: Condvar::new() }
    }

    fn meet(&self) {
        let mut arrivals = lock(&self.arrivals);
        if thread::current().id() == self.entry_thread {
            *arrivals = 0;
            return;
        }
        *arrivals += 1;
        self.arrived.notify_all();
        drop(self.arrived.wait_timeout_while(arrivals, BARRIER_LIMIT, |arrivals| *arrivals < 2));
    }
}
