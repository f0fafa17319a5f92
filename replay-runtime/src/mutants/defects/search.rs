//! Memory search.

use std::time::Duration;

use crate::backends::rank;
use crate::contract::{Memory, Op, Outcome};

mutants! {
    /// The index is never filled.
    search_finds_nothing at "search_memories/missing/memories[*]" {
        Instead(|_, op| {
            matches!(op, Op::SearchMemories { .. }).then(|| Outcome::Memories(Vec::new()))
        })
    }

    /// A distance is sorted as if it were a score.
    search_worst_first at "search_memories/moved/memories[*]" {
        Answer(|_, op, answer| {
            if let (Op::SearchMemories { .. }, Outcome::Memories(hits)) = (op, answer) {
                hits.reverse();
            }
        })
    }

    /// A limit of zero is taken for no limit.
    search_limit_zero_ignored at "search_memories/extra/memories[*]" {
        Query(|query| {
            query.limit = query.limit.filter(|limit| *limit > 0);
        })
    }

    /// The kind is not passed on to the index.
    search_ignores_kind at "search_memories/missing|extra/memories[*]" {
        Query(|query| query.kind = None)
    }

    /// The end of a time range is exclusive.
    search_range_excludes_end at "search_memories/missing/memories[*]" {
        Query(|query| {
            query.until = query.until.map(|time| time - Duration::from_nanos(1));
        })
    }

    /// The tokeniser knows only ASCII.
    search_drops_other_scripts at "search_memories/missing/memories[*]" {
        Query(|query| query.text.retain(|c| c.is_ascii()))
    }

    /// One index serves all users, with no filter.
    search_ignores_owner at "search_memories/extra/memories[*]" {
        Answer(|store, op, answer| {
            let (Op::SearchMemories { owner, query }, Outcome::Memories(hits)) = (op, answer)
            else {
                return;
            };
            let other = store.owners().find(|other| *other != owner);
            let theirs = other.into_iter().flat_map(|other| store.memories(other));
            hits.extend(rank(
                query,
                theirs.map(|memory| Memory { id: format!("their-{}", memory.id), ..memory }),
            ));
        })
    }

    /// A delete or an update leaves the old text in the index.
    search_index_is_stale at "search_memories/extra/memories[*]" {
        Answer(|store, op, answer| {
            let (Op::SearchMemories { owner, query }, Outcome::Memories(hits)) = (op, answer)
            else {
                return;
            };
            let kept = store.memories(owner);
            let gone = store.history().filter_map(|old| match old {
                Op::AddMemory { owner: by, memory }
                    if by == owner && !kept.iter().any(|kept| kept.text == memory.text) =>
                {
                    Some(Memory { id: "stale".to_owned(), ..memory.clone() })
                }
                _ => None,
            });
            hits.extend(rank(query, gone));
        })
    }
}
