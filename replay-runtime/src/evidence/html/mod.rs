//! A report as one page that needs no network.
//!
//! All markup is made here, by maud, which escapes it. The matrix and each entry's details travel
//! as JSON, so that the browser builds only what is on the screen.

mod entry;
mod findings;
mod tables;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

use super::report::{Report, RunStatus};
use crate::contract::text::visible;
use crate::faults::Mode;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The name that an enum's variant has in JSON.
fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

/// A time with a unit that suits it.
fn time(ms: f64) -> String {
    match ms {
        1000.0.. => format!("{:.1} s", ms / 1000.0),
        10.0.. => format!("{ms:.0} ms"),
        1.0.. => format!("{ms:.1} ms"),
        _ => format!("{:.0} µs", ms * 1000.0),
    }
}

/// Text to copy, such as a command.
fn snippet(label: &str, text: &str) -> Markup {
    html! {
        figure.snippet {
            figcaption { (label) button.copy type="button" aria-label={ "Copy: " (label) } { "Copy" } }
            pre tabindex="0" { (super::summary::visible_lines(text.trim_end())) }
        }
    }
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let entries: Vec<_> = report.entries.iter().map(entry::Data::new).collect();
    // Only these two can end a script element or change how it is read.
    let data = serde_json::to_string(&entries)?.replace("</", "<\\/").replace("<!", "\\u003c!");
    // A second line of defence. No stored text can foresee a hash of the time of the run.
    let nonce = BuildHasherDefault::<DefaultHasher>::default().hash_one(report.generated_at);
    let policy =
        format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { "Replay: " (report.totals_text()) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (header(report))
                main {
                    @for gap in report.gaps() { pre.gap role="alert" { (gap) } }
                    (findings::section(report))
                    (matrix())
                    (tables::backends(report))
                    (tables::mutants(report))
                    (tables::latency(report))
                }
                (entry::dialog())
                script #data type="application/json" { (PreEscaped(&data)) }
                script nonce=(nonce) { (PreEscaped(SCRIPT)) }
            }
        }
    };
    out.write_all(page.into_string().as_bytes())
}

fn header(report: &Report) -> Markup {
    let totals = report.totals;
    let counts = [
        ("failed", "failed", totals.failed),
        ("passed", "passed", totals.passed),
        ("known_failure", "known", totals.known_failures),
        ("skipped", "skipped", totals.skipped),
    ];
    let verdict = match report.status {
        RunStatus::Passed => "Passed",
        RunStatus::Failed => "Failed",
        RunStatus::Empty => "Nothing ran",
        RunStatus::Interrupted => "Not complete",
    };
    let sections = [
        ("findings", "Findings", true),
        ("matrix", "Matrix", true),
        ("backends", "Backends", !report.backends.is_empty()),
        ("mutants", "Mutants", !report.mutants.is_empty()),
        ("latency", "Latency", !report.latency.is_empty()),
    ];
    html! {
        header {
            div.bar {
                h1 { "Replay " span.pill.(word(report.status)) { (verdict) } }
                nav aria-label="Sections" {
                    @for (id, title, is_there) in sections {
                        @if is_there { a href={ "#" (id) } { (title) } }
                    }
                    button #theme type="button" { "Light / dark" }
                }
            }
            div.bar {
                p.totals {
                    @for (status, label, count) in counts {
                        @if count > 0 {
                            button.(status) type="button" data-status=(status) { b { (count) } " " (label) }
                        }
                    }
                }
                p.dim {
                    "against " (visible(&report.reference)) " · seed " (report.seed) " · "
                    (word(report.mode)) " · "
                    (report.generated_at.truncated(std::time::Duration::from_secs(1)))
                }
            }
        }
    }
}

fn matrix() -> Markup {
    let statuses = [
        ("failed", "failed"),
        ("passed", "passed"),
        ("known_failure", "known failure"),
        ("skipped", "skipped"),
        ("allowed", "with allowed differences"),
    ];
    html! {
        section #matrix {
            h2 { "Matrix" }
            div.filters role="search" {
                label { "Name or cause" input #search type="search" placeholder="Press / to search"; }
                label { "Backend" select #backend { option value="" { "all" } } }
                label { "Mode" select #mode {
                    option value="" { "all" }
                    @for mode in Mode::ALL { option { (mode) } }
                } }
                label { "Status" select #status {
                    option value="" { "all" }
                    @for (status, label) in statuses { option value=(status) { (label) } }
                } }
                output #count.dim {}
            }
            noscript { "The matrix needs JavaScript." }
            div.scroll { table #grid aria-describedby="legend" {} }
            button #more type="button" hidden { "Show more cases" }
            p #legend.dim {
                "✓ passed · ≈ passed with allowed differences · ✕ failed · ! known failure · – skipped. "
                "Arrow keys move, and Enter opens an entry."
            }
        }
    }
}
