//! The commands that read files and run nothing.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use replay_runtime::evidence::{Report, RunStatus};
use replay_runtime::flight::{self, Summary};
use replay_runtime::import::transcript::{self, Format};
use replay_runtime::import::{self, Loaded};

use crate::Refusal;

#[derive(clap::Args)]
pub struct Import {
    /// A case file, a transcript, or a folder of them
    path: PathBuf,

    /// The transcript's format [default: recognised by content]
    #[arg(long, value_name = "F")]
    format: Option<Format>,

    /// What to print
    #[arg(long, value_enum, default_value_t = Form::Rust)]
    to: Form,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Rust,
    Json,
}

impl Import {
    pub fn run(self) -> Result<ExitCode, Refusal> {
        let loaded: Loaded = match self.format {
            Some(format) => transcript::load(&self.path, Some(format))?.into(),
            None => import::load(&self.path)?,
        };
        loaded.print_warnings();
        for case in &loaded.cases {
            let text = match self.to {
                Form::Rust => case.to_rust()?,
                Form::Json => case.to_json()?,
            };
            writeln!(std::io::stdout(), "{text}").map_err(|cause| cause.to_string())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Merge {
    /// JSON reports, or folders of them, such as nextest's <report>.parts
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Write the merged report to this file: .json, .html, or .xml for JUnit
    #[arg(long, value_name = "FILE", required = true)]
    out: Vec<PathBuf>,
}

impl Merge {
    pub fn run(self) -> Result<ExitCode, Refusal> {
        let mut parts = Vec::new();
        for path in &self.files {
            parts.extend(Report::read_all(path)?);
        }
        let report = Report::merge(parts)?;
        for path in &self.out {
            let refuse =
                |cause| format!("the report cannot be written to {}: {cause}", path.display());
            report.write(path).map_err(refuse)?;
        }
        report.gaps().iter().for_each(|gap| eprintln!("{gap}"));
        eprintln!("{}", report.totals_text());
        match report.status {
            RunStatus::Passed => Ok(ExitCode::SUCCESS),
            RunStatus::Failed | RunStatus::Interrupted => Ok(ExitCode::FAILURE),
            RunStatus::Empty => Err("no entry ran".to_owned()),
        }
    }
}

#[derive(clap::Args)]
pub struct Validate {
    /// A case, a transcript, a JSON report, a flight log or its summary, or a folder of them
    file: PathBuf,
}

impl Validate {
    pub fn run(self) -> Result<ExitCode, Refusal> {
        let inside = fs::read_dir(&self.file).into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> = inside.map(|entry| entry.path()).collect();
        files.sort();
        let mut has_evidence = false;
        for file in files.iter().chain([&self.file]).filter(|file| file.is_file()) {
            if let Some(verdict) = check_evidence(file)? {
                println!("valid: {:?} is {verdict}", file.display().to_string());
                has_evidence = true;
            }
        }
        if !has_evidence {
            let loaded = import::load(&self.file)?;
            loaded.print_warnings();
            let steps: usize = loaded.cases.iter().map(replay_runtime::Case::step_count).sum();
            println!("valid: {} cases with {steps} steps", loaded.cases.len());
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Says what a valid report, log or summary holds. Any other kind of file gives nothing.
fn check_evidence(file: &Path) -> Result<Option<String>, Refusal> {
    let refuse = |cause: &dyn std::fmt::Display| format!("{}: {cause}", file.display());
    Ok(Some(match family(file).map_err(|cause| refuse(&cause))? {
        Some(Family::Report) => format!("a report: {}", Report::read(file)?.totals_text()),
        Some(Family::Summary) => format!("a summary of {} rows", Summary::read(file)?.rows),
        Some(Family::Log) => {
            let checked = flight::validate(file)?;
            let end = match checked.torn_line {
                Some(line) => format!(", cut short in line {line}"),
                None if !checked.is_whole => ", of a run that has not finished".to_owned(),
                None => String::new(),
            };
            format!("a flight log of {} rows{end}", checked.rows)
        }
        None => return Ok(None),
    }))
}

#[derive(Clone, Copy)]
enum Family {
    Report,
    Log,
    Summary,
}

/// Goes by the first schema that a file names, so that a damaged one gets the right error too.
fn family(file: &Path) -> io::Result<Option<Family>> {
    const HEAD_BYTES: u64 = 64 << 10;
    const FAMILIES: [(&str, Family); 3] = [
        ("\"replay.report.", Family::Report),
        ("\"replay.flight.event.", Family::Log),
        ("\"replay.flight.report.", Family::Summary),
    ];
    #[derive(serde::Deserialize)]
    struct Marked {
        schema: String,
    }

    let first = serde_json::Deserializer::from_reader(BufReader::new(File::open(file)?));
    let mark = match first.into_iter::<Marked>().next() {
        Some(Ok(marked)) => format!("\"{}", marked.schema),
        _ => {
            let mut head = Vec::new();
            File::open(file)?.take(HEAD_BYTES).read_to_end(&mut head)?;
            let head = String::from_utf8_lossy(&head);
            let value = head.split_once("\"schema\"").map_or("", |(_, rest)| rest);
            value.trim_start_matches([':', ' ']).to_owned()
        }
    };
    Ok(FAMILIES.iter().find(|(start, _)| mark.starts_with(start)).map(|(_, family)| *family))
}
