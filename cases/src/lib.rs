//! Replay's standard suite. Link it with `use replay_cases as _;`.

pub mod concurrency;
pub mod events;
pub mod isolation;
pub mod memory;
pub mod recovery;
pub mod state;
pub mod summaries;
pub mod tracks;
