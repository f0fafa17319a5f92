use super::driver::Link;
use super::driver::Param::{Int, Key, Text};
use super::transaction::{Transaction, owner_key};
use crate::backends::semantics::{Refusal, encode, fresh_id};
use crate::contract::{Memory, MemoryPatch, Result, UserKey};

/// What a memory's twins are looked up by. Many episodes may share a text.
fn wording(memory: &Memory) -> String {
    encode(&(&memory.text, memory.event_time))
}

impl<L: Link> Transaction<'_, L> {
    pub async fn add_memory(&mut self, owner: &UserKey, memory: &Memory) -> Result<String> {
        let key = owner_key(&owner.app, &owner.user);
        let wording = wording(memory);
        let params = [self.namespace, Key(&key), Key(&wording)];
        let candidates: Vec<Memory> = self.records(&self.sql.memories_worded, &params).await?;
        let twin = candidates.into_iter().find(|old| {
            old.kind == memory.kind
                && old.event_time == memory.event_time
                && old.participants == memory.participants
                && old.location == memory.location
                && old.metadata == memory.metadata
        });
        match twin {
            Some(twin) if twin.topics == memory.topics => Ok(twin.id),
            Some(twin) => {
                self.delete_memory(owner, &twin.id).await?;
                self.insert_newest(Memory { topics: memory.topics.clone(), ..twin }).await
            }
            None => {
                let UserKey { app, user } = owner.clone();
                let (id, created_at) = (fresh_id(), self.now);
                let new = Memory { id, app, user, created_at, score: None, ..memory.clone() };
                self.insert_newest(new).await
            }
        }
    }

    pub async fn update_memory(
        &mut self,
        owner: &UserKey,
        id: &str,
        patch: &MemoryPatch,
    ) -> Result<String> {
        fn set<T: Clone>(field: &mut T, new: &Option<T>) {
            if let Some(new) = new {
                field.clone_from(new);
            }
        }
        let key = owner_key(&owner.app, &owner.user);
        let params = [self.namespace, Key(&key), Key(id)];
        let found = self.records(&self.sql.find_memory, &params).await?.pop();
        let mut memory: Memory = found.ok_or(Refusal::NoMemory)?;
        set(&mut memory.text, &patch.text);
        set(&mut memory.topics, &patch.topics);
        set(&mut memory.kind, &patch.kind);
        set(&mut memory.event_time, &patch.event_time.map(Some));
        set(&mut memory.participants, &patch.participants);
        set(&mut memory.location, &patch.location);
        set(&mut memory.metadata, &patch.metadata);
        self.delete_memory(owner, id).await?;
        self.insert_newest(memory).await
    }

    async fn insert_newest(&mut self, mut memory: Memory) -> Result<String> {
        memory.updated_at = self.now;
        let (key, body) = (owner_key(&memory.app, &memory.user), encode(&memory));
        let last = self.number(&self.sql.last_memory_turn, &[self.namespace, Key(&key)]).await?;
        let turn = Int(last.map_or(0, |last| last + 1));
        let wording = wording(&memory);
        let row = [self.namespace, Key(&key), turn, Key(&memory.id), Key(&wording), Text(&body)];
        self.execute(&self.sql.insert_memory, &row).await?;
        Ok(memory.id)
    }

    pub async fn delete_memory(&mut self, owner: &UserKey, id: &str) -> Result<()> {
        let key = owner_key(&owner.app, &owner.user);
        self.execute(&self.sql.delete_memory, &[self.namespace, Key(&key), Key(id)]).await
    }

    pub async fn clear_memories(&mut self, owner: &UserKey) -> Result<()> {
        let key = owner_key(&owner.app, &owner.user);
        self.execute(&self.sql.clear_memories, &[self.namespace, Key(&key)]).await
    }

    pub async fn list_memories(&mut self, owner: &UserKey) -> Result<Vec<Memory>> {
        let key = owner_key(&owner.app, &owner.user);
        self.records(&self.sql.all_memories, &[self.namespace, Key(&key)]).await
    }
}
