//! What an agent remembers about a user.

use replay_runtime::replay_case;

replay_case! {
    /// Memories are listed newest first, and a search finds the one that matches.
    case write_read_search {
        let ann = user("ann");
        ann.add_memory("Likes green tea", topics: ["drinks"]);
        wait(30ms);
        ann.add_memory("Lives in Lyon");
        expect ann.memories[*].text == ["Lives in Lyon", "Likes green tea"];
        let hits = ann.search("green tea");
        expect hits[*].text == ["Likes green tea"];
    }

    /// A memory can be added once, updated in part, deleted, and cleared with the rest.
    case lifecycle {
        let ann = user("ann");
        let tea = ann.add_memory("Likes tea", topics: ["drinks"]);
        let city = ann.add_memory("Lives in Lyon");
        ann.add_memory("Lives in Lyon");
        ann.update_memory(tea, text: "Likes coffee");
        expect tea.topics == ["drinks"];
        ann.delete_memory(city);
        expect ann.memories[*].text == ["Likes coffee"];
        ann.clear_memories();
        expect ann.memories.is_empty();
    }

    /// Two episodes with one text are two memories, and each keeps its time, place and people.
    case episodic {
        let ann = user("ann");
        let may = ann.add_memory(
            "Went hiking", kind: episode, event_time: "2024-05-01T09:00:00Z", location: "Vercors",
            participants: ["Bob"],
        );
        ann.add_memory(
            "Went hiking", kind: episode, event_time: "2024-08-01T09:00:00Z", location: "Jura",
        );
        expect ann.memories.len() == 2;
        expect may.event_time == "2024-05-01T09:00:00Z";
        expect may.participants == ["Bob"];
    }

    /// Memories are listed newest first, whatever their texts and event times.
    case newest_first {
        let ann = user("ann");
        ann.add_memory("b", event_time: 30s);
        wait(30ms);
        ann.add_memory("c", event_time: 10s);
        wait(30ms);
        ann.add_memory("a", event_time: 20s);
        expect ann.memories[*].text == ["a", "c", "b"];
    }

    /// An update moves a memory to the front, and leaves its created time.
    case update_moves_to_front {
        let ann = user("ann");
        let tea = ann.add_memory("Likes tea");
        wait(30ms);
        ann.add_memory("Lives in Lyon");
        wait(30ms);
        ann.update_memory(tea, text: "Likes coffee");
        expect ann.memories[*].text == ["Likes coffee", "Lives in Lyon"];
    }

    /// Adding a memory again keeps one, with the newer topics.
    case added_twice {
        let ann = user("ann");
        ann.add_memory("Likes tea", topics: ["drinks"]);
        ann.add_memory("Likes tea", topics: ["habits"]);
        expect ann.memories[*].topics == [["habits"]];
    }

    /// Texts that differ only in case, accent or spacing are different memories.
    case similar_texts {
        let ann = user("ann");
        for text in ["Knows Rene", "knows rene", "Knows René", "Knows  Rene"] {
            ann.add_memory(text);
        }
        expect ann.memories.len() == 4;
    }

    /// Each part of an episode's metadata is a part of its identity.
    case identity {
        let ann = user("ann");
        ann.add_memory("Dinner", kind: episode, event_time: 1s);
        ann.add_memory("Dinner", kind: episode, event_time: 2s);
        ann.add_memory("Dinner", kind: episode, event_time: 1s, location: "Lyon");
        ann.add_memory("Dinner", kind: episode, event_time: 1s, participants: ["a", "b"]);
        ann.add_memory("Dinner", kind: episode, event_time: 1s, participants: ["a,b"]);
        expect ann.memories.len() == 5;
    }

    /// An update keeps every field that it does not name.
    case update_keeps_the_rest {
        let ann = user("ann");
        let hike = ann.add_memory(
            "Hiked", topics: ["sport", "alps"], kind: episode, event_time: 1s,
            participants: ["Bob"], location: "Jura", metadata: { "km": 12 },
        );
        ann.update_memory(hike, text: "Hiked far");
        ann.update_memory(hike, location: "Vercors");
        expect hike.text == "Hiked far";
        expect hike.kind == "episode";
        expect hike.participants == ["Bob"];
        expect hike.metadata == { "km": 12 };
    }

    /// What an update names is replaced whole, even with nothing.
    case update_replaces_whole {
        let ann = user("ann");
        let hike = ann.add_memory(
            "Hiked", topics: ["sport"], location: "Jura", metadata: { "km": 12, "rain": true },
        );
        ann.update_memory(hike, topics: [], location: "", metadata: { "km": 14 });
        expect hike.topics.is_empty();
        expect hike.location == "";
        expect hike.metadata == { "km": 14 };
    }

    /// The text that a memory had before an update can be added as a new memory.
    case old_text_is_free_again {
        let ann = user("ann");
        let drink = ann.add_memory("Likes tea");
        ann.update_memory(drink, text: "Likes coffee");
        wait(30ms);
        ann.add_memory("Likes tea");
        expect ann.memories[*].text == ["Likes tea", "Likes coffee"];
    }

    /// Deleting one memory leaves the rest in their order.
    case delete_keeps_the_order {
        let ann = user("ann");
        ann.add_memory("a");
        let middle = ann.add_memory("b");
        wait(30ms);
        ann.add_memory("c");
        ann.delete_memory(middle);
        expect ann.memories[*].text == ["c", "a"];
    }

    /// A deleted memory can be deleted again, and no update brings it back.
    case deleted_stays_deleted {
        let ann = user("ann");
        let tea = ann.add_memory("Likes tea");
        ann.delete_memory(tea);
        ann.delete_memory(tea);
        ann.update_memory(tea, text: "Likes coffee", fails: not_found);
        expect ann.memories.is_empty();
    }

    /// A memory can be added again after a delete and after a clear.
    case added_again_after_removal {
        let ann = user("ann");
        let tea = ann.add_memory("Likes tea", topics: ["old"]);
        ann.delete_memory(tea);
        ann.add_memory("Likes tea");
        expect ann.memories[*].topics == [[]];
        ann.clear_memories();
        ann.add_memory("Likes tea");
        expect ann.memories.len() == 1;
    }

    /// Clearing memories leaves the user's sessions and state.
    case clear_takes_only_memories {
        let ann = user("ann");
        let chat = session("s", user: "ann", state: { "user:name": "Ann" });
        ann.add_memory("Likes tea");
        ann.clear_memories();
        expect chat.state == { "user:name": "Ann" };
    }
}
