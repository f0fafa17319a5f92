use replay_cases as _; // the standard suite
use replay_runtime::{Runner, backends};

fn main() -> std::process::ExitCode {
    Runner::new().backend(backends::sqlite()).run()
}
