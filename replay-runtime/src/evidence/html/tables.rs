//! The sections after the matrix.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::{entry, time};
use crate::contract::text::visible;
use crate::contract::{Capability, Profile};
use crate::evidence::Report;

/// A profile's facts by name, in the order shown.
fn facts(profile: &Profile) -> Vec<(&'static str, String)> {
    let list =
        |items: Vec<String>| if items.is_empty() { "–".to_owned() } else { items.join(", ") };
    let refused = serde_json::json!(profile.dialect.refused);
    let refused =
        refused.as_object().into_iter().flatten().filter_map(|(name, value)| match value {
            serde_json::Value::Number(limit) => Some(format!("{name} {limit}")),
            _ => (*value == true).then(|| name.clone()),
        });
    let switches = profile.dialect.settings().into_iter();
    let mut facts: Vec<_> = switches.map(|(switch, value)| (switch, value.to_owned())).collect();
    facts.extend([
        ("refuses", list(refused.collect())),
        ("lacks operations", list(profile.unsupported_operations.iter().cloned().collect())),
        (
            "lacks fields",
            list(profile.unsupported_fields.iter().map(|it| it.to_string()).collect()),
        ),
        (
            "rules",
            list(profile.rules.iter().map(|it| format!("{}: {}", it.path, it.reason)).collect()),
        ),
    ]);
    facts
}

pub fn backends(report: &Report) -> Markup {
    let standard = facts(&Profile::default());
    let own: Vec<_> = report.backends.iter().map(|backend| facts(&backend.profile)).collect();
    let heading = |title: &str| {
        html! { thead { tr {
            th scope="col" { (title) }
            @for backend in &report.backends { th scope="col" { (visible(&backend.name)) } }
        } } }
    };
    html! {
        @if !report.backends.is_empty() {
            section #backends {
                h2 { "Backends" }
                div.pair {
                    div.scroll tabindex="0" { table {
                        (heading("Capability"))
                        @for capability in Capability::ALL { tr {
                            th scope="row" { (capability) }
                            @for backend in &report.backends {
                                @if backend.profile.has(capability) { td.passed { "yes" } } @else { td.dim { "no" } }
                            }
                        } }
                    } }
                    div.scroll tabindex="0" { table {
                        (heading("Dialect"))
                        @for (index, (name, usual)) in standard.iter().enumerate() { tr {
                            th scope="row" { (name) }
                            @for (_, value) in own.iter().map(|facts| &facts[index]) {
                                @if value == usual { td.dim { (value) } } @else { td { mark { (visible(value)) } } }
                            }
                        } }
                    } }
                }
                p.dim { "A marked value departs from the default." }
                @for unused in &report.unused_rules {
                    p {
                        "The rule for " code { (visible(&unused.rule.path.to_string())) }
                        @if let Some(case) = &unused.case { " in " code { (visible(case)) } }
                        " excused nothing on " (visible(&unused.backend)) "."
                    }
                }
            }
        }
    }
}

pub fn mutants(report: &Report) -> Markup {
    let (killed, alive): (Vec<_>, Vec<_>) =
        report.mutants.iter().partition(|mutant| mutant.killed_by.is_some());
    html! {
        @if !report.mutants.is_empty() {
            section #mutants {
                h2 { "Mutants " span.dim { (killed.len()) " of " (report.mutants.len()) " caught" } }
                @for mutant in alive {
                    p { span.pill.failed { "survived" } " " (entry::link(&format!("mutant::{}", mutant.name))) }
                }
                details {
                    summary { "The case that caught each" }
                    div.scroll tabindex="0" { table {
                        thead { tr { th scope="col" { "Mutant" } th scope="col" { "Caught by" } } }
                        @for mutant in killed { tr {
                            th scope="row" { (visible(&mutant.name)) }
                            td { code { (visible(mutant.killed_by.as_deref().unwrap_or_default())) } }
                        } }
                    } }
                }
            }
        }
    }
}

pub fn latency(report: &Report) -> Markup {
    let backends: BTreeSet<&str> = report.latency.iter().map(|row| &row.backend[..]).collect();
    let mut rows = BTreeMap::<&str, BTreeMap<&str, _>>::new();
    for row in &report.latency {
        rows.entry(&row.operation).or_default().insert(&row.backend, row);
    }
    let scale = |ms: f64| (ms * 1000.0).max(1.0).ln();
    let slowest = report.latency.iter().map(|row| scale(row.p50_ms)).fold(1.0, f64::max);
    html! {
        @if !rows.is_empty() {
            section #latency {
                h2 { "Latency" }
                div.scroll tabindex="0" { table {
                    thead { tr {
                        th scope="col" { "Operation" }
                        @for backend in &backends { th scope="col" { (visible(backend)) } }
                    } }
                    @for (operation, cells) in rows { tr {
                        th scope="row" { (visible(operation)) }
                        @for backend in &backends {
                            @if let Some(row) = cells.get(backend) {
                                td.meter style=(format!("--fill:{:.0}%", scale(row.p50_ms) / slowest * 100.0)) {
                                    b { (time(row.p50_ms)) }
                                    span.dim { (time(row.p95_ms)) }
                                    span.dim { (time(row.max_ms)) }
                                }
                            } @else { td {} }
                        }
                    } }
                } }
                p.dim {
                    "The median, the 95th percentile and the slowest of the calls that no fault struck. "
                    "Bars show the median on a logarithmic scale."
                }
            }
        }
    }
}
