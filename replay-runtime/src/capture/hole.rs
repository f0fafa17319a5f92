//! What one file gained during a pause: its place, and digests that hold no text.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::home::key;
use super::mark::{Mark, Marked, digest};
use crate::contract::JsonMap;
use crate::import::transcript::Format;
use crate::import::transcript::lines::{self, Chunk, Survey};
use crate::import::transcript::split::Content;
use crate::import::transcript::stamp::Stamp;

/// A shorter start of a line is common to many records, and holds hardly more than field names.
const MIN_CUT: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct Hole {
    /// Random, and the salt of its digests.
    pub id: u64,
    pub file: String,
    pub inode: u64,
    pub start: Mark,
    pub end: Mark,
    pub records: usize,
    /// What its records are known by, if the file is rewritten and they move.
    digests: BTreeSet<u64>,
    /// The length and digest of its last line, if that was unfinished.
    cut: Option<(usize, u64)>,
}

/// Where a file will grow from: its end or, in a document, the end of its last message.
pub fn edge(path: &Path) -> io::Result<Mark> {
    let (mut input, mut end) = (lines::open(path)?, u64::MAX);
    if let Survey { format, is_document: true, .. } = lines::survey(&mut input, None)? {
        let mut chunk = Chunk::default();
        chunk.read(&mut lines::open(path)?, true)?;
        end = chunk.pieces(format).iter().map(|it| it.1.range.end as u64).max().unwrap_or(end);
    }
    Marked::open(path, Mark::default())?.skip_to(end)
}

impl Hole {
    /// All that lies past the edge that a file had when the pause began.
    pub fn find(path: &Path, before: Option<&(Stamp, Mark)>) -> io::Result<Option<Self>> {
        let stamp = Stamp::at(path)?;
        if before.is_some_and(|before| before.0 == stamp) {
            return Ok(None);
        }
        // If the old bytes have changed, nothing in the file is known to be older than the pause.
        let old_edge = before.iter().map(|before| before.1).collect();
        let start = Mark::default().confirm(path, old_edge)?.pop().unwrap_or_default();
        let Survey { format, is_document, .. } = lines::survey(&mut lines::open(path)?, None)?;
        // With no format at all, a chat message inside a cut record would pass for a record.
        let format = format.unwrap_or(Format::ClaudeCode);
        let (id, file, inode, digests) =
            (fastrand::u64(..), key(path), stamp.inode, BTreeSet::new());
        let mut hole = Self { id, file, inode, start, end: start, records: 0, digests, cut: None };
        let (mut input, mut chunk) = (Marked::open(path, Mark::default())?, Chunk::default());
        while chunk.read(&mut input, is_document)? {
            if input.mark.offset > start.offset {
                hole.note(&chunk, format, input.mark.offset - chunk.length as u64);
            }
        }
        // A document with no new message may have new fields after its list.
        let last_message = is_document.then(|| edge(path)).transpose()?;
        hole.end = last_message.filter(|end| end.offset > start.offset).unwrap_or(input.mark);
        Ok((hole.end.offset > start.offset).then_some(hole))
    }

    fn note(&mut self, chunk: &Chunk, format: Format, offset: u64) {
        for (_, piece) in chunk.pieces(Some(format)) {
            let Some(bytes) = chunk.bytes.get(piece.range.clone()) else { continue };
            match piece.content {
                _ if offset + piece.range.end as u64 <= self.start.offset => {}
                Content::Record(record) => {
                    self.digests.insert(self.identity(&record));
                    self.records += 1;
                }
                Content::Damage(_) if !chunk.is_ended => {
                    let begun = bytes.strip_prefix(b",").unwrap_or(bytes).trim_ascii_start();
                    self.cut = (begun.len() >= MIN_CUT).then(|| (begun.len(), self.digest(begun)));
                }
                _ => {}
            }
        }
    }

    /// Whether this record, which is written as `bytes`, is one that it held.
    pub fn held(&self, record: &JsonMap, bytes: &[u8]) -> bool {
        let starts_as =
            |(length, cut)| bytes.get(..length).is_some_and(|it| self.digest(it) == cut);
        self.digests.contains(&self.identity(record)) || self.cut.is_some_and(starts_as)
    }

    /// It outlasts a new layout and, if the record has a uuid, any edit.
    fn identity(&self, record: &JsonMap) -> u64 {
        let text = match record.get("uuid").and_then(|uuid| uuid.as_str()) {
            Some(uuid) => uuid.to_owned(),
            None => serde_json::json!(record).to_string(),
        };
        self.digest(text.as_bytes())
    }

    fn digest(&self, bytes: &[u8]) -> u64 {
        digest(&[&self.id.to_le_bytes(), bytes])
    }
}
