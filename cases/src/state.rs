//! State in a session, a user and an app.

use replay_runtime::replay_case;

replay_case! {
    /// A key can be set, replaced whole, deleted, and cleared with the rest.
    case set_overwrite_delete_clear {
        let chat = session("s", state: { "locale": "en" });
        chat.set_state({ "cart": { "tea": 1, "milk": 2 }, "step": 1 });
        chat.set_state({ "cart": { "tea": 3 } });
        expect chat.state["cart"] == { "tea": 3 };
        chat.delete_state("step");
        expect chat.state == { "cart": { "tea": 3 }, "locale": "en" };
        chat.clear_state();
        expect chat.state.is_empty();
    }

    /// App state reaches every user of the app, user state only that user, and neither another app.
    case app_and_user_boundaries {
        let ann = session("s", user: "ann");
        let ann_again = session("t", user: "ann");
        let bob = session("s", user: "bob");
        let elsewhere = session("s", user: "ann", app: "other");
        ann.user("hi", state: { "app:theme": "dark", "user:units": "metric", "draft": 1 });
        expect ann_again.state == { "app:theme": "dark", "user:units": "metric" };
        expect bob.state == { "app:theme": "dark" };
        expect elsewhere.state.is_empty();
    }
}
