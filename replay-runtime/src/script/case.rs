use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use super::expect::Source;
use super::step::{Action, Call, Fault, Location, Step};
use crate::contract::{Backend, Capability, Dialect, Op, Rule};

/// A list of steps with a name. Fault modes, shrinking and printing all work on this one list.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Its module path and name, such as `events::multi_turn`.
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) location: Location,
    pub(crate) steps: Vec<Step>,
    pub(crate) rules: Vec<Rule>,
    /// Dialect switches, and the values that it needs them to have.
    pub(crate) requires: BTreeMap<String, String>,
    pub(crate) ttl: Option<Duration>,
    pub(crate) timeout: Option<Duration>,
    /// What went wrong while it was built. Such a case is refused.
    pub(crate) defect: Option<String>,
    /// Its values are someone's conversation, which evidence does not quote unless asked to.
    pub(crate) private: bool,
}

/// Two cases are the same if they do the same, whatever they are called.
impl PartialEq for Case {
    fn eq(&self, other: &Self) -> bool {
        (&self.steps, &self.rules, &self.requires, self.ttl, self.timeout)
            == (&other.steps, &other.rules, &other.requires, other.ttl, other.timeout)
    }
}

impl Case {
    /// Its module path and name, such as `events::multi_turn`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many steps it has, with loops unrolled and the steps of branches counted.
    pub fn step_count(&self) -> usize {
        self.all_steps().filter(|step| !matches!(step.action, Action::Parallel(_))).count()
    }

    /// The operations that its steps call, as written.
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.calls().map(|call| &call.op)
    }

    /// Every step, each `parallel` block followed by those of its branches.
    pub(crate) fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().flat_map(|step| std::iter::once(step).chain(step.inner()))
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.all_steps().filter_map(Step::call)
    }

    pub(crate) fn calls_mut(&mut self) -> impl Iterator<Item = &mut Call> {
        fn collect<'a>(steps: &'a mut [Step], calls: &mut Vec<&'a mut Call>) {
            for step in steps {
                match &mut step.action {
                    Action::Call(call) => calls.push(call),
                    Action::Parallel(branches) => {
                        branches.iter_mut().for_each(|branch| collect(&mut branch.steps, calls));
                    }
                    _ => {}
                }
            }
        }
        let mut calls = Vec::new();
        collect(&mut self.steps, &mut calls);
        calls.into_iter()
    }

    /// Forgets the names that no later step refers to.
    pub(crate) fn drop_unused_binds(&mut self) {
        let referred = self.all_steps().filter_map(|step| match &step.action {
            Action::Call(Call {
                op: Op::UpdateMemory { id, .. } | Op::DeleteMemory { id, .. },
                ..
            }) => Some(id),
            Action::Expect(expect) => match &expect.source {
                Source::Result(name) | Source::Memory { name, .. } => Some(name),
                Source::Read(_) => None,
            },
            _ => None,
        });
        let used: HashSet<String> = referred.cloned().collect();
        for call in self.calls_mut() {
            call.bind.take_if(|name| !used.contains(name));
        }
    }

    /// `base` with the switches that the case requires.
    pub(crate) fn dialect_over(&self, mut base: Dialect) -> Result<Dialect, String> {
        self.requires.iter().try_for_each(|(switch, value)| base.set(switch, value))?;
        Ok(base)
    }

    /// Why the case cannot run on `backend`, if it cannot.
    pub(crate) fn skip_reason(&self, backend: &Backend) -> Option<String> {
        let profile = &backend.profile;
        let lacks = |capability: Capability| {
            (!profile.has(capability)).then(|| format!("the capability `{capability}`"))
        };
        let lacking = self.all_steps().find_map(|step| match &step.action {
            Action::Call(call) if call.fault == Some(Fault::Cancel) && profile.blocking => {
                Some("calls that can be interrupted".to_owned())
            }
            Action::Call(call) => profile
                .lacks_for(&call.op)
                .or_else(|| call.via.as_ref().and_then(|_| lacks(Capability::Shared))),
            Action::Expect(expect) => expect.source.op().and_then(|op| profile.lacks_for(&op)),
            Action::Reopen => lacks(Capability::Durable),
            _ => None,
        });
        if let Some(lacking) = lacking.or_else(|| self.ttl.and_then(|_| lacks(Capability::Ttl))) {
            return Some(format!("needs {lacking}"));
        }
        let settings = profile.dialect.settings().into_iter().filter(|_| !backend.adopts_dialect);
        settings.into_iter().find_map(|(switch, has)| {
            let needs = self.requires.get(switch).filter(|needs| *needs != has)?;
            Some(format!("requires {switch}: {needs}, and {} has {has}", backend.name))
        })
    }
}
