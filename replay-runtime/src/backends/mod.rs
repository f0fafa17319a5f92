//! The built-in stores.

// What the drivers share is unused in a build that lacks some of them.
#![cfg_attr(
    not(all(feature = "sqlite", feature = "postgres", feature = "redis", feature = "mysql")),
    allow(dead_code)
)]

mod database;
pub(crate) mod inmemory;
mod kept;
mod location;
#[cfg(any(feature = "postgres", feature = "redis", feature = "mysql"))]
mod network;
mod pool;
#[cfg(feature = "redis")]
mod redis;
mod runs;
pub(crate) mod search;
mod semantics;
#[cfg(any(feature = "sqlite", feature = "postgres", feature = "mysql"))]
mod sql;
mod url;

use std::sync::Arc;

pub use inmemory::inmemory;
pub use kept::{KeptStore, open, open_existing};
pub use runs::{leftovers, remove_leftovers};
pub use search::rank;

use self::location::Location;
use self::url::Product;
use crate::contract::{
    Backend, Connection, Error, ErrorKind, LocalFuture, Provider, Result, Setup,
};

/// SQLite, with a throwaway file for each entry.
#[cfg(feature = "sqlite")]
pub fn sqlite() -> Backend {
    let profile = crate::contract::Profile { blocking: true, ..semantics::full_profile() };
    Backend::new("sqlite", profile, sql::sqlite::Throwaway)
}

/// The PostgreSQL server at `REPLAY_POSTGRES_URL`. It is skipped if that is not set.
pub fn postgres() -> Backend {
    server(Product::Postgres)
}

/// The Redis server at `REPLAY_REDIS_URL`. It is skipped if that is not set.
pub fn redis() -> Backend {
    server(Product::Redis)
}

/// The MySQL or MariaDB server at `REPLAY_MYSQL_URL`. It is skipped if that is not set.
pub fn mysql() -> Backend {
    server(Product::Mysql)
}

/// A built-in backend by its name or URL. A run touches nothing there but its own tables or keys.
///
/// The names are `inmemory`, `sqlite`, `postgres`, `redis` and `mysql`. A server that is asked for
/// by name must have its variable set.
pub fn from_url(text: &str) -> Result<Backend, String> {
    match text {
        "inmemory" => Ok(inmemory()),
        #[cfg(feature = "sqlite")]
        "sqlite" => Ok(sqlite()),
        #[cfg(not(feature = "sqlite"))]
        "sqlite" => Err("this program was built without the Cargo feature `sqlite`".to_owned()),
        _ if text.contains(':') || Product::named(text).is_some() => {
            Location::named(text).map(at).map_err(|error| error.message)
        }
        _ => Err("a backend is inmemory, sqlite, postgres, redis, mysql or a URL".to_owned()),
    }
}

fn at(location: Location) -> Backend {
    let (remote, server) = match &location {
        Location::Sqlite(_) => (false, None),
        Location::Server(url) => (true, url.address.clone()),
    };
    let (name, profile) = (location.name(), location.profile());
    Backend { remote, server, ..Backend::new(name, profile, runs::Runs::new(location)) }
}

fn server(product: Product) -> Backend {
    let closed = |cause| Backend {
        remote: true,
        ..Backend::new(product.name(), semantics::full_profile(), Closed(cause))
    };
    match product.url() {
        Ok(Some(url)) => at(Location::Server(url)),
        Ok(None) => Backend { unavailable: Some(product.unset()), ..closed(product.unset()) },
        Err(cause) => closed(cause),
    }
}

/// A store that cannot be opened, and why.
struct Closed(String);

impl Provider for Closed {
    fn connect<'a>(&'a self, _: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async { Err(Error::new(ErrorKind::Invalid, &self.0)) })
    }
}
