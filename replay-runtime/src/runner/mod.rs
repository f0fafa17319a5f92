//! Expands cases over backends and fault modes into named tests, runs them, and reports.

mod destination;
mod execute;
mod findings;
mod flags;
mod hunt;
mod job;
mod known;
mod matrix;
mod rerun;
mod results;
mod signals;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;

pub use flags::Flags;
pub use known::KnownFailure;
use rerun::{Rerun, RerunCommand};
use signals::Interrupts;

use crate::contract::{Backend, Launch, Rule};
use crate::evidence::{Report, RunStatus};
use crate::faults;
use crate::flight::Recorder;
use crate::protocol::{self, Adapter};
use crate::script::Case;

/// Set in a child process that is to serve one backend, so that `crash` has something to kill.
const SERVE_VARIABLE: &str = "REPLAY_SERVE";

/// The `main` of a test target with `harness = false`.
///
/// It runs every `replay_case!` that is linked into the binary.
#[derive(Default)]
pub struct Runner {
    backends: Vec<Backend>,
    adapters: Vec<(Adapter, bool)>,
    cases: Vec<Case>,
    rules: Vec<Rule>,
    known_failures: Vec<KnownFailure>,
    hunts_mutants: bool,
    scripts: Option<usize>,
    only_explores: bool,
    rerun: Option<RerunCommand>,
    is_command_line: bool,
}

impl Runner {
    /// A runner with no backends.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a store to test.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backends.push(backend);
        self
    }

    /// Adds a store that another program serves. It is started when the run is.
    pub fn adapter(mut self, adapter: Adapter) -> Self {
        self.adapters.push((adapter, false));
        self
    }

    /// Adds such a store with the `crash` mode, which starts its program again after each kill.
    pub fn crashing_adapter(mut self, adapter: Adapter) -> Self {
        self.adapters.push((adapter, true));
        self
    }

    /// Adds a case that was made at run time, such as by [`Case::from_json`].
    pub fn case(mut self, case: Case) -> Self {
        self.cases.push(case);
        self
    }

    /// Allows a difference in every case.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    /// Lets a bug that is known keep failing without failing the run.
    pub fn known_failure(mut self, known: KnownFailure) -> Self {
        self.known_failures.push(known);
        self
    }

    /// Adds `mutant::<name>` for each deliberately wrong store. It passes if some case catches it.
    pub fn mutants(mut self) -> Self {
        self.hunts_mutants = true;
        self
    }

    /// Adds `<backend>::explore`, which runs so many generated scripts.
    pub fn explore(mut self, scripts: usize) -> Self {
        self.scripts = Some(scripts);
        self
    }

    /// Runs so many generated scripts on each backend, on all cores, and no case.
    pub fn explore_only(mut self, scripts: usize) -> Self {
        self.only_explores = true;
        self.explore(scripts)
    }

    /// Sets how rerun commands begin, given the backends needed. The default is `cargo test … --`.
    pub fn rerun_with(
        mut self,
        command: impl Fn(&[&str]) -> String + Send + Sync + 'static,
    ) -> Self {
        self.rerun = Some(Arc::new(command));
        self
    }

    /// Runs with the process's own arguments, and prints as `cargo test` does.
    pub fn run(self) -> ExitCode {
        self.run_with(Flags::parse())
    }

    /// Runs as `replay run` does: with a progress bar, and failing if nothing ran.
    pub fn run_as_command(mut self, flags: Flags) -> ExitCode {
        self.is_command_line = true;
        self.run_with(flags)
    }

    fn run_with(mut self, flags: Flags) -> ExitCode {
        let ended = match std::env::var_os(SERVE_VARIABLE) {
            Some(name) => self.serve(&name).map(|()| ExitCode::SUCCESS),
            None => flags.claim_report().and_then(|()| self.test(&flags)),
        };
        ended.unwrap_or_else(|cause| Self::refuse(&cause))
    }

    /// Prints why a command cannot be carried out, and gives the exit code for bad usage.
    pub fn refuse(cause: &str) -> ExitCode {
        flags::refuse(cause)
    }

    fn serve(&self, name: &OsString) -> Result<(), String> {
        let backend = self.backends.iter().find(|backend| *name == *backend.name);
        let backend = backend.ok_or_else(|| format!("{SERVE_VARIABLE} names no backend"))?;
        let served = protocol::serve(backend).map_err(|cause| cause.to_string());
        backend.provider.shutdown();
        served
    }

    fn test(&mut self, flags: &Flags) -> Result<ExitCode, String> {
        let interrupts = signals::listen()?;
        let ran = self.start_backends().and_then(|()| self.execute(flags, &interrupts));
        faults::stop_idle_hosts();
        self.backends.iter().for_each(|backend| backend.provider.shutdown());
        let (report, recorder) = match ran {
            Ok(ran) => ran,
            Err(cause) => return Ok(flags.refuse(&cause)),
        };
        flags.write_report(&report)?;
        recorder.map(|it| it.finish()).transpose().map_err(|cause| cause.to_string())?;
        let code = match report.status {
            _ if flags.libtest.list => 0,
            RunStatus::Interrupted => interrupts.exit_code().unwrap_or(1),
            RunStatus::Failed => 1,
            RunStatus::Empty if self.is_command_line => return Err("no entry ran".to_owned()),
            RunStatus::Passed | RunStatus::Empty => 0,
        };
        Ok(ExitCode::from(code))
    }

    fn execute(
        &self,
        flags: &Flags,
        interrupts: &Arc<Interrupts>,
    ) -> Result<(Report, Option<Arc<Recorder>>), String> {
        let matrix = matrix::plan(self, flags)?;
        let folder = flags.record.as_ref().filter(|_| !flags.libtest.list);
        let recorder =
            folder.map(Recorder::create).transpose().map_err(|cause| cause.to_string())?;
        let command = || Rerun::new(self, flags).of_run(&self.backends, flags);
        let recorder = recorder.map(|recorder| Arc::new(recorder.replayed_by(&command())));
        Ok((execute::run((self, flags), matrix, recorder.clone(), interrupts), recorder))
    }

    fn start_backends(&mut self) -> Result<(), String> {
        let this_program = std::env::current_exe().ok();
        for backend in self.backends.iter_mut().filter(|backend| backend.command.is_none()) {
            backend.command = this_program.clone().map(|program| Launch {
                argv: std::iter::once(program.into()).chain(std::env::args_os().skip(1)).collect(),
                env: vec![(SERVE_VARIABLE.into(), backend.name.clone().into())],
                dir: None,
            });
        }
        // Together, since a Python framework takes seconds to import.
        let started: Vec<_> = std::thread::scope(|scope| {
            let start = |(adapter, crashes): (Adapter, bool)| {
                scope.spawn(move || adapter.start().map(|backend| Backend { crashes, ..backend }))
            };
            let threads: Vec<_> = self.adapters.drain(..).map(start).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("starting does not panic"))
                .collect()
        });
        self.backends.extend(started.iter().flatten().cloned());
        started.into_iter().try_for_each(|backend| backend.map(drop))?;
        for backend in &mut self.backends {
            let rules = self.rules.iter().filter(|rule| rule.applies_to(&backend.name));
            backend.profile.rules.extend(rules.cloned());
        }
        self.backends.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(())
    }
}
