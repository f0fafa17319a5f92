//! Finding memories.

use replay_runtime::replay_case;

replay_case! {
    /// The best match comes first, and a limit cuts the worst.
    case best_first {
        let ann = user("ann");
        for text in ["tea with milk and sugar", "green tea", "green tea daily", "coffee"] {
            ann.add_memory(text);
        }
        let all = ann.search("green tea");
        let best = ann.search("green tea", limit: 1);
        expect all[*].text == ["green tea", "green tea daily", "tea with milk and sugar"];
        expect best[*].text == ["green tea"];
    }

    /// A limit of zero is no results.
    case limit_zero {
        let ann = user("ann");
        ann.add_memory("Likes tea");
        let hits = ann.search("Likes tea", limit: 0);
        expect hits.is_empty();
    }

    /// A search finds nothing of other users or apps, and their memories use up no limit.
    case own_memories_only {
        let ann = user("a_n");
        let similar = user("ann");
        let elsewhere = user("a_n", app: "other");
        similar.add_memory("Likes tea");
        elsewhere.add_memory("Likes tea");
        ann.add_memory("Likes tea a lot");
        let hits = ann.search("Likes tea", limit: 1);
        expect hits[*].text == ["Likes tea a lot"];
    }

    /// A search keeps to one kind, and filters before it limits.
    case by_kind {
        let ann = user("ann");
        ann.add_memory("Hiking");
        ann.add_memory("Hiking in May", kind: episode, event_time: 1s);
        let episodes = ann.search("Hiking", kind: episode, limit: 1);
        let facts = ann.search("Hiking", kind: fact);
        expect episodes[*].text == ["Hiking in May"];
        expect facts[*].text == ["Hiking"];
    }

    /// A time range includes both ends, and leaves out memories with no time.
    case by_time {
        let ann = user("ann");
        ann.add_memory("Hiking");
        ann.add_memory("Hiking", kind: episode, event_time: 10s);
        ann.add_memory("Hiking", kind: episode, event_time: 20s);
        let late = ann.search("Hiking", from: 20s);
        let early = ann.search("Hiking", until: 10s);
        expect late[*].event_time == ["2020-01-01T00:00:20Z"];
        expect early[*].event_time == ["2020-01-01T00:00:10Z"];
    }

    /// A search sees an update at once.
    case after_update {
        let ann = user("ann");
        let drink = ann.add_memory("tea");
        ann.search("tea");
        ann.update_memory(drink, text: "coffee");
        let old = ann.search("tea");
        let new = ann.search("coffee");
        expect old.is_empty();
        expect new[*].text == ["coffee"];
    }

    /// A search finds nothing that was deleted or cleared.
    case after_removal {
        let ann = user("ann");
        let green = ann.add_memory("green tea");
        ann.add_memory("black tea");
        ann.delete_memory(green);
        let left = ann.search("green tea");
        ann.clear_memories();
        let none = ann.search("black tea");
        expect left[*].text == ["black tea"];
        expect none.is_empty();
    }

    /// A memory is found by its exact text, in any script and with any query syntax in it.
    case exact_text {
        let ann = user("ann");
        for text in ["喜欢绿茶", "Любит чай", "C++ (\"AND\" it's -x*:", "100%"] {
            ann.add_memory(text);
            let hits = ann.search(text);
            expect hits[*].text.contains(text);
        }
    }

    /// A search reaches the oldest of many memories, and has no limit unless it is given one.
    case among_many {
        let ann = user("ann");
        ann.add_memory("Allergic to nuts");
        for n in 0..25 { ann.add_memory(format!("Fact {n}")); }
        let oldest = ann.search("Allergic to nuts", limit: 3);
        let facts = ann.search("Fact");
        expect oldest[0].text == "Allergic to nuts";
        expect facts.len() == 25;
    }
}
