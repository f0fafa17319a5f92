//! Memory ids are the store's choice. They map one to one to the reference's.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::contract::{Memory, Op, Outcome, UserKey};

#[derive(Clone, Default)]
pub struct Names {
    owners: HashMap<UserKey, Pairs>,
}

#[derive(Clone, Default)]
struct Pairs {
    name_of: HashMap<String, String>,
    id_of: HashMap<String, String>,
}

impl Pairs {
    fn bind(&mut self, name: &str, id: &str) {
        if let Some(old_id) = self.id_of.insert(name.to_owned(), id.to_owned()) {
            self.name_of.remove(&old_id);
        }
        if let Some(old_name) = self.name_of.insert(id.to_owned(), name.to_owned()) {
            self.id_of.remove(&old_name);
        }
    }
}

/// Keeps an id with no partner from passing for one of the other side's.
fn unknown(id: &str) -> String {
    if id.is_empty() { String::new() } else { format!("unknown:{id}") }
}

impl Names {
    /// `op` as the reference must hear it.
    pub fn for_reference<'a>(&self, op: &'a Op) -> Cow<'a, Op> {
        self.translate(op, |pairs| &pairs.name_of)
    }

    /// An operation of the reference's as the store must hear it.
    pub fn for_store<'a>(&self, op: &'a Op) -> Cow<'a, Op> {
        self.translate(op, |pairs| &pairs.id_of)
    }

    fn translate<'a>(
        &self,
        op: &'a Op,
        map: fn(&Pairs) -> &HashMap<String, String>,
    ) -> Cow<'a, Op> {
        if !matches!(op, Op::UpdateMemory { .. } | Op::DeleteMemory { .. }) {
            return Cow::Borrowed(op);
        }
        let mut op = op.clone();
        if let Op::UpdateMemory { owner, id, .. } | Op::DeleteMemory { owner, id } = &mut op {
            let partner = self.owners.get(owner).and_then(|pairs| map(pairs).get(id));
            *id = partner.cloned().unwrap_or_else(|| unknown(id));
        }
        Cow::Owned(op)
    }

    /// The reference's name for one of the store's ids.
    pub fn name_of(&self, owner: &UserKey, id: &str) -> Option<&str> {
        self.owners.get(owner)?.name_of.get(id).map(String::as_str)
    }

    /// Learns the ids in `actual`, and replaces them with the reference's.
    pub fn rename(&mut self, op: &Op, expected: &Outcome, actual: &mut Outcome) {
        match (op, expected, actual) {
            (
                Op::AddMemory { owner, .. } | Op::UpdateMemory { owner, .. },
                Outcome::MemoryId(name),
                Outcome::MemoryId(id),
            ) => {
                let pairs = self.owners.entry(owner.clone()).or_default();
                let has_another = pairs.id_of.get(name).is_some_and(|known| known != id);
                // An update may give a memory a new id. Adding it again may not.
                if id.is_empty() || (has_another && matches!(op, Op::AddMemory { .. })) {
                    *id = unknown(id);
                } else {
                    pairs.bind(name, id);
                    id.clone_from(name);
                }
            }
            (
                Op::ListMemories { owner } | Op::SearchMemories { owner, .. },
                Outcome::Memories(expected),
                Outcome::Memories(actual),
            ) => rename_all(self.owners.entry(owner.clone()).or_default(), expected, actual),
            _ => {}
        }
    }
}

fn rename_all(pairs: &mut Pairs, expected: &[Memory], actual: &mut [Memory]) {
    let live: HashSet<&str> = expected.iter().map(|memory| &memory.id[..]).collect();
    // An add whose reply was lost left a memory whose id shows here for the first time.
    let mut unnamed: Vec<&Memory> =
        expected.iter().filter(|m| !pairs.id_of.contains_key(&m.id)).collect();
    for memory in actual.iter_mut().filter(|memory| !memory.id.is_empty()) {
        let is_known = pairs.name_of.get(&memory.id).is_some_and(|name| live.contains(&name[..]));
        if !is_known && let Some(found) = unnamed.iter().position(|m| m.text == memory.text) {
            pairs.bind(&unnamed.remove(found).id, &memory.id);
        }
        memory.id = pairs.name_of.get(&memory.id).cloned().unwrap_or_else(|| unknown(&memory.id));
    }
}
