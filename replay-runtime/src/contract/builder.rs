//! Turns the typed store traits into a backend. This is the one place that dispatches an `Op`.

use std::sync::Arc;

use super::backend::{Backend, Connection, LocalFuture, Provider, Setup};
use super::capability::Capability;
use super::error::{Error, ErrorKind, Result};
use super::op::Op;
use super::outcome::Outcome;
use super::profile::Profile;
use super::store::{
    ListStore, MemoryStore, SearchStore, SharedStateStore, StateStore, Store, SummaryStore,
    TrackStore,
};

/// Serves the operations of one trait, and gives `None` for the others.
type Handler<S> = for<'a> fn(&'a S, &'a Op) -> Option<LocalFuture<'a, Outcome>>;
type Hook<T> = Box<dyn Fn(Setup) -> LocalFuture<'static, Result<T>> + Send + Sync>;

/// Builds a [`Backend`] from a [`Store`]. Each `with_` method declares a capability.
pub struct BackendBuilder<S> {
    name: String,
    profile: Profile,
    provider: TypedProvider<S>,
}

struct TypedProvider<S> {
    open: Hook<S>,
    cleanup: Option<Hook<()>>,
    handlers: Vec<Handler<S>>,
}

impl Backend {
    /// Starts a backend whose connections `open` makes.
    pub fn builder<S, F>(
        name: impl Into<String>,
        open: impl Fn(Setup) -> F + Send + Sync + 'static,
    ) -> BackendBuilder<S>
    where
        S: Store,
        F: Future<Output = Result<S>> + 'static,
    {
        let provider = TypedProvider {
            open: Box::new(move |setup| Box::pin(open(setup))),
            cleanup: None,
            handlers: vec![sessions],
        };
        BackendBuilder { name: name.into(), profile: Profile::default(), provider }
    }
}

impl<S: Store> BackendBuilder<S> {
    fn serving(mut self, capability: Capability, handler: Handler<S>) -> Self {
        self.provider.handlers.push(handler);
        self.with([capability])
    }

    /// Declares capabilities that need no trait: `Recent`, `After`, `Paging`, `Ttl`, `Durable`
    /// and `Shared`.
    pub fn with(mut self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        self.profile.capabilities.extend(capabilities);
        self
    }

    /// Declares `state`.
    pub fn with_state(self) -> Self
    where
        S: StateStore,
    {
        self.serving(Capability::State, state)
    }

    /// Declares `shared_state`.
    pub fn with_shared_state(self) -> Self
    where
        S: SharedStateStore,
    {
        self.serving(Capability::SharedState, shared_state)
    }

    /// Declares `list`.
    pub fn with_list(self) -> Self
    where
        S: ListStore,
    {
        self.serving(Capability::List, list)
    }

    /// Declares `summaries`.
    pub fn with_summaries(self) -> Self
    where
        S: SummaryStore,
    {
        self.serving(Capability::Summaries, summaries)
    }

    /// Declares `tracks`.
    pub fn with_tracks(self) -> Self
    where
        S: TrackStore,
    {
        self.serving(Capability::Tracks, tracks)
    }

    /// Declares `memory`.
    pub fn with_memory(self) -> Self
    where
        S: MemoryStore,
    {
        self.serving(Capability::Memory, memory)
    }

    /// Declares `memory_search`.
    pub fn with_search(self) -> Self
    where
        S: SearchStore,
    {
        self.serving(Capability::MemorySearch, search)
    }

    /// Says that the store's methods block their thread. They may: each call has a thread to
    /// itself. Such a call cannot be interrupted, so `cancel` does not apply.
    pub fn blocking(self) -> Self {
        self.profile(|profile| profile.blocking = true)
    }

    /// Edits the rest of the profile.
    pub fn profile(mut self, edit: impl FnOnce(&mut Profile)) -> Self {
        edit(&mut self.profile);
        self
    }

