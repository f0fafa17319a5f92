//! Importing and capturing agents' transcripts.
#![cfg(feature = "transcripts")]

mod damage;
mod folders;
mod formats;
mod opencode;
mod samples;
mod written;
