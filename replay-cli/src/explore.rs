//! `replay explore`.

use std::process::ExitCode;

use replay_runtime::Flags;

use crate::stores::Stores;

#[derive(clap::Args)]
pub struct Explore {
    #[command(flatten)]
    stores: Stores,

    /// How many scripts to run on each store
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    scripts: u32,

    #[command(flatten)]
    flags: Box<Flags>,
}

impl Explore {
    pub fn run(self) -> ExitCode {
        match self.stores.runner(format!("replay explore --scripts {}", self.scripts)) {
            Ok(runner) => runner.explore_only(self.scripts as usize).run_as_command(*self.flags),
            Err(cause) => self.flags.refuse(&cause),
        }
    }
}
