//! The runner as a process. Each test starts this binary again as one of the fixtures.

mod fixtures;
mod flags;
mod kills;
mod known;
mod process;
mod resend;
mod signals;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// Lists a module's tests. Their names are kept, as `#[test]` would keep them.
macro_rules! tests {
    ($(fn $name:ident() $body:block)*) => {
        $(fn $name() $body)*

        pub const TESTS: &[(&str, fn())] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
pub(crate) use tests;

fn main() -> ExitCode {
    if let Ok(fixture) = std::env::var(fixtures::VARIABLE) {
        return fixtures::runner(&fixture).run();
    }
    let all = [flags::TESTS, kills::TESTS, known::TESTS, resend::TESTS, signals::TESTS].concat();
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), all.into_iter().map(trial).collect()).exit_code()
}
