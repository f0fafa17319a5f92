//! One message a line.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::contract::text::line_start;

/// The most bytes that one message may take.
pub const LINE_LIMIT: usize = 128 << 20;

/// What a pipe holds on Linux and macOS.
const CHUNK: usize = 64 << 10;

/// A message with its line end, or why it cannot be sent.
pub(super) fn encode(message: &impl Serialize) -> Result<Vec<u8>, String> {
    let mut line = Vec::with_capacity(512);
    serde_json::to_writer(&mut line, message).map_err(|cause| cause.to_string())?;
    if line.len() > LINE_LIMIT {
        return Err(format!("it takes {} bytes, {}", line.len(), over_the_limit()));
    }
    line.push(b'\n');
    Ok(line)
}

pub(super) fn over_the_limit() -> String {
    format!("over the protocol's limit of {} MiB a line", LINE_LIMIT >> 20)
}

/// The start of a line, safe to print.
pub(super) fn quote(line: &[u8]) -> String {
    format!("`{}`", line_start(line, 200))
}

/// Why there is no line.
pub(super) enum NoLine {
    Yet,
    Ended,
    TooLong,
}

/// Reads lines without copying them.
pub(super) struct Lines<R> {
    source: R,
    buffer: Vec<u8>,
    /// `buffer[start..end]` is not handed out yet, and no line ends in `buffer[start..scanned]`.
    start: usize,
    scanned: usize,
    end: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), start: 0, scanned: 0, end: 0 }
    }

    /// What has arrived beyond the last line.
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// The next line that is not blank.
    pub fn next(&mut self) -> Result<&[u8], NoLine> {
        self.next_while(|_| true)
    }

    fn next_while(&mut self, mut readable: impl FnMut(&R) -> bool) -> Result<&[u8], NoLine> {
        loop {
            let found = memchr::memchr(b'\n', &self.buffer[self.scanned..self.end]);
            self.scanned = found.map_or(self.end, |offset| self.scanned + offset);
            let line = self.start..self.scanned;
            if line.len() > LINE_LIMIT {
                return Err(NoLine::TooLong);
            }
            if found.is_some() {
                self.scanned += 1;
                self.start = self.scanned;
                if !self.buffer[line.clone()].trim_ascii_start().is_empty() {
                    return Ok(&self.buffer[line]);
                }
            } else if readable(&self.source) {
                self.fill()?;
            } else {
                return Err(NoLine::Yet);
            }
        }
    }

    fn fill(&mut self) -> Result<(), NoLine> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.scanned, self.end) =
                (0, self.scanned - self.start, self.end - self.start);
        }
        if self.buffer.len() < self.end + CHUNK {
            self.buffer.resize(self.end + CHUNK, 0);
        }
        match self.source.read(&mut self.buffer[self.end..]) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => return Err(NoLine::Ended),
            Ok(count) => self.end += count,
        }
        Ok(())
    }
}

impl Lines<std::process::ChildStdout> {
    /// As [`Lines::next`], with a limit on the wait. Outside Unix a pipe's read has none.
    pub fn next_within(&mut self, timeout: Duration) -> Result<&[u8], NoLine> {
        let start = Instant::now();
        self.next_while(|pipe| {
            timeout.checked_sub(start.elapsed()).is_some_and(|_| readable(pipe, timeout))
        })
    }
}

#[cfg(unix)]
fn readable(pipe: &std::process::ChildStdout, timeout: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let timeout = timeout.try_into().ok();
    poll(&mut [PollFd::new(pipe, PollFlags::IN)], timeout.as_ref()).is_ok_and(|ready| ready > 0)
}

#[cfg(not(unix))]
fn readable(_: &std::process::ChildStdout, _: Duration) -> bool {
    true
}
