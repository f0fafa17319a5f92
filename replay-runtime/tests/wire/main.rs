//! The process probe and the wire protocol, against real processes. They need `python3`.
#![cfg(unix)]

mod bad_adapters;
mod probe;
mod python_kit;
mod schema;
mod served;
mod support;
