use std::collections::{BTreeMap, HashMap};

use crate::contract::{Error, ErrorKind, Memory, MemoryPatch, Result, Timestamp, UserKey};

/// One user's memories.
#[derive(Clone, Default)]
pub struct Memories {
    /// By the number of the write that last changed each.
    by_age: BTreeMap<u64, Memory>,
    age_of: HashMap<String, u64>,
    ids_by_wording: HashMap<(String, Option<Timestamp>), Vec<String>>,
    writes: u64,
}

/// Whether adding `b` after `a` keeps one memory. Topics are no part of a memory's identity.
fn same_memory(a: &Memory, b: &Memory) -> bool {
    (&a.text, a.kind, a.event_time, &a.participants, &a.location, &a.metadata)
        == (&b.text, b.kind, b.event_time, &b.participants, &b.location, &b.metadata)
}

/// Many episodes may share a text.
fn wording(memory: &Memory) -> (String, Option<Timestamp>) {
    (memory.text.clone(), memory.event_time)
}

impl Memories {
    pub fn add(&mut self, owner: &UserKey, memory: &Memory, now: Timestamp) -> String {
        let namesakes = self.ids_by_wording.get(&wording(memory)).into_iter().flatten();
        let twins = namesakes.map(|id| self.age_of[id]);
        let newest_twin = twins.filter(|age| same_memory(&self.by_age[age], memory)).max();
        if let Some(twin) = newest_twin.map(|age| &self.by_age[&age]) {
            let id = twin.id.clone();
            if twin.topics != memory.topics {
                let patch =
                    MemoryPatch { topics: Some(memory.topics.clone()), ..Default::default() };
                self.update(&id, &patch, now).expect("the twin exists");
            }
            return id;
        }
        let id = format!("memory-{}", self.writes + 1);
        self.insert(Memory {
            id: id.clone(),
            app: owner.app.clone(),
            user: owner.user.clone(),
            created_at: now,
            updated_at: now,
            score: None,
            ..memory.clone()
        });
        id
    }

    pub fn update(&mut self, id: &str, patch: &MemoryPatch, now: Timestamp) -> Result<()> {
        let old = self.take(id);
        let old =
            old.ok_or_else(|| Error::new(ErrorKind::NotFound, "the memory does not exist"))?;
        let patch = patch.clone();
        self.insert(Memory {
            text: patch.text.unwrap_or(old.text),
            topics: patch.topics.unwrap_or(old.topics),
            kind: patch.kind.unwrap_or(old.kind),
            event_time: patch.event_time.or(old.event_time),
            participants: patch.participants.unwrap_or(old.participants),
            location: patch.location.unwrap_or(old.location),
            metadata: patch.metadata.unwrap_or(old.metadata),
            updated_at: now,
            ..old
        });
        Ok(())
    }

    pub fn delete(&mut self, id: &str) {
        self.take(id);
    }

    pub fn clear(&mut self) {
        *self = Self { writes: self.writes, ..Self::default() };
    }

    /// Newest first.
    pub fn list(&self) -> impl Iterator<Item = Memory> {
        self.by_age.values().rev().cloned()
    }

    fn insert(&mut self, memory: Memory) {
        self.writes += 1;
        self.age_of.insert(memory.id.clone(), self.writes);
        self.ids_by_wording.entry(wording(&memory)).or_default().push(memory.id.clone());
        self.by_age.insert(self.writes, memory);
    }

    fn take(&mut self, id: &str) -> Option<Memory> {
        let memory = self.by_age.remove(&self.age_of.remove(id)?)?;
        self.ids_by_wording.get_mut(&wording(&memory))?.retain(|other| other != id);
        Some(memory)
    }
}
