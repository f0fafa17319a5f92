//! `expect` lines, `fails` and closures.
//!
//! They are decided on the reference. The store is held to them through the comparison, and
//! directly wherever one of the case's own rules has loosened that.

use std::borrow::Cow;

use super::link::Flow;
use super::oracle::Judged;
use super::run::Run;
use super::touched::snapshot;
use super::watch::{Site, catch};
use crate::compare::DiffKind;
use crate::contract::node::Node;
use crate::contract::{Op, Outcome};
use crate::script::{Call, Check, Expect, Source};

/// How many earlier reads a row of expectations can share.
const READS_KEPT: usize = 16;

impl<'a> Run<'a> {
    /// Keeps a call's result under its name, and checks the error that it was to give.
    pub fn conclude(&mut self, call: &'a Call, site: &Site, judged: Judged) {
        let error = judged.expected.error().map(|error| error.kind);
        if let Some(wanted) = call.fails.filter(|wanted| error != Some(*wanted)) {
            let found = error.map_or_else(|| "no error".to_owned(), |kind| kind.to_string());
            self.unmet.push((site.clone(), format!("`fails: {wanted}` found {found}")));
        }
        if let Some(name) = &call.bind {
            self.results.insert(name, judged);
        }
    }

    pub fn expect(&mut self, expect: &Expect) -> Flow<()> {
        let read = expect.source.op().map(|op| self.read(op, expect.eventually)).transpose()?;
        let (judged, memory) = match (&expect.source, read) {
            (Source::Result(name), _) => (self.results.get(name.as_str()), None),
            (Source::Memory { owner, name }, Some(read)) => {
                let id =
                    self.ids.0.get(name).and_then(|id| self.judge.oracle.names.name_of(owner, id));
                (Some(&self.recent_reads[read].judged), Some(id.unwrap_or_default()))
            }
            (_, read) => (read.map(|read| &self.recent_reads[read].judged), None),
        };
        let decide = |outcome: Option<&Outcome>| {
            let root = match (outcome, memory) {
                (Some(Outcome::Error(error)), _) => {
                    return Err(format!("`expect` could not read: {error}"));
                }
                (Some(Outcome::Memories(all)), Some(id)) => {
                    all.iter().find(|m| m.id == id).map(|m| m as &dyn Node)
                }
                (outcome, _) => outcome.and_then(Outcome::payload),
            };
            expect.check(root).map_err(|found| expect.failure(found.as_ref()))
        };
        let on_reference = decide(judged.map(|judged| &judged.expected));
        let loosened = judged.filter(|judged| self.is_loosened(&[judged]));
        let on_store = loosened.map_or(Ok(()), |judged| decide(Some(judged.actual())));
        self.settle(on_reference, on_store);
        Ok(())
    }

    pub fn check(&mut self, Check(check): &Check) -> Flow<()> {
        let reads = self.fresh_read(None)?;
        let decide = |side: fn(&Judged) -> &Outcome| {
            let snapshot =
                snapshot(reads.iter().map(|read| (&*read.op, side(&read.judged).clone())));
            catch(|| check(&snapshot))
                .map_err(|panic| format!("the closure {}", without_colours(&panic)))
        };
        let is_loosened =
            self.is_loosened(&reads.iter().map(|read| &read.judged).collect::<Vec<_>>());
        let on_store = if is_loosened { decide(Judged::actual) } else { Ok(()) };
        self.settle(decide(|judged| &judged.expected), on_store);
        Ok(())
    }

    /// The place in `recent_reads` of an answer to `op`. Expectations in a row share one read.
    fn read(&mut self, op: Op, is_patient: bool) -> Flow<usize> {
        let known = self.recent_reads.iter().position(|read| *read.op == op);
        if let Some(known) = known.filter(|_| !is_patient) {
            return Ok(known);
        }
        self.judge.touch(&op);
        let connection = self.connection(None)?;
        let read = |run: &Self| {
            Ok(vec![run.link.perform(&*connection, Cow::Owned(op.clone()), &run.site, 0)?])
        };
        let observed = self.patiently(is_patient, read)?.remove(0);
        let assessment = self.review(observed)?;
        self.recent_reads.retain(|read| *read.op != op);
        self.recent_reads.drain(..self.recent_reads.len().saturating_sub(READS_KEPT));
        self.recent_reads.push(assessment);
        Ok(self.recent_reads.len() - 1)
    }

    /// Whether these reads pass only thanks to rules of the case's own.
    fn is_loosened(&self, reads: &[&Judged]) -> bool {
        let name = &self.link.backend.name;
        let own_rules = self.case.rules.iter().filter(|rule| rule.applies_to(name)).count();
        let mut differences = reads.iter().flat_map(|judged| &judged.differences).peekable();
        differences.peek().is_some()
            && differences.all(|d| d.rule.is_some_and(|rule| rule < own_rules))
    }

    fn settle(&mut self, on_reference: Result<(), String>, on_store: Result<(), String>) {
        self.judge.has_observed = true;
        match (on_reference, on_store) {
            (Err(failure), _) => self.unmet.push((self.site.clone(), failure)),
            (_, Err(failure)) => {
                self.link.fail(&self.site, "expect", DiffKind::Expectation, &failure);
            }
            _ => {}
        }
    }
}

/// pretty_assertions always colours its diffs, and a report is no terminal.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    std::iter::once(first)
        .chain(pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest)))
        .collect()
}
