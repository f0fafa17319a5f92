use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::lock;
use super::output::{Missed, Output, Source};
use super::tree::{Signal, Tree};

/// How long a process may take to die of SIGKILL.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);
/// How long output may trail the exit. Only a descendant that holds the pipes makes it wait.
const OUTPUT_TIMEOUT: Duration = Duration::from_millis(500);

/// A running program whose output is captured. Dropping it kills the program and all it started.
///
/// ```
/// # use std::{process::Command, time::Duration};
/// use replay_runtime::process::{Probe, Signal};
///
/// # #[cfg(unix)] {
/// let script = "trap 'echo saved; exit 0' TERM; echo ready; while :; do sleep 0.1; done";
/// let agent = Probe::spawn(Command::new("sh").args(["-c", script]))?;
/// agent.wait_for_line("ready", Duration::from_secs(10))?;
/// agent.signal(Signal::Terminate)?;
/// assert!(agent.wait_for_exit(Duration::from_secs(10))?.success());
/// assert_eq!(agent.stdout(), "ready\nsaved\n");
/// # }
/// # Ok::<(), replay_runtime::process::ProbeError>(())
/// ```
pub struct Probe {
    program: String,
    tree: Arc<Tree>,
    output: Arc<Output>,
}

/// What a [`Probe`] could not do, followed by the end of the program's output.
#[derive(thiserror::Error)]
#[error("{0}")]
pub struct ProbeError(String);

// `unwrap` prints this form, and the output should stay readable there.
impl fmt::Debug for ProbeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Probe {
    /// Starts `command` in a process group of its own, with pipes for its three streams.
    pub fn spawn(command: &mut Command) -> Result<Self, ProbeError> {
        let (probe, stdout) = Self::spawn_keeping_stdout(command)?;
        probe.output.drain(Source::Stdout, stdout);
        Ok(probe)
    }

    /// As [`Probe::spawn`], but the caller reads stdout.
    pub(crate) fn spawn_keeping_stdout(
        command: &mut Command,
    ) -> Result<(Self, ChildStdout), ProbeError> {
        let program = format!("{:?}", command.get_program());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let tree = Tree::spawn(command).map_err(|cause| {
            let place = command.get_current_dir().map(|dir| format!(" in {dir:?}"));
            ProbeError(format!("cannot start {program}{}: {cause}", place.unwrap_or_default()))
        })?;
        let output = Arc::<Output>::default();
        output.drain(Source::Stderr, lock(&tree.child).stderr.take().expect("it is piped"));
        let stdout = lock(&tree.child).stdout.take().expect("it is piped");
        Ok((Self { program, tree, output }, stdout))
    }

    /// The program's process id.
    pub fn id(&self) -> u32 {
        lock(&self.tree.child).id()
    }

    /// Hands over the program's stdin, once. Dropping it ends the program's input.
    pub fn take_stdin(&self) -> Option<ChildStdin> {
        lock(&self.tree.child).stdin.take()
    }

    /// Waits for a line of stdout or stderr that contains `text`, and returns it.
    ///
    /// Each wait goes on where the last one stopped, so a line is found only once.
    pub fn wait_for_line(&self, text: &str, timeout: Duration) -> Result<String, ProbeError> {
        self.output.find_line(text, timeout).map_err(|missed| match missed {
            Missed::TimedOut => self.error(format!("printed no line with {text:?} in {timeout:?}")),
            Missed::Closed => {
                let end = match self.wait_for_exit(OUTPUT_TIMEOUT) {
                    Ok(status) => format!("ended ({status})"),
                    Err(_) => "closed its output".to_owned(),
                };
                self.error(format!("{end} before it printed a line with {text:?}"))
            }
        })
    }

    /// Sends a signal to the program itself, and not to its children.
    pub fn signal(&self, signal: Signal) -> Result<(), ProbeError> {
        if let Some(status) = self.exit_status() {
            return Err(self.error(format!("ended ({status}) before the signal {signal:?}")));
        }
        let sent = self.tree.signal(signal);
        sent.map_err(|cause| self.error(format!("cannot be sent the signal {signal:?}: {cause}")))
    }

    /// How the program ended, or `None` while it runs.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.tree.exit_status().ok().flatten()
    }

    /// Waits until the program has ended and its last output is captured.
    pub fn wait_for_exit(&self, timeout: Duration) -> Result<ExitStatus, ProbeError> {
        let start = Instant::now();
        loop {
            let status = self.tree.exit_status();
            let status = status.map_err(|cause| self.error(format!("cannot be awaited: {cause}")));
            if let Some(status) = status? {
                self.output.wait_for_end(OUTPUT_TIMEOUT);
                return Ok(status);
            }
            if start.elapsed() >= timeout {
                return Err(self.error(format!("did not exit in {timeout:?}")));
            }
            // No portable call waits for a child with a deadline.
            thread::sleep((start.elapsed() / 4).min(Duration::from_millis(10)));
        }
    }

    /// Kills the program and all it started with SIGKILL, and waits for its end.
    pub fn kill(&self) -> Result<ExitStatus, ProbeError> {
        self.tree.kill();
        self.wait_for_exit(KILL_TIMEOUT)
    }

    /// What the program has printed on stdout; of a flood, at least the last 4 MiB.
    pub fn stdout(&self) -> String {
        self.output.text(Source::Stdout)
    }

    /// What the program has printed on stderr; of a flood, at least the last 4 MiB.
    pub fn stderr(&self) -> String {
        self.output.text(Source::Stderr)
    }

    /// The last lines of output, to end a message with.
    pub(crate) fn tail(&self) -> String {
        self.output.tail(Source::Stdout) + &self.output.tail(Source::Stderr)
    }

    fn error(&self, what: String) -> ProbeError {
        ProbeError(format!("{} {what}{}", self.program, self.tail()))
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Probe({}, process {})", self.program, self.id())
    }
}
