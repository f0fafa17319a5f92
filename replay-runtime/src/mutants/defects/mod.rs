//! The mutants, one file for each subject of the standard suite.

mod concurrency;
mod connections;
mod delete;
mod encoding;
mod events;
mod fields;
mod isolation;
mod keys;
mod list;
mod memory;
mod ordering;
mod recovery;
mod search;
mod sessions;
mod shared_state;
mod size;
mod state;
mod summaries;
mod time;
mod tracks;
mod ttl;
mod values;
mod windows;

use super::Mutant;

pub static BY_SUBJECT: &[&[Mutant]] = &[
    concurrency::MUTANTS,
    connections::MUTANTS,
    delete::MUTANTS,
    encoding::MUTANTS,
    events::MUTANTS,
    fields::MUTANTS,
    isolation::MUTANTS,
    keys::MUTANTS,
    list::MUTANTS,
    memory::MUTANTS,
    ordering::MUTANTS,
    recovery::MUTANTS,
    search::MUTANTS,
    sessions::MUTANTS,
    shared_state::MUTANTS,
    size::MUTANTS,
    state::MUTANTS,
    summaries::MUTANTS,
    time::MUTANTS,
    tracks::MUTANTS,
    ttl::MUTANTS,
    values::MUTANTS,
    windows::MUTANTS,
];
