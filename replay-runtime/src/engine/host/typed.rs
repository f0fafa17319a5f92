//! A host's operations, with typed results.

use std::ops::Deref;
use std::panic::Location as Caller;
use std::sync::Arc;
use std::time::Duration;

use super::Host;
use crate::contract::{
    Context, Error, ErrorKind, Event, JsonMap, Memory, MemoryPatch, MemoryQuery, Op, Outcome,
    Result, Scope, Session, SessionKey, Summary, SummaryRequest, Timestamp, TrackEvent, UserKey,
    Window,
};
use crate::process::lock;
use crate::script::{DEFAULT_APP, DEFAULT_USER};

/// A call's result, and how long the store took over it. It dereferences to the result.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply<T> {
    /// The result.
    pub value: T,
    /// The time inside the store.
    pub duration: Duration,
}

impl<T> Deref for Reply<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// One of a host's connections to its store.
#[derive(Clone)]
pub struct HostConnection {
    pub(super) host: Host,
    pub(super) name: Arc<str>,
}

/// A session, as reached through one connection.
#[derive(Clone)]
pub struct HostSession {
    connection: HostConnection,
    key: SessionKey,
}

impl Host {
    /// The connection that the host opened with.
    pub fn main(&self) -> HostConnection {
        HostConnection { host: self.clone(), name: "".into() }
    }

    /// The connection with this name, opened if it is new. The timeline shows the name.
    #[track_caller]
    pub fn connection(&self, name: &str) -> impl Future<Output = Result<HostConnection>> {
        let (connection, caller) =
            (HostConnection { host: self.clone(), name: name.into() }, Caller::caller());
        async move { self.connect(&connection.name, caller).await.map(|()| connection) }
    }

    /// Creates a session for the default app and user, on the main connection.
    #[track_caller]
    pub fn session(&self, id: &str) -> impl Future<Output = Result<HostSession>> + use<> {
        let session = self.main().session(SessionKey::new(DEFAULT_APP, DEFAULT_USER, id));
        let created = session.create(JsonMap::new());
        async move { created.await.map(|_| session) }
    }

    /// Gives an event the id and the time that it lacks.
    fn stamp(&self, id: &mut String, time: &mut Timestamp) {
        let (default_id, default_time) = lock(&self.0.stamps).next();
        if id.is_empty() {
            *id = default_id;
        }
        if *time == Timestamp::default() {
            *time = default_time;
        }
    }
}

/// Declares methods that make one call and unwrap one kind of outcome.
macro_rules! operations {
    ($this:ident => $connection:expr; $(
        $(#[$doc:meta])*
        $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $op:expr, $outcome:pat => $value:expr;
    )*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self, $($argument: $type),*) -> impl Future<Output = Result<Reply<$result>>> + use<> {
            let $this = self;
            $connection.typed($op, |outcome| match outcome {
                $outcome => Some($value),
                _ => None,
            })
        }
    )*};
}

impl HostConnection {
    /// Names a session. It makes no call.
    pub fn session(&self, key: SessionKey) -> HostSession {
        HostSession { connection: self.clone(), key }
    }

    /// Makes any call. A paged session list reads every page.
    #[track_caller]
    pub fn call(&self, op: Op) -> impl Future<Output = Result<Reply<Outcome>>> + use<> {
        self.typed(op, Some)
    }

    #[track_caller]
    fn typed<T, F: FnOnce(Outcome) -> Option<T>>(
        &self,
        op: Op,
        unwrap: F,
    ) -> impl Future<Output = Result<Reply<T>>> + use<T, F> {
        let (Self { host, name }, caller) = (self.clone(), Caller::caller());
        async move {
            let Reply { value, duration } = host.call(name, op, caller).await?;
            if let Outcome::Error(error) = value {
                return Err(error);
            }
            let wrong_shape = || {
                Error::new(ErrorKind::Other, "the answer is of the wrong kind for the operation")
            };
            Ok(Reply { value: unwrap(value).ok_or_else(wrong_shape)?, duration })
        }
    }

