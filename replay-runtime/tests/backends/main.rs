//! The built-in stores, on the connection seam. Those on servers run where their variable is set.

#![cfg(feature = "sqlite")]

mod agreement;
mod interruptions;
mod kept;
mod neighbours;
mod opening;
mod operations;
mod owner;

use std::process::Command;
use std::sync::Arc;

use replay_runtime::backends;
use replay_runtime::contract::{
    Backend, Connection, Event, JsonMap, Op, Outcome, SessionKey, Setup, block_on,
};

/// The URLs of the servers that this build can reach.
fn server_urls() -> Vec<String> {
    let servers = [
        (cfg!(feature = "postgres"), "REPLAY_POSTGRES_URL"),
        (cfg!(feature = "redis"), "REPLAY_REDIS_URL"),
        (cfg!(feature = "mysql"), "REPLAY_MYSQL_URL"),
    ];
    let built = servers.into_iter().filter(|(built, _)| *built);
    built.filter_map(|(_, variable)| std::env::var(variable).ok()).collect()
}

/// For a test that has nothing to check without them.
fn required_server_urls() -> Vec<String> {
    let urls = server_urls();
    assert_eq!(urls.len(), 3, "this needs tests/with-servers and all three server features");
    urls
}

/// Runs the calling test alone, in another process.
fn this_test() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([
        "--exact",
        "--nocapture",
        "--include-ignored",
        std::thread::current().name().unwrap(),
    ]);
    command
}

/// A test run of its own on one backend, which ends when this is dropped.
struct Run {
    backend: Backend,
    name: String,
}

impl Run {
    fn at(url: &str) -> Self {
        let name = format!("replay_{:012x}", fastrand::u64(..1 << 48));
        Self { backend: backends::from_url(url).unwrap(), name }
    }

    /// SQLite and each server.
    fn on_every_store() -> impl Iterator<Item = Self> {
        std::iter::once("sqlite".to_owned()).chain(server_urls()).map(|url| Self::at(&url))
    }

    fn entry(&self) -> Setup {
        let mut setup = Setup::default();
        setup.namespace = format!("{}_{}", self.name, fastrand::u64(..));
        setup
    }

    fn connect(&self, setup: &Setup) -> Arc<dyn Connection> {
        block_on(self.backend.provider.connect(setup)).unwrap()
    }
}

fn call(store: &dyn Connection, op: &Op) -> Outcome {
    block_on(store.call(op))
}

#[track_caller]
fn succeed(store: &dyn Connection, op: &Op) {
    assert_eq!(call(store, op).error(), None, "{}", op.name());
}

fn chat() -> SessionKey {
    SessionKey::new("app", "user", "chat")
}

fn create() -> Op {
    Op::CreateSession { session: chat(), state: Default::default() }
}

/// An event that also sets a key of the session's state and one of the user's.
fn append(id: &str) -> Op {
    let state_delta = [(id.to_owned(), 1.into()), (format!("user:{id}"), 1.into())];
    let state_delta = state_delta.into_iter().collect();
    Op::AppendEvent {
        session: chat(),
        event: Event { id: id.into(), state_delta, ..Event::user(id) },
    }
}

/// The ids of the events in the chat, after checking that its state has their deltas and no others.
#[track_caller]
fn appended(store: &dyn Connection) -> Vec<String> {
    let outcome = call(store, &Op::get(chat()));
    let Outcome::Session(Some(session)) = outcome else { panic!("{outcome:?}") };
    let deltas = session.events.iter().flat_map(|event| event.state_delta.clone());
    assert_eq!(session.state, deltas.collect::<JsonMap>());
    session.events.into_iter().map(|event| event.id).collect()
}
