//! Runs one case on one backend in one mode, and gives a verdict.

mod book;
mod closing;
mod constraints;
mod entry;
mod expectations;
mod host;
mod judge;
mod link;
mod observed;
mod oracle;
mod order;
mod parallel;
mod peers;
mod prepare;
mod recovery;
mod run;
mod tap;
mod touched;
mod veil;
mod verdict;
mod watch;

pub use entry::Entry;
pub(crate) use entry::{DEFAULT_SEED, DEFAULT_TIMEOUT, SharedCase};
pub use host::{Host, HostConnection, HostSession, Reply};
pub use verdict::{Diff, Moment, Verdict};
pub(crate) use watch::catch;
