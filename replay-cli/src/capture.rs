//! `replay capture` and `replay dump`.

use std::process::ExitCode;

use crate::Refusal;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Result<ExitCode, Refusal> {
        match self {}
    }
}
