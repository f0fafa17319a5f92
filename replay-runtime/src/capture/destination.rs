use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::home::resolve;
use super::mark::digest;
use crate::backends::{self, KeptStore};
use crate::contract::dialect::{CreateExisting, SameEventId, StaleWrite};
use crate::contract::{
    Capability, Connection, Error, ErrorKind, Event, Op, Outcome, Profile, Result, Session,
    SessionKey, Window, block_on,
};

/// The store that a capture writes to.
pub struct Destination {
    /// It holds no password.
    pub(super) name: String,
    pub(super) identity: u64,
    /// Its own files, which may lie in the captured folder. Closing one would drop SQLite's locks.
    pub(super) files: Vec<PathBuf>,
    profile: Profile,
    link: Link,
}

enum Link {
    Batched(Box<KeptStore>),
    OneByOne(Arc<dyn Connection>),
}

impl Destination {
    /// The built-in store at `url`, which is created if it is missing.
    pub fn open(url: &str) -> Result<Self, String> {
        let store = Box::new(block_on(backends::open(url)).map_err(|error| error.message)?);
        let profile = store.profile().clone();
        let Some(path) = url.strip_prefix("sqlite:") else {
            let backend = backends::from_url(url)?;
            let name = format!("{} {}", backend.name, backend.server.unwrap_or_default());
            let identity = digest(&[store.server_identity.as_deref().unwrap_or(url).as_bytes()]);
            let named = Self::new(name.trim_end(), profile, Link::Batched(store))?;
            return Ok(Self { identity, ..named });
        };
        let path = resolve(Path::new(path))?;
        let files = ["", "-wal", "-shm", "-journal"].map(|ending| {
            let mut name = path.clone().into_os_string();
            name.push(ending);
            PathBuf::from(name)
        });
        let named =
            Self::new(&format!("sqlite:{}", path.display()), profile, Link::Batched(store))?;
        Ok(Self { files: files.into(), ..named })
    }

    /// Any other store. Its `name` must stay the same from run to run.
    pub fn connected(
        name: &str,
        profile: Profile,
        connection: Arc<dyn Connection>,
    ) -> Result<Self, String> {
        Self::new(name, profile, Link::OneByOne(connection))
    }

    fn new(name: &str, profile: Profile, link: Link) -> Result<Self, String> {
        let events = vec![Event { id: "id".to_owned(), ..Event::default() }];
        let mut kept = Outcome::Session(Some(Session { events, ..Session::default() }));
        profile.unsupported_fields.iter().for_each(|field| kept.erase(field));
        let keeps_ids = matches!(&kept, Outcome::Session(Some(session))
            if session.events.iter().any(|event| !event.id.is_empty()));
        if !keeps_ids || profile.dialect.same_event_id == SameEventId::Appended {
            return Err(format!(
                "{name} does not know its events by id, so a retry could store a message twice"
            ));
        }
        let identity = digest(&[name.as_bytes()]);
        Ok(Self { name: name.to_owned(), identity, files: Vec::new(), profile, link })
    }

    pub(super) fn has(&self, session: &SessionKey) -> Result<bool> {
        let recent = self.profile.has(Capability::Recent).then_some(0);
        Ok(self.read(session, Window { recent, ..Window::default() })?.is_some())
    }

    fn read(&self, session: &SessionKey, window: Window) -> Result<Option<Session>> {
        let connection = match &self.link {
            Link::Batched(store) => store.connection(),
            Link::OneByOne(connection) => connection.clone(),
        };
        super::dump::read(&*connection, session, window)
    }

    /// Writes the first `count` of `ops`, and removes those that the store now holds.
    pub(super) fn write(&self, ops: &mut Vec<Op>, count: usize) -> Result<()> {
        let mut results = Vec::with_capacity(count);
        match &self.link {
            Link::Batched(store) => {
                let outcomes = block_on(store.perform(&ops[..count]))?;
                results.extend(ops.iter().zip(outcomes).map(|(op, it)| acknowledged(op, it)));
            }
            Link::OneByOne(connection) => {
                for op in &ops[..count] {
                    results.push(self.write_one(&**connection, op));
                    if results.last().is_some_and(Result::is_err) {
                        break;
                    }
                }
            }
        }
        let mut each = results.iter();
        ops.retain(|_| each.next().is_none_or(Result::is_err));
        results.into_iter().collect()
    }

    fn write_one(&self, connection: &dyn Connection, op: &Op) -> Result<()> {
        let dialect = &self.profile.dialect;
        let is_needless = match op {
            Op::CreateSession { session, .. } => {
                dialect.create_existing == CreateExisting::Replaces && self.has(session)?
            }
            // The summary's text is in an event too.
            Op::Summarize { .. } => !self.profile.serves(op),
            _ => false,
        };
        if is_needless {
            return Ok(());
        }
        match (op, block_on(connection.call(op))) {
            // Here a conflict does not say that the event is there. Reading also ends the staleness.
            (Op::AppendEvent { session, event }, Outcome::Error(error))
                if error.kind == ErrorKind::Conflict
                    && dialect.stale_write == StaleWrite::MayConflict =>
            {
                let stored = self.read(session, Window::default())?.unwrap_or_default();
                if stored.events.iter().any(|old| old.id == event.id) { Ok(()) } else { Err(error) }
            }
            (_, outcome) => acknowledged(op, outcome),
        }
    }
}

/// An id stands for a place and a content, so one that is taken means that the record is stored.
fn acknowledged(op: &Op, outcome: Outcome) -> Result<(), Error> {
    let Outcome::Error(error) = outcome else { return Ok(()) };
    match (op, error.kind) {
        (Op::CreateSession { .. }, ErrorKind::AlreadyExists)
        | (Op::AppendEvent { .. }, ErrorKind::AlreadyExists | ErrorKind::Conflict) => Ok(()),
        _ => Err(error),
    }
}
