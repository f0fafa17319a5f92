//! A child's stdout and stderr, drained as they come so that it never blocks on a full pipe.

use std::io::{self, Read, Write};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::lock;
use crate::contract::text::line_start;

/// How much of each stream is kept at least.
const KEPT_BYTES: usize = 4 << 20;
const LINE_WIDTH: usize = 200;
/// The last line is often the error itself.
const LAST_LINE_WIDTH: usize = 600;
const TAIL_LINES: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Stdout,
    Stderr,
}

#[derive(Default)]
pub(super) struct Output {
    streams: Mutex<[Stream; 2]>,
    changed: Condvar,
}

#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    /// Where the first line starts that no wait has looked at.
    unread: usize,
    /// No line ends between `unread` and here.
    scanned: usize,
    open: bool,
}

impl Stream {
    fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        if self.bytes.len() > 2 * KEPT_BYTES {
            let dropped = self.bytes.len() - KEPT_BYTES;
            self.bytes.drain(..dropped);
            self.unread = self.unread.saturating_sub(dropped);
            self.scanned = self.scanned.saturating_sub(dropped);
        }
    }

    fn next_line(&mut self) -> Option<String> {
        let end = match memchr::memchr(b'\n', &self.bytes[self.scanned..]) {
            Some(offset) => self.scanned + offset + 1,
            None if !self.open && self.unread < self.bytes.len() => self.bytes.len(),
            None => {
                self.scanned = self.bytes.len();
                return None;
            }
        };
        let line = String::from_utf8_lossy(&self.bytes[self.unread..end]);
        (self.unread, self.scanned) = (end, end);
        Some(line.trim_end_matches(['\r', '\n']).to_owned())
    }
}

/// Why no line was found.
pub(super) enum Missed {
    Closed,
    TimedOut,
}

impl Output {
    pub fn drain(self: &Arc<Self>, source: Source, mut pipe: impl Read + Send + 'static) {
        lock(&self.streams)[source as usize].open = true;
        let mut sink = Sink(self.clone(), source);
        thread::spawn(move || io::copy(&mut pipe, &mut sink));
    }

    pub fn find_line(&self, text: &str, timeout: Duration) -> Result<String, Missed> {
        let start = Instant::now();
        let mut streams = lock(&self.streams);
        loop {
            for stream in streams.iter_mut() {
                if let Some(line) =
                    std::iter::from_fn(|| stream.next_line()).find(|line| line.contains(text))
                {
                    return Ok(line);
                }
            }
            if streams.iter().all(|stream| !stream.open) {
                return Err(Missed::Closed);
            }
            let left = timeout.checked_sub(start.elapsed()).ok_or(Missed::TimedOut)?;
            streams =
                self.changed.wait_timeout(streams, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Waits until both streams have ended.
    pub fn wait_for_end(&self, timeout: Duration) {
        let any_open = |streams: &mut [Stream; 2]| streams.iter().any(|stream| stream.open);
        drop(self.changed.wait_timeout_while(lock(&self.streams), timeout, any_open));
    }

    pub fn text(&self, source: Source) -> String {
        String::from_utf8_lossy(&lock(&self.streams)[source as usize].bytes).into_owned()
    }

    /// A stream's last lines under a heading, safe to print. An empty stream gives nothing.
    pub fn tail(&self, source: Source) -> String {
        let streams = lock(&self.streams);
        let bytes = streams[source as usize].bytes.trim_ascii_end();
        if bytes.is_empty() {
            return String::new();
        }
        let widths = std::iter::once(LAST_LINE_WIDTH).chain([LINE_WIDTH; TAIL_LINES - 1]);
        let last: Vec<_> = bytes.rsplit(|byte| *byte == b'\n').zip(widths).collect();
        let name = ["stdout", "stderr"][source as usize];
        last.into_iter().rfold(format!("\nits {name} ends with:"), |tail, (line, width)| {
            tail + "\n  " + &line_start(line, width)
        })
    }
}

struct Sink(Arc<Output>, Source);

impl Write for Sink {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        lock(&self.0.streams)[self.1 as usize].push(chunk);
        self.0.changed.notify_all();
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        lock(&self.0.streams)[self.1 as usize].open = false;
        self.0.changed.notify_all();
    }
}
