//! Importing and capturing agents' transcripts.
#![cfg(feature = "transcripts")]

mod capture_files;
mod capture_items;
mod capture_pauses;
mod capture_property;
mod capture_retries;
mod damage;
mod folders;
mod formats;
mod opencode;
mod rig;
mod samples;
mod written;
