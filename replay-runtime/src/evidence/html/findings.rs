//! The findings, which open the page.

use maud::{Markup, html};

use super::{entry, snippet};
use crate::contract::text::visible;
use crate::evidence::summary::{entries, visible_lines};
use crate::evidence::{Finding, Report};

/// More would push the matrix out of reach.
const OPEN_AT_FIRST: usize = 3;
const ENTRIES_LINKED: usize = 1;

pub fn section(report: &Report) -> Markup {
    html! {
        section #findings {
            h2 { "Findings " span.dim { (report.findings.len()) } }
            @if report.findings.is_empty() { p.dim { "No entry that ran showed a new failure." } }
            @for (index, finding) in report.findings.iter().enumerate() {
                (card(report, finding, index < OPEN_AT_FIRST))
            }
        }
    }
}

fn card(report: &Report, finding: &Finding, is_open: bool) -> Markup {
    let first = finding.entries.first().and_then(|name| report.entry(name));
    let diff = first.and_then(|entry| {
        entry.diffs.iter().find(|diff| diff.cause == finding.cause && !diff.allowed_diff)
    });
    html! {
        details.finding open[is_open] {
            summary {
                code { (visible(&finding.cause)) }
                span.dim { (entries(finding.entries.len())) }
            }
            div.columns {
                div {
                    @match diff {
                        Some(diff) => (entry::difference(diff)),
                        None => pre { (visible_lines(&finding.summary)) },
                    }
                    @if let Some(entry) = first { (snippet("Rerun", &entry.rerun)) }
                    p.links {
                        @for name in finding.entries.iter().take(ENTRIES_LINKED) {
                            (entry::link(name))
                        }
                        @if finding.entries.len() > ENTRIES_LINKED {
                            button.link type="button" data-search=(visible(&finding.cause)) {
                                "all " (finding.entries.len()) " in the matrix"
                            }
                        }
                    }
                }
                @if let Some(source) = &finding.reproducer { (snippet("Reproducer", source)) }
            }
        }
    }
}
