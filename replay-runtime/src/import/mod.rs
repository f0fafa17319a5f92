//! Files to cases: Replay's own JSON, trpc-agent-go's replay cases, and agent transcripts.

mod files;
mod peer;
#[cfg(feature = "transcripts")]
pub mod transcript;

pub use files::{Loaded, load};
