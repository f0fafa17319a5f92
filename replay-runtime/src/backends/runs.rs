//! Test runs in a database that others use too.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;

use super::database::Intent;
use super::database::{Database, Handle, Hold, Space};
use super::location::Location;
use crate::contract::{
    Connection, Error, ErrorKind, LocalFuture, Provider, Result, Setup, block_on,
};

const CLEANUP_TIMEOUT: Duration = Duration::from_secs(30);

/// Keeps each entry in a namespace of its run's area.
pub struct Runs {
    location: Location,
    database: Result<Arc<dyn Database>>,
    /// A failure is kept too, so that a server that does not answer is waited for only once.
    joined: Mutex<BTreeMap<String, Result<Box<dyn Hold>>>>,
}

impl Runs {
    pub fn new(location: Location) -> Self {
        Self {
            database: location.database(Intent::Create, None),
            location,
            joined: Mutex::default(),
        }
    }

    async fn join(&self, setup: &Setup) -> Result<Handle> {
        let (database, area) = (self.database.clone()?, area_of(&setup.namespace)?);
        let mut joined = self.joined.lock().await;
        if !joined.contains_key(area) {
            let attempt = async {
                let hold = database.hold(area).await?;
                database.prepare(area).await.map(|()| hold)
            };
            let attempt = attempt.await.map_err(|error| self.location.cannot_open(error));
            joined.insert(area.to_owned(), attempt);
        }
        joined[area].as_ref().map_err(Error::clone)?;
        Ok(Handle { database, space: Space::of_entry(area, setup) })
    }

    /// Removes the area, unless another process of the run holds it. That one will in its turn.
    async fn leave(&self, area: &str, mut hold: Box<dyn Hold>) -> Result<()> {
        // This fails if the link was cut, which has released the hold too.
        let _ = hold.release(area).await;
        // A server takes a moment to see that a process was killed.
        for pause in [1, 4, 16, 0].map(Duration::from_millis) {
            if self.database.clone()?.destroy(area).await? {
                break;
            }
            tokio::time::sleep(pause).await;
        }
        Ok(())
    }
}

impl Drop for Runs {
    fn drop(&mut self) {
        if !self.joined.get_mut().is_empty() {
            self.shutdown();
        }
    }
}

impl Provider for Runs {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async {
            let mut handle = self.join(setup).await?;
            if setup.proxy.is_some() {
                handle.database = self.location.database(Intent::Create, setup.proxy)?;
            }
            Ok(Arc::new(handle) as _)
        })
    }

    fn remove<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        Box::pin(async {
            let Handle { database, space } = self.join(setup).await?;
            database.erase(&space).await
        })
    }

    fn shutdown(&self) {
        block_on(async {
            let mut joined = self.joined.lock().await;
            for (area, hold) in std::mem::take(&mut *joined) {
                let Ok(hold) = hold else { continue };
                let left = tokio::time::timeout(CLEANUP_TIMEOUT, self.leave(&area, hold)).await;
                if let Err(Error { message, .. }) = left.map_err(Error::from).flatten() {
                    let location = &self.location;
                    eprintln!("{area} is left in {location} for `replay clean`: {message}");
                }
            }
        });
    }
}

/// The `replay_<run>` at the start of a namespace. Only such a name is ever written into SQL.
fn area_of(namespace: &str) -> Result<&str> {
    let plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    let area = namespace
        .split_at_checked("replay_".len() + RUN_DIGITS)
        .filter(|(area, entry)| is_run(area) && entry.starts_with('_') && entry.bytes().all(plain));
    area.map(|(area, _)| area).ok_or_else(|| {
        let form = format!("replay_<{RUN_DIGITS} hex digits>_<entry>");
        Error::new(ErrorKind::Invalid, format!("the namespace {namespace:?} is not {form}"))
    })
}

const RUN_DIGITS: usize = 12;

fn is_run(area: &str) -> bool {
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    area.strip_prefix("replay_")
        .is_some_and(|id| id.len() == RUN_DIGITS && id.bytes().all(is_digit))
}

/// The runs that were killed before they removed their data from the database at `url`.
///
/// Each is named by the `replay_<run>` that its tables or keys start with. Runs that are still
/// going and kept stores are never among them.
pub async fn leftovers(url: &str) -> Result<Vec<String>> {
    sweep(url, async |database, run| Ok(!database.is_held(run).await?)).await
}

/// Removes the [`leftovers`] at `url`, and names them.
pub async fn remove_leftovers(url: &str) -> Result<Vec<String>> {
    sweep(url, async |database, run| database.destroy(run).await).await
}

async fn sweep(
    url: &str,
    visit: impl AsyncFn(&dyn Database, &str) -> Result<bool>,
) -> Result<Vec<String>> {
    let location = Location::named(url)?;
    let database = location.database(Intent::Existing, None)?;
    let areas = database.areas().await.map_err(|error| location.cannot_open(error))?;
    let mut runs = Vec::new();
    for run in areas.into_iter().filter(|area| is_run(area)) {
        if visit(&*database, &run).await? {
            runs.push(run);
        }
    }
    runs.sort();
    Ok(runs)
}