    operations! { this => this;
        /// Sets app or user state.
        set_shared_state(scope: Scope, values: JsonMap) -> () = Op::SetSharedState { scope, values }, Outcome::Done => ();
        /// Deletes app or user state.
        delete_shared_state(scope: Scope, keys: Vec<String>) -> () = Op::DeleteSharedState { scope, keys }, Outcome::Done => ();
        /// Reads app or user state.
        list_shared_state(scope: Scope) -> JsonMap = Op::ListSharedState { scope }, Outcome::State(state) => state;
        /// Lists a user's sessions.
        list_sessions(owner: UserKey) -> Vec<Session> = Op::ListSessions { owner, page: None }, Outcome::Sessions(all) => all;
        /// Adds a memory, and gives its id.
        add_memory(owner: UserKey, memory: Memory) -> String = Op::AddMemory { owner, memory }, Outcome::MemoryId(id) => id;
        /// Changes a memory, and gives its id.
        update_memory(owner: UserKey, id: String, patch: MemoryPatch) -> String = Op::UpdateMemory { owner, id, patch }, Outcome::MemoryId(id) => id;
        /// Deletes a memory.
        delete_memory(owner: UserKey, id: String) -> () = Op::DeleteMemory { owner, id }, Outcome::Done => ();
        /// Deletes all of a user's memories.
        clear_memories(owner: UserKey) -> () = Op::ClearMemories { owner }, Outcome::Done => ();
        /// Lists a user's memories.
        list_memories(owner: UserKey) -> Vec<Memory> = Op::ListMemories { owner }, Outcome::Memories(all) => all;
        /// Searches a user's memories.
        search_memories(owner: UserKey, query: MemoryQuery) -> Vec<Memory> = Op::SearchMemories { owner, query }, Outcome::Memories(all) => all;
    }
}

impl HostSession {
    /// Its app, user and id.
    pub fn key(&self) -> SessionKey {
        self.key.clone()
    }

    /// The same session through another connection.
    pub fn via(&self, connection: &HostConnection) -> Self {
        connection.session(self.key())
    }

    /// Appends an event, with a default id and time where it has none, and gives it back as sent.
    #[track_caller]
    pub fn append(&self, mut event: Event) -> impl Future<Output = Result<Reply<Event>>> + use<> {
        self.connection.host.stamp(&mut event.id, &mut event.timestamp);
        let op = Op::AppendEvent { session: self.key(), event: event.clone() };
        self.connection.typed(op, |outcome| (outcome == Outcome::Done).then_some(event))
    }

    /// Appends a track event likewise.
    #[track_caller]
    pub fn append_track(
        &self,
        mut event: TrackEvent,
    ) -> impl Future<Output = Result<Reply<TrackEvent>>> + use<> {
        self.connection.host.stamp(&mut event.id, &mut event.timestamp);
        let op = Op::AppendTrack { session: self.key(), event: event.clone() };
        self.connection.typed(op, |outcome| (outcome == Outcome::Done).then_some(event))
    }

    operations! { this => this.connection;
        /// Creates it.
        create(state: JsonMap) -> Session = Op::CreateSession { session: this.key(), state }, Outcome::Session(Some(new)) => new;
        /// Reads all of it.
        get() -> Option<Session> = Op::get(this.key()), Outcome::Session(found) => found;
        /// Reads it with a window of its events.
        get_window(window: Window) -> Option<Session> = Op::GetSession { session: this.key(), window }, Outcome::Session(found) => found;
        /// Deletes it.
        delete() -> () = Op::DeleteSession { session: this.key() }, Outcome::Done => ();
        /// Sets state.
        set_state(values: JsonMap) -> () = Op::SetState { session: this.key(), values }, Outcome::Done => ();
        /// Deletes state.
        delete_state(keys: Vec<String>) -> () = Op::DeleteState { session: this.key(), keys }, Outcome::Done => ();
        /// Clears its own state.
        clear_state() -> () = Op::ClearState { session: this.key() }, Outcome::Done => ();
        /// Stores a summary.
        summarize(request: SummaryRequest) -> () = Op::Summarize { session: this.key(), request }, Outcome::Done => ();
        /// Reads a summary.
        summary(filter_key: String) -> Option<Summary> = Op::GetSummary { session: this.key(), filter_key }, Outcome::Summary(found) => found;
        /// Reads a summary and the events after it.
        context(filter_key: String) -> Option<Context> = Op::GetContext { session: this.key(), filter_key }, Outcome::Context(found) => found;
        /// Reads a track.
        read_track(track: String, window: Window) -> Vec<TrackEvent> = Op::ReadTrack { session: this.key(), track, window }, Outcome::Track(all) => all;
    }
}
