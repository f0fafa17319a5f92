//! A case as data: its steps, its JSON form, and the `replay_case!` text that builds it.

mod case;
pub mod dsl;
mod expect;
pub(crate) mod json;
pub(crate) mod json_text;
mod print;
mod stamps;
mod step;
mod validate;

pub use case::Case;
pub(crate) use expect::{Expect, Source, Test};
pub(crate) use stamps::{DEFAULT_APP, DEFAULT_USER, EPOCH, Stamps};
pub use step::Location;
pub(crate) use step::{Action, Branch, Call, Check, Fault, Step};
