//! The commands that read files and run nothing.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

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
pub struct Validate {
    /// The file
    file: PathBuf,
}

impl Validate {
    pub fn run(self) -> Result<ExitCode, Refusal> {
        let loaded = import::load(&self.file)?;
        loaded.print_warnings();
        let steps: usize = loaded.cases.iter().map(replay_runtime::Case::step_count).sum();
        println!("valid: {} cases with {steps} steps", loaded.cases.len());
        Ok(ExitCode::SUCCESS)
    }
}
