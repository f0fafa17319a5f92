//! Notices that a source has changed or gone.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::contract::Timestamp;

/// Differs after a file or a row has been written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub length: u64,
    /// In nanoseconds since 1970.
    pub modified: i64,
    pub inode: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let since = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        let modified = (Timestamp::default() + since.unwrap_or_default()).nanos();
        Self { length: metadata.len(), modified, inode }
    }

    pub fn at(path: &Path) -> std::io::Result<Self> {
        fs::metadata(path).map(|metadata| Self::of(&metadata))
    }
}

pub fn is_gone(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::NotFound
}
