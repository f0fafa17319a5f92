use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use replay_cases as _;
use replay_runtime::contract::dialect::{PartialEvents, SameEventId};
use replay_runtime::contract::{
    Capability, Clock, Error, ErrorKind, Event, JsonMap, Result, Session, SessionKey, Store, Window,
};
use replay_runtime::{Backend, Runner};

struct MapStore {
    sessions: Arc<Mutex<HashMap<SessionKey, Session>>>,
    clock: Clock,
}

impl Store for MapStore {
    async fn create_session(&self, key: &SessionKey, _state: &JsonMap) -> Result<Session> {
        let mut sessions = self.sessions.lock()?;
        if sessions.contains_key(key) {
            return Err(Error::new(ErrorKind::AlreadyExists, "the session exists"));
        }
        let (SessionKey { app, user, id }, now) = (key.clone(), self.clock.now());
        let new = Session { app, user, id, created_at: now, updated_at: now, ..Session::default() };
        sessions.insert(key.clone(), new.clone());
        Ok(new)
    }

    async fn get_session(&self, key: &SessionKey, _window: &Window) -> Result<Option<Session>> {
        Ok(self.sessions.lock()?.get(key).cloned())
    }

    async fn delete_session(&self, key: &SessionKey) -> Result<()> {
        self.sessions.lock()?.remove(key);
        Ok(())
    }

    async fn append_event(&self, key: &SessionKey, event: &Event) -> Result<()> {
        let mut sessions = self.sessions.lock()?;
        let missing = Error::new(ErrorKind::NotFound, "no such session");
        let session = sessions.get_mut(key).ok_or(missing)?;
        session.events.push(event.clone());
        session.updated_at = self.clock.now();
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    let backend = Backend::builder("map", |setup| async move {
        Ok(MapStore { sessions: setup.shared(Mutex::default), clock: setup.clock })
    })
    .with([Capability::Shared])
    .blocking()
    .profile(|profile| {
        profile.injected_clock = true;
        profile.dialect.same_event_id = SameEventId::Appended;
        profile.dialect.partial_events = PartialEvents::Stored;
    });
    Runner::new().backend(backend.build()).run()
}
