//! How far each capture has come, from its files alone.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::gap::Gap;
use super::home::{self, Home, key, overlap};
use super::pauses::{self, Pauses};
use super::report::Waiting;
use super::state::State;
use crate::contract::Timestamp;
use crate::contract::text::visible;
use crate::import::transcript::opencode;
use crate::import::transcript::sources::{self, Source};
use crate::import::transcript::stamp::Stamp;

/// One source and one store.
#[derive(Debug, Serialize)]
pub struct Status {
    /// The file or folder.
    pub source: String,
    /// The store, with no password. None if the source is paused and was never captured.
    pub store: Option<String>,
    /// When the pause began, if any of the source is paused.
    pub paused_since: Option<Timestamp>,
    /// Each transcript.
    pub transcripts: Vec<Progress>,
    /// The writes that wait for a retry.
    pub waiting: Option<Waiting>,
    /// All the gaps that a later run can fill, then the latest of the others.
    pub gaps: Vec<Gap>,
    /// How many older gaps only the store lists.
    pub older_gaps: usize,
    /// How many gaps the store has yet to be told of.
    pub unrecorded_gaps: usize,
}

/// How much of one transcript is handled.
#[derive(Debug, Serialize)]
pub struct Progress {
    /// The file, tree or database.
    pub path: String,
    /// `bytes`, or `records` for OpenCode.
    pub unit: &'static str,
    /// How many are stored or covered by a gap.
    pub position: u64,
    /// How many are not.
    pub lag: u64,
}

impl Home {
    /// The captures and pauses that touch `source`, or all of them. It opens no store.
    pub fn status(&self, source: Option<&Path>) -> Result<Vec<Status>, String> {
        let root = source.map(home::resolve).transpose()?.map(|root| key(&root));
        let mut pauses = self.pauses();
        pauses.refresh()?;
        let mut states = self.states()?;
        for edges in &pauses.content.open {
            if !states.iter().any(|state| overlap(&state.source, &edges.root)) {
                states.push(State { source: edges.root.clone(), ..State::default() });
            }
        }
        states.retain(|state| root.as_ref().is_none_or(|root| overlap(root, &state.source)));
        states.into_iter().map(|state| Status::new(state, &pauses.content, self)).collect()
    }
}

impl Status {
    fn new(state: State, pauses: &Pauses, home: &Home) -> Result<Self, String> {
        let sources = pauses::find(Path::new(&state.source), &[home::resolve(&home.0)?])?;
        let transcripts =
            sources.iter().filter_map(|source| progress(source, &state, pauses)).collect();
        let over = pauses.open.iter().filter(|edges| overlap(&edges.root, &state.source));
        Ok(Self {
            paused_since: over.map(|edges| edges.began).min(),
            transcripts,
            waiting: state.pending.as_ref().map(Waiting::from),
            unrecorded_gaps: state.unfilled.iter().filter(|gap| !gap.is_recorded).count(),
            gaps: state.unfilled.into_iter().map(|it| it.gap).chain(state.gaps).collect(),
            older_gaps: state.unlisted_gaps,
            store: Some(state.store).filter(|store| !store.is_empty()),
            source: state.source,
        })
    }
}

fn progress(source: &Source, state: &State, pauses: &Pauses) -> Option<Progress> {
    let (path, name) = (source.path(), key(source.path()));
    let (unit, position, lag) = match source {
        Source::File(_) => {
            let (cursor, stamp) = (state.files.get(&name), Stamp::at(path).ok()?);
            let is_transcript = match cursor {
                Some(cursor) => cursor.refusal.is_none(),
                None => sources::may_be_transcript(path),
            };
            let cursor = is_transcript.then(|| cursor.cloned().unwrap_or_default())?;
            let lag = match stamp.length.checked_sub(cursor.reached) {
                _ if stamp == cursor.stamp => cursor.unfinished(),
                Some(grown) if !sources::has_extension(path, &["zst"]) => grown,
                _ => stamp.length,
            };
            ("bytes", cursor.reached, lag)
        }
        Source::OpenCode(_) => {
            let items = opencode::open(path).ok()?.list().ok()?;
            let handled = items.iter().filter(|item| {
                state.shelves.get(&name).is_some_and(|cursor| cursor.has_handled(item))
                    || pauses.bar(&item.key())
            });
            let handled = handled.count();
            ("records", handled as u64, (items.len() - handled) as u64)
        }
    };
    Some(Progress { path: path.display().to_string(), unit, position, lag })
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let store = self.store.as_deref().unwrap_or("no store yet");
        writeln!(f, "{} into {}", visible(&self.source), visible(store))?;
        if let Some(since) = self.paused_since {
            writeln!(f, "  paused since {}", since.truncated(std::time::Duration::from_secs(1)))?;
        }
        for Progress { path, unit, position, lag } in &self.transcripts {
            writeln!(f, "  {}: position {position}, lag {lag} {unit}", visible(path))?;
        }
        match &self.waiting {
            Some(waiting) => writeln!(f, "  writes: {waiting}")?,
            None => writeln!(f, "  writes: 0 pending")?,
        }
        write!(f, "  gaps: {}", self.gaps.len() + self.older_gaps)?;
        if self.unrecorded_gaps > 0 {
            write!(f, ", {} not yet recorded in the store", self.unrecorded_gaps)?;
        }
        self.gaps.iter().try_for_each(|gap| write!(f, "\n    {gap}"))
    }
}
