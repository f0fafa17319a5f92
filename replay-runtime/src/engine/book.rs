//! An entry's findings. Each is kept once, under the cause that it most likely comes from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::veil::Veil;
use super::verdict::{Diff, Moment, Verdict};
use super::watch::Site;
use crate::compare::{DiffKind, Difference, shape};
use crate::contract::path::Segment;
use crate::contract::text::excerpt;
use crate::contract::{Op, Rule, Subject, Window};
use crate::script::Case;

const KEPT_PER_CAUSE: usize = 20;
const TEXT_WIDTH: usize = 160;
const KEPT_ITEMS: usize = 12;
const MESSAGE_WIDTH: usize = 4000;

pub struct Book {
    case: Arc<Case>,
    backend: String,
    rules: Arc<[Rule]>,
    /// None if the user has asked to see everything.
    pub veil: Option<Veil>,
    diffs: Vec<Diff>,
    seen: HashSet<String>,
    per_cause: HashMap<(String, bool), usize>,
    /// The first cause found for each shape, with its kind.
    causes: Vec<(DiffKind, String, String)>,
    /// Data that a wrongly accepted write has spoiled, and that write's cause.
    spoiled: HashMap<Subject, String>,
    used_rules: BTreeSet<usize>,
    pub notes: Vec<String>,
    pub timeline: Vec<Moment>,
}

/// One comparison that found differences.
pub struct Reading<'a> {
    pub site: &'a Site,
    pub op: &'a Op,
    pub baseline: &'a str,
    /// What led up to it, such as a fault.
    pub context: Option<&'a str>,
}

impl Book {
    pub fn new(case: Arc<Case>, backend: &str, rules: Arc<[Rule]>, veil: Option<Veil>) -> Self {
        Self {
            case,
            backend: backend.to_owned(),
            rules,
            veil,
            diffs: Vec::new(),
            seen: HashSet::new(),
            per_cause: HashMap::new(),
            causes: Vec::new(),
            spoiled: HashMap::new(),
            used_rules: BTreeSet::new(),
            notes: Vec::new(),
            timeline: Vec::new(),
        }
    }

    pub fn has_failures(&self) -> bool {
        self.diffs.iter().any(|diff| !diff.allowed_diff)
    }

    /// Why the step at `site` stopped.
    pub fn failure_at(&self, site: &Site) -> String {
        let last = self.diffs.iter().rfind(|diff| diff.step == site.step);
        format!("{}: {}", site.location, last.map_or("the call failed", |diff| &diff.explanation))
    }

    /// Records a failure that is no comparison.
    pub fn fail(
        &mut self,
        site: &Site,
        backend: &str,
        operation: &str,
        kind: DiffKind,
        explanation: &str,
    ) {
        let veiled = self.veil.as_ref().map(|veil| veil.explanation(site.step, kind, explanation));
        let diff = Diff {
            backend_b: backend.to_owned(),
            explanation: excerpt(veiled.as_deref().unwrap_or(explanation), 0, MESSAGE_WIDTH),
            cause: format!("{backend}/{operation}/{kind}"),
            ..self.blank(site, kind)
        };
        self.keep(diff);
    }

    pub fn record(&mut self, reading: &Reading, difference: &Difference) {
        self.used_rules.extend(difference.rule);
        if !self.seen.insert(fingerprint(reading, difference)) {
            return;
        }
        let cause = self.cause(reading.op, difference);
        // The search reads every step, which is too dear for a difference that is only counted.
        let count = self.per_cause.get(&(cause.clone(), difference.is_allowed()));
        let is_kept = count.is_none_or(|count| *count < KEPT_PER_CAUSE);
        let written_at = is_kept.then(|| self.writer_of(reading.site.step, difference)).flatten();
        let veiled = self.veil.as_ref().map(|veil| veil.difference(difference));
        let difference = veiled.as_ref().unwrap_or(difference);
        let path = &difference.path.0[..];
        let after =
            |field: &str| path.windows(2).find(|pair| pair[0].is_field(field)).map(|pair| &pair[1]);
        let key_after = |field| match after(field) {
            Some(Segment::Key(key)) => Some(key.clone()),
            _ => None,
        };
        let (baseline, actual) = shorten_both(difference);
        let diff = Diff {
            backend_a: reading.baseline.to_owned(),
            written_at,
            path: if path.is_empty() { "session".to_owned() } else { difference.path.to_string() },
            baseline,
            actual,
            allowed_diff: difference.is_allowed(),
            explanation: self.explain(reading, difference),
            cause,
            session_id: match &difference.subject {
                Subject::Session(key) => Some(key.id.clone()),
                _ => None,
            },
            event_index: match after("events") {
                Some(Segment::Index(index)) => usize::try_from(*index).ok(),
                _ => None,
            },
            summary_filter_key: key_after("summaries"),
            track_name: key_after("tracks"),
            memory_id: after("memories").and(difference.item.clone()),
            ..self.blank(reading.site, difference.kind)
        };
        self.keep(diff);
    }

