//! Pauses, as places in the sources. They hold no text, and bind every capture of those sources.
//!
//! Only `pause` and `resume` write them, so neither waits for a capture or for its store.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::hole::{self, Hole};
use super::home::{self, Cached, Home, key, overlap};
use super::mark::Mark;
use crate::contract::{Clock, Timestamp};
use crate::import::transcript::sources::{self, Source};
use crate::import::transcript::stamp::{Stamp, is_gone};
use crate::import::transcript::{about, opencode};

#[derive(Default, Serialize, Deserialize)]
pub struct Pauses {
    pub open: Vec<Edges>,
    pub ended: Vec<Pause>,
}

/// A pause that lasts: how its sources stood when it began.
#[derive(Serialize, Deserialize)]
pub struct Edges {
    pub root: String,
    pub began: Timestamp,
    pub files: BTreeMap<String, (Stamp, Mark)>,
    /// OpenCode's items, by source and key.
    pub items: BTreeMap<String, BTreeMap<String, Stamp>>,
}

/// A pause that has ended: what was written while it lasted.
#[derive(Serialize, Deserialize)]
pub struct Pause {
    pub id: u64,
    pub began: Timestamp,
    pub holes: Vec<Hole>,
    /// The keys of OpenCode's items.
    pub items: BTreeSet<String>,
}

impl Pauses {
    /// The pauses that now cover a source.
    pub fn over<'a>(&'a self, source: &'a str) -> impl Iterator<Item = &'a Edges> {
        self.open.iter().filter(move |edges| {
            let covers = |name: String| {
                Path::new(&name).starts_with(&edges.root) || edges.files.contains_key(&name)
            };
            names(source).any(covers)
        })
    }

    /// An item that was written during a pause stays out for good: a later version may hold the same.
    pub fn bar(&self, item: &str) -> bool {
        self.ended.iter().any(|pause| pause.items.contains(item))
    }

    pub fn cover(&self, source: &str) -> bool {
        self.over(source).next().is_some()
    }
}

/// A source's own key and, since it may be a link, that of the file which it leads to.
fn names(source: &str) -> impl Iterator<Item = String> {
    let target = Path::new(source).canonicalize().ok();
    std::iter::once(source.to_owned()).chain(target.as_deref().map(key))
}

impl Edges {
    /// Where a file ended when the pause began, if it was there.
    pub fn end_of(&self, source: &str) -> Option<Mark> {
        names(source).find_map(|name| Some(self.files.get(&name)?.1))
    }

    fn measure(root: &Path, home: &Home) -> Result<Self, String> {
        let (files, items) = Default::default();
        let mut edges = Self { root: key(root), began: Clock::system().now(), files, items };
        for source in sources_at(root, home)? {
            let path = source.path();
            if let Source::OpenCode(_) = source {
                let items = opencode::open(path)?.list()?.into_iter();
                edges.items.insert(key(path), items.map(|item| (item.key(), item.stamp)).collect());
                continue;
            }
            // A file that cannot be read now counts as paused from its start, if it changes.
            let Ok(stamp) = Stamp::at(path) else { continue };
            let end = hole::edge(path).unwrap_or_default();
            edges.files.extend(names(&key(path)).map(|name| (name, (stamp, end))));
        }
        Ok(edges)
    }

    fn close(&self, home: &Home) -> Result<Pause, String> {
        let (holes, items) = Default::default();
        let mut pause = Pause { id: fastrand::u64(..), began: self.began, holes, items };
        for source in sources_at(Path::new(&self.root), home)? {
            let path = source.path();
            if let Source::OpenCode(_) = source {
                let before = self.items.get(&key(path));
                let items =
                    opencode::open(path)?.list()?.into_iter().map(|it| (it.key(), it.stamp));
                let written =
                    items.filter(|(key, stamp)| before.and_then(|all| all.get(key)) != Some(stamp));
                pause.items.extend(written.map(|(key, _)| key));
                continue;
            }
            match Hole::find(path, self.files.get(&key(path))) {
                Ok(hole) => pause.holes.extend(hole),
                Err(cause) if is_gone(&cause) => {}
                Err(cause) => return Err(about(path, format_args!("{cause}; the pause goes on"))),
            }
        }
        Ok(pause)
    }
}

