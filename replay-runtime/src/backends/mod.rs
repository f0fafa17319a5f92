//! The built-in stores.

pub(crate) mod inmemory;
pub(crate) mod search;

pub use inmemory::inmemory;
pub use search::rank;
