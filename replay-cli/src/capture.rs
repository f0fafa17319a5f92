//! `replay capture` and `replay dump`.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use replay_runtime::capture::{self, Home, Options, Report};
use replay_runtime::contract::Clock;
use replay_runtime::flight::{self, Component, Kind, Note, Recorder};
use replay_runtime::import::transcript::Format;

use crate::Refusal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Copy transcripts into a store, or pause, resume or inspect that
    Capture(Capture),
    /// Print a store's sessions as JSON Lines
    Dump {
        /// sqlite:PATH, or a server's URL
        url: String,
    },
}

#[derive(clap::Args)]
#[command(subcommand_negates_reqs = true, arg_required_else_help = true)]
#[command(
    override_usage = "replay capture [OPTIONS] <PATH> --into <URL>\n       replay capture <COMMAND> [PATH]"
)]
pub struct Capture {
    #[command(subcommand)]
    control: Option<Control>,

    /// A transcript, or a folder of them
    #[arg(required = true)]
    path: Option<PathBuf>,

    /// The store: sqlite:PATH, or a server's URL
    #[arg(long, value_name = "URL", required = true)]
    into: Option<String>,

    /// Keep going as the transcripts grow
    #[arg(long)]
    follow: bool,

    /// The transcript's format [default: recognised by content]
    #[arg(long, value_name = "F")]
    format: Option<Format>,

    /// Write a flight log and its summary into this folder
    #[arg(long, value_name = "DIR", env = "REPLAY_RECORD")]
    record: Option<PathBuf>,

