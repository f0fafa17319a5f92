//! A place in a file that can tell whether the bytes before it are still the same.

use std::io::{self, BufRead, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::import::transcript::lines::{Input, open_at};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub offset: u64,
    /// How many newlines lie before it.
    pub newlines: u32,
    /// A polynomial checksum, which can be continued from any byte.
    sum: u64,
}

impl Mark {
    pub fn line(&self) -> u32 {
        self.newlines.saturating_add(1)
    }

    fn advance(&mut self, bytes: &[u8]) {
        const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
        let fold = |sum: u64, bytes: &[u8]| {
            bytes
                .iter()
                .fold(sum, |sum, byte| sum.wrapping_mul(BASE).wrapping_add(u64::from(*byte) + 1))
        };
        // Groups do not wait for each other, which makes this several times faster.
        let (groups, rest) = bytes.as_chunks::<8>();
        for group in groups {
            self.sum = self.sum.wrapping_mul(BASE.wrapping_pow(8)).wrapping_add(fold(0, group));
        }
        self.sum = fold(self.sum, rest);
        self.offset += bytes.len() as u64;
        self.newlines =
            self.newlines.saturating_add(memchr::memchr_iter(b'\n', bytes).count() as u32);
    }

    /// Those of `marks` that the file still has, given that it has this one.
    pub fn confirm(self, path: &Path, mut marks: Vec<Self>) -> io::Result<Vec<Self>> {
        marks.sort_by_key(|mark| mark.offset);
        let (mut input, mut found) = (Marked::open(path, self)?, Vec::new());
        for mark in marks {
            if input.skip_to(mark.offset)? == mark {
                found.push(mark);
            }
        }
        Ok(found)
    }
}

/// A file's bytes, with the mark of how far they have been consumed.
pub struct Marked {
    input: Input,
    pub mark: Mark,
    /// The input seems to end here.
    pub limit: u64,
}

impl Marked {
    pub fn open(path: &Path, mark: Mark) -> io::Result<Self> {
        Ok(Self { input: open_at(path, mark.offset)?, mark, limit: u64::MAX })
    }

    /// Stops early at the end of the file.
    pub fn skip_to(&mut self, offset: u64) -> io::Result<Mark> {
        while self.mark.offset < offset {
            let wanted = usize::try_from(offset - self.mark.offset).unwrap_or(usize::MAX);
            match self.fill_buf()?.len().min(wanted) {
                0 => break,
                count => self.consume(count),
            }
        }
        Ok(self.mark)
    }
}

impl Read for Marked {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Marked {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let left = usize::try_from(self.limit.saturating_sub(self.mark.offset));
        let buffered = self.input.fill_buf()?;
        Ok(&buffered[..buffered.len().min(left.unwrap_or(usize::MAX))])
    }

    fn consume(&mut self, count: usize) {
        // These bytes are in the buffer, so nothing is read here.
        if count > 0
            && let Ok(buffered) = self.input.fill_buf()
        {
            self.mark.advance(&buffered[..count]);
            self.input.consume(count);
        }
    }
}

/// 64 bits of the SHA-256 of `parts`.
pub fn digest(parts: &[&[u8]]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}
