//! Looks for a case that catches a mutant.

use std::collections::BTreeSet;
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
        let (mut has_fired, mut elsewhere) = (false, BTreeSet::new());
        for (subject, mode) in
            self.attempts().filter(|(_, mode)| mode.applies_to(&specimen.backend))
        {
            let verdict =
                Entry::sharing(subject, &specimen.backend).mode(mode).seed(self.seed).run();
            if !specimen.take_fired() {
                continue;
            }
            if verdict.failures().any(|diff| self.mutant.lies_at(&diff.cause)) {
                return Ok(format!("{}::{mode}", subject.case.name));
            }
            has_fired = true;
            elsewhere.extend(verdict.failures().map(|diff| diff.cause.clone()));
        }
        let why = match (has_fired, Vec::from_iter(elsewhere).join(", ")) {
            (false, _) => "no case made its defect fire".to_owned(),
            (true, causes) if causes.is_empty() => {
                "its defect fired, and no case failed".to_owned()
            }
            (true, causes) => format!("cases failed only away from its defect, at {causes}"),
        };
        Err(format!("the mutant survived: {why}. {}", self.mutant.description()))
    }

    /// Every case in every mode. Those on the mutant's own subject are the likeliest, and go first.
    fn attempts(&self) -> impl Iterator<Item = (&Arc<SharedCase>, Mode)> {
        let is_near = |subject: &SharedCase| {
            subject.case.name.split("::").next() == Some(self.mutant.subject())
        };
        let rounds = [true, false].into_iter().flat_map(|near| Mode::ALL.map(|mode| (near, mode)));
        rounds.flat_map(move |(near, mode)| {
            let cases = self.suite.iter().filter(move |subject| is_near(subject) == near);
            cases
                .filter(move |subject| Plan::has_targets(&subject.case, mode))
                .map(move |subject| (subject, mode))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::{Event, Op, SessionKey};
    use crate::mutants;
    use crate::script::{Action, Case, Stamps, Step};

    /// Hunts with one case, which appends events with these texts to a session.
    fn hunt(name: &str, texts: &[Option<&str>]) -> Result<String, String> {
        let (session, mut stamps) = (SessionKey::new("app", "user", "s"), Stamps::default());
        let create = Op::CreateSession { session: session.clone(), state: Default::default() };
        let appends = texts.iter().map(|text| {
            let (id, timestamp) = stamps.next();
            let event = Event { id, timestamp, ..text.map(Event::user).unwrap_or_default() };
            Op::AppendEvent { session: session.clone(), event }
        });
        let step = |op: Op| Step { location: Default::default(), action: Action::Call(op.into()) };
        let steps = std::iter::once(create).chain(appends).map(step).collect();
        let case = Case { name: "mine".to_owned(), steps, ..Case::default() };
        let mutant = mutants::all().into_iter().find(|mutant| mutant.name == name).unwrap();
        Hunt { mutant, suite: [SharedCase::new(case)].into(), seed: 0 }.run()
    }

    #[test]
    fn a_catch_names_the_case_and_the_mode() {
        assert_eq!(hunt("text_trimmed", &[Some(" padded ")]).unwrap(), "mine::clean");
        assert_eq!(hunt("retried_append_duplicated", &[Some("hi")]).unwrap(), "mine::fail_after");
        assert_eq!(hunt("last_append_lost_on_close", &[Some("hi")]).unwrap(), "mine::reopen");
    }

    #[test]
    fn a_defect_that_never_fires_survives() {
        let survival = hunt("text_trimmed", &[Some("plain")]).unwrap_err();
        assert!(survival.contains("no case made its defect fire"), "{survival}");
    }

    #[test]
    fn a_failure_away_from_the_defect_is_no_catch() {
        // Its place is a text that has changed, and here it gives a text to an event with none.
        let survival = hunt("event_content_changed", &[Some("hi"), None]).unwrap_err();
        assert!(survival.contains("only away from its defect"), "{survival}");
        assert!(survival.contains("get_session/extra/events[*].parts[*]"), "{survival}");
    }
}
