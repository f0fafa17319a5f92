//! Walks two outcomes side by side. It knows the shapes of values, and none of their fields.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::align::Alignment;
use super::difference::{DiffKind, Difference, shape};
use super::rules::excusing;
use crate::contract::json::equal;
use crate::contract::node::{Node, View};
use crate::contract::path::Segment;
use crate::contract::{Op, Outcome, Rule, Session, SessionKey, Subject, Timestamp};

/// Of differences that are alike, so many are kept and the rest only counted.
const KEPT_ALIKE: usize = 20;

/// The terms on which outcomes are compared.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub rules: &'a [Rule],
    /// Times less than this apart are equal, since a store may round or cut them.
    pub precision: Duration,
}

impl Comparison<'_> {
    /// The differences between two answers to `op`, after those `found` while normalising.
    pub fn differences(
        self,
        op: &Op,
        baseline: &Outcome,
        actual: &Outcome,
        mut found: Vec<Difference>,
    ) -> Vec<Difference> {
        if matches!((baseline, actual), (Outcome::Done, Outcome::Done)) {
            return found;
        }
        if let Some(difference) = outcome_difference(op, baseline, actual) {
            return vec![difference];
        }
        let asked = op.subject();
        for difference in &mut found {
            difference.rule = excusing(self.rules, &asked, difference);
        }
        let mut walk = Walk { terms: self, asked, trail: Vec::new(), found, alike: HashMap::new() };
        if let (Outcome::Context(Some(a)), Outcome::Context(Some(b))) = (baseline, actual) {
            walk.root(root_of(op), &a.summary, &b.summary);
            walk.root(vec![Hop::Field("events")], &a.events, &b.events);
        } else if let (Some(a), Some(b)) = (baseline.payload(), actual.payload()) {
            let is_context = matches!(baseline, Outcome::Context(_));
            walk.root(if is_context { Vec::new() } else { root_of(op) }, a, b);
        }
        walk.found
    }
}

/// Where an operation's answer would stand in a session, so that one rule covers every read of it.
fn root_of(op: &Op) -> Vec<Hop<'_>> {
    match op {
        Op::ListSessions { .. } => vec![Hop::Field("sessions")],
        Op::ListSharedState { .. } => vec![Hop::Field("state")],
        Op::GetSummary { filter_key, .. } | Op::GetContext { filter_key, .. } => {
            vec![Hop::Field("summaries"), Hop::Key(filter_key)]
        }
        Op::ReadTrack { track, .. } => vec![Hop::Field("tracks"), Hop::Key(track)],
        Op::ListMemories { .. } | Op::SearchMemories { .. } => vec![Hop::Field("memories")],
        Op::AddMemory { .. } | Op::UpdateMemory { .. } => vec![Hop::Field("id")],
        _ => Vec::new(),
    }
}

/// The difference between outcomes that are not even of one kind. Errors compare by kind.
fn outcome_difference(op: &Op, baseline: &Outcome, actual: &Outcome) -> Option<Difference> {
    let (kind, error) = match (baseline.error(), actual.error()) {
        (Some(a), Some(b)) if a.kind == b.kind => return None,
        (Some(a), Some(_)) => (DiffKind::WrongError, a.kind.to_string()),
        (Some(a), None) => (DiffKind::Accepted, a.kind.to_string()),
        (None, Some(b)) => (DiffKind::Refused, b.kind.to_string()),
        (None, None) if std::mem::discriminant(baseline) == std::mem::discriminant(actual) => {
            return None;
        }
        (None, None) => (DiffKind::Changed, "wrong_shape".to_owned()),
    };
    let side = |outcome: &Outcome| Some(outcome.error().map_or(json!("ok"), |e| json!(e.kind)));
    let path = vec![Segment::Field("error".to_owned()), Segment::Field(error)];
    let note = match kind {
        DiffKind::Changed => Some("the answer is of the wrong kind for the operation".to_owned()),
        _ => actual.error().or(baseline.error()).map(|error| error.message.clone()),
    };
    let blank = Difference::new(kind, op.subject(), path);
    Some(Difference { baseline: side(baseline), actual: side(actual), note, ..blank })
}

