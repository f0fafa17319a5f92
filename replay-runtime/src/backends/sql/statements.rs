//! All of the store's SQL. Records are JSON in a `body` column, beside what is searched by.

use super::driver::Syntax;

/// The tables' names without their prefix, each before the ones that it refers to.
pub const TABLES: [&str; 8] =
    ["events", "tracks", "summaries", "state", "sessions", "shared_state", "memories", "format"];

/// Creates the tables whose names start with `t`. It can be run again after an interruption.
///
/// Each index is a constraint, because the databases share no `CREATE INDEX IF NOT EXISTS`.
pub fn schema(t: &str, syntax: &Syntax) -> Vec<String> {
    let Syntax { serial, key, text, table_options, .. } = syntax;
    let [key, text, int] = [key, text, &"BIGINT"].map(|kind| format!("{kind} NOT NULL"));
    let cascade =
        format!("FOREIGN KEY (session) REFERENCES {t}_sessions (number) ON DELETE CASCADE");
    let tables = [
        format!("format (version {int})"),
        // `turn` orders the sessions of one owner that were updated at the same time.
        format!(
            "sessions (number {serial}, namespace {key}, owner {key}, id {key}, address {text}, \
             created_at {int}, updated_at {int}, turn {int}, renewed_at {int}, appends {int}, \
             UNIQUE (namespace, owner, id), UNIQUE (namespace, owner, updated_at, turn))"
        ),
        format!(
            "events (session {int}, place {int}, id {key}, time {int}, filter_key {text}, \
             body {text}, PRIMARY KEY (session, place), UNIQUE (session, id), {cascade})"
        ),
        format!(
            "tracks (session {int}, track {key}, place {int}, time {int}, body {text}, \
             PRIMARY KEY (session, track, place), {cascade})"
        ),
        format!(
            "summaries (session {int}, filter_key {key}, body {text}, \
             PRIMARY KEY (session, filter_key), {cascade})"
        ),
        format!(
            "state (session {int}, id {key}, name {text}, body {text}, \
             PRIMARY KEY (session, id), {cascade})"
        ),
        format!(
            "shared_state (namespace {key}, scope {key}, id {key}, name {text}, body {text}, \
             renewed_at {int}, PRIMARY KEY (namespace, scope, id))"
        ),
        format!(
            "memories (namespace {key}, owner {key}, turn {int}, id {key}, wording {key}, \
             body {text}, PRIMARY KEY (namespace, owner, turn), UNIQUE (namespace, owner, id), \
             UNIQUE (namespace, owner, wording, turn))"
        ),
    ];
    tables.map(|table| format!("CREATE TABLE IF NOT EXISTS {t}_{table} {table_options}")).into()
}

macro_rules! statements {
    (|$t:ident, $syntax:ident| $($name:ident: $sql:literal $(, $clause:expr)?;)*) => {
        /// The statements for one set of tables.
        pub struct Statements {
            $(pub $name: String,)*
        }

        impl Statements {
            pub fn new($t: &str, $syntax: &Syntax) -> Self {
                Self { $($name: format!($sql $(, $clause)?),)* }
            }
        }
    };
}

