//! One entry: its differences side by side, and its timeline.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde::Serialize;

use super::{snippet, time, word};
use crate::contract::text::visible;
use crate::engine::{Diff, Moment};
use crate::evidence::summary::visible_lines;
use crate::evidence::{EntryRecord, EntryStatus};
use crate::faults::Mode;

const DIFFS_SHOWN: usize = 20;

/// What the page's script knows of an entry.
#[derive(Serialize)]
pub struct Data {
    name: String,
    backend: String,
    case: String,
    mode: Mode,
    status: EntryStatus,
    facts: String,
    rerun: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    allowed: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    causes: BTreeSet<String>,
    /// Markup, whose text is escaped.
    #[serde(skip_serializing_if = "String::is_empty")]
    details: String,
}

impl Data {
    pub fn new(entry: &EntryRecord) -> Self {
        let mut facts = time(entry.duration_ms);
        facts.extend(entry.location.iter().map(|place| format!(" · {}", visible(place))));
        Self {
            name: visible(&entry.name),
            backend: visible(&entry.backend),
            case: visible(&entry.case),
            mode: entry.fault,
            status: entry.status,
            facts,
            rerun: visible(&entry.rerun),
            allowed: entry.diffs.iter().any(|diff| diff.allowed_diff),
            causes: entry.diffs.iter().map(|diff| visible(&diff.cause)).collect(),
            details: details(entry).into_string(),
        }
    }
}

/// The frame that the script fills.
pub fn dialog() -> Markup {
    html! {
        dialog #entry aria-labelledby="entry-name" {
            form.bar method="dialog" {
                h2 { span #entry-status {} " " code #entry-name {} }
                button autofocus { "Close" }
            }
            p #entry-facts.dim {}
            div #entry-details {}
            div #entry-rerun { (snippet("Rerun", "")) }
        }
    }
}

pub fn link(name: &str) -> Markup {
    let name = visible(name);
    html! { button.link type="button" data-entry=(name) { (name) } }
}

fn details(entry: &EntryRecord) -> Markup {
    let mut diffs: Vec<&Diff> = entry.diffs.iter().collect();
    diffs.sort_by_key(|diff| diff.allowed_diff);
    let failing_step = diffs.first().map(|diff| diff.step);
    let is_in_a_diff = |reason: &String| diffs.iter().any(|diff| diff.explanation == *reason);
    html! {
        @if let Some(reason) = entry.reason.as_ref().filter(|reason| !is_in_a_diff(reason)) {
            p { (visible(reason)) }
        }
        @for attempt in &entry.attempts {
            p.dim { "Attempt " (attempt.number) ": " (word(attempt.status)) " in " (time(attempt.duration_ms)) }
        }
        @if let Some(first) = diffs.first() { (difference(first)) }
        @if !entry.timeline.is_empty() { (timeline(&entry.timeline, failing_step)) }
        @if diffs.len() > 1 {
            details.further {
                summary { "Further differences: " (diffs.len() - 1) }
                @for diff in diffs.iter().take(DIFFS_SHOWN).skip(1) { (difference(diff)) }
                @if diffs.len() > DIFFS_SHOWN { p.dim { "The rest are in the JSON report." } }
            }
        }
        @for note in &entry.notes { p.dim { (visible(note)) } }
    }
}

pub fn difference(diff: &Diff) -> Markup {
    html! {
        div.diff.allowed[diff.allowed_diff] {
            p.what {
                @if diff.allowed_diff { span.pill { "allowed" } " " code { (visible(&diff.path)) } ": " }
                (visible_lines(&diff.explanation))
            }
            p.dim {
                "step " (diff.step) " · " (visible(&diff.location))
                @if let Some(place) = diff.written_at.as_ref().filter(|at| **at != diff.location) {
                    " · written at " (visible(place))
                }
            }
            @if let Some((baseline, actual)) = diff.sides() {
                div.sides {
                    (side("baseline", &diff.backend_a, &baseline, &actual))
                    (side("actual", &diff.backend_b, &actual, &baseline))
                }
            }
        }
    }
}

/// One value, with a mark on the stretch in which it differs from the other.
fn side(class: &str, backend: &str, ours: &str, theirs: &str) -> Markup {
    fn shared(ours: impl Iterator<Item = char>, theirs: impl Iterator<Item = char>) -> usize {
        ours.zip(theirs).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let (start, rest) = ours.split_at(shared(ours.chars(), theirs.chars()));
    let kept = shared(rest.chars().rev(), theirs[start.len()..].chars().rev());
    let (middle, end) = rest.split_at(rest.len() - kept);
    html! {
        figure.(class) {
            figcaption { (visible(backend)) }
            // Where nothing is shared, a mark over all of it would say nothing.
            pre { @if middle == ours { (ours) } @else { (start) mark { (middle) } (end) } }
        }
    }
}

fn timeline(moments: &[Moment], failing_step: Option<usize>) -> Markup {
    let start = moments.iter().map(|it| it.start_ms).fold(f64::INFINITY, f64::min);
    let end = moments.iter().map(|it| it.start_ms + it.duration_ms).fold(start, f64::max);
    let percent = |ms: f64| format!("{:.2}%", ms / (end - start).max(0.001) * 100.0);
    let branches: BTreeSet<_> = moments.iter().map(|it| it.branch.as_deref()).collect();
    html! {
        figure.timeline {
            figcaption {
                "Timeline of " (moments.len()) " calls over " (time(end - start))
                span.key { i {} "call" i.fault {} "fault" i.error {} "error" i.seen {} "first difference" }
            }
            @for branch in branches {
                div.lane {
                    span { (visible(branch.unwrap_or("main"))) }
                    div aria-hidden="true" {
                        @for it in moments.iter().filter(|it| it.branch.as_deref() == branch) {
                            i.(class(it, failing_step)) title=(label(it))
                                style={ "left:" (percent(it.start_ms - start)) ";width:" (percent(it.duration_ms)) } {}
                        }
                    }
                }
            }
            details.calls { summary { "List the calls" } ol {} }
        }
    }
}

fn class(moment: &Moment, failing_step: Option<usize>) -> &'static str {
    let is_lifecycle = ["open", "close", "cleanup"].contains(&&*moment.operation);
    match moment {
        Moment { fault: Some(_), .. } => "fault",
        Moment { error: Some(_), .. } => "error",
        _ if is_lifecycle => "idle",
        _ if Some(moment.step) == failing_step => "seen",
        _ => "call",
    }
}

fn label(moment: &Moment) -> String {
    let mut label = format!("step {} · {}", moment.step, visible(&moment.operation));
    label.extend(moment.branch.iter().map(|branch| format!(" on {}", visible(branch))));
    label.extend(moment.fault.map(|fault| format!(" · struck by {fault}")));
    label.extend(moment.error.map(|error| format!(" · gave {error}")));
    format!("{label} · {}", time(moment.duration_ms))
}
