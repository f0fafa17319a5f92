//! The engine, through its public API, on stores that are wrong in one known way.

mod case_files;
mod comparison;
mod dialects;
mod dsl;
mod explore;
mod host;
mod no_false_green;
mod parallel;
mod rules;
mod seeds;
mod stores;
