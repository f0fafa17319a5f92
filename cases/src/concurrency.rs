//! Writers that overlap.

use replay_runtime::replay_case;

replay_case! {
    /// Concurrent branches lose no event and no state, and each keeps its own order.
    case concurrent_branches {
        let chat = session("s");
        parallel {
            branch planner {
                for i in 0..10 { chat.assistant(format!("plan {i}"), state: { "plan": (i) }); }
            }
            branch coder {
                for i in 0..10 { chat.assistant(format!("code {i}"), state: { "code": (i) }); }
            }
        }
        expect chat.events.len() == 20;
        expect chat.state == { "plan": 9, "code": 9 };
    }

    /// Four writers on one session lose no event.
    case appends {
        let chat = session("s");
        chat.user("go");
        parallel {
            for writer in 0..4 {
                branch writer { for n in 0..5 { chat.assistant(format!("{writer}.{n}")); } }
            }
        }
        expect chat.events.len() == 21;
    }

    /// Writers on different sessions do not get in each other's way.
    case separate_sessions {
        let left = session("left", create: false);
        let right = session("right", create: false);
        parallel {
            branch left { left.create(); for n in 0..8 { left.user(format!("left {n}")); } }
            branch right { right.create(); for n in 0..8 { right.user(format!("right {n}")); } }
        }
        expect left.events.len() == 8;
        expect right.events.len() == 8;
    }

    /// Of several who create one session, one succeeds, and the others erase nothing.
    case create_one_session {
        let chat = session("s", create: false);
        parallel {
            for writer in 0..3 {
                branch writer { chat.create(); chat.user(format!("from {writer}")); }
            }
        }
        expect chat.events.len() == 3;
    }

    /// The first sessions of an app and a user can be made at once, each with shared state.
    case first_sessions_of_a_user {
        parallel {
            for n in 0..4 {
                branch creator {
                    session(
                        format!("s{n}"),
                        state: { (format!("user:{n}")): 1, (format!("app:{n}")): 1 },
                    );
                }
            }
        }
        let first = session("s0", create: false);
        expect first.state.len() == 8;
    }

    /// Sessions that are made at once are all listed.
    case creates_are_all_listed {
        let ann = user("ann");
        parallel {
            for n in 0..4 { branch creator { session(format!("s{n}"), user: "ann"); } }
        }
        expect ann.sessions.len() == 4;
    }

    /// An event that two branches send is stored once.
    case same_event_in_two_branches {
        let chat = session("s");
        parallel {
            for _ in 0..2 { branch sender { chat.user("Hello", id: "once", at: 1s); } }
        }
        expect chat.events.len() == 1;
    }

    /// Deltas to different keys all apply.
    case deltas_to_different_keys {
        let chat = session("s");
        parallel {
            for writer in 0..3 {
                branch writer {
                    for n in 0..6 { chat.user("Set", state: { (format!("k{writer}.{n}")): (n) }); }
                }
            }
        }
        expect chat.state.len() == 18;
    }

    /// A key that two branches write holds the value of the event that is last.
    case deltas_to_one_key {
        let chat = session("s");
        parallel {
            for writer in 0..2 {
                branch writer {
                    for n in 0..8 { chat.user("Set", state: { "k": [(writer), (n)] }); }
                }
            }
        }
        expect |all| assert_eq!(all[&chat].state, all[&chat].events[15].state_delta);
    }

    /// Deltas through different sessions all reach the state that those share.
    case shared_state_through_two_sessions {
        let left = session("left");
        let right = session("right");
        parallel {
            branch left {
                for n in 0..8 {
                    left.user(
                        "Set", state: { (format!("user:l{n}")): 1, (format!("app:l{n}")): 1 },
                    );
                }
            }
            branch right {
                for n in 0..8 {
                    right.user(
                        "Set", state: { (format!("user:r{n}")): 1, (format!("app:r{n}")): 1 },
                    );
                }
            }
        }
        expect left.state.len() == 32;
    }

    /// A direct write and a delta do not undo each other.
    case direct_write_and_delta {
        let chat = session("s");
        parallel {
            branch direct { chat.set_state({ "a": 1 }); chat.set_state({ "b": 2 }); }
            branch delta {
                chat.user("Set", state: { "c": 3 });
                chat.user("Set", state: { "d": 4 });
            }
        }
        expect chat.state == { "a": 1, "b": 2, "c": 3, "d": 4 };
    }

    /// A reader sees an event and its delta together or not at all.
    case reader_sees_whole_appends {
        let chat = session("s");
        parallel {
            branch writer { for n in 0..10 { chat.user("Count", state: { "n": (n) }); } }
            branch reader { for _ in 0..6 { chat.get(); } }
        }
        expect chat.state["n"] == 9;
    }

    /// An append that races a delete leaves nothing behind.
    case append_and_delete {
        requires append_to_missing: not_found;
        let chat = session("s");
        parallel {
            branch writer { for n in 0..3 { chat.user(n.to_string()); } }
            branch remover { chat.delete(); }
        }
        expect !chat.exists();
        chat.create();
        expect chat.events.is_empty();
    }

    /// Summarising erases no event that arrives meanwhile.
    case summary_and_append {
        let chat = session("s");
        let first = chat.user("one");
        parallel {
            branch summariser { chat.summarize(through: first); }
            branch writer { chat.user("two"); chat.user("three"); }
        }
        let context = chat.context();
        expect context.events[*].parts[0].text == ["two", "three"];
    }

    /// Of two summaries at once, the one that covers more stays.
    case two_summaries {
        let chat = session("s");
        let first = chat.user("one");
        let second = chat.user("two");
        parallel {
            branch slow { chat.summarize(text: "One", through: first); }
            branch quick { chat.summarize(text: "Both", through: second); }
        }
        expect chat.summaries[""].text == "Both";
    }

    /// Tracks that begin at once are all there.
    case new_tracks {
        let chat = session("s");
        parallel {
            for name in ["a", "b", "c"] {
                branch writer { chat.track(name, { "n": 1 }); chat.track(name, { "n": 2 }); }
            }
        }
        expect chat.tracks[*][*].payload["n"] == [[1, 2], [1, 2], [1, 2]];
    }

    /// Memories that are added at once are all kept, and the same one only once.
    case memories {
        let ann = user("ann");
        parallel {
            for n in 0..2 {
                branch writer { ann.add_memory("Likes tea"); ann.add_memory(format!("Fact {n}")); }
            }
        }
        expect ann.memories.len() == 3;
    }

    /// Updates to different fields of one memory both apply.
    case memory_updates {
        let ann = user("ann");
        let hike = ann.add_memory("Hiked");
        parallel {
            branch topics { ann.update_memory(hike, topics: ["sport"]); }
            branch place { ann.update_memory(hike, location: "Jura"); }
        }
        expect hike.topics == ["sport"];
        expect hike.location == "Jura";
    }
}
