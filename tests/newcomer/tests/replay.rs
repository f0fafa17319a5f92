//! That store as a backend, beside the built-in SQLite one, with a case of the user's own.

use newcomer::Chats;
use replay_cases as _;
use replay_runtime::contract::dialect::{PartialEvents, SameEventId};
use replay_runtime::contract::{
    Capability, Error, ErrorKind, Event, JsonMap, Result, Session, SessionKey, Store, Window,
};
use replay_runtime::{Backend, Runner, backends, replay_case, serde_json};

replay_case! {
    case greeting {
        let chat = session("s");
        chat.user("Hello");
        chat.assistant("Hello to you", fault: fail_after);
        expect chat.events.len() == 2;
    }
}

struct Mine(Chats);

fn name(key: &SessionKey) -> String {
    serde_json::json!(key).to_string()
}

fn refusal(error: sqlx::Error) -> Error {
    let kind = match error.as_database_error() {
        Some(cause) if cause.is_unique_violation() => ErrorKind::AlreadyExists,
        Some(cause) if cause.is_foreign_key_violation() => ErrorKind::NotFound,
        _ => ErrorKind::Other,
    };
    Error::new(kind, error.to_string())
}

fn session(key: &SessionKey, events: Vec<Event>) -> Session {
    let SessionKey { app, user, id } = key.clone();
    Session { app, user, id, events, ..Session::default() }
}

impl Store for Mine {
    async fn create_session(&self, key: &SessionKey, _: &JsonMap) -> Result<Session> {
        self.0.create(&name(key)).await.map_err(refusal)?;
        Ok(session(key, Vec::new()))
    }

    async fn get_session(&self, key: &SessionKey, _: &Window) -> Result<Option<Session>> {
        let Some(bodies) = self.0.read(&name(key)).await? else { return Ok(None) };
        let events = bodies.iter().map(|body| Ok(serde_json::from_str(body)?));
        Ok(Some(session(key, events.collect::<Result<_>>()?)))
    }

    async fn delete_session(&self, key: &SessionKey) -> Result<()> {
        Ok(self.0.delete(&name(key)).await?)
    }

    async fn append_event(&self, key: &SessionKey, event: &Event) -> Result<()> {
        self.0.add(&name(key), &serde_json::to_string(event)?).await.map_err(refusal)
    }
}

fn main() -> std::process::ExitCode {
    let mut mine = Backend::builder("mine", |setup| async move {
        Ok(Mine(Chats::open(&setup.dir()?.join("chats.db")).await?))
    })
    .with([Capability::Durable, Capability::Shared])
    .build();
    mine.profile.dialect.same_event_id = SameEventId::Appended;
    mine.profile.dialect.partial_events = PartialEvents::Stored;
    mine.profile.unsupported_fields =
        ["created_at", "updated_at"].map(|p| p.parse().unwrap()).into();
    Runner::new().backend(mine).backend(backends::sqlite()).run()
}
