//! Nobody sees anyone else's data.

use replay_runtime::replay_case;

replay_case! {
    /// Sessions of one user share neither events nor state, and outlive each other.
    case between_sessions {
        let first = session("first", state: { "topic": "tea" });
        let second = session("second");
        first.user("About tea");
        second.user("About taxes");
        expect second.state.is_empty();
        first.delete();
        expect !first.exists();
        expect second.events[*].parts[0].text == ["About taxes"];
    }
}
