//! Defects in how events are kept.

use super::layer::Mutant;
use crate::contract::{Op, Outcome};

pub static MUTANTS: &[Mutant] = &[Mutant {
    name: "tool_results_dropped",
    place: "events[*]",
    defect: |layer, op| {
        Box::pin(async move {
            if matches!(op, Op::AppendEvent { event, .. } if event.role == "tool") {
                layer.fire();
                return Outcome::Done;
            }
            layer.inner.call(op).await
        })
    },
}];
