//! Files to cases.

#[cfg(feature = "transcripts")]
pub mod transcript;
