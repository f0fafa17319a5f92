//! A run's findings, for a terminal.

use super::report::Report;
use crate::contract::text::visible;

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", visible(line))).collect()
}

pub fn findings_text(report: &Report) -> String {
    let mut text = String::new();
    for (finding, number) in report.findings.iter().zip(1..) {
        let (count, total) = (finding.entries.len(), report.findings.len());
        let entries = if count == 1 { "entry" } else { "entries" };
        text += &format!(
            "finding {number} of {total}: {} ({count} {entries})\n\n",
            visible(&finding.cause)
        );
        text += &indented(&finding.summary);
        text.extend(finding.reproducer.iter().map(|source| format!("\n{}", indented(source))));
        let first = finding
            .entries
            .first()
            .and_then(|name| report.entries.binary_search_by(|entry| entry.name.cmp(name)).ok());
        text.extend(
            first
                .map(|index| format!("\n    rerun: {}\n\n", visible(&report.entries[index].rerun))),
        );
    }
    text
}
