//! Summaries, and the context that they give.

use replay_runtime::replay_case;

replay_case! {
    /// A summary is replaced when there is news, and only then does its version rise.
    case create_and_update {
        let chat = session("s");
        chat.user("Plan a trip");
        chat.summarize(text: "A trip is planned");
        chat.summarize(text: "Nothing is new");
        expect chat.summaries[""].version == 1;
        let last = chat.user("To Lyon");
        chat.summarize(text: "A trip to Lyon is planned");
        expect chat.summaries[""].version == 2;
        expect chat.summaries[""].boundary.last_event_id == last.id();
    }

    /// Context is the summary and the events after its boundary, and no event is deleted.
    case context_after_boundary {
        let chat = session("s");
        chat.user("one");
        let second = chat.assistant("two");
        chat.user("three");
        chat.summarize(text: "Counted to two", through: second);
        chat.assistant("four");
        let context = chat.context();
        expect context.summary.text == "Counted to two";
        expect context.events[*].parts[0].text == ["three", "four"];
        expect chat.events.len() == 4;
    }

    /// Each filter key has a summary of its own.
    case by_filter_key {
        let chat = session("s");
        chat.user("Rain?", filter_key: "weather");
        chat.user("Slow query", filter_key: "code");
        chat.summarize(filter_key: "weather", text: "Asked about rain");
        chat.summarize(filter_key: "code", text: "Asked about SQL");
        expect chat.summaries["weather"].text == "Asked about rain";
        expect chat.summaries["code"].text == "Asked about SQL";
        expect !chat.summaries[""].exists();
    }

    /// With no summary, context is every event, and a missing session has none.
    case context_without_summary {
        let chat = session("s");
        let ghost = session("ghost", create: false);
        chat.user("one");
        let context = chat.context();
        let nothing = ghost.context();
        expect !context.summary.exists();
        expect context.events.len() == 1;
        expect !nothing.exists();
    }

    /// A summary keeps its owner, topics and boundary, whose time is the last event's.
    case fields {
        let chat = session("s");
        let first = chat.user("one");
        chat.user("two");
        chat.summarize(text: "Counted", topics: ["numbers"], through: first);
        let summary = chat.summary();
        expect summary.session_id == "s";
        expect summary.topics == ["numbers"];
        expect summary.boundary.last_event_id == first.id();
        expect summary.boundary.cutoff == first.time();
    }

    /// A boundary between events with one timestamp falls at the event that it names.
    case boundary_among_ties {
        let chat = session("s");
        chat.user("one", at: 1s);
        let second = chat.user("two", at: 1s);
        chat.user("three", at: 1s);
        chat.summarize(through: second);
        let context = chat.context();
        expect context.events[*].parts[0].text == ["three"];
        chat.summarize();
        expect chat.summaries[""].version == 2;
    }

    /// An event that comes after a summary is news, though its timestamp is older.
    case late_event_is_news {
        let chat = session("s");
        chat.user("one", at: 20s);
        chat.summarize();
        chat.user("late", at: 10s);
        let context = chat.context();
        expect context.events[*].parts[0].text == ["late"];
    }

    /// A slow summariser's older boundary does not replace a newer one, even by force.
    case older_boundary_never_wins {
        let chat = session("s");
        let first = chat.user("one");
        chat.user("two");
        chat.summarize(text: "Both");
        chat.summarize(text: "Only one", through: first);
        chat.summarize(text: "Only one", through: first, force: true);
        expect chat.summaries[""].text == "Both";
    }

    /// Force replaces a summary with no news, and the same summary again is no change.
    case force {
        let chat = session("s");
        chat.user("one");
        chat.summarize(text: "Draft", topics: ["old"]);
        wait(30ms);
        chat.summarize(text: "Better", force: true);
        chat.summarize(text: "Better", force: true);
        expect chat.summaries[""].text == "Better";
        expect chat.summaries[""].topics.is_empty();
        expect chat.summaries[""].version == 2;
    }

    /// With no matching event there is nothing to summarise.
    case nothing_to_summarise {
        let chat = session("s");
        chat.summarize(text: "Of nothing");
        chat.user("Rain?", filter_key: "weather");
        chat.summarize(filter_key: "code", text: "Of nothing");
        expect chat.summaries.is_empty();
    }

    /// An event under another filter key is no news.
    case news_is_per_filter_key {
        let chat = session("s");
        chat.user("Rain?", filter_key: "weather");
        chat.summarize(filter_key: "weather", text: "First");
        let last = chat.user("Slow query", filter_key: "code");
        chat.summarize(filter_key: "weather", text: "Second", through: last);
        expect chat.summaries["weather"].text == "First";
    }

    /// A filter key matches its ancestors and descendants, by whole segments.
    case filter_keys_are_paths {
        let chat = session("s");
        for key in ["", "app", "app/db", "app/db/sql", "app/dbx", "app/ui"] {
            chat.user("Hello", filter_key: key);
        }
        let context = chat.context(filter_key: "app/db");
        expect context.events[*].filter_key == ["", "app", "app/db", "app/db/sql"];
    }

    /// The whole session's summary and a filter key's do not stand in for each other.
    case whole_and_filtered {
        let chat = session("s");
        chat.user("Rain?", filter_key: "weather");
        chat.summarize(text: "Whole");
        let absent = chat.summary(filter_key: "weather");
        expect !absent.exists();
        chat.summarize(filter_key: "weather", text: "Weather");
        expect chat.summaries[*].text == ["Whole", "Weather"];
        expect chat.summaries[*].version == [1, 1];
    }

    /// Summarising takes no event and no state away, and later writes leave the summary.
    case history_and_state_stay {
        let chat = session("s");
        chat.user("one", state: { "a": 1 });
        chat.summarize(text: "Said one");
        chat.user("two", state: { "b": 2 });
        expect chat.events.len() == 2;
        expect chat.state == { "a": 1, "b": 2 };
        expect chat.summaries[""].text == "Said one";
    }

    /// A summary that arrives after its session was deleted is refused, also once the id is reused.
    case late_summary_of_deleted_session {
        let chat = session("s");
        let old = chat.user("Forget this");
        chat.delete();
        chat.summarize(text: "Too late", through: old, fails: not_found);
        chat.create();
        chat.summarize(text: "Too late", through: old, fails: invalid);
        expect chat.summaries.is_empty();
    }
}
