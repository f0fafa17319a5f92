//! All that one capture remembers between runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::batch::{Batch, session_key};
use super::gap::Gap;
use super::home::{self, Home};
use super::{file, items};
use crate::contract::{SessionKey, Timestamp};
use crate::import::transcript::stamp::is_gone;
use crate::import::transcript::{Format, about};

pub const FILE: &str = "cursor.json";
pub const MAX_RETRIES: u32 = 5;

/// The store has every gap. This many of the latest are also kept here, to show in the status.
const LISTED_GAPS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub source: String,
    pub store: String,
    pub files: BTreeMap<String, file::Cursor>,
    pub shelves: BTreeMap<String, items::Cursor>,
    pub pending: Option<Pending>,
    pub unfilled: Vec<Unfilled>,
    /// The gaps that nothing can fill.
    pub gaps: Vec<Gap>,
    pub unlisted_gaps: usize,
    /// A session that the store has acknowledged lately.
    pub witness: Option<SessionKey>,
}

/// Writes that the store has not acknowledged, and where their source's cursor goes once it has.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    pub source: String,
    pub batch: Batch,
    pub advance: Advance,
    pub retries: u32,
    pub due: Timestamp,
    pub error: String,
}

#[derive(Serialize, Deserialize)]
pub enum Advance {
    File(Box<file::Cursor>),
    Items(items::Cursor),
}

/// A gap whose writes wait in a file of their own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unfilled {
    pub source: String,
    pub gap: Gap,
    pub is_recorded: bool,
}

impl State {
    pub fn advance(&mut self, source: String, advance: Advance) {
        match advance {
            Advance::File(cursor) => drop(self.files.insert(source, *cursor)),
            Advance::Items(change) => self.shelves.entry(source).or_default().apply(change),
        }
    }

    /// Gives `false` for one that is listed already.
    pub fn list(&mut self, gap: &Gap) -> bool {
        if self.gaps.iter().any(|old| old.id == gap.id && old.session == gap.session) {
            return false;
        }
        if self.gaps.len() == LISTED_GAPS {
            self.gaps.remove(0);
            self.unlisted_gaps += 1;
        }
        self.gaps.push(gap.clone());
        true
    }

    /// Sessions that the store should hold. None if it has never acknowledged a write.
    pub fn sessions(&self) -> impl Iterator<Item = SessionKey> {
        let readers = self.files.values().filter_map(|cursor| cursor.reader.as_ref());
        let of_files = readers.map(|reader| session_key(reader.format, &reader.conversation));
        let seen = self.shelves.values().flat_map(|cursor| cursor.seen.values());
        let of_items = seen
            .filter_map(|seen| Some(session_key(Format::OpenCode, &seen.header.as_ref()?.session)));
        self.witness
            .clone()
            .into_iter()
            .chain(of_files)
            .chain(of_items)
            .filter(|_| self.witness.is_some())
    }
}

impl Home {
    /// A source's one name. It may be missing if it was captured before, and writes may be left.
    pub(super) fn locate(&self, source: &Path) -> Result<PathBuf, String> {
        let root = home::resolve(source)?;
        if root.exists() || self.states()?.iter().any(|state| state.source == home::key(&root)) {
            return Ok(root);
        }
        Err(about(source, "there is no such file or folder"))
    }

    pub(super) fn states(&self) -> Result<Vec<State>, String> {
        let captures = self.captures();
        let folders: Vec<_> = match fs::read_dir(&captures).and_then(Iterator::collect) {
            Err(cause) if is_gone(&cause) => Vec::new(),
            listed => listed.map_err(|cause| about(&captures, cause))?,
        };
        let files = folders.iter().map(|folder| folder.path().join(FILE));

        let mut states = files
            .filter(|path| path.exists())
            .map(|path| home::load(&path))
            .collect::<Result<Vec<State>, _>>()?;
        states.sort_by(|a, b| (&a.source, &a.store).cmp(&(&b.source, &b.store)));
        Ok(states)
    }
}
