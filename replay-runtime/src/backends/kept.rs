use std::sync::Arc;

use super::database::{Handle, Intent, Space};
use super::location::Location;
use crate::contract::{
    Clock, Connection, Error, ErrorKind, Op, Outcome, Profile, Result, SessionKey,
};

const KEPT: &str = "replay_kept";

/// A store that a user keeps: on the system's clock, with no expiry, and never removed.
pub struct KeptStore {
    handle: Arc<Handle>,
    profile: Profile,
    /// What tells a store on a server from others. It holds no password.
    #[cfg_attr(not(feature = "transcripts"), allow(dead_code))]
    pub(crate) server_identity: Option<String>,
}

/// Opens the kept store at `url`, and creates it if there is none.
///
/// A new SQLite file is private to the user, and each write is synced to disk.
pub async fn open(url: &str) -> Result<KeptStore> {
    KeptStore::open(url, Intent::Create).await
}

/// Opens the kept store at `url`. If there is none, that is an error and nothing is created.
pub async fn open_existing(url: &str) -> Result<KeptStore> {
    KeptStore::open(url, Intent::Existing).await
}

impl KeptStore {
    async fn open(url: &str, intent: Intent) -> Result<Self> {
        let location = Location::named(url)?;
        let database = location.database(intent, None)?;
        let prepared = async {
            if intent == Intent::Existing && !database.areas().await?.iter().any(|a| a == KEPT) {
                return Err(Error::new(ErrorKind::NotFound, "Replay has stored nothing there"));
            }
            database.prepare(KEPT).await
        };
        prepared.await.map_err(|error| location.cannot_open(error))?;
        let space =
            Space { area: KEPT.into(), namespace: KEPT.into(), clock: Clock::system(), ttl: None };
        let profile = Profile { injected_clock: false, ..location.profile() };
        let server_identity = match &location {
            Location::Server(url) => Some(url.identity()),
            Location::Sqlite(_) => None,
        };
        Ok(Self { handle: Arc::new(Handle { database, space }), profile, server_identity })
    }

    /// Performs one operation at a time.
    pub fn connection(&self) -> Arc<dyn Connection> {
        self.handle.clone()
    }

    /// What the store says about itself.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The keys of all its sessions, by app, user and id.
    pub async fn session_keys(&self) -> Result<Vec<SessionKey>> {
        let mut keys = self.handle.database.session_keys(&self.handle.space).await?;
        keys.sort();
        Ok(keys)
    }

    #[cfg(feature = "transcripts")]
    pub(crate) async fn events_from(
        &self,
        session: &SessionKey,
        cursor: usize,
    ) -> Result<(Vec<crate::contract::Event>, usize)> {
        self.handle.database.events_from(&self.handle.space, session, cursor).await
    }

    /// Performs `ops` in order, in one transaction, and gives an outcome for each.
    ///
    /// One that is refused, as with `already_exists` or `conflict`, changes nothing and does not
    /// stop the rest. After an error all of them were performed, or none.
    pub async fn perform(&self, ops: &[Op]) -> Result<Vec<Outcome>> {
        self.handle.database.perform(&self.handle.space, ops).await
    }
}
