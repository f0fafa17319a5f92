use std::sync::Arc;
use std::time::Duration;

use super::arguments::Json;
use super::paths::{Owner, Readable};
use crate::contract::{Path, Rule, Snapshot, Tolerance};
use crate::script::{Action, Branch, Case, Check, Expect, Location, Stamps, Step, Test};

/// The cases of one `replay_case!` in a linked crate.
pub struct Registered {
    pub module: &'static str,
    pub cases: &'static [(&'static str, Build)],
}

type Build = fn() -> Case;

inventory::collect!(Registered);

impl Registered {
    /// Every case, by its full name.
    pub(crate) fn all() -> impl Iterator<Item = (String, Build)> {
        inventory::iter::<Self>.into_iter().flat_map(|Self { module, cases }| {
            cases.iter().map(|(name, build)| (full_name(module, name), *build))
        })
    }
}

/// The crate's own name is no part of a case's.
fn full_name(module: &str, name: &str) -> String {
    match module.split_once("::") {
        Some((_, module)) => format!("{module}::{name}"),
        None => name.to_owned(),
    }
}

/// A case under construction.
pub struct Script {
    case: Case,
    line: u32,
    /// The `parallel` block that is open.
    block: Option<(Location, Vec<Branch>)>,
    pub(super) stamps: Stamps,
    names: usize,
}

impl Script {
    /// `own_module` is the one that the macro makes for the case, inside the user's.
    pub fn write(
        (own_module, name): (&str, &str),
        doc: &str,
        (file, line): (&str, u32),
        add_steps: fn(&mut Self),
    ) -> Case {
        let module = own_module.rsplit_once("::").map_or(own_module, |(parent, _)| parent);
        let location = Location { file: file.into(), line };
        let case = Case {
            name: full_name(module, name),
            doc: doc.to_owned(),
            location,
            ..Case::default()
        };
        let mut script = Self { case, line, block: None, stamps: Stamps::default(), names: 0 };
        add_steps(&mut script);
        script.case.drop_unused_binds();
        script.case
    }

    /// Says how many lines below the case's name the next step is.
    pub fn at(&mut self, offset: u32) -> &mut Self {
        self.line = self.case.location.line.wrapping_add(offset);
        self
    }

    fn location(&self) -> Location {
        Location { file: self.case.location.file.clone(), line: self.line }
    }

    pub(super) fn push(&mut self, action: Action) {
        let step = Step { location: self.location(), action };
        match self.block.as_mut().and_then(|(_, branches)| branches.last_mut()) {
            Some(branch) => branch.steps.push(step),
            None => self.case.steps.push(step),
        }
    }

    /// The value, or else a stand-in and a refusal of the case.
    pub(super) fn accept<T: Default>(&mut self, value: Result<T, String>) -> T {
        value.unwrap_or_else(|cause| {
            let defect = format!("{}: {cause}", self.location());
            self.case.defect.get_or_insert(defect);
            T::default()
        })
    }

    pub(super) fn new_name(&mut self) -> String {
        self.names += 1;
        format!("${}", self.names)
    }

    pub fn reopen(&mut self) {
        self.push(Action::Reopen);
    }

    pub fn wait(&mut self, duration: Duration) {
        self.push(Action::Wait(duration));
    }

    pub fn ttl(&mut self, duration: Duration) {
        self.case.ttl = Some(duration);
    }

    pub fn timeout(&mut self, duration: Duration) {
        self.case.timeout = Some(duration);
    }

    pub fn requires(&mut self, (switch, value): (&str, &str)) {
        let earlier = self.case.requires.insert(switch.to_owned(), value.to_owned());
        if earlier.is_some_and(|earlier| earlier != value) {
            self.accept::<()>(Err(format!("`{switch}` is required to have two values")));
        }
    }

    pub fn begin_parallel(&mut self) {
        self.block = Some((self.location(), Vec::new()));
    }

    /// Starts a branch. A loop repeats a name, so repeats are numbered.
    pub fn branch(&mut self, name: &str) {
        if let Some((_, branches)) = &mut self.block {
            let taken = branches.iter().any(|branch| branch.name == name);
            let name = if taken { format!("{name}_{}", branches.len()) } else { name.to_owned() };
            branches.push(Branch { name, steps: Vec::new() });
        }
    }

    pub fn end_parallel(&mut self) {
        if let Some((location, branches)) = self.block.take() {
            self.case.steps.push(Step { location, action: Action::Parallel(branches) });
        }
    }

    /// `test` builds the test from `value`; those that take no value ignore it.
    pub fn expect<H: Readable>(
        &mut self,
        handle: &H,
        path: &str,
        (len, eventually): (bool, bool),
        test: fn(serde_json::Value) -> Test,
        value: Json,
    ) {
        let test = test(self.accept(value));
        let mut path: Path = self.accept(path.parse());
        match handle.source(&mut path) {
            Ok(source) => {
                self.push(Action::Expect(Box::new(Expect { source, path, len, test, eventually })));
            }
            Err(cause) => self.accept(Err(cause)),
        }
    }

    pub fn check(&mut self, check: impl Fn(&Snapshot) + Send + Sync + 'static) {
        self.push(Action::Check(Check(Arc::new(check))));
    }

    pub fn allow_diff<H: Owner>(
        &mut self,
        handle: &H,
        path: &str,
        rule: Tolerance,
        on: &[&str],
        reason: &str,
    ) {
        let rule = Rule {
            path: self.accept(path.parse()),
            rule,
            reason: reason.to_owned(),
            on: on.iter().map(|name| (*name).to_owned()).collect(),
            subject: Some(handle.subject()),
        };
        self.case.rules.push(rule);
    }
}
