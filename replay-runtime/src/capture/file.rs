//! Reads what a transcript file has gained, around its pauses.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::batch::{Batch, MAX_BYTES, session_key};
use super::gap::{Gap, Position, Reason};
use super::hole::Hole;
use super::home::key;
use super::mark::{Mark, Marked, digest};
use super::pauses::Pauses;
use crate::contract::Clock;
use crate::import::transcript::Format;
use crate::import::transcript::lines::{self, Chunk};
use crate::import::transcript::reader::{Reader, stem};
use crate::import::transcript::split::{Content, Piece};
use crate::import::transcript::stamp::Stamp;

/// Past this size, a file that only grew while it is followed has just its last stretch checked.
const ALWAYS_CHECKED: u64 = 4 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// All before it is stored, or covered by a gap.
    pub mark: Mark,
    /// The end of a last line or document that may still grow, and will be read again if it does.
    looked: Mark,
    /// The end of the last whole record.
    pub reached: u64,
    /// The file when it was last read to its end.
    pub stamp: Stamp,
    /// Whether any later write must change that stamp.
    is_settled: bool,
    /// None while the format is not known.
    pub reader: Option<Reader>,
    /// Why it is no transcript.
    pub refusal: Option<String>,
    is_document: bool,
    /// The holes that have their gap.
    recorded: BTreeSet<u64>,
    /// The holes whose bytes have moved, so that their records are known by digest.
    moved: BTreeSet<u64>,
    /// Where this process began its last batch.
    #[serde(skip)]
    earlier: Mark,
}

impl Cursor {
    pub fn is_current(&self, stamp: Stamp) -> bool {
        self.is_settled && self.stamp == stamp
    }

    /// How many bytes at the end are not a whole record yet.
    pub fn unfinished(&self) -> u64 {
        match (&self.reader, &self.refusal) {
            (Some(_), _) => self.looked.offset.saturating_sub(self.reached),
            (None, None) => self.stamp.length,
            (None, Some(_)) => 0,
        }
    }
}

/// Some file systems keep times so coarsely that a write just now may not change the next stamp.
pub fn is_settled(stamp: Stamp) -> bool {
    stamp.modified < (Clock::system().now() - Duration::from_secs(2)).nanos()
}

/// One reading of a file, from its cursor to its end.
pub struct Scan<'a> {
    path: &'a Path,
    name: String,
    stamp: Stamp,
    cursor: Cursor,
    input: Marked,
    chunk: Chunk,
    /// The holes ahead that are still in their places.
    holes: Vec<&'a Hole>,
    moved: Vec<&'a Hole>,
    /// The marks that the file must keep for those places to be right.
    guards: Vec<Mark>,
    batch: Batch,

    /// How many of the file's records it has parsed.
    pub parsed: usize,
    is_done: bool,
}

impl<'a> Scan<'a> {
    /// Nothing if a pause leaves nothing to read.
    pub fn begin(
        path: &'a Path,
        mut cursor: Cursor,
        pauses: &'a Pauses,
        format: Option<Format>,
    ) -> io::Result<Option<Self>> {
        let (name, stamp) = (key(path), Stamp::at(path)?);
        let edges = pauses.over(&name).map(|edges| edges.end_of(&name));
        let Some(mut guards) = edges.collect::<Option<Vec<_>>>() else { return Ok(None) };
        if guards.contains(&cursor.mark) || guards.contains(&cursor.looked) {
            return Ok(None);
        }
        let only_grew = stamp.inode == cursor.stamp.inode && stamp.length > cursor.stamp.length;
        let is_trusted =
            (only_grew || stamp == cursor.stamp) && cursor.mark.offset > ALWAYS_CHECKED;
        let from = if is_trusted { cursor.earlier } else { Mark::default() };
        let mut batch = Batch::default();
        if from.confirm(path, vec![cursor.mark])?.is_empty() {
            if let Some(old) = &cursor.reader {
                let session = session_key(old.format, &old.conversation);
                batch.add_gap(session, rewritten(&name, cursor.mark), old.time);
            }
            cursor = Cursor { recorded: cursor.recorded, ..Cursor::default() };
        }

        // A hole of another path counts if its bytes are found here, as after a move.
        let is_related = |hole: &&Hole| {
            Path::new(&hole.file).file_name() == Path::new(&name).file_name()
                || hole.inode == stamp.inode
        };
        let related = pauses.ended.iter().flat_map(|pause| &pause.holes).filter(is_related);
        let (mut moved, mut ahead): (Vec<_>, Vec<_>) =
            related.partition(|hole| cursor.moved.contains(&hole.id));
        ahead.retain(|hole| {
            hole.end.offset > cursor.mark.offset
                || hole.file == name && !cursor.recorded.contains(&hole.id)
        });
        let marks: Vec<_> = ahead.iter().map(|hole| hole.end).chain(guards.clone()).collect();
        let is_behind = marks.iter().any(|mark| mark.offset < cursor.mark.offset);
        let found = if is_behind { Mark::default() } else { cursor.mark }.confirm(path, marks)?;
        if !guards.iter().all(|edge| found.contains(edge)) {
            return Ok(None);
        }
        let (holes, lost): (Vec<_>, Vec<_>) =
            ahead.into_iter().partition(|hole| found.contains(&hole.end));
        moved.extend(lost.into_iter().filter(|hole| hole.file == name));
        cursor.moved = moved.iter().map(|hole| hole.id).collect();

        let mut input = Marked::open(path, cursor.mark)?;
        input.limit = guards.iter().map(|edge| edge.offset).min().unwrap_or(u64::MAX);
        guards.extend(holes.iter().map(|hole| hole.end));
        let (chunk, parsed, is_done) = Default::default();
        let mut scan = Self {
            path,
            name,
            stamp,
            cursor,
            input,
            chunk,
            holes,
            moved,
            guards,
            batch,
            parsed,
            is_done,
        };
        if scan.cursor.mark.offset == 0 {
            scan.identify(format)?;
        }
        Ok(Some(scan))
    }

