//! A report, for a terminal.

use super::report::Report;
use crate::contract::text::visible;

const NAMES_PRINTED: usize = 10;

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", visible(line))).collect()
}

/// Text of several lines, with every other control character shown.
#[cfg(feature = "reports")]
pub(super) fn visible_lines(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

/// Such as `1 entry`.
pub(super) fn entries(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}

pub fn findings_text(report: &Report) -> String {
    let mut text = String::new();
    for (finding, number) in report.findings.iter().zip(1..) {
        let (count, total) = (entries(finding.entries.len()), report.findings.len());
        text += &format!("finding {number} of {total}: {} ({count})\n\n", visible(&finding.cause));
        text += &indented(&finding.summary);
        text.extend(finding.reproducer.iter().map(|source| format!("\n{}", indented(source))));
        let first = finding.entries.first().and_then(|name| report.entry(name));
        text.extend(first.map(|entry| format!("\n    rerun: {}\n\n", visible(&entry.rerun))));
    }
    text
}

impl Report {
    /// Such as `12 passed, 1 failed, 0 skipped`.
    pub fn totals_text(&self) -> String {
        let totals = self.totals;
        let mut line = format!(
            "{} passed, {} failed, {} skipped",
            totals.passed, totals.failed, totals.skipped
        );
        if totals.known_failures > 0 {
            line += &format!(", {} known failures", totals.known_failures);
        }
        if !self.planned.missing.is_empty() {
            line += &format!(", {} not run", self.planned.missing.len());
        }
        line
    }

    /// What keeps it from being one whole run: an error, and missing or repeated entries.
    pub fn gaps(&self) -> Vec<String> {
        let list = |what: &str, names: &[String]| {
            let mut text = format!("{what}: {}", entries(names.len()));
            text.extend(
                names.iter().take(NAMES_PRINTED).map(|name| format!("\n    {}", visible(name))),
            );
            if names.len() > NAMES_PRINTED {
                text += &format!("\n    and {} more", names.len() - NAMES_PRINTED);
            }
            (!names.is_empty()).then_some(text)
        };
        let error = self.error.as_deref().map(|error| indented(error).trim().to_owned());
        let missing = list("missing", &self.planned.missing);
        error.into_iter().chain(missing).chain(list("repeated", &self.planned.repeated)).collect()
    }
}
