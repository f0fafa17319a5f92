//! The `replay` command. It handles arguments, and `replay-runtime` does the work.

mod capture;
mod config;
mod explore;
mod files;
mod stores;

use std::process::ExitCode;

use clap::Parser;
use replay_cases as _;
use replay_runtime::{Flags, backends, contract, protocol};

use stores::Stores;

/// Reading transcripts and case files is mostly allocation, much of it freed by another thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds lost, reordered and leaked data in the stores that AI agents keep sessions in.
#[derive(Parser)]
#[command(name = "replay", version)]
enum Command {
    /// Run the standard suite, or your own cases, on stores
    #[command(help_template = "{about}\n\n{usage-heading} {usage}\n\n{all-args}")]
    Run {
        #[command(flatten)]
        stores: Stores,
        #[command(flatten)]
        flags: Box<Flags>,
    },
    /// Look for differences with generated scripts
    #[command(help_template = "{about}\n\n{usage-heading} {usage}\n\n{all-args}")]
    Explore(explore::Explore),
    /// Serve a built-in store over the wire protocol
    Serve {
        /// inmemory, sqlite, postgres, redis, mysql, or a URL
        #[arg(value_name = "NAME|URL")]
        backend: String,
    },
    /// Print a case file or a transcript as Rust or JSON
    Import(files::Import),
    #[command(flatten)]
    Capture(capture::Command),
    /// Merge JSON reports into one, as JSON, HTML or JUnit
    Report(files::Merge),
    /// Check a case, a report or a flight log
    Validate(files::Validate),
    /// List what killed runs left in a database
    Clean {
        /// postgres, redis, mysql, or a URL
        #[arg(value_name = "NAME|URL")]
        url: String,
        /// Remove it too
        #[arg(long)]
        remove: bool,
    },
}

/// Bad usage, or nothing ran.
type Refusal = String;

fn main() -> ExitCode {
    execute(Command::parse()).unwrap_or_else(|cause| replay_runtime::Runner::refuse(&cause))
}

fn execute(command: Command) -> Result<ExitCode, Refusal> {
    match command {
        Command::Run { stores, flags } => Ok(match stores.runner("replay run".to_owned()) {
            Ok(runner) => runner.run_as_command(*flags),
            Err(cause) => flags.refuse(&cause),
        }),
        Command::Explore(explore) => Ok(explore.run()),
        Command::Serve { backend } => {
            let backend = backends::from_url(&backend)?;
            let served = protocol::serve(&backend);
            backend.provider.shutdown();
            served.map(|()| ExitCode::SUCCESS).map_err(|cause| cause.to_string())
        }
        Command::Import(import) => import.run(),
        Command::Capture(command) => command.run(),
        Command::Report(merge) => merge.run(),
        Command::Validate(validate) => validate.run(),
        Command::Clean { url, remove } => clean(&url, remove),
    }
}

fn clean(url: &str, remove: bool) -> Result<ExitCode, Refusal> {
    let (found, verb) = match remove {
        true => (contract::block_on(backends::remove_leftovers(url)), "removed"),
        false => {
            (contract::block_on(backends::leftovers(url)), "left behind (--remove removes them)")
        }
    };
    let runs = found.map_err(|error| error.message)?;
    runs.iter().for_each(|run| println!("{run}"));
    eprintln!("{} runs {verb}", runs.len());
    Ok(ExitCode::SUCCESS)
}