    pub fn keep(&mut self, diff: Diff) {
        let count = self.per_cause.entry((diff.cause.clone(), diff.allowed_diff)).or_default();
        *count += 1;
        if *count <= KEPT_PER_CAUSE {
            self.diffs.push(diff);
        } else if *count == KEPT_PER_CAUSE + 1 {
            self.notes.push(format!("only the first {KEPT_PER_CAUSE} of {} are kept", diff.cause));
        }
    }

    fn blank(&self, site: &Site, kind: DiffKind) -> Diff {
        let blank = Diff::blank(&self.case.name, &self.backend, kind);
        Diff { step: site.step, location: site.location.to_string(), ..blank }
    }

    /// A read that merely shows an earlier difference again takes that one's cause.
    fn cause(&mut self, op: &Op, difference: &Difference) -> String {
        let (kind, shape) = (difference.kind, shape(&difference.path.0));
        let own = format!("{}/{}/{kind}/{shape}", self.backend, label(op));
        if difference.is_allowed() {
            return own;
        }
        if let Some(cause) =
            self.spoiled.get(&difference.subject).or(self.spoiled.get(&op.subject()))
        {
            return cause.clone();
        }
        if kind == DiffKind::Accepted {
            self.spoiled.insert(op.subject(), own.clone());
        }
        let is_about_data = !difference.path.0.first().is_some_and(|first| first.is_field("error"));
        let is_alike = |earlier: DiffKind| {
            earlier == kind || (earlier.is_about_members() && kind.is_about_members())
        };
        let earlier =
            self.causes.iter().find(|(kind, known, _)| *known == shape && is_alike(*kind));
        match earlier {
            Some((.., cause)) if is_about_data && !is_plain_read(op) => cause.clone(),
            _ => {
                self.causes.push((kind, shape, own.clone()));
                own
            }
        }
    }

    fn explain(&self, reading: &Reading, difference: &Difference) -> String {
        if let Some(rule) = difference.rule {
            return self.rules[rule].reason.clone();
        }
        let whose = match &difference.subject {
            Subject::App(app) => format!("app {app:?}"),
            Subject::User(owner) => format!("user {:?}", owner.user),
            Subject::Session(key) => format!("session {:?}", key.id),
        };
        let whose = excerpt(&whose, 0, TEXT_WIDTH);
        let place = match difference.path.0[..] {
            [] => whose.clone(),
            _ => format!("{} of {whose}", excerpt(&difference.path.to_string(), 0, TEXT_WIDTH)),
        };
        let operation = label(reading.op);
        let mut text = match difference.kind {
            DiffKind::Missing => format!("{operation}: {place} is missing"),
            DiffKind::Extra => format!("{operation}: {place} should not be there"),
            DiffKind::Duplicated => format!("{operation}: {place} is there twice"),
            DiffKind::Moved => format!("{operation}: {place} is out of order"),
            DiffKind::Clock => format!("{operation}: {place} is the wrong time"),
            DiffKind::Refused => format!("{operation} on {whose} failed"),
            DiffKind::Accepted => format!("{operation} on {whose} should have failed"),
            DiffKind::WrongError => format!("{operation} on {whose} gave the wrong error"),
            _ => format!("{operation}: {place} has changed"),
        };
        if difference.more > 0 {
            text += &format!(", and so are {} more", difference.more);
        }
        text.extend(reading.context.map(|context| format!(" {context}")));
        let note = difference.note.as_ref().filter(|note| !note.is_empty());
        text.extend(note.map(|note| format!(": {}", excerpt(note, 0, MESSAGE_WIDTH))));
        text
    }

