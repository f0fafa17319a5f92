use std::sync::Arc;
use std::time::Duration;

use crate::contract::{
    Clock, Connection, Error, ErrorKind, Event, LocalFuture, Op, Outcome, Result, SessionKey, Setup,
};

/// The version of the tables and keys that Replay writes.
pub const FORMAT: i64 = 1;

/// How many events [`Database::events_from`] gives at most.
pub const STRETCH: usize = 1000;

/// Whether a store that is missing may be created.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Create,
    Existing,
}

/// A file or a server that may also hold other people's data.
///
/// Replay's data lies in *areas*: the tables or keys whose names start with the area's name.
/// A test run has one area, and each of its entries has a namespace in it.
pub trait Database: Send + Sync {
    /// Creates an area if it is missing, and checks its format if it is not.
    fn prepare<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<()>>;

    /// What may be the names of areas.
    fn areas(&self) -> LocalFuture<'_, Result<Vec<String>>>;

    /// Marks an area as in use, until the hold is dropped or its process dies.
    fn hold<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<Box<dyn Hold>>>;

    fn is_held<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<bool>>;

    /// Removes an area, or gives `false` if it is held.
    fn destroy<'a>(&'a self, area: &'a str) -> LocalFuture<'a, Result<bool>>;

    /// Performs `ops` as one transaction. One that is refused changes nothing, and the rest go on.
    fn perform<'a>(
        &'a self,
        space: &'a Space,
        ops: &'a [Op],
    ) -> LocalFuture<'a, Result<Vec<Outcome>>>;

    fn session_keys<'a>(&'a self, space: &'a Space) -> LocalFuture<'a, Result<Vec<SessionKey>>>;

    /// The next events of a session, and the cursor that follows them. The first cursor is 0.
    ///
    /// Unlike a page's offset, a cursor costs the same wherever it stands.
    #[cfg_attr(not(feature = "transcripts"), allow(dead_code))]
    fn events_from<'a>(
        &'a self,
        space: &'a Space,
        session: &'a SessionKey,
        cursor: usize,
    ) -> LocalFuture<'a, Result<(Vec<Event>, usize)>>;

    /// Removes all that a namespace holds.
    fn erase<'a>(&'a self, space: &'a Space) -> LocalFuture<'a, Result<()>>;
}

pub trait Hold: Send {
    /// Lets go at once. Of a hold that is only dropped, a server learns a moment later.
    fn release<'a>(&'a mut self, area: &'a str) -> LocalFuture<'a, Result<()>>;
}

/// Where one store's data lies, and how it ages.
pub struct Space {
    pub area: String,
    pub namespace: String,
    pub clock: Clock,
    pub ttl: Option<Duration>,
}

impl Space {
    pub fn of_entry(area: &str, setup: &Setup) -> Self {
        Self {
            area: area.to_owned(),
            namespace: setup.namespace.clone(),
            clock: setup.clock.clone(),
            ttl: setup.ttl,
        }
    }
}

/// A connection to one namespace.
pub struct Handle {
    pub database: Arc<dyn Database>,
    pub space: Space,
}

impl Connection for Handle {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            let outcomes = self.database.perform(&self.space, std::slice::from_ref(op)).await;
            Outcome::of(outcomes, |mut outcomes| outcomes.remove(0))
        })
    }
}

pub fn check_format(found: i64) -> Result<()> {
    if found == FORMAT {
        return Ok(());
    }
    let message = format!("the store has format {found}, and this Replay reads format {FORMAT}");
    Err(Error::new(ErrorKind::Unsupported, message))
}