    /// Where positions and pauses are kept [default: ~/.local/state/replay]
    #[arg(long, value_name = "DIR", env = "REPLAY_STATE", global = true)]
    state: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Control {
    /// Keep what is written from now on out of every store
    Pause {
        /// A transcript or a folder [default: all that have been captured]
        path: Option<PathBuf>,
    },
    /// End a pause
    Resume {
        /// A transcript or a folder [default: all that are paused]
        path: Option<PathBuf>,
    },
    /// Show position, lag, pending writes and gaps
    Status {
        /// A transcript or a folder [default: all that have been captured]
        path: Option<PathBuf>,
        /// Print one line of JSON for each capture
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode, Refusal> {
        match self {
            Self::Capture(capture) => capture.run(),
            Self::Dump { url } => {
                printed(capture::dump(&url, &mut BufWriter::new(io::stdout().lock())))
            }
        }
    }
}

impl Capture {
    fn run(self) -> Result<ExitCode, Refusal> {
        let home = self.state.as_deref().map_or_else(Home::of_user, Home::at)?;
        let (path, url) = match (self.control, self.path, self.into) {
            (None, Some(path), Some(url)) => (path, url),
            (Some(control), None, None) => return control.run(&home),
            _ => {
                return Err(
                    "the path goes after `pause`, `resume` or `status`, with no --into".to_owned()
                );
            }
        };
        let options = Options { home, format: self.format, clock: Clock::system() };
        let mut capture = capture::Capture::into_url(&path, &url, options)?;
        let recorder =
            self.record.map(Recorder::create).transpose().map_err(|cause| cause.to_string())?;
        // The store's URL may hold a password anywhere.
        let source = path.display().to_string();
        let command = shlex::try_join(["replay", "capture", &source, "--into", "[REDACTED]"]);
        let recorder = recorder.map(|it| it.replayed_by(&command.unwrap_or_default()));
        let mut log =
            Log { flight: recorder.as_ref().map(|it| it.log("capture")), ..Log::default() };
        if self.follow {
            let each = |report: &Report| {
                log.note(report);
                log.print_totals_if_any();
                true
            };
            return capture.follow(each).map(|()| ExitCode::SUCCESS);
        }
        let last = capture.run(|report| log.note(report))?;
        recorder.map(|it| it.finish()).transpose().map_err(|cause| cause.to_string())?;
        log.finish(&last)
    }
}

impl Control {
    fn run(self, home: &Home) -> Result<ExitCode, Refusal> {
        let each = |verb: &str, paths: Vec<String>| {
            paths.iter().map(|path| format!("{verb} {path:?}")).collect()
        };
        let (lines, otherwise): (Vec<String>, _) = match self {
            Self::Pause { path } => {
                (each("paused", home.pause(path.as_deref())?), "nothing to pause")
            }
            Self::Resume { path } => {
                (each("resumed", home.resume(path.as_deref())?), "nothing was paused")
            }
            Self::Status { path, json } => {
                let show = |status| {
                    if json { serde_json::json!(status).to_string() } else { format!("{status}") }
                };
                (
                    home.status(path.as_deref())?.iter().map(show).collect(),
                    "nothing has been captured",
                )
            }
        };
        if lines.is_empty() {
            eprintln!("{otherwise}");
        }
        printed(lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}")))
    }
}

/// A reader that has had enough, such as `head`, is no failure.
fn printed(result: io::Result<()>) -> Result<ExitCode, Refusal> {
    match result {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause.to_string()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Tells the user what the passes did, and each lasting condition once.
#[derive(Default)]
struct Log {
    stored: usize,
    filled: usize,
    unknown: BTreeMap<String, usize>,
    conditions: HashSet<String>,
    flight: Option<flight::Log>,
}

impl Log {
    fn note(&mut self, report: &Report) {
        // A pass of `--follow` that found nothing to do leaves no row.
        let is_news = report.parsed + report.stored > 0 || !report.is_success();
        if let Some(flight) = self.flight.as_ref().filter(|_| is_news) {
            let data = serde_json::json!({ "lines": report.parsed, "events": report.stored });
            let pass = Note::new(Component::Capture, Kind::Step, "pass").lasting(report.duration);
            flight.record(pass.ok(report.is_success()).with(&data));
        }
        self.stored += report.stored;
        self.filled += report.filled;
        for (kind, count) in &report.unknown {
            *self.unknown.entry(kind.clone()).or_default() += count;
        }
        report.gaps.iter().for_each(|gap| eprintln!("gap: {gap}"));
        if report.more_gaps > 0 {
            eprintln!("and {} more gaps", report.more_gaps);
        }
        let mut conditions = Vec::new();
        conditions.extend(report.unrecognised.iter().map(|cause| format!("skipped: {cause}")));
        conditions.extend(report.problems.iter().map(|cause| format!("cannot read: {cause}")));
        conditions.extend(report.waiting.iter().map(|waiting| format!("writes: {waiting}")));
        conditions
            .extend(report.is_paused.then(|| "paused; `replay capture resume` ends that".into()));
        conditions
            .iter()
            .filter(|it| !self.conditions.contains(*it))
            .for_each(|it| eprintln!("{it}"));
        self.conditions = conditions.into_iter().collect();
    }

    fn print_totals_if_any(&mut self) {
        if self.stored > 0 {
            self.print_totals();
        }
    }

    fn print_totals(&mut self) {
        for (kind, count) in std::mem::take(&mut self.unknown) {
            eprintln!("unknown, and kept as raw JSON: {kind} ({count})");
        }
        if self.filled > 0 {
            eprintln!("gaps filled: {}", self.filled);
        }
        eprintln!("events stored: {}", self.stored);
        (self.stored, self.filled) = (0, 0);
    }

    fn finish(mut self, last: &Report) -> Result<ExitCode, Refusal> {
        if last.transcripts + last.unfinished + self.stored == 0
            && last.is_success()
            && !last.is_paused
        {
            return Err("there is no transcript to capture".to_owned());
        }
        self.print_totals();
        if last.unfinished > 0 {
            eprintln!("records still being written, and left for a later run: {}", last.unfinished);
        }
        if last.unfilled > 0 {
            eprintln!(
                "gaps that the store's failures left: {}; run this again to fill them",
                last.unfilled
            );
        }
        Ok(if last.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
