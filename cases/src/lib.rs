//! Replay's standard suite. Link it with `use replay_cases as _;`.

mod awkward;
pub mod concurrency;
pub mod connections;
pub mod delete;
pub mod dialects;
pub mod encoding;
pub mod events;
pub mod fields;
pub mod isolation;
pub mod keys;
pub mod list;
pub mod memory;
pub mod ordering;
pub mod recovery;
pub mod search;
pub mod sessions;
pub mod shared_state;
pub mod size;
pub mod state;
pub mod summaries;
pub mod time;
pub mod tracks;
pub mod ttl;
pub mod values;
pub mod windows;
