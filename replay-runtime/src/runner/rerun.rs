//! The commands that run an entry, or the whole run, again.

use std::sync::Arc;

use super::Runner;
use super::flags::Flags;
use super::job::Job;
use crate::contract::Backend;
use crate::flight::{Secrets, without_values};

/// Gives the command, up to the runner's flags, that runs entries of the named backends.
pub type RerunCommand = Arc<dyn Fn(&[&str]) -> String + Send + Sync>;

pub struct Rerun {
    start: RerunCommand,
    flags: Vec<String>,
    /// None if the user has asked to see them.
    secrets: Option<Secrets>,
}

impl Rerun {
    pub fn new(runner: &Runner, flags: &Flags) -> Self {
        let start = runner.rerun.clone().unwrap_or_else(|| {
            let command = cargo_command();
            Arc::new(move |_| command.clone())
        });
        let secrets = (!flags.reveal).then(Secrets::of_environment);
        Self { start, flags: flags.repeated(), secrets }
    }

    pub fn of_entry(&self, job: &Job) -> String {
        self.of_selection(&job.backends(), &["--exact".to_owned(), job.name.clone()])
    }

    /// The start may quote an adapter's command, and a credential with it.
    pub fn of_selection(&self, backends: &[&str], selection: &[String]) -> String {
        let start = (self.start)(backends);
        let start = self.secrets.as_ref().map(|secrets| secrets.scrub(&start)).unwrap_or(start);
        self.ending(start, selection)
    }

    /// For the flight summary, which quotes only what is known to be safe.
    pub fn of_run(&self, backends: &[Backend], flags: &Flags) -> String {
        let names: Vec<&str> = backends.iter().map(|backend| backend.name.as_str()).collect();
        self.ending(without_values(&(self.start)(&names)), &flags.selection())
    }

    fn ending(&self, start: String, selection: &[String]) -> String {
        let words = self.flags.iter().chain(selection).map(String::as_str);
        format!("{start} {}", shlex::try_join(words).unwrap_or_default()).trim_end().to_owned()
    }
}

/// Cargo names a test binary `<target>-<hash>`, and tells it its package.
fn cargo_command() -> String {
    let binary =
        std::env::current_exe().ok().and_then(|path| Some(path.file_stem()?.to_str()?.to_owned()));
    match (
        std::env::var("CARGO_PKG_NAME"),
        binary.as_deref().and_then(|name| name.rsplit_once('-')),
    ) {
        (Ok(package), Some((target, _))) => format!("cargo test -p {package} --test {target} --"),
        _ => std::env::args().next().unwrap_or_default(),
    }
}
