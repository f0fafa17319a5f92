//! The SQLite driver.

mod throwaway;

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, ToSql, params_from_iter};

pub use self::throwaway::Throwaway;
use super::SqlDatabase;
use super::driver::{
    Access, Cell, Driver, Link, Param, Row, Syntax, on_conflict_update, wrong_type,
};
use crate::backends::database::Database;
use crate::backends::database::Intent;
use crate::contract::Result;

/// A file that a user named.
pub fn database(path: &Path, intent: Intent) -> Arc<dyn Database> {
    let usage = if intent == Intent::Create { Usage::Create } else { Usage::Existing };
    Arc::new(SqlDatabase::new(Sqlite::new(path, usage)))
}

struct Sqlite {
    path: PathBuf,
    usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    /// Replay's own file, which must survive its process but not the machine.
    Throwaway,
    /// A user's file, which is created if it is missing.
    Create,
    /// A user's file, which must exist.
    Existing,
}

impl Sqlite {
    fn new(path: impl Into<PathBuf>, usage: Usage) -> Self {
        Self { path: path.into(), usage }
    }

    fn open(&self) -> Result<SqliteLink> {
        // SQLite gives `:memory:` and `file:` a meaning, but no absolute path starts with them.
        let path = std::path::absolute(&self.path)?;
        match self.usage {
            Usage::Throwaway => {}
            Usage::Create => create_private(&path)?,
            Usage::Existing => path.metadata().map(|_| ())?,
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        #[allow(unused_mut, reason = "the latest versions of rusqlite need it")]
        let mut connection = Connection::open_with_flags(&path, flags)?;
        connection.busy_handler(Some(wait_for_lock))?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, true)?;
        if self.usage == Usage::Throwaway {
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            connection.execute_batch("PRAGMA synchronous = OFF")?;
        } else {
            connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
            // 16 MB: a batch that outgrows the cache writes its index pages again and again.
            connection.execute_batch("PRAGMA cache_size = -16000")?;
        }
        // The journal mode is stored in the file, so it is ours to choose only in an empty one.
        if self.usage == Usage::Create && path.metadata()?.len() == 0 {
            // Capture appends in bulk, where large pages mean fewer writes and rarer checkpoints.
            connection.execute_batch("PRAGMA page_size = 16384")?;
            switch_to_wal(&connection)?;
        }
        Ok(SqliteLink { connection, path, hold: None })
    }
}

/// SQLite gives its log files the permissions of the database.
fn create_private(path: &Path) -> io::Result<()> {
    // Closing a file drops all of the process's locks on it, SQLite's included. So an existing one
    // is never opened here, and no thread goes on to lock a new one until it is closed.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = CREATING.lock();
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Gives up after about a minute. SQLite's own handler soon sleeps 100 ms at a time.
fn wait_for_lock(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_micros(if attempts < 100 { 100 } else { 1000 }));
    attempts < 60_000
}

/// When two connections switch at once, SQLite fails one without calling its busy handler.
fn switch_to_wal(connection: &Connection) -> rusqlite::Result<()> {
    let mut attempts = 0;
    loop {
        let result = connection.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(()));
        let code = result.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if code != Some(ErrorCode::DatabaseBusy) || !wait_for_lock(attempts) {
            return result;
        }
        attempts += 1;
    }
}

impl Driver for Sqlite {
    type Link = SqliteLink;

    const SYNTAX: Syntax = Syntax {
        serial: "INTEGER PRIMARY KEY",
        key: "TEXT",
        text: "TEXT",
        table_options: "",
        or_replace: on_conflict_update,
        or_skip: "ON CONFLICT DO NOTHING",
        tables: "SELECT name FROM sqlite_master WHERE type = 'table'",
    };

    async fn dial(&self) -> Result<SqliteLink> {
        self.open()
    }
}

struct SqliteLink {
    connection: Connection,
    path: PathBuf,
    hold: Option<File>,
}

impl SqliteLink {
    /// An empty file beside the database, on which each user of the area has a shared lock.
    fn hold_file(&self, area: &str) -> Result<PathBuf> {
        Ok(self.path.canonicalize()?.with_added_extension(area))
    }
}

impl Link for SqliteLink {
    /// A writer has the whole file to itself and a reader has a snapshot, so no name is needed.
    async fn begin(&mut self, _lock: &str, access: Access) -> Result<()> {
        let sql = if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" };
        self.execute(sql, &[]).await.map(drop)
    }

    async fn commit(&mut self, _lock: &str) -> Result<()> {
        self.execute("COMMIT", &[]).await.map(drop)
    }

    async fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<u64> {
        Ok(self.connection.prepare_cached(sql)?.execute(bind(params))? as u64)
    }

    async fn query(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Vec<Row>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let width = statement.column_count();
        let rows = statement.query_and_then(bind(params), |row| {
            let cells = (0..width).map(|column| match row.get_ref(column)? {
                ValueRef::Integer(number) => Ok(Cell::Int(number)),
                ValueRef::Text(bytes) => Ok(Cell::Bytes(bytes.to_vec())),
                _ => Err(wrong_type()),
            });
            cells.collect::<Result<_>>().map(Row)
        });
        rows?.collect()
    }

    async fn hold(&mut self, area: &str) -> Result<()> {
        Ok(self.hold.insert(File::create(self.hold_file(area)?)?).lock_shared()?)
    }

    async fn release(&mut self, _area: &str) -> Result<()> {
        Ok(self.hold.as_ref().map_or(Ok(()), File::unlock)?)
    }

    async fn is_held(&mut self, area: &str) -> Result<bool> {
        match File::open(self.hold_file(area)?).map(|file| file.try_lock()) {
            Ok(Ok(())) => Ok(false),
            Ok(Err(TryLockError::WouldBlock)) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error.into()),
        }
    }

    fn forget(&mut self, area: &str) -> Result<()> {
        match std::fs::remove_file(self.hold_file(area)?) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }
}

fn bind<'a>(params: &'a [Param<'_>]) -> impl Params + 'a {
    params_from_iter(params.iter().map(|param| match param {
        Param::Int(number) => number as &dyn ToSql,
        Param::Key(text) | Param::Text(text) => text,
    }))
}
