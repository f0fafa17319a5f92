//! Deliberately wrong stores, by which cases and the generator are measured.

mod events;
mod layer;

pub use layer::{Mutant, Specimen};

/// Every mutant, by name.
pub fn all() -> Vec<&'static Mutant> {
    let mut all: Vec<&Mutant> = events::MUTANTS.iter().collect();
    all.sort_by_key(|mutant| mutant.name);
    all
}
