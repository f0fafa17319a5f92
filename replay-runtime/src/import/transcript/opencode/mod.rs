//! OpenCode's sessions, messages and parts, from its tree of files or from its database.

#[cfg(feature = "sqlite")]
mod database;
mod records;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::entry::{Entry, Fields};
use super::split::{Content, split};
use super::stamp::Stamp;
use super::{Format, about};
use crate::contract::{JsonMap, Timestamp};
pub use tree::is_tree;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Session,
    Message,
    Part,
}

impl Kind {
    /// Parts come first, so that a part that is listed has its message listed too.
    const LISTING_ORDER: [Self; 3] = [Self::Part, Self::Message, Self::Session];

    /// Its folder, and its table.
    fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Message => "message",
            Self::Part => "part",
        }
    }
}

/// One file of the tree, or one row.
#[derive(Clone)]
pub struct Item {
    pub kind: Kind,
    /// The project of a session, the session of a message, or the message of a part.
    pub owner: String,
    pub name: String,
    pub stamp: Stamp,
}

impl Item {
    /// The same in the tree and in the database.
    pub fn key(&self) -> String {
        format!("{}/{}/{}", self.kind.name(), self.owner, self.name)
    }
}

/// Where the records are kept.
pub trait Shelf {
    fn list(&self) -> Result<Vec<Item>, String>;

    /// An item's JSON, or nothing if it is gone. It brings the item's stamp up to date.
    fn fetch(&self, item: &mut Item) -> Result<Option<Fetched>, String>;

    /// What to call the item in a message.
    fn place(&self, item: &Item) -> String;
}

pub struct Fetched {
    json: Vec<u8>,
    /// Fields that lie outside the JSON.
    columns: JsonMap,
}

pub fn is_database(path: &Path) -> bool {
    let mut head = [0; 16];
    let is_sqlite = File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && head == *b"SQLite format 3\0";
    #[cfg(feature = "sqlite")]
    return is_sqlite && database::Database::open(path).map_or(true, |it| it.is_opencode());
    #[cfg(not(feature = "sqlite"))]
    is_sqlite
}

pub fn open(path: &Path) -> Result<Box<dyn Shelf>, String> {
    if path.is_dir() {
        return Ok(Box::new(tree::Tree(path.to_owned())));
    }
    #[cfg(feature = "sqlite")]
    return Ok(Box::new(database::Database::open(path).map_err(|cause| about(path, cause))?));
    #[cfg(not(feature = "sqlite"))]
    Err(about(path, "reading OpenCode's database needs Replay's cargo feature `sqlite`"))
}

/// What a message's parts need to know about it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    pub session: String,
    role: String,
    agent: String,
    created: Timestamp,
    is_summary: bool,
    pub is_over: bool,
}

/// How far a part has come.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Whole,
    /// Text that began at this time, and has not ended.
    Streaming(Timestamp),
    /// A tool that has neither completed nor failed.
    Running,
}

/// An item, read.
pub struct Reading {
    pub item: Item,
    pub session: String,
    /// None if it is damaged, and two for a tool's call and result.
    pub entries: Vec<Entry>,
    /// The size and cause of each gap in it.
    pub gaps: Vec<(u64, String)>,
    /// Set for a message.
    pub header: Option<Header>,
    pub progress: Progress,
    /// It is a part whose message has not been read.
    pub is_orphan: bool,
}

/// Reads `items` by session: its record, then each message by time and id, with its parts.
///
/// `known` holds the messages that were read before. Parts are fetched one at a time.
pub fn read<'a>(
    shelf: &'a dyn Shelf,
    items: Vec<Item>,
    known: Vec<Header>,
) -> Result<impl Iterator<Item = Result<Reading, String>> + 'a, String> {
    let mut headers: HashMap<_, _> =
        known.into_iter().map(|header| (header.id.clone(), header)).collect();
    let (parts, others): (Vec<_>, _) = items.into_iter().partition(|item| item.kind == Kind::Part);
    let mut ordered = BTreeMap::new();
    for item in others {
        let Some(reading) = read_item(shelf, item, None)? else { continue };
        let header = reading.header.clone().unwrap_or_default();
        let Item { kind, name, .. } = &reading.item;
        let place = (reading.session.clone(), *kind > Kind::Session, header.created);
        if reading.header.is_some() {
            headers.insert(header.id.clone(), header.clone());
        } else if *kind == Kind::Message {
            // The parts of a damaged message still belong to its session.
            let header = Header { session: reading.session.clone(), ..Header::default() };
            headers.entry(name.clone()).or_insert(header);
        }
        ordered.insert((place, header.id, *kind, reading.item.key()), Ok(reading));
    }
    for item in parts {
        let header = headers.get(&item.owner);
        let (session, created) =
            header.map(|it| (it.session.clone(), it.created)).unwrap_or_default();
        let place = (session, true, created);
        ordered.insert((place, item.owner.clone(), item.kind, item.key()), Err(item));
    }
    // What has no time, because its message is lost, comes after all that has one.
    let (placed, lost): (Vec<_>, Vec<_>) = ordered
        .into_iter()
        .partition(|(((_, in_message, created), ..), _)| !in_message || created.nanos() != 0);
    Ok(placed.into_iter().chain(lost).filter_map(move |(_, next)| match next {
        Ok(reading) => Some(Ok(reading)),
        Err(part) => {
            let header = headers.get(&part.owner);
            read_item(shelf, part, header).transpose()
        }
    }))
}

fn read_item(
    shelf: &dyn Shelf,
    mut item: Item,
    message: Option<&Header>,
) -> Result<Option<Reading>, String> {
    let Some(Fetched { json, mut columns }) = shelf.fetch(&mut item)? else { return Ok(None) };
    let mut pieces = split(&json, Some(Format::OpenCode)).into_iter();
    let mut gaps = Vec::new();
    let mut record = match pieces.next().map(|piece| piece.content) {
        Some(Content::Record(record)) => {
            let rest = pieces.map(|piece| {
                let cause = piece.content.cause().unwrap_or("more follows the record");
                (piece.range.len() as u64, cause.to_owned())
            });
            gaps.extend(rest);
            Some(record)
        }
        other => {
            let cause = other.as_ref().map_or(Some("it is empty"), Content::cause);
            gaps.push((json.len() as u64, cause.unwrap_or("it is not a JSON object").to_owned()));
            None
        }
    };
    let fields = match &mut record {
        Some(record) => {
            record.append(&mut columns);
            record
        }
        None => &mut columns,
    };
    let named = match item.kind {
        Kind::Session => [fields.text("id"), &item.name, ""].map(str::to_owned),
        Kind::Message => [fields.take("sessionID"), item.owner.clone(), String::new()],
        Kind::Part => {
            let by_message = message.map(|header| header.session.clone()).unwrap_or_default();
            [by_message, fields.take("sessionID"), item.owner.clone()]
        }
    };
    let session = named.into_iter().find(|name| !name.is_empty()).unwrap_or_else(|| item.key());
    let (entries, header, progress) = (Vec::new(), None, Progress::Whole);
    let is_orphan = item.kind == Kind::Part && message.is_none_or(|header| header.id.is_empty());
    let mut reading = Reading { item, session, entries, gaps, header, progress, is_orphan };
    if let Some(record) = record {
        records::read(record, message, &mut reading);
    }
    Ok(Some(reading))
}