    /// Removes an entry's data from wherever it lives outside [`Setup::dir`].
    pub fn cleanup<F>(mut self, remove: impl Fn(Setup) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<()>> + 'static,
    {
        self.provider.cleanup = Some(Box::new(move |setup| Box::pin(remove(setup))));
        self
    }

    /// Finishes the backend.
    pub fn build(self) -> Backend {
        Backend::new(self.name, self.profile, self.provider)
    }
}

impl<S: Store> Provider for TypedProvider<S> {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move {
            let store = (self.open)(setup.clone()).await?;
            let handlers = self.handlers.clone();
            Ok(Arc::new(TypedConnection { store, handlers }) as Arc<dyn Connection>)
        })
    }

    fn remove<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        match &self.cleanup {
            Some(remove) => remove(setup.clone()),
            None => Box::pin(async { Ok(()) }),
        }
    }
}

struct TypedConnection<S> {
    store: S,
    handlers: Vec<Handler<S>>,
}

impl<S: Store> Connection for TypedConnection<S> {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        let served = self.handlers.iter().find_map(|handler| handler(&self.store, op));
        served.unwrap_or_else(|| {
            let message = format!("the backend does not declare `{}`", op.name());
            Box::pin(async { Outcome::Error(Error::new(ErrorKind::Unsupported, message)) })
        })
    }

    fn close(&self) -> LocalFuture<'_, Result<()>> {
        Box::pin(self.store.close())
    }
}

macro_rules! handlers {
    ($(
        $handler:ident: $trait:ident {
            $($variant:ident { $($field:ident),* } => $method:ident($($argument:expr),*) => $wrap:expr,)*
        }
    )*) => {$(
        fn $handler<'a, S: $trait>(store: &'a S, op: &'a Op) -> Option<LocalFuture<'a, Outcome>> {
            match op {
                $(Op::$variant { $($field),* } => Some(Box::pin(async move {
                    Outcome::of(store.$method($($argument),*).await, $wrap)
                })),)*
                _ => None,
            }
        }
    )*};
}

fn done((): ()) -> Outcome {
    Outcome::Done
}

handlers! {
    sessions: Store {
        CreateSession { session, state } => create_session(session, state) => |new| Outcome::Session(Some(new)),
        GetSession { session, window } => get_session(session, window) => Outcome::Session,
        DeleteSession { session } => delete_session(session) => done,
        AppendEvent { session, event } => append_event(session, event) => done,
    }
    state: StateStore {
        SetState { session, values } => set_state(session, values) => done,
        DeleteState { session, keys } => delete_state(session, keys) => done,
        ClearState { session } => clear_state(session) => done,
    }
    shared_state: SharedStateStore {
        SetSharedState { scope, values } => set_shared_state(scope, values) => done,
        DeleteSharedState { scope, keys } => delete_shared_state(scope, keys) => done,
        ListSharedState { scope } => list_shared_state(scope) => Outcome::State,
    }
    list: ListStore {
        ListSessions { owner, page } => list_sessions(owner, *page) => Outcome::Sessions,
    }
    summaries: SummaryStore {
        Summarize { session, request } => summarize(session, request) => done,
        GetSummary { session, filter_key } => get_summary(session, filter_key) => Outcome::Summary,
        GetContext { session, filter_key } => get_context(session, filter_key) => Outcome::Context,
    }
    tracks: TrackStore {
        AppendTrack { session, event } => append_track(session, event) => done,
        ReadTrack { session, track, window } => read_track(session, track, window) => Outcome::Track,
    }
    memory: MemoryStore {
        AddMemory { owner, memory } => add_memory(owner, memory) => Outcome::MemoryId,
        UpdateMemory { owner, id, patch } => update_memory(owner, id, patch) => Outcome::MemoryId,
        DeleteMemory { owner, id } => delete_memory(owner, id) => done,
        ClearMemories { owner } => clear_memories(owner) => done,
        ListMemories { owner } => list_memories(owner) => Outcome::Memories,
    }
    search: SearchStore {
        SearchMemories { owner, query } => search_memories(owner, query) => Outcome::Memories,
    }
}
