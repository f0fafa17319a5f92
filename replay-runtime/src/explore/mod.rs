//! Generates scripts, and shrinks the ones that fail.

mod shrink;
mod simplify;

pub(crate) use shrink::{Reproducer, shrink};
