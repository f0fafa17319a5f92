//! Each file in `malformed/` must fail to compile with exactly the message beside it.
//!
//! After changing a message, run `TRYBUILD=overwrite cargo test -- ui::` and read the diff.

use std::process::ExitCode;

use libtest_mimic::Trial;
use replay_runtime::Flags;

const NAME: &str = "ui::malformed_cases";

fn main() -> ExitCode {
    let (arguments, is_selected) = Flags::for_other_test(NAME);
    let trial = Trial::test(NAME, || {
        // A glob that matches nothing passes.
        std::fs::read_dir("malformed")?.next().ok_or("there are no malformed cases")??;
        trybuild::TestCases::new().compile_fail("malformed/*.rs");
        Ok(())
    });
    libtest_mimic::run(&arguments, Vec::from_iter(is_selected.then_some(trial))).exit_code()
}
