//! What `replay_case!` expands to. Nothing here is for calling by hand.

#![allow(missing_docs)]

mod arguments;
mod draft;
mod handles;
mod paths;
mod script;
mod steps;

pub use arguments::{Json, array, index, json, object, splice, splice_key};
pub use handles::{
    AppHandle, ConnectionHandle, EventHandle, MemoryHandle, ResultHandle, SessionHandle,
    ToolCallHandle, UserHandle,
};
pub use inventory;
pub use paths::*;
pub use pretty_assertions;
pub use script::{Registered, Script};
pub use steps::{app, connection, session, user};

pub use super::expect::Test;
pub use super::step::Fault;
pub use crate::contract::dialect::names as switches;
pub use crate::contract::{ErrorKind, MemoryKind, Tolerance};
