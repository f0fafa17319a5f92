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
}