/// The sources under a root that may be missing, or may have been compressed.
pub fn find(root: &Path, except: &[PathBuf]) -> Result<Vec<Source>, String> {
    let compressed = root.with_added_extension("zst");
    let Some(root) = [root, &compressed].into_iter().find(|path| path.exists()) else {
        return Ok(Vec::new());
    };
    let mut sources = sources::find(root, except)?;
    // Both forms exist while a file is being compressed.
    sources.retain(|source| {
        let path = source.path();
        path == root || !sources::has_extension(path, &["zst"]) || !path.with_extension("").exists()
    });
    Ok(sources)
}

fn sources_at(root: &Path, home: &Home) -> Result<Vec<Source>, String> {
    let mut sources = find(root, &[home::resolve(&home.0)?])?;
    sources.retain(|source| match source {
        Source::File(path) => path == root || sources::may_be_transcript(path),
        Source::OpenCode(_) => true,
    });
    Ok(sources)
}

impl Home {
    pub(super) fn pauses(&self) -> Cached<Pauses> {
        Cached::new(self.0.join("pauses.json"))
    }

    /// Keeps all that is written under `source` from now on out of every capture, until
    /// [`Home::resume`]. With no source, it pauses all that have been captured.
    ///
    /// It gives the paths that are paused by this call or were already.
    pub fn pause(&self, source: Option<&Path>) -> Result<Vec<String>, String> {
        let roots: BTreeSet<_> = match source.map(|source| self.locate(source)).transpose()? {
            // An OpenCode tree is one source.
            Some(root) => {
                [key(root.ancestors().find(|it| opencode::is_tree(it)).unwrap_or(&root))].into()
            }
            None => self.states()?.into_iter().map(|state| state.source).collect(),
        };
        if roots.is_empty() {
            return Err("nothing has been captured; name a path".to_owned());
        }
        self.change_pauses(|pauses| {
            for root in &roots {
                if !pauses.open.iter().any(|edges| edges.root == *root) {
                    pauses.open.push(Edges::measure(Path::new(root), self)?);
                }
            }
            Ok(roots.into_iter().collect())
        })
    }

    /// Ends the pauses at or under `source`, or all of them, and gives their paths.
    pub fn resume(&self, source: Option<&Path>) -> Result<Vec<String>, String> {
        let root = source.map(home::resolve).transpose()?.map(|root| key(&root));
        self.change_pauses(|pauses| {
            let is_above = |edges: &&Edges| {
                root.as_ref()
                    .is_some_and(|root| overlap(root, &edges.root) && edges.root.len() < root.len())
            };
            if let Some(above) = pauses.open.iter().find(is_above) {
                return Err(about(
                    Path::new(&above.root),
                    "this whole folder is paused; resume it",
                ));
            }
            let is_meant =
                |edges: &mut Edges| root.as_ref().is_none_or(|root| overlap(root, &edges.root));
            let ending: Vec<_> = pauses.open.extract_if(.., is_meant).collect();
            for edges in &ending {
                pauses.ended.push(edges.close(self)?);
            }
            Ok(ending.into_iter().map(|edges| edges.root).collect())
        })
    }

    fn change_pauses<T>(
        &self,
        change: impl FnOnce(&mut Pauses) -> Result<T, String>,
    ) -> Result<T, String> {
        let _lock = home::lock(&self.0)?;
        let mut pauses = self.pauses();
        pauses.refresh()?;
        let result = change(&mut pauses.content)?;
        pauses.save().map(|()| result)
    }
}
