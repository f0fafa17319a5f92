use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::memories::Memories;
use super::session::{StoredSession, windowed};
use crate::backends::rank;
use crate::contract::dialect::{
    AppendToMissing, CreateExisting, ListEvents, ListOrder, NullInDelta, PartialDelta,
    PartialEvents, SharedKeys, TempKeys,
};
use crate::contract::{
    Dialect, Error, ErrorKind, Event, JsonMap, Op, Outcome, Page, Result, Scope, Session,
    SessionKey, Timestamp, TrackEvent, UserKey, Window,
};

/// All of a store's data. A copy shares what it has not changed, so trying a write is cheap.
#[derive(Clone)]
pub struct Model {
    dialect: Dialect,
    ttl: Option<Duration>,
    now: Timestamp,
    sessions: BTreeMap<SessionKey, Arc<StoredSession>>,
    shared: BTreeMap<Scope, SharedState>,
    memories: BTreeMap<UserKey, Arc<Memories>>,
    /// Counts operations, to order what the clock leaves tied.
    tick: u64,
}

#[derive(Clone, Default)]
struct SharedState {
    values: JsonMap,
    renewed_at: Timestamp,
}

impl Model {
    pub fn new(dialect: Dialect, ttl: Option<Duration>) -> Self {
        Self {
            dialect,
            ttl,
            now: Timestamp::default(),
            sessions: BTreeMap::new(),
            shared: BTreeMap::new(),
            memories: BTreeMap::new(),
            tick: 0,
        }
    }

    /// Performs `op` at the time `now`. An operation that fails changes nothing.
    pub fn apply(&mut self, op: &Op, now: Timestamp) -> Outcome {
        if op.ids().contains(&"") {
            return Outcome::Error(Error::new(ErrorKind::Invalid, "an id or key is empty"));
        }
        self.now = now;
        self.tick += 1;
        if let Some(ttl) = self.ttl {
            self.sessions.retain(|_, session| now < session.renewed_at + ttl);
            self.shared.retain(|_, state| now < state.renewed_at + ttl);
        }
        if !op.is_write() {
            return self.read(op);
        }
        let outcome = self.write(op).unwrap_or_else(Outcome::Error);
        if let (None, Some(key)) = (outcome.error(), op.session())
            && let Ok(session) = self.session_mut(key)
        {
            session.renewed_at = now;
        }
        outcome
    }

    /// A session's events in reading order.
    pub fn events(&self, key: &SessionKey) -> &[Arc<Event>] {
        self.sessions.get(key).map_or(&[], |session| &session.events)
    }

    pub fn track_events(&self, key: &SessionKey) -> impl Iterator<Item = &TrackEvent> {
        self.sessions.get(key).into_iter().flat_map(|session| session.tracks.values().flatten())
    }

    pub fn has_event(&self, key: &SessionKey, id: &str) -> bool {
        self.sessions.get(key).is_some_and(|session| session.ids.contains(id))
    }

    fn write(&mut self, op: &Op) -> Result<Outcome> {
        let (now, tick) = (self.now, self.tick);
        match op {
            Op::CreateSession { session, state } => return self.create(session, state),
            Op::DeleteSession { session } => drop(self.sessions.remove(session)),
            Op::AppendEvent { session, event } => self.append(session, event)?,
            Op::SetState { session, values } => {
                self.session_mut(session)?.touch(now, tick);
                self.write_state(session, values.iter().map(|(key, value)| (key, Some(value))));
            }
            Op::DeleteState { session, keys } => {
                self.session_mut(session)?.touch(now, tick);
                self.write_state(session, keys.iter().map(|key| (key, None)));
            }
            Op::ClearState { session } => {
                let session = self.session_mut(session)?;
                session.touch(now, tick);
                session.state.clear();
            }
            Op::SetSharedState { scope, values } => self.shared_mut(scope).extend(values.clone()),
            Op::DeleteSharedState { scope, keys } => {
                self.shared_mut(scope).retain(|key, _| !keys.contains(key));
            }
            Op::Summarize { session: key, request } => {
                self.session_mut(key)?.summarize(&key.id, request, now)?;
            }
            Op::AppendTrack { session, event } => {
                let tracks = &mut self.session_mut(session)?.tracks;
                tracks.entry(event.track.clone()).or_default().push(event.clone());
            }
            Op::AddMemory { owner, memory } => {
                return Ok(Outcome::MemoryId(self.memories_mut(owner).add(owner, memory, now)));
            }
            Op::UpdateMemory { owner, id, patch } => {
                self.memories_mut(owner).update(id, patch, now)?;
                return Ok(Outcome::MemoryId(id.clone()));
            }
            Op::DeleteMemory { owner, id } => self.memories_mut(owner).delete(id),
            Op::ClearMemories { owner } => self.memories_mut(owner).clear(),
            _ => unreachable!("{} is a read", op.name()),
        }
        Ok(Outcome::Done)
    }

