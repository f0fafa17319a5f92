//! Replay finds lost, reordered and leaked data in the stores that AI agents keep sessions in.

pub mod backends;
pub mod contract;
pub mod process;
pub mod protocol;