    /// The last step up to `seen_at` that wrote the value that differs.
    fn writer_of(&self, seen_at: usize, difference: &Difference) -> Option<String> {
        let path = &difference.path.0;
        let key_in = |field: &str, wanted: &dyn Fn(&String) -> bool| {
            path.windows(2).any(|pair| {
                pair[0].is_field(field) && matches!(&pair[1], Segment::Key(key) if wanted(key))
            })
        };
        let wrote = |op: &Op| match (op, &difference.item) {
            (Op::AppendEvent { event, .. }, Some(id)) => event.id == *id,
            (Op::AppendTrack { event, .. }, Some(id)) => event.id == *id,
            (Op::Summarize { request, .. }, _) => {
                key_in("summaries", &|key| *key == request.filter_key)
            }
            _ => key_in("state", &|key| op.state_changes().any(|(written, _)| written == key)),
        };
        let writers = self.case.all_steps().take(seen_at).filter(|step| {
            step.call()
                .is_some_and(|call| wrote(&call.op) && call.op.subject() == difference.subject)
        });
        writers.last().map(|step| step.location.to_string())
    }

    /// Hands over what was found so far.
    pub fn take_verdict(&mut self) -> Verdict {
        Verdict {
            diffs: self.diffs.clone(),
            notes: self.notes.clone(),
            timeline: std::mem::take(&mut self.timeline),
            used_rules: self.used_rules.iter().map(|rule| self.rules[*rule].clone()).collect(),
            ..Verdict::default()
        }
    }
}

/// A read of stored data as it is, with no selection made.
pub fn is_plain_read(op: &Op) -> bool {
    match op {
        Op::GetSession { window, .. } => *window == Window::default(),
        _ => matches!(op, Op::ListMemories { .. }),
    }
}

/// An operation's name, with the kind of window that it asks for.
fn label(op: &Op) -> String {
    match op.window() {
        Window { page: Some(_), .. } => format!("{}(page)", op.name()),
        Window { after: Some(_), .. } => format!("{}(after)", op.name()),
        Window { recent: Some(_), .. } => format!("{}(recent)", op.name()),
        _ => op.name().to_owned(),
    }
}

/// The same for a difference whichever read shows it, and wherever in that read it stands.
fn fingerprint(reading: &Reading, difference: &Difference) -> String {
    let Difference { kind, subject, item, rule, path, .. } = difference;
    let mut path: Vec<&Segment> = path.0.iter().collect();
    if path.len() > 2 && path[0].is_field("sessions") {
        path.drain(..2);
    }
    let place_in_list = path.iter().position(|segment| matches!(segment, Segment::Index(_)));
    if let (Some(_), Some(index)) = (item, place_in_list) {
        path.remove(index);
    }
    let occasion = match kind {
        DiffKind::Refused | DiffKind::Accepted | DiffKind::WrongError => {
            Some((reading.site.step, reading.op.name()))
        }
        _ => None,
    };
    format!("{:?}", (reading.baseline, kind, subject, item, rule, path, occasion))
}

fn shorten_both(difference: &Difference) -> (Value, Value) {
    let (baseline, actual) = (difference.baseline.as_ref(), difference.actual.as_ref());
    let texts = baseline.and_then(Value::as_str).zip(actual.and_then(Value::as_str));
    let focus =
        texts.map_or(0, |(a, b)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count());
    let side = |value: Option<&Value>| value.map_or(Value::Null, |value| shorten(value, focus));
    (side(baseline), side(actual))
}

fn shorten(value: &Value, focus: usize) -> Value {
    let rest =
        |length: usize| (length > KEPT_ITEMS).then(|| format!("…({} more)…", length - KEPT_ITEMS));
    match value {
        Value::String(text) => excerpt(text, focus, TEXT_WIDTH).into(),
        Value::Array(items) => {
            let kept = items.iter().take(KEPT_ITEMS).map(|item| shorten(item, 0));
            kept.chain(rest(items.len()).map(Value::from)).collect()
        }
        Value::Object(entries) => {
            let kept = entries.iter().take(KEPT_ITEMS);
            let kept = kept.map(|(key, item)| (excerpt(key, 0, TEXT_WIDTH), shorten(item, 0)));
            Value::Object(kept.chain(rest(entries.len()).map(|more| (more, Value::Null))).collect())
        }
        other => other.clone(),
    }
}