    fn read(&self, op: &Op) -> Outcome {
        let stored = op.session().and_then(|key| self.sessions.get(key));
        let memories = |owner| self.memories.get(owner).into_iter().flat_map(|all| all.list());
        match op {
            Op::GetSession { session, window } => Outcome::Session(self.get(session, window)),
            Op::ListSharedState { scope } => {
                let state = self.shared.get(scope).map(|state| state.values.clone());
                Outcome::State(state.unwrap_or_default())
            }
            Op::ListSessions { owner, page } => Outcome::Sessions(self.list(owner, *page)),
            Op::GetSummary { filter_key, .. } => {
                Outcome::Summary(stored.and_then(|s| s.summaries.get(filter_key)).cloned())
            }
            Op::GetContext { filter_key, .. } => {
                Outcome::Context(stored.map(|session| session.context(filter_key)))
            }
            Op::ReadTrack { track, window, .. } => {
                let events = stored.and_then(|s| s.tracks.get(track)).map_or(&[][..], |all| all);
                let unit = self.dialect.time_precision.unit();
                let kept = windowed(events, window, unit, |event| event.timestamp);
                Outcome::Track(kept.into_iter().map(|index| events[index].clone()).collect())
            }
            Op::ListMemories { owner } => Outcome::Memories(memories(owner).collect()),
            Op::SearchMemories { owner, query } => Outcome::Memories(rank(query, memories(owner))),
            _ => unreachable!("{} is a write", op.name()),
        }
    }

    fn create(&mut self, key: &SessionKey, state: &JsonMap) -> Result<Outcome> {
        let (now, tick) = (self.now, self.tick);
        let view = |model: &Self| Outcome::Session(model.get(key, &Window::default()));
        match (self.sessions.contains_key(key), self.dialect.create_existing) {
            (true, CreateExisting::Refused) => {
                return Err(Error::new(ErrorKind::AlreadyExists, "the session exists"));
            }
            (true, CreateExisting::ReturnsOld) => return Ok(view(self)),
            (true, CreateExisting::MergesState) => self.session_mut(key)?.touch(now, tick),
            (true, CreateExisting::Replaces) | (false, _) => {
                self.sessions.insert(key.clone(), Arc::new(StoredSession::new(now, tick)));
            }
        }
        self.write_state(key, state.iter().map(|(key, value)| (key, Some(value))));
        Ok(view(self))
    }

    fn append(&mut self, key: &SessionKey, event: &Event) -> Result<()> {
        let (dialect, now, tick) = (self.dialect, self.now, self.tick);
        if !self.sessions.contains_key(key) {
            match dialect.append_to_missing {
                AppendToMissing::NotFound => {}
                AppendToMissing::Ignored => return Ok(()),
                AppendToMissing::Creates => drop(self.create(key, &JsonMap::new())?),
            }
        }
        let session = self.session_mut(key)?;
        if !event.partial || dialect.partial_events == PartialEvents::Stored {
            let mut stored = event.clone();
            stored.state_delta.retain(|key, _| is_kept(&dialect, key));
            if !session.store(stored, &dialect)? {
                return Ok(());
            }
            session.touch(now, tick);
        }
        if !event.partial || dialect.partial_delta == PartialDelta::Applied {
            let deletes =
                |value: &Value| value.is_null() && dialect.null_in_delta == NullInDelta::Deletes;
            let changes = event.state_delta.iter();
            self.write_state(
                key,
                changes.map(|(key, value)| (key, (!deletes(value)).then_some(value))),
            );
        }
        Ok(())
    }