/// A borrowed path segment.
#[derive(Clone, Copy)]
enum Hop<'a> {
    Field(&'a str),
    Key(&'a str),
    Item(usize, &'a dyn Node),
}

struct Walk<'a> {
    terms: Comparison<'a>,
    asked: Subject,
    trail: Vec<Hop<'a>>,
    found: Vec<Difference>,
    /// By kind, shape and rule: how many were kept, and where the last of them is.
    alike: HashMap<(DiffKind, String, Option<usize>), (usize, usize)>,
}

impl<'a> Walk<'a> {
    fn root(&mut self, trail: Vec<Hop<'a>>, a: &'a dyn Node, b: &'a dyn Node) {
        self.trail = trail;
        self.nodes(a, b);
    }

    fn under(&mut self, hop: Hop<'a>, visit: impl FnOnce(&mut Self)) {
        self.trail.push(hop);
        visit(self);
        self.trail.pop();
    }

    fn nodes(&mut self, a: &'a dyn Node, b: &'a dyn Node) {
        match (a.view(), b.view()) {
            (View::Absent, View::Absent) => {}
            (View::Present(a), View::Present(b)) => self.nodes(a, b),
            (View::Present(a), View::Absent) => self.sides(Some(a), None),
            (View::Absent, View::Present(b)) => self.sides(None, Some(b)),
            (View::Fields(xs), View::Fields(ys)) if xs[0].0 == ys[0].0 => {
                for ((name, x), (_, y)) in xs.into_iter().zip(ys) {
                    if !x.same(y) {
                        self.under(Hop::Field(name), |walk| walk.nodes(x, y));
                    }
                }
            }
            (View::Keys(xs), View::Keys(ys)) => {
                for key in xs.keys().chain(ys.keys()).collect::<BTreeSet<_>>() {
                    self.under(Hop::Key(key), |walk| match (xs.get(key), ys.get(key)) {
                        (Some(x), Some(y)) => walk.nodes(*x, *y),
                        (x, y) => walk.sides(x.copied(), y.copied()),
                    });
                }
            }
            (View::Items(xs), View::Items(ys)) => self.lists(&xs, &ys),
            (View::Leaf, View::Leaf) if self.leaves_agree(a, b) => {}
            _ => self.sides(Some(a), Some(b)),
        }
    }

    /// Records that the values here differ as wholes.
    fn sides(&mut self, a: Option<&dyn Node>, b: Option<&dyn Node>) {
        let kind = match (a, b) {
            (Some(_), Some(_)) => DiffKind::Changed,
            (Some(_), None) => DiffKind::Missing,
            (None, _) => DiffKind::Extra,
        };
        self.report(kind, a.map(|a| a.json()), b.map(|b| b.json()));
    }

    fn leaves_agree(&self, a: &dyn Node, b: &dyn Node) -> bool {
        if let (Some(a), Some(b)) = (a.downcast::<Timestamp>(), b.downcast()) {
            return a.distance(*b) < self.terms.precision;
        }
        a.same(b) || a.downcast().zip(b.downcast()).is_some_and(|(a, b)| equal(a, b))
    }

    fn lists(&mut self, all_a: &[&'a dyn Node], all_b: &[&'a dyn Node]) {
        let is_same = |(a, b): &(&&dyn Node, &&dyn Node)| a.same(**b);
        let start = all_a.iter().zip(all_b).take_while(is_same).count();
        let (a, b) = (&all_a[start..], &all_b[start..]);
        let end = a.iter().rev().zip(b.iter().rev()).take_while(is_same).count();
        let (a, b) = (&a[..a.len() - end], &b[..b.len() - end]);
        if a.is_empty() && b.is_empty() {
            return;
        }

        let Alignment { partners, taken, moved, .. } = Alignment::new(a, b);
        let mut moves = Tally::default();
        for (index, (item, partner)) in a.iter().zip(partners).enumerate() {
            self.under(Hop::Item(start + index, *item), |walk| {
                let Some(partner) = partner else {
                    return walk.sides(Some(*item), None);
                };
                if moved[index] {
                    moves.report(walk, start + index, start + partner);
                }
                if !item.same(b[partner]) {
                    walk.nodes(*item, b[partner]);
                }
            });
        }

        let mut known = None::<HashSet<&str>>;
        for (index, item) in b.iter().enumerate().filter(|(index, _)| !taken[*index]) {
            let known =
                known.get_or_insert_with(|| all_a.iter().filter_map(|a| a.identity()).collect());
            let is_copy = item.identity().is_some_and(|id| known.contains(id));
            let kind = if is_copy { DiffKind::Duplicated } else { DiffKind::Extra };
            self.under(Hop::Item(start + index, *item), |walk| {
                walk.report(kind, None, Some(item.json()));
            });
        }
    }

    /// Records a difference here. Once enough like it are kept, gives the one that counts the rest.
    fn report(
        &mut self,
        kind: DiffKind,
        baseline: Option<Value>,
        actual: Option<Value>,
    ) -> Option<usize> {
        let mut difference = Difference::new(kind, self.asked.clone(), Vec::new());
        (difference.baseline, difference.actual) = (baseline, actual);
        for hop in &self.trail {
            difference.path.0.push(match *hop {
                Hop::Field(name) => Segment::Field(name.to_owned()),
                Hop::Key(key) => Segment::Key(key.to_owned()),
                Hop::Item(index, item) => {
                    if let Some(Session { app, user, id, .. }) = item.downcast() {
                        difference.subject = Subject::Session(SessionKey::new(app, user, id));
                    } else if let Some(id) = item.identity() {
                        difference.item = Some(id.to_owned());
                    }
                    Segment::Index(index as i64)
                }
            });
        }
        difference.rule = excusing(self.terms.rules, &self.asked, &difference);
        let key = (kind, shape(&difference.path.0), difference.rule);
        let (kept, last) = self.alike.entry(key).or_default();
        if *kept == KEPT_ALIKE {
            self.found[*last].more += 1;
            return Some(*last);
        }
        (*kept, *last) = (*kept + 1, self.found.len());
        self.found.push(difference);
        None
    }
}

/// Counts a list's moves without describing each, once enough are kept. A reversed list is all moves.
#[derive(Default)]
struct Tally {
    counted_by: Option<usize>,
}

impl Tally {
    fn report(&mut self, walk: &mut Walk, from: usize, to: usize) {
        match self.counted_by {
            // Only a failure is safe to extend: a rule might cover one index and not the next.
            Some(last) if !walk.found[last].is_allowed() => walk.found[last].more += 1,
            _ => self.counted_by = walk.report(DiffKind::Moved, Some(from.into()), Some(to.into())),
        }
    }
}
