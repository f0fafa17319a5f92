//! What an agent remembers about a user.

use replay_runtime::replay_case;

replay_case! {
    /// Memories are listed newest first, and a search finds the one that matches.
    case write_read_search {
        let ann = user("ann");
        ann.add_memory("Likes green tea", topics: ["drinks"]);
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
        let may = ann.add_memory("Went hiking", kind: episode, event_time: "2024-05-01T09:00:00Z", location: "Vercors", participants: ["Bob"]);
        ann.add_memory("Went hiking", kind: episode, event_time: "2024-08-01T09:00:00Z", location: "Jura");
        expect ann.memories.len() == 2;
        expect may.event_time == "2024-05-01T09:00:00Z";
        expect may.participants == ["Bob"];
    }
}
