//! The wire protocol, by which a store in any language is tested: JSON-RPC 2.0 over stdio.
//!
//! [`Adapter`] is the harness's side and [`serve`] the store's. `docs/protocol.md` has the messages.

mod adapter;
mod lines;
mod link;
mod message;
mod remote;
mod replies;
mod serve;
mod turns;

pub use adapter::Adapter;
pub use lines::LINE_LIMIT;
pub use message::schema;
pub use remote::AdapterProcess;
pub use serve::serve;
