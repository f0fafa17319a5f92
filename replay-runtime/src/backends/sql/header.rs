use super::driver::Row;
use crate::contract::{Result, Session, SessionKey, Timestamp};

/// A session's row.
#[derive(Clone, Copy)]
pub struct Header {
    pub number: i64,
    pub created_at: i64,
    pub updated_at: i64,
    pub turn: i64,
    pub appends: i64,
}

impl Header {
    pub fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            number: row.int(0)?,
            created_at: row.int(1)?,
            updated_at: row.int(2)?,
            turn: row.int(3)?,
            appends: row.int(4)?,
        })
    }

    pub fn bare_session(self, key: SessionKey) -> Session {
        Session {
            app: key.app,
            user: key.user,
            id: key.id,
            created_at: Timestamp::from_nanos(self.created_at),
            updated_at: Timestamp::from_nanos(self.updated_at),
            ..Session::default()
        }
    }
}

/// A session's row with the changes that are yet to be saved.
pub struct OpenSession {
    pub key: SessionKey,
    pub header: Header,
    /// A write succeeded, so its time to live starts again.
    pub renewed: bool,
    /// Its events or state changed.
    pub updated: bool,
}

impl OpenSession {
    /// Places rise with each append. They may have gaps.
    pub fn next_place(&mut self) -> i64 {
        self.header.appends += 1;
        self.header.appends
    }
}
