//! Deliberately wrong stores, by which cases and the generator are measured.

#[macro_use]
mod mutant;

mod defects;
mod edit;
mod layer;
mod store;

pub use layer::Specimen;
pub use mutant::Mutant;

/// Every mutant, by name.
pub fn all() -> Vec<&'static Mutant> {
    let mut all: Vec<&Mutant> = defects::BY_SUBJECT.iter().copied().flatten().collect();
    all.sort_by_key(|mutant| mutant.name);
    all
}
