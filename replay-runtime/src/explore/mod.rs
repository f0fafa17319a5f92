//! Generates scripts, runs them on a store, and shrinks the ones that fail.

mod explorer;
mod generate;
mod operations;
mod shrink;
mod simplify;
mod values;

pub use explorer::{Discovery, Exploration, Explorer};
pub use shrink::Reproducer;
pub(crate) use shrink::shrink;
