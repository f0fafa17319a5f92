//! What a mutant is, and the ways in which its defect can be written.

use serde_json::Value;

use super::store::Store;
use crate::contract::{Event, Memory, MemoryQuery, Op, Outcome, Part, Session, SessionKey, Window};

/// A store with one realistic defect.
pub struct Mutant {
    /// The last part of `mutant::<name>`.
    pub name: &'static str,
    pub(super) doc: &'static str,
    pub(super) module: &'static str,
    /// `operation/kind/path`, as in a cause. Each part may list alternatives with `|`, and an
    /// alternative that ends in `*` is a prefix.
    pub(super) place: &'static str,
    /// A dialect switch that the store has set and does not declare.
    pub(super) undeclared: &'static [(&'static str, &'static str)],
    pub(super) defect: Defect,
}

impl Mutant {
    /// What is wrong with it, in a sentence.
    pub(crate) fn description(&self) -> &'static str {
        self.doc.trim()
    }

    /// The module of the standard suite that it is about, such as `ordering`.
    pub fn subject(&self) -> &'static str {
        self.module.rsplit("::").next().unwrap_or_default()
    }

    /// Whether a difference with this cause lies where the defect does.
    pub fn lies_at(&self, cause: &str) -> bool {
        let mut found = cause.splitn(4, '/').skip(1);
        self.place.split('/').all(|part| {
            let fits = |found: &str, wanted: &str| match wanted.strip_suffix('*') {
                Some(prefix) => found.starts_with(prefix),
                None => found == wanted,
            };
            found.next().is_some_and(|found| part.split('|').any(|wanted| fits(found, wanted)))
        })
    }
}

pub enum Defect {
    /// Nothing beyond its undeclared switch.
    Switch,
    /// Changes each event before it is stored.
    Writing(fn(&mut Event)),
    /// Acknowledges these events and does not store them.
    Dropping(fn(&Event) -> bool),
    /// Changes each part of an event before it is stored.
    Parts(fn(&mut Part)),
    /// Changes each text in a message before it is stored.
    Text(fn(&str) -> String),
    /// Changes each value that is written to state, at every depth.
    Json(fn(&mut Value)),
    /// Changes each operation before the store sees it.
    Request(fn(&mut Op)),
    /// Changes each session that a get returns.
    Reading(fn(&mut Session)),
    /// Changes the window of each get.
    Window(fn(&mut Window)),
    /// Changes each search.
    Query(fn(&mut MemoryQuery)),
    /// Changes each list of sessions.
    Listing(fn(&mut Vec<Session>)),
    /// Changes each list of a user's memories.
    Recalling(fn(&mut Vec<Memory>)),
    /// Changes each answer.
    Answer(fn(&Store, &Op, &mut Outcome)),
    /// Takes two sessions for one if this gives them the same name.
    Naming(fn(&SessionKey) -> String),
    /// Does this just before each call.
    Before(fn(&mut Store, &Op)),
    /// Does this just after each call that succeeds.
    After(fn(&mut Store, &Op)),
    /// Answers a call itself, or leaves it to the store.
    Instead(fn(&mut Store, &Op) -> Option<Outcome>),
    /// Commits this before the rest of a write, so that a cancel can leave the store with it alone.
    Torn(fn(&mut Store, &Op)),
    /// As `Instead`, in a store that reads and writes with no lock. It is given the writes of
    /// others that came between the two.
    Racing(fn(&mut Store, &Op, &[Op]) -> Option<Outcome>),
    /// Does this when a connection closes.
    Closing(fn(&mut Store)),
}

/// Declares a file's `MUTANTS`: `name at "place", with switch: value { defect }`.
macro_rules! mutants {
    ($(
        #[doc = $doc:literal]
        $name:ident at $place:literal $(, with $switch:ident: $value:ident)? { $defect:expr }
    )*) => {
        pub static MUTANTS: &[crate::mutants::Mutant] = {
            use crate::mutants::mutant::Defect::*;
            &[$(crate::mutants::Mutant {
                name: stringify!($name),
                doc: $doc,
                module: module_path!(),
                place: $place,
                undeclared: &[$(crate::contract::dialect::names::$switch::$value)?],
                defect: $defect,
            }),*]
        };
    };
}
