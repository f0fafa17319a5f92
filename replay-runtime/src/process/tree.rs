//! A child and all that it starts.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Mutex, Weak};

use super::lock;

/// A signal that a [`Probe`](super::Probe) can send. Outside Unix only `Kill` exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// SIGINT, as from Ctrl-C.
    Interrupt,
    /// SIGTERM, as from a service manager.
    Terminate,
    /// SIGHUP, as from a closed terminal.
    Hangup,
    /// SIGSTOP, which freezes the process.
    Stop,
    /// SIGCONT, which thaws it.
    Continue,
    /// SIGKILL, which cannot be handled.
    Kill,
}

static TREES: Mutex<Vec<Weak<Tree>>> = Mutex::new(Vec::new());

/// Kills the tree of every live probe, for a program that is about to exit without unwinding.
pub(crate) fn kill_all() {
    let trees: Vec<_> = lock(&TREES).iter().filter_map(Weak::upgrade).collect();
    trees.iter().for_each(|tree| tree.kill());
}

/// The child is reaped only on drop. Until then its id cannot pass to another process, so no
/// signal can reach a stranger.
pub(super) struct Tree {
    pub child: Mutex<Child>,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<Arc<Self>> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut trees = lock(&TREES);
        let tree = Arc::new(Self { child: Mutex::new(command.spawn()?) });
        trees.retain(|tree| tree.strong_count() > 0);
        trees.push(Arc::downgrade(&tree));
        Ok(tree)
    }

    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        system::signal(&mut lock(&self.child), signal)
    }

    pub fn exit_status(&self) -> io::Result<Option<ExitStatus>> {
        system::exit_status(&mut lock(&self.child))
    }

    pub fn kill(&self) {
        system::kill_tree(&mut lock(&self.child));
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = lock(&self.child).try_wait();
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, ExitStatus};
    use std::{fs, io};

    use rustix::process::{
        Pid, Signal as Raw, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
    };

    use super::Signal;

    pub fn signal(child: &mut Child, signal: Signal) -> io::Result<()> {
        let raw = match signal {
            Signal::Interrupt => Raw::INT,
            Signal::Terminate => Raw::TERM,
            Signal::Hangup => Raw::HUP,
            Signal::Stop => Raw::STOP,
            Signal::Continue => Raw::CONT,
            Signal::Kill => Raw::KILL,
        };
        Ok(kill_process(Pid::from_child(child), raw)?)
    }

    pub fn exit_status(child: &mut Child) -> io::Result<Option<ExitStatus>> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let ended = waitid(WaitId::Pid(Pid::from_child(child)), peek)?;
        let raw = ended
            .and_then(|end| end.exit_status().map(|code| code << 8).or(end.terminating_signal()));
        Ok(raw.map(ExitStatus::from_raw))
    }

    pub fn kill_tree(child: &mut Child) {
        let root = Pid::from_child(child);
        // Frozen first, so that nothing forks, or finishes a write, while the tree is walked.
        let _ = kill_process_group(root, Raw::STOP);
        let mut family = vec![root];
        let mut visited = 0;
        while let Some(&parent) = family.get(visited) {
            let _ = kill_process(parent, Raw::STOP);
            family.extend(children(parent));
            visited += 1;
        }
        let _ = kill_process_group(root, Raw::KILL);
        for member in family {
            let _ = kill_process(member, Raw::KILL);
        }
    }

    /// Finds descendants that left the process group. Only Linux lists them.
    fn children(parent: Pid) -> Vec<Pid> {
        let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero()));
        let mut children = Vec::new();
        for thread in threads.into_iter().flatten().flatten() {
            let ids = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            children.extend(ids.split(' ').filter_map(|id| Pid::from_raw(id.parse().ok()?)));
        }
        children
    }
}

#[cfg(not(unix))]
mod system {
    use std::io;
    use std::process::{Child, ExitStatus};

    use super::Signal;

    pub fn signal(child: &mut Child, signal: Signal) -> io::Result<()> {
        match signal {
            Signal::Kill => child.kill(),
            _ => Err(io::Error::new(io::ErrorKind::Unsupported, "this system has no signals")),
        }
    }

    pub fn exit_status(child: &mut Child) -> io::Result<Option<ExitStatus>> {
        child.try_wait()
    }

    pub fn kill_tree(child: &mut Child) {
        let _ = child.kill();
    }
}
