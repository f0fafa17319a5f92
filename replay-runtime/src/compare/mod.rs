//! Finds the differences between two outcomes: normalise, align, walk, and apply rules.

mod align;
mod difference;
mod ledger;
mod names;
mod rules;
mod walk;

pub use difference::DiffKind;
pub(crate) use difference::{Difference, shape};
pub(crate) use ledger::{Ledger, Span};
pub(crate) use names::Names;
pub(crate) use walk::Comparison;
