//! The flight log, and what failures keep to themselves.

mod log_files;
mod recording;
mod schemas;
mod stores;
mod veil;
