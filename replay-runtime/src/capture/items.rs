//! Reads the items that an OpenCode tree or database has gained, around its pauses.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::batch::{Batch, session_key};
use super::file::{PAUSED, is_settled};
use super::gap::{Gap, Position, Reason};
use super::mark::digest;
use super::pauses::{Pause, Pauses};
use crate::contract::Timestamp;
use crate::import::transcript::Format;
use crate::import::transcript::opencode::{self, Header, Item, Kind, Progress, Reading, Shelf};
use crate::import::transcript::stamp::Stamp;

/// A file that has been unreadable for this long is damaged, not half written.
const HALF_WRITTEN: Duration = Duration::from_secs(60);

/// Text that began this long ago and never ended was interrupted, and is stored as it stands.
const STREAMING: Duration = Duration::from_secs(600);

/// Also a change to a cursor, which holds only what is new.
#[derive(Default, Serialize, Deserialize)]
pub struct Cursor {
    pub seen: BTreeMap<String, Seen>,
    /// The pauses that have their gaps.
    recorded: BTreeSet<u64>,
    /// A database and its log, when all in them had been seen.
    stamps: Option<[Stamp; 2]>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    pub stamp: Stamp,
    /// The digest of what was stored for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stored: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<Header>,
    /// It is not handled. It is read again when it changes, or at this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_until: Option<Timestamp>,
}

impl Cursor {
    pub fn apply(&mut self, change: Self) {
        self.seen.extend(change.seen);
        self.recorded.extend(change.recorded);
        self.stamps = change.stamps;
    }

    pub fn has_handled(&self, item: &Item) -> bool {
        self.seen
            .get(&item.key())
            .is_some_and(|seen| seen.stamp == item.stamp && seen.waits_until.is_none())
    }

    pub fn is_empty(&self) -> bool {
        self.seen.is_empty() && self.recorded.is_empty() && self.stamps.is_none()
    }

    pub fn is_current(&self, stamps: Option<[Stamp; 2]>, now: Timestamp) -> bool {
        stamps.is_some()
            && self.stamps == stamps
            && !self.seen.values().any(|seen| seen.is_due(now))
    }
}

impl Seen {
    fn is_due(&self, now: Timestamp) -> bool {
        self.waits_until.is_some_and(|time| time <= now)
    }
}

/// What shows that a database has not been written to. A tree has nothing of the kind.
pub fn database_stamps(path: &Path) -> Option<[Stamp; 2]> {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let stamps = [path, Path::new(&log)].map(|path| Stamp::at(path).unwrap_or_default());
    (path.is_file() && stamps.into_iter().all(is_settled)).then_some(stamps)
}

/// One reading of all that is new.
pub struct Scan<'a> {
    shelf: &'a dyn Shelf,
    source: &'a str,
    pauses: &'a Pauses,
    now: Timestamp,
    readings: Box<dyn Iterator<Item = Result<Reading, String>> + 'a>,
    /// What the cursor had for the items that are read again.
    before: HashMap<String, Seen>,
    /// The names of the messages that are half written.
    awaited: HashSet<String>,
    /// The gaps of pauses, each with the time at which it belongs.
    gaps: Vec<(Timestamp, Gap)>,
    /// What the cursor gains at the end. None once it has.
    last: Option<Cursor>,
    pub parsed: usize,
}

impl<'a> Scan<'a> {
    pub fn begin(
        shelf: &'a dyn Shelf,
        source: &'a str,
        cursor: &Cursor,
        pauses: &'a Pauses,
        stamps: Option<[Stamp; 2]>,
        now: Timestamp,
    ) -> Result<Self, String> {
        let mut items = shelf.list()?;
        let headers = || cursor.seen.values().filter_map(|seen| seen.header.as_ref());
        let stamps = stamps.filter(|_| !pauses.cover(source));
        let (mut last, mut gaps) = (Cursor { stamps, ..Cursor::default() }, Vec::new());
        for pause in pauses.ended.iter().filter(|pause| !cursor.recorded.contains(&pause.id)) {
            last.recorded.insert(pause.id);
            gaps.extend(
                pause_gaps(pause, shelf, &items, headers())
                    .into_iter()
                    .map(|gap| (pause.began, gap)),
            );
        }
        let mut waiting: BTreeMap<_, _> =
            cursor.seen.iter().filter(|(_, seen)| seen.waits_until.is_some()).collect();
        let (mut before, mut awaited) = (HashMap::new(), HashSet::new());
        items.retain(|item| {
            let key = item.key();
            let seen = cursor.seen.get(&key);
            if !pauses.bar(&key) {
                waiting.remove(&key);
            }
            if let Some(seen) = seen.filter(|seen| seen.stamp == item.stamp && !seen.is_due(now)) {
                if item.kind == Kind::Message && seen.waits_until.is_some() {
                    awaited.insert(item.name.clone());
                }
                return false;
            }
            before.extend(seen.map(|seen| (key, seen.clone())));
            !is_paused(pauses, source, item)
        });
        // What was removed or paused before it was finished is waited for no longer.
        for (key, seen) in waiting {
            let given_up = Seen { stamp: Stamp::default(), waits_until: None, ..seen.clone() };
            last.seen.insert(key.clone(), given_up);
        }
        let known = headers().take(if items.is_empty() { 0 } else { usize::MAX }).cloned();
        let readings = Box::new(opencode::read(shelf, items, known.collect())?);
        Ok(Self {
            shelf,
            source,
            pauses,
            now,
            readings,
            before,
            awaited,
            gaps,
            last: Some(last),
            parsed: 0,
        })
    }

