//! What a store must do: its records, operations, errors and profile, and the traits it implements.

mod backend;
mod builder;
mod capability;
pub mod dialect;
pub(crate) mod duration_text;
mod error;
pub(crate) mod json;
mod keys;
pub(crate) mod node;
mod op;
mod outcome;
pub(crate) mod path;
mod profile;
mod records;
mod requests;
mod rule;
mod store;
pub(crate) mod text;
pub(crate) mod time;

pub use backend::{Backend, Connection, LocalFuture, Provider, Setup, block_on};
pub(crate) use backend::{Launch, STACK_BYTES, runtime};
pub use builder::BackendBuilder;
pub use capability::Capability;
pub use dialect::Dialect;
pub use error::{Error, ErrorKind, Result};
pub use keys::{Scope, SessionKey, Subject, UserKey};
pub(crate) use op::Address;
pub use op::Op;
pub use outcome::Outcome;
pub(crate) use outcome::check_path;
pub use path::Path;
pub use profile::Profile;
pub use records::{
    Actions, Blob, Boundary, Bytes, Context, Event, JsonMap, Memory, MemoryKind, Part, Response,
    ResponseError, Session, Snapshot, Summary, Thinking, ToolCall, ToolResult, TrackEvent, Usage,
};
pub use requests::{MemoryPatch, MemoryQuery, Page, SummaryRequest, Window};
pub use rule::{Rule, Tolerance};
pub use store::{
    ListStore, MemoryStore, SearchStore, SharedStateStore, StateStore, Store, SummaryStore,
    TrackStore,
};
pub use time::{Clock, Timestamp};
