//! The standard suite on every built-in backend.

use std::process::ExitCode;

use replay_cases as _;
use replay_runtime::{Runner, backends};

fn main() -> ExitCode {
    let features = if cfg!(feature = "servers") { " --features servers" } else { "" };
    Runner::new()
        .backend(backends::inmemory())
        .backend(backends::sqlite())
        .backend(backends::postgres())
        .backend(backends::redis())
        .backend(backends::mysql())
        .mutants()
        .explore(50)
        .rerun_with(move |_| format!("cargo test{features} --"))
        .run()
}
