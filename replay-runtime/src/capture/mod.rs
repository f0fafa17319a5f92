//! Copies transcripts into a store as they grow, and says what it left out.
//!
//! An event's id comes from its place and content in the source, so writing it twice is harmless.
//! All else rests on that: a position that was saved late only costs a second reading.

mod batch;
mod destination;
mod dump;
mod file;
mod follow;
mod gap;
mod hole;
mod home;
mod items;
mod mark;
mod outbox;
mod pass;
mod pauses;
mod report;
mod state;
mod status;

pub use destination::Destination;
pub use dump::dump;
pub use gap::{Gap, Position, Reason};
pub use home::Home;
pub use pass::{Capture, Options};
pub use report::{Report, Waiting};
pub use status::{Progress, Status};
