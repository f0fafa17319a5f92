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

use crate::contract::{Op, Outcome};

/// The comparison alone, for the benchmark to time.
pub fn differs(op: &Op, baseline: &Outcome, actual: &Outcome) -> bool {
    let comparison = Comparison { rules: &[], precision: std::time::Duration::from_nanos(1) };
    !comparison.differences(op, baseline, actual, Vec::new()).is_empty()
}