    pub fn format(&self) -> Option<Format> {
        self.cursor.reader.as_ref().map(|reader| reader.format)
    }

    fn identify(&mut self, imposed: Option<Format>) -> io::Result<()> {
        let survey = lines::survey(&mut lines::open(self.path)?, imposed)?;
        let is_refused = survey.format.is_none() && !survey.is_unfinished();
        self.cursor.refusal = is_refused.then(|| survey.refusal());
        self.cursor.is_document = survey.is_document;
        self.cursor.reader = None;
        let Some(format) = survey.format else { return Ok(()) };
        let name = match format {
            // Such a file names no conversation, and other folders have files of the same name.
            Format::OpenAiChat => {
                format!("{}-{:08x}", stem(self.path), digest(&[self.name.as_bytes()]) >> 32)
            }
            _ if self.guards.is_empty() && self.moved.is_empty() => {
                survey.conversation.unwrap_or_else(|| stem(self.path))
            }
            _ => self.unpaused_name(format)?,
        };
        self.cursor.reader = Some(Reader::new(format, name));
        Ok(())
    }

    /// The first conversation that a record outside all pauses names.
    fn unpaused_name(&mut self, format: Format) -> io::Result<String> {
        let (stem, mut input) = (stem(self.path), Marked::open(self.path, Mark::default())?);
        let mut reader = Reader::new(format, stem.clone());
        input.limit = self.input.limit;
        let mut unnamed = 0;
        while reader.conversation == stem && unnamed < lines::SURVEYED_LINES {
            let offset = input.mark.offset;
            if !self.chunk.read(&mut input, self.cursor.is_document)? {
                break;
            }
            for (_, piece) in self.chunk.pieces(Some(format)) {
                if !self.is_paused(offset, &piece.range) && !self.is_withheld(&piece) {
                    reader.read(piece.content, 0);
                    unnamed += 1;
                }
            }
        }
        Ok(reader.conversation)
    }

    /// Whether it is likely to take several batches.
    pub fn is_long(&self) -> bool {
        self.stamp.length.saturating_sub(self.cursor.mark.offset) > MAX_BYTES
    }

    /// The next writes, and the cursor that holds once the store has taken them.
    pub fn next(&mut self) -> io::Result<Option<(Batch, Cursor)>> {
        if self.is_done {
            return Ok(None);
        }
        let next = self.read_next();
        self.is_done |= !matches!(next, Ok(Some(_)));
        next
    }

    fn read_next(&mut self) -> io::Result<Option<(Batch, Cursor)>> {
        let start = self.cursor.mark;
        match self.cursor.reader.take() {
            Some(mut reader) => {
                self.read_batch(&mut reader)?;
                self.cursor.reader = Some(reader);
            }
            None => self.is_done = true,
        }
        if !self.guards.is_empty() && Stamp::at(self.path)? != self.stamp {
            // Were the file rewritten under this reading, paused bytes could lie anywhere in it.
            let mut marks = self.guards.clone();
            marks.retain(|mark| mark.offset >= start.offset);
            marks.push(self.input.mark);
            if start.confirm(self.path, marks.clone())?.len() < marks.len() {
                return Ok(None);
            }
        }
        if self.cursor.mark != start {
            self.cursor.earlier = start;
        }
        if self.is_done && self.input.limit == u64::MAX {
            (self.cursor.stamp, self.cursor.is_settled) = (self.stamp, is_settled(self.stamp));
        }
        Ok(Some((std::mem::take(&mut self.batch), self.cursor.clone())))
    }

    fn read_batch(&mut self, reader: &mut Reader) -> io::Result<()> {
        for hole in self.moved.clone() {
            self.record(reader, hole);
        }
        while !self.batch.is_full() && !self.is_done {
            let start = self.input.mark;
            self.is_done =
                !self.chunk.read(&mut self.input, self.cursor.is_document)? || !self.chunk.is_ended;
            if self.chunk.length == 0 {
                (self.cursor.looked, self.cursor.reached) = (start, start.offset);
            } else if self.chunk.is_ended || self.input.mark != self.cursor.looked {
                self.read_chunk(reader, start);
            }
        }
        for hole in self.holes.clone() {
            if hole.start.offset < self.input.mark.offset {
                self.record(reader, hole);
            }
        }
        Ok(())
    }

