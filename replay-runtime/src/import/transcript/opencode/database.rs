use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use serde_json::Value;

use super::super::about;
use super::super::stamp::Stamp;
use super::{Fetched, Item, Kind, Shelf};
use crate::contract::JsonMap;

/// One read-only view of `opencode.db`, which does not change while it is open.
pub struct Database {
    path: PathBuf,
    connection: Connection,
}

impl Database {
    pub fn open(path: &Path) -> rusqlite::Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let name =
            path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        let options = if is_at_rest(path) { "?immutable=1" } else { "" };
        let connection = Connection::open_with_flags(format!("file:{name}{options}"), flags)?;
        connection.execute_batch("BEGIN")?;
        // The view is fixed by the first read.
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        Ok(Self { path: path.to_owned(), connection })
    }

    pub fn is_opencode(&self) -> bool {
        self.has(Kind::Message, "data") && self.has(Kind::Part, "message_id")
    }

    fn has(&self, kind: Kind, column: &str) -> bool {
        self.connection.prepare(&format!("SELECT {column} FROM {}", kind.name())).is_ok()
    }

    fn rows(&self, kind: Kind) -> rusqlite::Result<Vec<Item>> {
        let owner = match kind {
            Kind::Session if !self.has(kind, "id") => return Ok(Vec::new()),
            Kind::Session => "project_id",
            Kind::Message => "session_id",
            Kind::Part => "message_id",
        };
        let [owner, length, updated] = [owner, "octet_length(data)", "time_updated"]
            .map(|column| if self.has(kind, column) { column } else { "NULL" });
        let query = format!("SELECT id, {owner}, {length}, {updated} FROM {}", kind.name());
        let mut statement = self.connection.prepare(&query)?;
        let items = statement.query_map([], |row| {
            let number = |index| row.get::<_, i64>(index).unwrap_or(0);
            let modified = number(3).saturating_mul(1_000_000);
            let stamp = Stamp { length: number(2).unsigned_abs(), modified, inode: 0 };
            Ok(Item { kind, owner: row.get(1).unwrap_or_default(), name: row.get(0)?, stamp })
        })?;
        items.collect()
    }
}

/// Whether it is in WAL mode and nobody has it open. A reader would then leave two files beside it.
fn is_at_rest(path: &Path) -> bool {
    let mut header = [0; 20];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut header));
    let mut log = path.canonicalize().unwrap_or_default().into_os_string();
    log.push("-wal");
    read.is_ok() && header[19] == 2 && !Path::new(&log).exists()
}

/// A row in the shape of the tree's files.
fn fetched(row: &Row<'_>, names: &[String]) -> rusqlite::Result<Fetched> {
    let mut fetched = Fetched { json: b"{}".to_vec(), columns: JsonMap::new() };
    for (index, name) in names.iter().enumerate() {
        let value = match (name.as_str(), row.get_ref(index)?) {
            ("data", data) => {
                fetched.json = data.as_bytes().unwrap_or_default().to_vec();
                continue;
            }
            (_, ValueRef::Null) => continue,
            (_, ValueRef::Integer(number)) => Value::from(number),
            (_, ValueRef::Real(number)) => Value::from(number),
            (_, ValueRef::Text(text) | ValueRef::Blob(text)) => {
                String::from_utf8_lossy(text).into()
            }
        };
        let name = match name.as_str() {
            "session_id" => "sessionID",
            "message_id" => "messageID",
            other => other,
        };
        fetched.columns.insert(name.to_owned(), value);
    }
    Ok(fetched)
}

impl Shelf for Database {
    fn list(&self) -> Result<Vec<Item>, String> {
        let tables: rusqlite::Result<Vec<_>> =
            Kind::LISTING_ORDER.into_iter().map(|kind| self.rows(kind)).collect();
        Ok(tables.map_err(|cause| about(&self.path, cause))?.concat())
    }

    fn fetch(&self, item: &mut Item) -> Result<Option<Fetched>, String> {
        let query = format!("SELECT * FROM {} WHERE id = ?1", item.kind.name());
        let found = self.connection.prepare_cached(&query).and_then(|mut statement| {
            #[allow(clippy::useless_conversion, reason = "older versions of rusqlite give a Vec")]
            let names: Vec<_> = statement.column_names().into_iter().map(str::to_owned).collect();
            statement.query_row([&item.name], |row| fetched(row, &names)).optional()
        });
        found.map_err(|cause| about(&self.path, cause))
    }

    fn place(&self, item: &Item) -> String {
        format!("{}#{}/{}", self.path.display(), item.kind.name(), item.name)
    }
}
