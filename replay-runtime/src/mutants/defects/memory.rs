//! Memories.

use std::collections::HashSet;

use crate::contract::{Memory, MemoryKind, Op, Outcome};
use crate::mutants::store::failure;

mutants! {
    /// A new memory replaces an old one that resembles it, here by its first word.
    memory_dropped at "list_memories/missing/memories[*]" {
        Recalling(|memories| {
            memories.dedup_by(|a, b| a.text.split(' ').next() == b.text.split(' ').next());
        })
    }

    /// A memory's text is lower-cased for searching, and the original is not kept.
    memory_text_changed at "list_memories/changed/memories[*].text" {
        Recalling(|memories| {
            memories.iter_mut().for_each(|memory| memory.text = memory.text.to_lowercase());
        })
    }

    /// A join with the topics gives a memory once for each.
    memory_duplicated at "list_memories/duplicated/memories[*]" {
        Recalling(|memories| {
            let rows = |memory: &Memory| vec![memory.clone(); memory.topics.len().max(1)];
            *memories = memories.iter().flat_map(rows).collect();
        })
    }

    /// Each add is an insert, so a memory that is sent again is there twice.
    repeated_memory_added_again at "list_memories/extra/memories[*]" {
        Answer(|store, op, answer| {
            let (Op::ListMemories { .. }, Outcome::Memories(memories)) = (op, answer) else {
                return;
            };
            let writes: Vec<_> =
                store.history().filter(|old| old.subject() == op.subject()).collect();
            for pair in writes.windows(2).filter(|pair| pair[0] == pair[1]) {
                let Op::AddMemory { memory: sent, .. } = pair[0] else { continue };
                let kept = memories.iter().find(|kept| kept.text == sent.text).cloned();
                memories
                    .extend(kept.map(|kept| Memory { id: format!("{}-again", kept.id), ..kept }));
            }
        })
    }

    /// Memories are listed oldest first.
    memories_reversed at "list_memories/moved/memories[*]" {
        Recalling(|memories| memories.reverse())
    }

    /// Removing one item rebuilds the list of the rest backwards.
    delete_reverses_the_rest at "list_memories/moved/memories[*]" {
        Answer(|store, op, answer| {
            let (Op::ListMemories { owner }, Outcome::Memories(memories)) = (op, answer) else {
                return;
            };
            if store
                .history()
                .any(|old| matches!(old, Op::DeleteMemory { owner: by, .. } if by == owner))
            {
                memories.reverse();
            }
        })
    }

    /// Removing the only item fails, as the empty rest cannot be written back.
    deleting_the_last_fails at "delete_memory/refused/error.other" {
        Instead(|store, op| {
            let Op::DeleteMemory { owner, id } = op else { return None };
            matches!(&store.memories(owner)[..], [only] if only.id == *id)
                .then(|| failure("wrong number of arguments"))
        })
    }

    /// A memory comes back without its owner.
    memory_owner_dropped at "list_memories/changed/memories[*].user" {
        Recalling(|memories| {
            memories.iter_mut().for_each(|memory| memory.user.clear());
        })
    }

    /// Every memory comes back as a fact.
    episodes_become_facts at "list_memories/changed/memories[*].kind" {
        Recalling(|memories| {
            memories.iter_mut().for_each(|memory| memory.kind = MemoryKind::Fact);
        })
    }

    /// A memory's identity is its text alone, so two episodes become one.
    episodes_merged_by_text at "list_memories/missing/memories[*]" {
        Recalling(|memories| {
            let mut seen = HashSet::new();
            memories.retain(|memory| seen.insert(memory.text.clone()));
        })
    }

    /// An update empties the topics if it does not name them.
    update_clears_unnamed_fields at "list_memories/missing/memories[*].topics[*]" {
        Request(|op| {
            if let Op::UpdateMemory { patch, .. } = op {
                patch.topics.get_or_insert_default();
            }
        })
    }

    /// An update is a delete and an insert, which gives a new created time.
    update_resets_created_time at "list_memories/clock/memories[*].created_at" {
        Recalling(|memories| {
            memories.iter_mut().for_each(|memory| memory.created_at = memory.updated_at);
        })
    }

    /// An update does not look at how many rows it changed.
    update_of_missing_memory_succeeds at "update_memory/accepted/error.not_found" {
        Answer(|_, op, answer| {
            if let Op::UpdateMemory { id, .. } = op {
                *answer = Outcome::MemoryId(id.clone());
            }
        })
    }
}