statements! { |t, syntax|
    find_session: "SELECT number, created_at, updated_at, turn, appends FROM {t}_sessions \
        WHERE namespace = ? AND owner = ? AND id = ?";
    list_sessions: "SELECT number, created_at, updated_at, turn, appends, address FROM {t}_sessions \
        WHERE namespace = ? AND owner = ? ORDER BY updated_at DESC, turn DESC LIMIT ? OFFSET ?";
    session_addresses: "SELECT address FROM {t}_sessions WHERE namespace = ?";
    last_session_turn: "SELECT turn FROM {t}_sessions \
        WHERE namespace = ? AND owner = ? AND updated_at = ? ORDER BY turn DESC LIMIT 1";
    insert_session: "INSERT INTO {t}_sessions \
        (namespace, owner, id, address, created_at, updated_at, renewed_at, turn, appends) \
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)";
    update_session: "UPDATE {t}_sessions SET updated_at = ?, turn = ?, renewed_at = ?, appends = ? \
        WHERE number = ?";
    delete_session: "DELETE FROM {t}_sessions WHERE namespace = ? AND owner = ? AND id = ?";
    expire_sessions: "DELETE FROM {t}_sessions WHERE namespace = ? AND renewed_at <= ?";

    insert_event: "INSERT INTO {t}_events (session, place, id, time, filter_key, body) \
        VALUES (?, ?, ?, ?, ?, ?) {}", syntax.or_skip;
    find_event: "SELECT body FROM {t}_events WHERE session = ? AND id = ?";
    event_place: "SELECT place FROM {t}_events WHERE session = ? AND id = ?";
    first_events: "SELECT body FROM {t}_events WHERE session = ? AND time >= ? \
        ORDER BY place LIMIT ? OFFSET ?";
    last_events: "SELECT body FROM {t}_events WHERE session = ? AND time >= ? \
        ORDER BY place DESC LIMIT ?";
    events_from: "SELECT place, body FROM {t}_events WHERE session = ? AND place > ? \
        ORDER BY place LIMIT ?";
    events_after: "SELECT filter_key, body FROM {t}_events WHERE session = ? AND place > ? \
        ORDER BY place";
    filter_keys_between: "SELECT filter_key FROM {t}_events \
        WHERE session = ? AND place > ? AND place <= ?";

    insert_track_event: "INSERT INTO {t}_tracks (session, track, place, time, body) \
        VALUES (?, ?, ?, ?, ?)";
    all_track_events: "SELECT body FROM {t}_tracks WHERE session = ? ORDER BY track, place";
    first_track_events: "SELECT body FROM {t}_tracks WHERE session = ? AND track = ? AND time >= ? \
        ORDER BY place LIMIT ? OFFSET ?";
    last_track_events: "SELECT body FROM {t}_tracks WHERE session = ? AND track = ? AND time >= ? \
        ORDER BY place DESC LIMIT ?";

    put_summary: "INSERT INTO {t}_summaries (session, filter_key, body) VALUES (?, ?, ?) {}",
        (syntax.or_replace)("session, filter_key", "body");
    find_summary: "SELECT body FROM {t}_summaries WHERE session = ? AND filter_key = ?";
    all_summaries: "SELECT body FROM {t}_summaries WHERE session = ?";

    put_state: "INSERT INTO {t}_state (session, id, name, body) VALUES (?, ?, ?, ?) {}",
        (syntax.or_replace)("session, id", "body");
    delete_state: "DELETE FROM {t}_state WHERE session = ? AND id = ?";
    clear_state: "DELETE FROM {t}_state WHERE session = ?";
    all_state: "SELECT name, body FROM {t}_state WHERE session = ?";

    put_shared: "INSERT INTO {t}_shared_state (namespace, scope, id, name, body, renewed_at) \
        VALUES (?, ?, ?, ?, ?, ?) {}", (syntax.or_replace)("namespace, scope, id", "body");
    delete_shared: "DELETE FROM {t}_shared_state WHERE namespace = ? AND scope = ? AND id = ?";
    renew_shared: "UPDATE {t}_shared_state SET renewed_at = ? WHERE namespace = ? AND scope = ?";
    all_shared: "SELECT name, body FROM {t}_shared_state WHERE namespace = ? AND scope = ?";
    expire_shared: "DELETE FROM {t}_shared_state WHERE namespace = ? AND renewed_at <= ?";

    insert_memory: "INSERT INTO {t}_memories (namespace, owner, turn, id, wording, body) \
        VALUES (?, ?, ?, ?, ?, ?)";
    last_memory_turn: "SELECT turn FROM {t}_memories WHERE namespace = ? AND owner = ? \
        ORDER BY turn DESC LIMIT 1";
    find_memory: "SELECT body FROM {t}_memories WHERE namespace = ? AND owner = ? AND id = ?";
    memories_worded: "SELECT body FROM {t}_memories \
        WHERE namespace = ? AND owner = ? AND wording = ? ORDER BY turn DESC";
    all_memories: "SELECT body FROM {t}_memories WHERE namespace = ? AND owner = ? \
        ORDER BY turn DESC";
    delete_memory: "DELETE FROM {t}_memories WHERE namespace = ? AND owner = ? AND id = ?";
    clear_memories: "DELETE FROM {t}_memories WHERE namespace = ? AND owner = ?";
    erase_memories: "DELETE FROM {t}_memories WHERE namespace = ?";
}
