//! Opens a transcript file, finds out what it is, and reads it line by line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::mend::{self, CUT};
use super::split::{BYTE_ORDER_MARK, Content, Piece, split};
use super::{Format, claude};

/// The longest line, or JSON document, that is read.
const MAX_CHUNK: usize = 256 << 20;

/// How many lines may come before the first that shows a file's format.
pub const SURVEYED_LINES: usize = 200;

const BUFFER: usize = 64 << 10;
const ZSTANDARD: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub type Input = Box<dyn BufRead + Send>;

pub fn open(path: &Path) -> io::Result<Input> {
    open_at(path, 0)
}

/// A file's bytes from `offset` on, decompressed if it is Zstandard.
pub fn open_at(path: &Path, offset: u64) -> io::Result<Input> {
    let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
    if file.fill_buf()?.starts_with(&ZSTANDARD) {
        let mut frames = Frames { file, decoder: FrameDecoder::new() };
        io::copy(&mut frames.by_ref().take(offset), &mut io::sink())?;
        return Ok(Box::new(BufReader::with_capacity(BUFFER, frames)));
    }
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    Ok(Box::new(file))
}

/// ruzstd's own reader stops after one frame, and does not compare checksums.
struct Frames {
    file: BufReader<File>,
    decoder: FrameDecoder,
}

impl Read for Frames {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let broken = |cause| io::Error::other(format!("broken Zstandard: {cause}"));
        let Self { file, decoder } = self;
        while decoder.can_collect() == 0 {
            if !decoder.is_finished() {
                decoder
                    .decode_blocks(&mut *file, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(broken)?;
                continue;
            }
            let written = decoder.get_checksum_from_data();
            if written.is_some() && written != decoder.get_calculated_checksum() {
                return Err(io::Error::other("broken Zstandard: the checksum differs"));
            }
            if file.fill_buf()?.is_empty() {
                return Ok(0);
            }
            decoder.reset(&mut *file).map_err(broken)?;
        }
        decoder.read(out)
    }
}

/// One line or, for a document that spans lines, the whole file.
#[derive(Default)]
pub struct Chunk {
    /// Empty if it is over the limit.
    pub bytes: Vec<u8>,
    pub length: usize,
    /// Whether a newline ends it.
    pub is_ended: bool,
}

impl Chunk {
    /// Reads the next one, or gives `false` at the end of the input.
    pub fn read(&mut self, input: &mut dyn BufRead, is_document: bool) -> io::Result<bool> {
        self.bytes.clear();
        (self.length, self.is_ended) = (0, false);
        while !self.is_ended {
            let buffered = input.fill_buf()?;
            if buffered.is_empty() {
                break;
            }
            let newline = if is_document { None } else { memchr::memchr(b'\n', buffered) };
            let count = newline.map_or(buffered.len(), |at| at + 1);
            self.length += count;
            self.is_ended = newline.is_some();
            if self.length > MAX_CHUNK {
                self.bytes.clear();
            } else {
                self.bytes.extend_from_slice(&buffered[..count]);
            }
            input.consume(count);
        }
        Ok(self.length > 0)
    }

    /// Its pieces, each with how many lines below the chunk's first it starts.
    pub fn pieces(&self, format: Option<Format>) -> Vec<(u32, Piece)> {
        if self.length > MAX_CHUNK {
            let cause = format!("it is over the limit of {} MiB", MAX_CHUNK >> 20);
            return vec![(0, Piece { range: 0..self.length, content: Content::Damage(cause) })];
        }
        let (mut counted, mut line) = (0, 0);
        let placed = split(self.bytes.trim_ascii_end(), format).into_iter().map(|piece| {
            let start = piece.range.start.max(counted);
            line += memchr::memchr_iter(b'\n', &self.bytes[counted..start]).count() as u32;
            counted = start;
            (line, piece)
        });
        placed.collect()
    }

    fn text(&self) -> &[u8] {
        self.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.bytes).trim_ascii_end()
    }
}

/// What the start of a file says about it.
#[derive(Default)]
pub struct Survey {
    pub format: Option<Format>,
    /// Its values span lines, so it is read whole.
    pub is_document: bool,
    /// The conversation that its first records belong to, if a later one has to say.
    pub conversation: Option<String>,
    /// What is wrong with its first damaged piece.
    damage: Option<String>,
    /// How many lines it looked at, blank ones aside.
    lines: usize,
}

pub fn survey(input: &mut dyn BufRead, format: Option<Format>) -> io::Result<Survey> {
    let mut survey = Survey { format, ..Survey::default() };
    let (mut chunk, mut is_first) = (Chunk::default(), true);
    for _ in 0..SURVEYED_LINES {
        match chunk.read(input, false) {
            Ok(true) => {}
            Err(cause) if survey.format.is_none() => return Err(cause),
            Ok(false) | Err(_) => break,
        }
        if is_first && !chunk.text().is_empty() {
            is_first = false;
            survey.is_document = chunk.is_ended
                && opens_document(chunk.text(), input.fill_buf().unwrap_or_default());
            if survey.is_document {
                input.take(MAX_CHUNK as u64).read_to_end(&mut chunk.bytes)?;
                chunk.length = chunk.bytes.len();
            }
        }
        survey.note(chunk.pieces(survey.format));
        let lacks_name = survey.format == Some(Format::ClaudeCode) && survey.conversation.is_none();
        if survey.is_document || (survey.format.is_some() && !is_first && !lacks_name) {
            break;
        }
    }
    Ok(survey)
}

/// Tells the first line of an indented document from a record that was cut short.
fn opens_document(line: &[u8], following: &[u8]) -> bool {
    if !mend::extent(line).is_err_and(|cause| cause == CUT) {
        return false;
    }
    let following = following.trim_ascii_start();
    match (following.first(), mend::extent(following)) {
        // In a document, something closes or follows the next object.
        (Some(b'{'), Ok(length)) => {
            matches!(following[length..].trim_ascii_start().first(), Some(b',' | b']' | b'}'))
        }
        (Some(b'{'), Err(_)) => line.trim_ascii_start().starts_with(b"["),
        (first, _) => matches!(first, Some(b'"' | b'[')),
    }
}

impl Survey {
    /// Whether more bytes may yet show its format.
    pub fn is_unfinished(&self) -> bool {
        self.lines == 0 || self.lines == 1 && self.damage.as_deref() == Some(CUT)
    }

    /// Why a file whose format was not found cannot be read.
    pub fn refusal(&self) -> String {
        let damage = self.damage.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
        format!("no record in a known format{damage}; the formats are {}", Format::names())
    }

    fn note(&mut self, pieces: Vec<(u32, Piece)>) {
        let (mut after_damage, mut in_list) = (false, false);
        self.lines += usize::from(!pieces.is_empty());
        for (index, (_, piece)) in pieces.into_iter().enumerate() {
            match piece.content {
                // One of Replay's own cases may quote a conversation.
                Content::Conversation(beside) if beside.contains_key("steps") => return,
                Content::Conversation(_) => in_list |= index == 0,
                Content::Damage(cause) => {
                    after_damage = true;
                    self.damage.get_or_insert(cause);
                }
                Content::Record(record) => {
                    // Inside a broken record of any format lies what looks like a chat message.
                    let is_sure =
                        |format: &Format| *format != Format::OpenAiChat || in_list || !after_damage;
                    self.format = self.format.or_else(|| Format::of(&record).filter(is_sure));
                    if self.format == Some(Format::ClaudeCode) && self.conversation.is_none() {
                        self.conversation = claude::session(&record).map(str::to_owned);
                    }
                }
                Content::Replaced => {}
            }
        }
    }
}
