//! Other backends that an entry is compared with, for `--reference` and `--all-pairs`.
//!
//! A peer gets the calls that took effect, in the order in which they did.

use std::sync::Arc;

use super::link::{Flow, Link};
use super::oracle::{CLOCK_FIELDS, Judged, Oracle, Terms, paths};
use super::watch::Site;
use crate::compare::{Comparison, Difference};
use crate::contract::{Op, Outcome};

pub struct Peer {
    pub link: Arc<Link>,
    pub oracle: Oracle,
    /// It takes the model's place, rather than being compared as well.
    pub is_reference: bool,
}

impl Peer {
    /// Makes the call `op`, which is in the reference's ids.
    pub fn follow(&mut self, op: &Op, site: &Site) -> Flow<Judged> {
        let connection = self.link.connection("", site)?;
        let observed = self.link.perform(&*connection, self.oracle.names.for_store(op), site, 1)?;
        Ok(self.oracle.judge(&observed.op, observed.outcome, observed.timing.span))
    }

    /// How the entry's answer differs from this peer's, or `None` where their dialects part.
    pub fn differences(
        &self,
        op: &Op,
        theirs: &Judged,
        ours: &Judged,
        terms: &Terms,
    ) -> Option<Vec<Difference>> {
        // Each side's clock has been checked against its own calls.
        let clock_fields = paths(&CLOCK_FIELDS);
        let comparable = |outcome: &Outcome| {
            let mut outcome = outcome.clone();
            let erased = clock_fields.iter().chain(&terms.erased).chain(&self.oracle.terms.erased);
            erased.for_each(|pattern| outcome.erase(pattern));
            outcome
        };
        let unit = |terms: &Terms| terms.profile.dialect.time_precision.unit();
        let precision = unit(terms).max(unit(&self.oracle.terms));
        let compare = |rules, a, b| {
            Comparison { rules, precision }.differences(
                op,
                &comparable(a),
                &comparable(b),
                Vec::new(),
            )
        };
        let should_agree = compare(&[], &theirs.expected, &ours.expected).is_empty();
        should_agree.then(|| compare(&terms.rules, theirs.actual(), ours.actual()))
    }
}
