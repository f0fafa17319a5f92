use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use super::database::{Database, Intent};
use super::semantics::full_profile;
use super::url::{Product, ServerUrl};
use crate::contract::text::visible;
use crate::contract::{Error, ErrorKind, Profile, Result};

/// Where a database is. Its text form has no password.
pub enum Location {
    Sqlite(PathBuf),
    Server(ServerUrl),
}

impl Location {
    /// Reads a URL, or the name of a server whose URL is in its variable.
    pub fn named(text: &str) -> Result<Self> {
        let location = match (Product::named(text), text.strip_prefix("sqlite:")) {
            (Some(product), _) => product.url().and_then(|url| url.ok_or_else(|| product.unset())),
            (_, Some(path)) => return Self::sqlite(path),
            _ => ServerUrl::parse(text),
        };
        location.map(Self::Server).map_err(|cause| Error::new(ErrorKind::Invalid, cause))
    }

    fn sqlite(path: &str) -> Result<Self> {
        let fault = match path {
            "" | ":memory:" => "names no file",
            // Libraries disagree on whether `sqlite:///a` is `a` or `/a`.
            _ if path.starts_with("//") => "has `//` before its path, which is ambiguous",
            _ if path.starts_with("~/") => "starts with `~`, which only a shell understands",
            _ => return Ok(Self::Sqlite(path.into())),
        };
        let forms = "write sqlite:relative/file.db or sqlite:/absolute/file.db";
        Err(Error::new(ErrorKind::Invalid, format!("the SQLite URL {fault}; {forms}")))
    }

    /// The name of its backend, and of the Cargo feature that builds it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "sqlite",
            Self::Server(url) => url.product.name(),
        }
    }

    pub fn profile(&self) -> Profile {
        Profile { blocking: matches!(self, Self::Sqlite(_)), ..full_profile() }
    }

    /// A client that has not connected yet. It dials `proxy` in place of the server, if given one.
    #[allow(unused_variables, reason = "each argument is for some features only")]
    pub fn database(&self, intent: Intent, proxy: Option<SocketAddr>) -> Result<Arc<dyn Database>> {
        let database: Result<Arc<dyn Database>> = match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite(path) => Ok(super::sql::sqlite::database(path, intent)),
            #[cfg(feature = "postgres")]
            Self::Server(url) if url.product == Product::Postgres => {
                super::sql::postgres::database(&url.secret, proxy)
            }
            #[cfg(feature = "redis")]
            Self::Server(url) if url.product == Product::Redis => {
                super::redis::database(&url.secret, proxy)
            }
            #[cfg(feature = "mysql")]
            Self::Server(url) if url.product == Product::Mysql => {
                super::sql::mysql::database(&url.secret, proxy)
            }
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                format!("this program was built without the Cargo feature `{}`", self.name()),
            )),
        };
        database.map_err(|cause| self.cannot_open(cause))
    }

    pub fn cannot_open(&self, cause: Error) -> Error {
        Error::new(cause.kind, format!("cannot open {self}: {}", cause.message))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "sqlite:{}", visible(&path.to_string_lossy())),
            Self::Server(ServerUrl { address: Some(address), .. }) => {
                write!(f, "{} at {}", self.name(), visible(address))
            }
            Self::Server(_) => f.write_str(self.name()),
        }
    }
}
