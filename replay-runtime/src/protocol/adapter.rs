//! An adapter's command as a backend, with one process for many entries.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::remote::AdapterProcess;
use crate::contract::{
    Backend, Connection, Error, ErrorKind, Launch, LocalFuture, Provider, Result, Setup,
};
use crate::process::lock;

/// A program that serves a store over the wire protocol. It is never run through a shell.
///
/// ```no_run
/// use replay_runtime::protocol::Adapter;
///
/// let backend = Adapter::new("mine", ["python3", "adapter.py"]).env("TZ", "Asia/Kolkata").start()?;
/// # Ok::<(), String>(())
/// ```
#[derive(Clone)]
pub struct Adapter {
    name: String,
    launch: Launch,
    startup_timeout: Duration,
}

impl Adapter {
    /// The adapter that `argv`, a program and its arguments, starts.
    pub fn new(
        name: impl Into<String>,
        argv: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let argv = argv.into_iter().map(Into::into).collect();
        Self::from_launch(name, Launch { argv, env: Vec::new(), dir: None })
    }

    pub(crate) fn from_launch(name: impl Into<String>, launch: Launch) -> Self {
        Self { name: name.into(), launch, startup_timeout: Duration::from_secs(60) }
    }

    /// Sets a variable on top of the environment that it inherits.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.launch.env.push((name.into(), value.into()));
        self
    }

    /// Runs it in this folder, from which a program such as `venv/bin/python` is then found.
    pub fn current_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.launch.dir = Some(dir.into());
        self
    }

    /// How long it may take to answer `hello`. The default is a minute.
    pub fn startup_timeout(mut self, timeout: Duration) -> Self {
        self.startup_timeout = timeout;
        self
    }

    /// Starts it and asks for its profile. A process that fails is replaced for the next entry.
    pub fn start(self) -> Result<Backend, String> {
        let process = self.launch()?;
        let hello = process.link.hello(self.startup_timeout)?;
        let (name, command) = (self.name.clone(), Some(self.launch.clone()));
        let processes = Processes { current: Some(Arc::new(process)), entries: HashMap::new() };
        let pool = Pool { adapter: self, processes: Mutex::new(processes) };
        Ok(Backend {
            command,
            remote: hello.server.is_some(),
            server: hello.server,
            ..Backend::new(name, hello.profile, pool)
        })
    }

    /// Starts one process that is never replaced, for a test that kills it.
    pub fn spawn(&self) -> Result<AdapterProcess, String> {
        let process = self.launch()?;
        process.link.hello(self.startup_timeout)?;
        Ok(process)
    }

    fn launch(&self) -> Result<AdapterProcess, String> {
        let Launch { argv, env, dir } = &self.launch;
        let (program, arguments) = argv
            .split_first()
            .ok_or_else(|| format!("the adapter {:?} has no command", self.name))?;
        let mut program = PathBuf::from(program);
        // Systems differ on which folder a relative program starts from.
        if let Some(dir) = dir.as_ref().filter(|_| program.components().count() > 1) {
            program = std::path::absolute(dir.join(&program)).unwrap_or(program);
        }
        let mut command = Command::new(program);
        command.args(arguments).envs(env.iter().cloned());
        if let Some(dir) = dir {
            command.current_dir(dir);
        }
        AdapterProcess::spawn(&self.name, &mut command)
    }
}

struct Pool {
    adapter: Adapter,
    processes: Mutex<Processes>,
}

/// A process lives for as long as it is current or an entry is on it.
#[derive(Default)]
struct Processes {
    /// Where new entries go.
    current: Option<Arc<AdapterProcess>>,
    /// By namespace. An entry stays on its process, which may hold its data in memory.
    entries: HashMap<String, Arc<AdapterProcess>>,
}

impl Pool {
    fn process_for(&self, setup: &Setup) -> Result<Arc<AdapterProcess>> {
        let other = |message| Error::new(ErrorKind::Other, message);
        let mut processes = lock(&self.processes);
        let process = match processes.entries.get(&setup.namespace) {
            Some(process) => process.clone(),
            None => {
                let process = match processes.current.take() {
                    Some(current) if current.link.is_usable() => current,
                    _ => Arc::new(self.adapter.launch().map_err(other)?),
                };
                processes.entries.insert(setup.namespace.clone(), process.clone());
                processes.current.insert(process).clone()
            }
        };
        drop(processes);
        process.link.hello(self.adapter.startup_timeout).map_err(other)?;
        Ok(process)
    }
}

impl Provider for Pool {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async move { self.process_for(setup)?.connect(setup).await })
    }

    fn remove<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<()>> {
        Box::pin(async move {
            let leave = || lock(&self.processes).entries.remove(&setup.namespace);
            let own = lock(&self.processes).entries.get(&setup.namespace).cloned();
            // What a dead process left on a server, its successor can still remove.
            if own.is_some_and(|process| !process.link.is_usable()) {
                leave();
            }
            let removed = async { self.process_for(setup)?.remove(setup).await }.await;
            leave();
            removed
        })
    }

    fn abandon(&self, setup: &Setup) -> Option<String> {
        let mut processes = lock(&self.processes);
        let process = processes.entries.remove(&setup.namespace)?;
        processes.current.take_if(|current| Arc::ptr_eq(current, &process));
        let in_use = processes.entries.values().any(|other| Arc::ptr_eq(other, &process));
        drop(processes);
        Some(process.link.abandon(&setup.namespace, !in_use))
    }

    fn shutdown(&self) {
        let Processes { current, entries } = std::mem::take(&mut *lock(&self.processes));
        current.into_iter().chain(entries.into_values()).for_each(|process| process.shutdown());
    }
}
