use std::time::Duration;

use crate::contract::Timestamp;

pub const DEFAULT_APP: &str = "app";
pub const DEFAULT_USER: &str = "user";

/// 2020-01-01, the time that a case's events count from.
pub const EPOCH: Timestamp = Timestamp::from_nanos(1_577_836_800_000_000_000);

/// Hands out the ids and times of events that name none.
///
/// Ids sort against append order and times lie in the past, because friendly ones hide bugs.
#[derive(Clone, Default)]
pub struct Stamps {
    issued: u32,
}

impl Stamps {
    pub fn next(&mut self) -> (String, Timestamp) {
        self.issued += 1;
        let id = format!("e{:08}", 100_000_000 - self.issued);
        (id, EPOCH + Duration::from_millis(1001) * self.issued)
    }
}
