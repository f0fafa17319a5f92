//! What a namespace costs, and whether reading the end of a session depends on its length.
//!
//! The servers are measured where their variables are set, as under `tests/with-servers`.

use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use clap::Parser;
use replay_cases as _;
use replay_runtime::contract::{
    Connection, Event, LocalFuture, Op, Outcome, Provider, Result, SessionKey, Setup, Window,
    block_on,
};
use replay_runtime::{Backend, Flags, Runner, backends};

use crate::measure::{ratio, time};

pub fn run() {
    for name in ["inmemory", "sqlite", "postgres", "redis", "mysql"] {
        match backends::from_url(name) {
            Ok(backend) if backend.server.is_some() => {
                namespaces(backend.clone());
                last_events(&backend);
            }
            Ok(backend) => last_events(&backend),
            Err(cause) => println!("{name}: not measured, because {cause}"),
        }
    }
}

/// Adds up the time spent on anything but operations, the run's tables included.
struct Timed {
    inner: Arc<dyn Provider>,
    spent: Arc<Mutex<Duration>>,
}

impl Timed {
    async fn count<T>(&self, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let result = work.await;
        *self.spent.lock().unwrap() += started.elapsed();
        result
    }
}

impl Provider for Timed {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(self.count(self.inner.connect(setup)))
    }

    fn remove<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        Box::pin(self.count(self.inner.remove(setup)))
    }

    fn shutdown(&self) {
        *self.spent.lock().unwrap() += time(|| self.inner.shutdown());
    }
}

fn namespaces(mut backend: Backend) {
    let label = format!("{}: namespaces / a clean run of the suite", backend.name);
    let spent = Arc::default();
    backend.provider = Arc::new(Timed { inner: backend.provider, spent: Arc::clone(&spent) });
    let flags = Flags::parse_from(["replay", "--test-threads=1", "::clean"]);
    let whole = time(|| {
        assert_eq!(Runner::new().backend(backend).run_as_command(flags), ExitCode::SUCCESS);
    });
    ratio(&label, 0.2, 1, || *spent.lock().unwrap(), || whole);
}

fn last_events(backend: &Backend) {
    let session = SessionKey::new("app", "user", "chat");
    let fill = |count: usize| {
        let setup = Setup::default();
        let store = block_on(backend.provider.connect(&setup)).unwrap();
        let create = Op::CreateSession { session: session.clone(), state: Default::default() };
        let appends = (0..count).map(|index| Op::AppendEvent {
            session: session.clone(),
            event: Event { id: format!("{index:06}"), ..Event::user("What is the weather like?") },
        });
        for op in std::iter::once(create).chain(appends) {
            assert_eq!(block_on(store.call(&op)).error(), None);
        }
        (store, setup)
    };
    let window = Window { recent: Some(10), ..Window::default() };
    let last_ten = Op::GetSession { session: session.clone(), window };
    let read = |store: &dyn Connection| {
        time(|| match block_on(store.call(&last_ten)) {
            Outcome::Session(Some(session)) if session.events.len() == 10 => session,
            other => panic!("{other:?}"),
        })
    };
    let short = fill(100);
    // A server settles on its plans now, and they must still be right once the tables have grown.
    // A scan would slow both sessions alike, so the short one is also measured before that.
    let before = (0..20).map(|_| read(&*short.0)).sum::<Duration>() / 20;
    let long = fill(100_000);
    let label = format!("{}: the last 10 of 100,000 events / of 100", backend.name);
    ratio(&label, 2.0, 101, || read(&*long.0), || before.min(read(&*short.0)));
}
