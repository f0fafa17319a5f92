//! Replay finds lost, reordered and leaked data in the stores that AI agents keep sessions in.

pub mod backends;
#[cfg(feature = "transcripts")]
pub mod capture;
pub mod contract;
pub mod import;
pub mod process;
pub mod protocol;
mod script;

#[doc(hidden)]
pub use script::dsl as __dsl;
pub use script::{Case, Location};
