//! Times that the caller gives, and times from the store's clock.

use replay_runtime::replay_case;

replay_case! {
    /// A timestamp is kept as finely as the profile says.
    case precision {
        let chat = session("s");
        let times = [
            "2024-05-01T12:00:00.000001Z", "2024-05-01T12:00:01.123456789Z",
            "2024-05-01T12:00:02.999999999Z",
        ];
        for time in times { chat.user("tick", at: time); }
        expect chat.events[*].timestamp == times;
    }

    /// Instants in the hours that American and European summer time skip or repeat do not shift.
    case daylight_saving {
        let chat = session("s");
        let times = [
            "2024-03-10T02:30:00Z", "2024-03-31T02:30:00Z", "2024-10-27T00:30:00Z",
            "2024-10-27T01:30:00Z", "2024-11-03T05:30:00Z", "2024-11-03T06:30:00Z",
        ];
        for time in times { chat.user("tick", at: time); }
        expect chat.events[*].timestamp == times;
    }

    /// A time after 2038 does not fit 32 bits, and does not stop later appends.
    case far_future {
        let chat = session("s");
        chat.user("later", at: "2040-02-29T00:00:00Z");
        chat.user("much later", at: "2110-01-01T00:00:00Z");
        expect chat.events[*].timestamp == ["2040-02-29T00:00:00Z", "2110-01-01T00:00:00Z"];
    }

    /// A time near 1970 is not taken for a missing one, or for another unit.
    case near_the_epoch {
        let chat = session("s");
        let times = ["1969-12-31T23:59:58.5Z", "1970-01-01T00:00:00Z", "1970-01-02T00:00:00Z"];
        for time in times { chat.user("long ago", at: time); }
        expect chat.events[*].timestamp == times;
    }

    /// An append moves the updated time, and never the created time.
    case append_moves_updated_time {
        let chat = session("s");
        wait(30ms);
        chat.user("Hello");
        expect |all| assert!(all[&chat].updated_at > all[&chat].created_at);
    }

    /// Writing state moves the updated time too.
    case state_write_moves_updated_time {
        let chat = session("s");
        wait(30ms);
        chat.set_state({ "step": 1 });
        expect |all| assert!(all[&chat].updated_at > all[&chat].created_at);
    }

    /// Neither a read nor a write to another session moves a session's times.
    case reads_move_no_time {
        let chat = session("s");
        let other = session("t");
        wait(30ms);
        chat.get();
        other.user("Hello");
        expect |all| assert_eq!(all[&chat].updated_at, all[&chat].created_at);
    }
}
