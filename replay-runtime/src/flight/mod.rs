//! The flight log: what a run did and how long each part took, without the data that it moved.
//!
//! ```
//! use replay_runtime::flight::{self, Component, Kind, Note, Recorder};
//! use replay_runtime::serde_json::json;
//!
//! # let folder = tempfile::tempdir()?;
//! let recorder = Recorder::create(folder.path())?;
//! let planner = recorder.log("nightly").agent("planner");
//! let call = Note::new(Component::Harness, Kind::ToolCall, "fetch");
//! planner.record(call.with(&json!({ "bytes": 512, "Api-Key": "sk-not-in-the-log" })));
//! assert_eq!(recorder.finish()?.rows, 3);
//! assert!(flight::validate(recorder.path())?.is_whole);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command;
mod payload;
mod recorder;
mod row;
mod secrets;
mod summary;
mod validate;

pub(crate) use command::without_values;
pub use recorder::{Log, Note, Recorder};
pub(crate) use row::milliseconds;
pub use row::{Component, Kind, Row};
pub(crate) use secrets::{REDACTED, Secrets, is_secret_key};
pub use summary::{CoordinationFailure, Share, Summary};
pub use validate::{Checked, validate};
