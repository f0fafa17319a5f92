//! The rules that every case obeys, wherever it came from.

use std::collections::{HashMap, HashSet};

use super::case::Case;
use super::expect::Source;
use super::step::{Action, Branch, Call, Fault, Step};
use crate::contract::node::Node;
use crate::contract::path::Segment;
use crate::contract::{Context, Dialect, JsonMap, Memory, Op, Page, Session, Summary, TrackEvent};

/// Each branch is a thread.
const MAX_BRANCHES: usize = 256;

/// The calls whose results have names so far.
type Bound<'a> = HashMap<&'a str, &'a Op>;

impl Case {
    /// Refuses a case that cannot mean anything, naming the place and the cause.
    pub fn validate(&self) -> Result<(), String> {
        if let Some(defect) = &self.defect {
            return Err(defect.clone());
        }
        self.validate_header().map_err(|cause| format!("{}: {cause}", self.location))?;
        let mut bound = Bound::new();
        for (number, step) in (1..).zip(self.all_steps()) {
            validate_step(step, &mut bound)
                .map_err(|cause| format!("{}: step {number}: {cause}", step.location))?;
        }
        Ok(())
    }

    fn validate_header(&self) -> Result<(), String> {
        if self.name.is_empty() || self.name.contains(char::is_control) {
            return Err(format!("{:?} cannot be a case's name", self.name));
        }
        if self.steps.is_empty() {
            return Err("the case has no steps".to_owned());
        }
        if [self.ttl, self.timeout].into_iter().flatten().any(|limit| limit.is_zero()) {
            return Err("`ttl` and `timeout` must be more than zero".to_owned());
        }
        self.dialect_over(Dialect::default())?;
        self.rules.iter().try_for_each(|rule| rule.validate())
    }
}

fn validate_step<'a>(step: &'a Step, bound: &mut Bound<'a>) -> Result<(), String> {
    match &step.action {
        Action::Call(call) => {
            validate_call(call)?;
            bound.extend(call.bind.as_deref().map(|name| (name, &call.op)));
        }
        Action::Expect(expect) => {
            let earlier = |name: &String| {
                let op = bound.get(name.as_str());
                op.ok_or_else(|| format!("no earlier step binds the name {name:?}"))
            };
            match &expect.source {
                Source::Read(op) if op.is_write() => {
                    return Err(format!("an expectation reads, and `{}` writes", op.name()));
                }
                Source::Read(op) => validate_call(&op.clone().into())?,
                Source::Result(_) if expect.eventually => {
                    return Err("a result never changes; use `eventually` on a session".to_owned());
                }
                Source::Result(name) | Source::Memory { name, .. } => drop(earlier(name)?),
            }
            let has_path = match &expect.source {
                Source::Read(op) => answer_has_path(op),
                Source::Result(name) => answer_has_path(earlier(name)?),
                Source::Memory { .. } => Memory::has_path,
            };
            if !has_path(&expect.path.0) {
                return Err(format!("what this expectation reads has no path `{}`", expect.path));
            }
        }
        Action::Parallel(branches) => validate_branches(branches)?,
        Action::Check(_) | Action::Reopen | Action::Wait(_) => {}
    }
    Ok(())
}

/// rustc checks the macro's paths. This does the same for a case that was read from a file.
fn answer_has_path(op: &Op) -> fn(&[Segment]) -> bool {
    match op {
        Op::CreateSession { .. } | Op::GetSession { .. } => Session::has_path,
        Op::ListSessions { .. } => Vec::<Session>::has_path,
        Op::ListSharedState { .. } => JsonMap::has_path,
        Op::GetSummary { .. } => Summary::has_path,
        Op::GetContext { .. } => Context::has_path,
        Op::ReadTrack { .. } => Vec::<TrackEvent>::has_path,
        Op::ListMemories { .. } | Op::SearchMemories { .. } => Vec::<Memory>::has_path,
        _ => |_| false,
    }
}

fn validate_call(call: &Call) -> Result<(), String> {
    match (&call.op, call.fault) {
        (op, Some(_)) if !op.is_write() => {
            Err(format!("faults strike writes, and `{}` is a read", op.name()))
        }
        (_, None) if !call.retry => Err("`retry: false` needs a `fault`".to_owned()),
        (Op::ListSessions { page: Some(Page { offset, limit }), .. }, _)
            if *offset != 0 || *limit == 0 =>
        {
            Err("a paged list reads every page: it needs offset 0 and a size over 0".to_owned())
        }
        _ => Ok(()),
    }
}

fn validate_branches(branches: &[Branch]) -> Result<(), String> {
    if !(2..=MAX_BRANCHES).contains(&branches.len()) {
        let count = branches.len();
        return Err(format!("`parallel` takes 2 to {MAX_BRANCHES} branches, and has {count}"));
    }
    let mut names = HashSet::new();
    for Branch { name, steps } in branches {
        if !names.insert(name) {
            return Err(format!("two branches are named {name:?}"));
        }
        if steps.is_empty() {
            return Err(format!("the branch {name:?} has no steps"));
        }
        for step in steps {
            let call = step.call().ok_or("a branch holds only calls to the store")?;
            match (call.fault, &call.op) {
                (None | Some(Fault::FailBefore), _) => {}
                (Some(Fault::FailAfter), Op::AppendEvent { .. }) => {}
                _ => {
                    return Err(
                        "in a branch only appends lose their reply, and nothing is cancelled"
                            .to_owned(),
                    );
                }
            }
            if matches!(call.op, Op::ListSessions { page: Some(_), .. }) {
                return Err("pages are several calls, so a branch cannot read them".to_owned());
            }
        }
    }
    Ok(())
}
