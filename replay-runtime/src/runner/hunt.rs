//! Looks for a case that catches a mutant.

use std::sync::Arc;

use crate::engine::{Entry, SharedCase};
use crate::faults::{Mode, Plan};
use crate::mutants::Mutant;

pub struct Hunt {
    pub mutant: &'static Mutant,
    /// The shortest first.
    pub suite: Arc<[Arc<SharedCase>]>,
    pub seed: u64,
}

impl Hunt {
    /// The `case::mode` that catches the mutant, or why it survived.
    pub fn run(&self) -> Result<String, String> {
        let specimen = self.mutant.specimen();
        let mut has_fired = false;
        for mode in Mode::ALL.into_iter().filter(|mode| mode.applies_to(&specimen.backend)) {
            for subject in
                self.suite.iter().filter(|subject| Plan::has_targets(&subject.case, mode))
            {
                let verdict =
                    Entry::sharing(subject, &specimen.backend).mode(mode).seed(self.seed).run();
                let fired = specimen.take_fired();
                if fired && verdict.failures().any(|diff| self.mutant.lies_at(&diff.cause)) {
                    return Ok(format!("{}::{mode}", subject.case.name));
                }
                has_fired |= fired;
            }
        }
        Err(match has_fired {
            true => {
                "the mutant survived: its defect fired, and no case saw it where it lies".to_owned()
            }
            false => "the mutant survived: no case made its defect fire".to_owned(),
        })
    }
}