    fn read_chunk(&mut self, reader: &mut Reader, start: Mark) {
        let mut pieces = self.chunk.pieces(Some(reader.format));
        let is_damage = |piece: &(u32, Piece)| matches!(piece.1.content, Content::Damage(_));
        let is_list =
            pieces.iter().any(|piece| matches!(piece.1.content, Content::Conversation(_)));
        let may_grow = is_list || self.cursor.is_document;
        self.cursor.looked = self.input.mark;
        self.cursor.reached = self.input.mark.offset;
        if self.chunk.is_ended || !may_grow && !pieces.iter().any(is_damage) {
            self.cursor.mark = self.input.mark;
            return self.read_pieces(reader, start, pieces, is_list);
        }
        // The cursor stays before it. Whole records are stored now, and again in vain later.
        if let Some((_, unfinished)) = pieces.pop_if(|piece| is_damage(piece)) {
            self.cursor.reached = start.offset + unfinished.range.start as u64;
            if !may_grow {
                self.cursor.reached = start.offset;
                pieces.truncate(pieces.iter().position(is_damage).unwrap_or(pieces.len()));
            }
        }
        self.read_pieces(&mut reader.clone(), start, pieces, is_list);
    }

    fn read_pieces(
        &mut self,
        reader: &mut Reader,
        start: Mark,
        pieces: Vec<(u32, Piece)>,
        is_list: bool,
    ) {
        let whole = 0..self.chunk.bytes.trim_ascii_end().len();
        for (below, piece) in pieces {
            let Range { start: from, end: to } = piece.range;
            let (file, line) = (self.name.clone(), start.line() + below);
            let source = Position {
                file,
                line,
                offset: start.offset + from as u64,
                bytes: (to - from) as u64,
            };
            for index in 0..self.holes.len() {
                if self.holes[index].start.offset < source.offset + source.bytes {
                    self.record(reader, self.holes[index]);
                }
            }
            let content = digest(&[self.chunk.bytes.get(from..to).unwrap_or_default()]);
            let identity: [&[u8]; 2] = [&source.offset.to_le_bytes(), &content.to_le_bytes()];
            // A list of messages that straddles an edge is left out whole, like any other line.
            // A document is no line, and loses only the fields beside its list.
            let opens_list = matches!(piece.content, Content::Conversation(_));
            let is_as_one = opens_list || is_list && !self.cursor.is_document;
            if self.is_paused(start.offset, if is_as_one { &whole } else { &piece.range }) {
                reader.pass_over(&piece.content, line);
            } else if self.is_withheld(&piece) {
                reader.pass_over(&piece.content, line);
                let gap = Gap::new(Reason::Withheld, &identity[..1], source, WITHHELD);
                self.add_gap(reader, Gap { records: 1, ..gap });
            } else if let Some(cause) = piece.content.cause() {
                self.add_gap(reader, Gap::new(Reason::Damaged, &identity, source, cause));
            } else if opens_list && !self.moved.is_empty() {
                // The fields beside a list have no digest.
                reader.pass_over(&piece.content, line);
            } else if let Some(entry) = reader.read(piece.content, line) {
                self.parsed += 1;
                self.batch.add(
                    session_key(reader.format, &reader.conversation),
                    entry,
                    &source,
                    content,
                );
            }
        }
    }

    fn is_paused(&self, offset: u64, range: &Range<usize>) -> bool {
        let (from, to) = (offset + range.start as u64, offset + range.end as u64);
        self.holes.iter().any(|hole| from < hole.end.offset && hole.start.offset < to)
    }

    fn is_withheld(&self, piece: &Piece) -> bool {
        let Content::Record(record) = &piece.content else { return false };
        self.moved.iter().any(|hole| hole.held(record, &self.chunk.bytes[piece.range.clone()]))
    }

    fn record(&mut self, reader: &Reader, hole: &Hole) {
        if self.cursor.recorded.insert(hole.id) {
            let (file, Mark { offset, .. }) = (self.name.clone(), hole.start);
            let source =
                Position { file, line: hole.start.line(), offset, bytes: hole.end.offset - offset };
            let gap = Gap::new(Reason::Paused, &[&hole.id.to_le_bytes()], source, PAUSED);
            self.add_gap(reader, Gap { records: hole.records, ..gap });
        }
    }

    fn add_gap(&mut self, reader: &Reader, gap: Gap) {
        self.batch.add_gap(session_key(reader.format, &reader.conversation), gap, reader.time);
    }
}

pub const PAUSED: &str = "written while capture was paused";
const WITHHELD: &str = "the same as a record that was written while capture was paused";

fn rewritten(file: &str, old: Mark) -> Gap {
    let source = Position { file: file.to_owned(), line: old.line(), offset: old.offset, bytes: 0 };
    let detail = "the file changed before this point, and is read again from its start";
    Gap::new(Reason::Rewritten, &[format!("{old:?}").as_bytes()], source, detail)
}