    /// The next writes, and what the cursor gains once the store has taken them.
    pub fn next(&mut self) -> Result<Option<(Batch, Cursor)>, String> {
        let (mut batch, mut change) = (Batch::default(), Cursor::default());
        while !batch.is_full() {
            let Some(reading) = self.readings.next().transpose()? else {
                let Some(last) = self.last.take() else { return Ok(None) };
                change.apply(last);
                self.gaps
                    .drain(..)
                    .for_each(|(time, gap)| batch.add_gap(gap.session.clone(), gap, time));
                break;
            };
            self.parsed += 1;
            // It may have been written between the listing and the reading.
            if !is_paused(self.pauses, self.source, &reading.item) {
                let key = reading.item.key();
                change.seen.extend(self.handle(reading, &key, &mut batch).map(|seen| (key, seen)));
            }
        }
        Ok(Some((batch, change)))
    }

    fn handle(&mut self, reading: Reading, key: &str, batch: &mut Batch) -> Option<Seen> {
        let Reading { item, session, entries, gaps, header, progress, is_orphan } = reading;
        if is_orphan && self.awaited.contains(&item.owner) {
            return None;
        }
        let before = self.before.remove(key).unwrap_or_default();
        let written = Timestamp::from_nanos(item.stamp.modified);
        let waits_until = match progress {
            _ if entries.is_empty() => Some(written + HALF_WRITTEN),
            Progress::Whole => None,
            Progress::Streaming(start) => Some(start + STREAMING),
            Progress::Running => Some(Timestamp::from_nanos(i64::MAX)),
        };
        let waits_until = waits_until.filter(|time| *time > self.now);
        let mut seen = Seen {
            stamp: item.stamp,
            stored: before.stored,
            header: header.or(before.header),
            waits_until,
        };
        if waits_until.is_some() {
            self.awaited.extend((item.kind == Kind::Message).then_some(item.name));
            return Some(seen);
        }
        let session = session_key(Format::OpenCode, &session);
        let earlier =
            self.gaps.extract_if(.., |(time, gap)| gap.session == session && *time < written);
        earlier.for_each(|(time, gap)| batch.add_gap(session.clone(), gap, time));
        let source = position(self.shelf, &item);
        for (bytes, cause) in gaps {
            let identity = [key.as_bytes(), cause.as_bytes()];
            let gap =
                Gap::new(Reason::Damaged, &identity, Position { bytes, ..source.clone() }, &cause);
            batch.add_gap(session.clone(), gap, written);
        }
        // OpenCode rewrites records for its own bookkeeping. Only what was said makes a new event.
        let said: Vec<_> =
            entries.iter().map(|it| (&it.event.tag, &it.event.parts, &it.event.response)).collect();
        let content = digest(&[key.as_bytes(), json!(said).to_string().as_bytes()]);
        let is_interim =
            seen.stored.is_some() && seen.header.as_ref().is_some_and(|it| !it.is_over);
        if !entries.is_empty() && !is_interim && seen.stored.replace(content) != Some(content) {
            entries
                .into_iter()
                .for_each(|entry| batch.add(session.clone(), entry, &source, content));
        }
        Some(seen)
    }
}

fn is_paused(pauses: &Pauses, source: &str, item: &Item) -> bool {
    let key = item.key();
    let mut at_edges = pauses.over(source).map(|edges| edges.items.get(source)?.get(&key));
    at_edges.any(|stamp| stamp != Some(&item.stamp)) || pauses.bar(&key)
}

fn position(shelf: &dyn Shelf, item: &Item) -> Position {
    Position { file: shelf.place(item), line: 1, offset: 0, bytes: item.stamp.length }
}

/// One for each session that was written to.
fn pause_gaps<'a>(
    pause: &Pause,
    shelf: &dyn Shelf,
    items: &[Item],
    headers: impl Iterator<Item = &'a Header>,
) -> Vec<Gap> {
    let listed = items
        .iter()
        .filter(|item| item.kind == Kind::Message)
        .map(|item| (&item.name, &item.owner));
    let sessions: HashMap<_, _> = listed.chain(headers.map(|it| (&it.id, &it.session))).collect();
    let mut paused: Vec<_> =
        items.iter().filter(|item| pause.items.contains(&item.key())).collect();
    paused.sort_by_key(|item| (item.kind, &item.owner, &item.name));
    let last_written =
        paused.iter().rfind(|item| item.kind == Kind::Message).map(|item| &item.owner);
    let mut gaps = BTreeMap::<_, Gap>::new();
    for item in paused {
        let session = match item.kind {
            Kind::Session => &item.name,
            Kind::Message => &item.owner,
            Kind::Part => {
                sessions.get(&item.owner).copied().or(last_written).unwrap_or(&item.owner)
            }
        };
        let source = position(shelf, item);
        let gap =
            gaps.entry(session).and_modify(|gap| gap.source.extend(&source)).or_insert_with(|| {
                let gap = Gap::new(Reason::Paused, &[&pause.id.to_le_bytes()], source, PAUSED);
                Gap { session: session_key(Format::OpenCode, session), ..gap }
            });
        gap.records += 1;
    }
    gaps.into_values().collect()
}