    /// Sets keys of a session that exists, or deletes those without a value, each in its scope.
    fn write_state<'a>(
        &mut self,
        session: &SessionKey,
        changes: impl Iterator<Item = (&'a String, Option<&'a Value>)>,
    ) {
        let dialect = self.dialect;
        for (key, value) in changes.filter(|(key, _)| is_kept(&dialect, key)) {
            let routed = key.split_once(':').filter(|_| dialect.shared_keys == SharedKeys::Routed);
            let (state, name) = match routed {
                Some(("app", name)) => (self.shared_mut(&Scope::app(&session.app)), name),
                Some(("user", name)) => {
                    (self.shared_mut(&Scope::user(&session.app, &session.user)), name)
                }
                _ => (&mut self.session_mut(session).expect("the caller checked").state, &key[..]),
            };
            match value {
                Some(value) => state.insert(name.to_owned(), value.clone()),
                None => state.remove(name),
            };
        }
    }

    /// A session with its state and times, and nothing else.
    fn header(&self, key: &SessionKey, stored: &StoredSession) -> Session {
        let mut state = stored.state.clone();
        let scopes = [("app", Scope::app(&key.app)), ("user", Scope::user(&key.app, &key.user))];
        for (prefix, scope) in scopes {
            for (name, value) in self.shared.get(&scope).into_iter().flat_map(|s| &s.values) {
                state.insert(format!("{prefix}:{name}"), value.clone());
            }
        }
        Session {
            app: key.app.clone(),
            user: key.user.clone(),
            id: key.id.clone(),
            state,
            created_at: stored.created_at,
            updated_at: stored.updated_at(&self.dialect),
            ..Session::default()
        }
    }

    fn get(&self, key: &SessionKey, window: &Window) -> Option<Session> {
        let stored = self.sessions.get(key)?;
        Some(Session {
            events: stored.window(window, &self.dialect),
            summaries: stored.summaries.clone(),
            tracks: stored.tracks.clone(),
            ..self.header(key, stored)
        })
    }

    fn list(&self, owner: &UserKey, page: Option<Page>) -> Vec<Session> {
        let from_first = self.sessions.range(SessionKey::new(&owner.app, &owner.user, "")..);
        let mut owned: Vec<_> = from_first
            .take_while(|(key, _)| key.app == owner.app && key.user == owner.user)
            .collect();
        owned.sort_by_key(|(_, stored)| (stored.updated_at(&self.dialect), stored.touched));
        if self.dialect.list_order != ListOrder::OldestFirst {
            owned.reverse();
        }
        let Page { offset, limit } = page.unwrap_or(Page { offset: 0, limit: usize::MAX });
        let listed = owned.into_iter().skip(offset).take(limit).map(|(key, stored)| {
            let mut session = self.header(key, stored);
            if self.dialect.list_events == ListEvents::With {
                session.events = stored.window(&Window::default(), &self.dialect);
            }
            session
        });
        listed.collect()
    }

    fn session_mut(&mut self, key: &SessionKey) -> Result<&mut StoredSession> {
        let session = self.sessions.get_mut(key).map(Arc::make_mut);
        session.ok_or_else(|| Error::new(ErrorKind::NotFound, "the session does not exist"))
    }

    fn shared_mut(&mut self, scope: &Scope) -> &mut JsonMap {
        let state = self.shared.entry(scope.clone()).or_default();
        state.renewed_at = self.now;
        &mut state.values
    }

    fn memories_mut(&mut self, owner: &UserKey) -> &mut Memories {
        Arc::make_mut(self.memories.entry(owner.clone()).or_default())
    }
}

fn is_kept(dialect: &Dialect, key: &str) -> bool {
    dialect.temp_keys == TempKeys::Stored || !key.starts_with("temp:")
}
