use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Sqlite, Usage, switch_to_wal};
use crate::backends::database::{Handle, Space};
use crate::backends::sql::SqlDatabase;
use crate::contract::{Connection, LocalFuture, Provider, Result, Setup};

const AREA: &str = "replay";

/// Gives each entry a file of its own, which goes with the entry's folder.
pub struct Throwaway;

impl Provider for Throwaway {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move {
            let dir = setup.dir()?;
            let path = dir.join("replay.sqlite");
            if !path.exists() {
                // The file appears whole or not at all, whoever races for it or is killed.
                let mut draft = tempfile::NamedTempFile::new_in(&dir)?;
                draft.write_all(empty_database(&dir).await?)?;
                match draft.into_temp_path().persist_noclobber(&path) {
                    Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => {}
                    result => result?,
                }
            }
            let database = Arc::new(SqlDatabase::new(Sqlite::new(path, Usage::Throwaway)));
            Ok(Arc::new(Handle { database, space: Space::of_entry(AREA, setup) }) as _)
        })
    }
}

/// A file that has the tables and no data. Copying it is much cheaper than creating them.
async fn empty_database(dir: &Path) -> Result<&'static [u8]> {
    static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(bytes) = BYTES.get() {
        return Ok(bytes);
    }
    let path = tempfile::NamedTempFile::new_in(dir)?.into_temp_path();
    let mut link = Sqlite::new(&*path, Usage::Throwaway).open()?;
    // Each write logs every page that it touches, so small pages suit small data.
    link.connection.execute_batch("PRAGMA page_size = 1024; BEGIN")?;
    SqlDatabase::<Sqlite>::create(&mut link, AREA).await?;
    link.connection.execute_batch("COMMIT")?;
    switch_to_wal(&link.connection)?;
    drop(link);
    let bytes = std::fs::read(&path)?;
    Ok(BYTES.get_or_init(|| bytes))
}
