use std::any::Any;
use std::ffi::OsString;
use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::dialect::Dialect;
use super::error::Result;
use super::op::Op;
use super::outcome::Outcome;
use super::profile::Profile;
use super::time::Clock;

/// A boxed future that stays on the thread that made it.
pub type LocalFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// The one seam between the harness and a store. Faults, mutants and the wire are layers on it.
pub trait Connection: Send + Sync {
    /// Performs one operation.
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome>;

    /// Called before the connection is dropped.
    fn close(&self) -> LocalFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

/// Opens connections to a store.
pub trait Provider: Send + Sync {
    /// Opens one more connection to the data of `setup`, which starts out empty.
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>>;

    /// Removes the data of `setup`, once its connections are closed.
    fn remove<'a>(&'a self, _setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Called from another thread when a call on `setup` has passed its timeout. It may free
    /// what the call holds, and say what it knows about the hang.
    fn abandon(&self, _setup: &Setup) -> Option<String> {
        None
    }

    /// Called when the run is over.
    fn shutdown(&self) {}
}

/// As much as a main thread has, since some stores build large futures.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// The runtime that every store's tasks, timers and sockets live on.
///
/// It is never dropped, because that would wait for a store that hangs.
pub(crate) fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        // Entries run on the blocking threads, and one that hangs keeps its thread for good.
        builder.max_blocking_threads(1 << 20).thread_stack_size(STACK_BYTES);
        builder.enable_all().thread_name("replay-store").build().expect("threads can be started")
    });
    &RUNTIME
}

/// Drives a store's future on this thread. Unlike tokio's own, it lets the store block.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let _context = runtime().enter();
    pollster::block_on(future)
}

/// How to start a program that serves a store over the wire protocol.
#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    pub argv: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub dir: Option<PathBuf>,
}

/// What one test entry gives a store to open itself with. All its connections get the same one.
#[derive(Clone)]
pub struct Setup {
    /// Unique to the entry: `replay_<run>_<entry>`, in lower-case letters, digits and `_`.
    pub namespace: String,
    /// The clock to use if the profile says `injected_clock`.
    pub clock: Clock,
    /// How long sessions and shared state live after their last write.
    pub ttl: Option<Duration>,
    /// The dialect that the store will be held to.
    pub dialect: Dialect,
    /// When set, the address to dial in place of [`Backend::server`], with no pooled sockets.
    pub proxy: Option<SocketAddr>,
    resources: Arc<Mutex<Resources>>,
}

#[derive(Default)]
struct Resources {
    dir: Option<PathBuf>,
    temporary: Option<TempDir>,
    values: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Default for Setup {
    /// A fresh namespace on the system's clock, with no expiry.
    fn default() -> Self {
        static RUN: LazyLock<u64> = LazyLock::new(|| {
            // The standard library keys this hasher from the operating system's randomness.
            std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) >> 16
        });
        static ENTRIES: AtomicU64 = AtomicU64::new(0);
        let entry = ENTRIES.fetch_add(1, Ordering::Relaxed);
        Self {
            namespace: format!("replay_{:012x}_{entry}", *RUN),
            clock: Clock::system(),
            ttl: None,
            dialect: Dialect::default(),
            proxy: None,
            resources: Arc::default(),
        }
    }
}

impl Setup {
    /// A private folder for the entry's files, made on first use and removed after the entry.
    pub fn dir(&self) -> Result<PathBuf> {
        let mut resources = self.resources();
        if let Some(dir) = &resources.dir {
            return Ok(dir.clone());
        }
        let temporary = TempDir::with_prefix("replay-")?;
        let dir = resources.temporary.insert(temporary).path().to_owned();
        Ok(resources.dir.insert(dir).clone())
    }

    /// Uses a folder that someone else owns as [`Setup::dir`].
    pub(crate) fn with_dir(self, dir: &Path) -> Self {
        self.resources().dir = Some(dir.to_owned());
        self
    }

    /// The entry's one value of type `T`, for in-memory data that its connections share.
    pub fn shared<T: Any + Send + Sync>(&self, create: impl FnOnce() -> T) -> Arc<T> {
        let find = |resources: &Resources| {
            resources.values.iter().find_map(|value| value.clone().downcast().ok())
        };
        if let Some(value) = find(&self.resources()) {
            return value;
        }
        // `create` may use this setup, so it runs outside the lock.
        let created = Arc::new(create());
        let mut resources = self.resources();
        find(&resources).unwrap_or_else(|| {
            resources.values.push(created.clone());
            created
        })
    }

    /// Removes the folder now, even if a hung call still holds this setup.
    pub(crate) fn remove_dir(&self) {
        self.resources().temporary = None;
    }

    fn resources(&self) -> MutexGuard<'_, Resources> {
        self.resources.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A store under test: a name, a profile and a way to open it.
#[derive(Clone)]
pub struct Backend {
    /// The first part of its entries' names.
    pub name: String,
    /// What it says about itself.
    pub profile: Profile,
    /// Opens it.
    pub provider: Arc<dyn Provider>,
    /// The `host:port` of its server. The `disconnect` mode applies if it has one.
    pub server: Option<String>,
    /// Whether the `crash` mode applies if it is durable. Each kill starts its process again.
    pub crashes: bool,
    /// The program that serves it over the wire protocol.
    pub(crate) command: Option<Launch>,
    /// It takes on whatever dialect a case requires, as only the reference can.
    pub(crate) adopts_dialect: bool,
    /// It talks to a server.
    pub(crate) remote: bool,
    /// Why it cannot run, such as a server with no URL. It then makes one ignored entry.
    pub(crate) unavailable: Option<String>,
}

impl Backend {
    /// A backend that answers on the [`Op`] seam. Most stores want [`Backend::builder`].
    pub fn new(
        name: impl Into<String>,
        profile: Profile,
        provider: impl Provider + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            profile,
            provider: Arc::new(provider),
            server: None,
            crashes: true,
            command: None,
            adopts_dialect: false,
            remote: false,
            unavailable: None,
        }
    }

    /// The same backend under another name.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("name", &self.name).finish_non_exhaustive()
    }
}
