use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use clap::builder::FalseyValueParser;
use libtest_mimic::Arguments;

use super::job::{Job, Work};
use crate::contract::duration_text;
use crate::contract::text::visible;
use crate::engine::{DEFAULT_SEED, DEFAULT_TIMEOUT};
use crate::evidence::{Report, RunStatus};
use crate::flight::Secrets;

const BAD_USAGE: u8 = 2;

/// The runner's command line: libtest's flags and Replay's own.
#[derive(Parser, Clone, Debug)]
#[command(about = None, long_about = None, after_help = "")]
pub struct Flags {
    #[command(flatten)]
    pub(super) libtest: Arguments,

    /// Further filters. An entry runs if it matches any
    #[arg(value_name = "FILTERS", hide = true)]
    more_filters: Vec<String>,

    #[arg(long, hide = true)]
    no_capture: bool,

    /// Write the report to this file: .json, .html, or .xml for JUnit
    #[arg(long, value_name = "FILE", env = "REPLAY_REPORT")]
    pub(crate) report: Option<PathBuf>,

    /// Write a flight log and its summary into this folder
    #[arg(long, value_name = "DIR", env = "REPLAY_RECORD")]
    pub(crate) record: Option<PathBuf>,

    /// Show credentials and the text of transcripts in failures and reports
    #[arg(long, env = "REPLAY_REVEAL", value_parser = FalseyValueParser::new())]
    pub(crate) reveal: bool,

    /// Run these case files, transcripts or folders instead of the compiled cases
    #[arg(long = "case", value_name = "PATH", env = "REPLAY_CASE")]
    pub(crate) cases: Vec<PathBuf>,

    /// Compare with this backend
    #[arg(long, value_name = "NAME", env = "REPLAY_REFERENCE", default_value = "inmemory")]
    pub(crate) reference: String,

    /// Also compare each backend with every other
    #[arg(long, env = "REPLAY_ALL_PAIRS", value_parser = FalseyValueParser::new())]
    pub(crate) all_pairs: bool,

    /// Choose fault points and generated scripts from this seed
    #[arg(long, value_name = "N", env = "REPLAY_SEED", default_value_t = DEFAULT_SEED)]
    pub(crate) seed: u64,

    /// Strike every write, even in long cases and costly modes
    #[arg(long, env = "REPLAY_EXHAUSTIVE", value_parser = FalseyValueParser::new())]
    pub(crate) exhaustive: bool,

    /// Also measure the cases against the deliberately wrong stores
    #[arg(long, env = "REPLAY_MUTANTS", value_parser = FalseyValueParser::new())]
    pub(crate) mutants: bool,

    /// How long one call may take, such as 30s [default: 10s]
    #[arg(long, value_name = "TIME", env = "REPLAY_TIMEOUT", value_parser = positive_duration)]
    timeout: Option<Duration>,
}

pub(super) fn refuse(cause: &str) -> ExitCode {
    for (index, line) in cause.lines().enumerate() {
        eprintln!("{}{}", if index == 0 { "error: " } else { "    " }, visible(line));
    }
    ExitCode::from(BAD_USAGE)
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    let duration = duration_text::parse(text)?;
    (!duration.is_zero()).then_some(duration).ok_or_else(|| "it must be more than zero".to_owned())
}

impl Flags {
    /// For another test binary that Cargo hands the same flags: its libtest flags, and whether
    /// its test `name` is to run.
    pub fn for_other_test(name: &str) -> (Arguments, bool) {
        let flags = Self::parse();
        (flags.libtest(), flags.selects(name) && flags.cases.is_empty())
    }

    /// Ends a run that cannot start: prints why, and leaves a failed report in place of an old one.
    pub fn refuse(&self, cause: &str) -> ExitCode {
        let empty = Report::empty(&self.reference, self.seed);
        let error = Some(self.scrubbed(cause));
        let report = Report { status: RunStatus::Failed, error, ..empty };
        let unwritten = self.write_report(&report).err();
        let lines: Vec<String> = report.error.into_iter().chain(unwritten).collect();
        refuse(&lines.join("\n"))
    }

    /// `text` without the credentials that it may quote, unless they were asked for.
    fn scrubbed(&self, text: &str) -> String {
        if self.reveal { text.to_owned() } else { Secrets::of_environment().scrub(text) }
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.libtest.exact
    }

    pub(crate) fn selects(&self, name: &str) -> bool {
        let matches =
            |filter: &String| if self.is_exact() { name == filter } else { name.contains(filter) };
        let mut filters = self.libtest.filter.iter().chain(&self.more_filters).peekable();
        (filters.peek().is_none() || filters.any(matches)) && !self.libtest.skip.iter().any(matches)
    }

    /// Whether the run is to give a result for `job`.
    pub(super) fn plans(&self, job: &Job) -> bool {
        job.is_selected && (!self.libtest.ignored || matches!(job.work, Work::Skip(_)))
    }

    /// The words that select this run's entries.
    pub(super) fn selection(&self) -> Vec<String> {
        let skips = self.libtest.skip.iter().flat_map(|skip| ["--skip".to_owned(), skip.clone()]);
        let filters = self.libtest.filter.iter().chain(&self.more_filters).cloned();
        self.is_exact()
            .then(|| "--exact".to_owned())
            .into_iter()
            .chain(filters)
            .chain(skips)
            .collect()
    }

    /// The flags for libtest-mimic, which takes one filter and no `RUST_TEST_THREADS`.
    pub(crate) fn libtest(&self) -> Arguments {
        let mut arguments = self.libtest.clone();
        arguments.filter.take_if(|_| !self.more_filters.is_empty());
        let from_environment = || std::env::var("RUST_TEST_THREADS").ok()?.parse().ok();
        arguments.test_threads =
            arguments.test_threads.or_else(from_environment).map(|count: usize| count.max(1));
        arguments
    }

    /// The flags that an entry's outcome depends on, for its rerun command.
    pub(crate) fn repeated(&self) -> Vec<String> {
        let mut words = Vec::new();
        let mut flag = |name: &str, value: Option<String>| {
            words.extend([name.to_owned()].into_iter().chain(value))
        };
        self.cases.iter().for_each(|path| flag("--case", Some(path.display().to_string())));
        let optional = [
            ("--reference", self.reference != "inmemory", Some(self.reference.clone())),
            ("--all-pairs", self.all_pairs, None),
            ("--seed", self.seed != DEFAULT_SEED, Some(self.seed.to_string())),
            ("--exhaustive", self.exhaustive, None),
            ("--mutants", self.mutants, None),
            (
                "--timeout",
                self.timeout.is_some(),
                Some(format!("{}ms", self.timeout().as_millis().max(1))),
            ),
        ];
        optional
            .into_iter()
            .filter(|(_, is_set, _)| *is_set)
            .for_each(|(name, _, value)| flag(name, value));
        words
    }
}
