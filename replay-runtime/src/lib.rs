//! Replay finds lost, reordered and leaked data in the stores that AI agents keep sessions,
//! state, memory, summaries and tracks in.
//!
//! Write cases with [`replay_case!`], describe a store with the traits in [`contract`], and let a
//! [`Runner`] hold it against the reference in every fault mode:
//!
//! ```
//! use replay_runtime::{Entry, Mode, backends, replay_case};
//!
//! replay_case! {
//!     /// A retried append is stored once.
//!     case greeting {
//!         let chat = session("s");
//!         chat.user("hello");
//!         expect chat.events.len() == 1;
//!     }
//! }
//!
//! // A `Runner` does this for every case, backend and mode.
//! Entry::new(greeting(), &backends::inmemory()).mode(Mode::FailAfter).run().assert_passed();
//! ```
//!
//! [`Host`] is the same engine as an ordinary async API.

pub mod backends;
#[cfg(feature = "transcripts")]
pub mod capture;
mod compare;
pub mod contract;
mod engine;
pub mod evidence;
pub mod explore;
mod faults;
pub mod flight;
pub mod import;
pub mod mutants;
pub mod process;
pub mod protocol;
mod runner;
mod script;

pub use compare::DiffKind;
#[doc(hidden)]
pub use compare::differs as __differs;
pub use contract::Backend;
pub use engine::{Diff, Entry, Host, HostConnection, HostSession, Moment, Reply, Verdict};
pub use faults::Mode;
pub use replay_macros::replay_case;
pub use runner::{Flags, KnownFailure, Runner};
#[doc(hidden)]
pub use script::dsl as __dsl;
pub use script::{Case, Location};
pub use serde_json;

/// The manual's examples, as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/dsl.md")]
#[doc = include_str!("../../docs/explore.md")]
#[doc = include_str!("../../docs/flight-log.md")]
#[doc = include_str!("../../docs/host.md")]
#[doc = include_str!("../../docs/process-probe.md")]
#[doc = include_str!("../../docs/running.md")]
struct Manual;
