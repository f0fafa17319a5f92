//! Gathers events into conversations, and makes each a case.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::{io, iter};

use super::entry::{Compaction, Entry};
use super::lines::{self, Chunk, Survey};
use super::reader::{Reader, stem};
use super::sources::{self, Source};
use super::{Format, Gap, Import, about, opencode};
use crate::contract::{Event, JsonMap, Op, SessionKey};
use crate::script::{Action, Case, DEFAULT_APP, DEFAULT_USER, Location, Step};

pub struct Importer {
    format: Option<Format>,
    import: Import,
    conversations: Vec<Conversation>,
    /// The conversations of the source that is being read, by id.
    open: HashMap<String, usize>,
}

struct Conversation {
    format: Format,
    session: SessionKey,
    name: String,
    /// It creates the session, then only appends.
    steps: Vec<Step>,
    /// Each with the index of the step that it came from.
    compactions: Vec<(usize, Compaction)>,
    /// Whether any of its messages lies outside a subagent's branch.
    has_trunk: bool,
}

impl Importer {
    pub fn new(format: Option<Format>) -> Self {
        Self { format, import: Import::default(), conversations: Vec::new(), open: HashMap::new() }
    }

    /// Reads a source that the user named, or one that lies in a folder.
    pub fn read(&mut self, source: &Source, is_named: bool) -> Result<(), String> {
        self.open.clear();
        let path = source.path();
        match (source, self.format) {
            (Source::OpenCode(_), None | Some(Format::OpenCode)) => {
                return self.read_opencode(path);
            }
            (Source::OpenCode(_), _) | (_, Some(Format::OpenCode)) => {}
            (Source::File(_), _) if is_named || sources::may_be_transcript(path) => {
                match self.survey(path, is_named) {
                    Ok(Some(survey)) => return self.read_file(path, survey),
                    Ok(None) => {}
                    Err(cause) if is_named => return Err(about(path, cause)),
                    Err(cause) if sources::is_named_as_lines(path) => {
                        let location = Location { file: file_name(path), line: 1 };
                        let bytes = path.metadata().map_or(0, |metadata| metadata.len());
                        self.import.gaps.push(Gap { location, bytes, cause });
                    }
                    Err(_) => {}
                }
            }
            (Source::File(_), _) => {}
        }
        self.import.skipped.push(path.to_owned());
        Ok(())
    }

    /// Nothing if the file is empty or in another format than the one asked for.
    fn survey(&self, path: &Path, is_named: bool) -> Result<Option<Survey>, String> {
        let imposed = self.format.filter(|_| is_named);
        let survey = lines::open(path).and_then(|mut input| lines::survey(&mut input, imposed));
        let survey = survey.map_err(|cause| cause.to_string())?;
        match survey.format {
            Some(found) => Ok(self.format.is_none_or(|asked| asked == found).then_some(survey)),
            None if path.metadata().is_ok_and(|metadata| metadata.len() == 0) => Ok(None),
            None => Err(survey.refusal()),
        }
    }

    fn read_file(&mut self, path: &Path, survey: Survey) -> Result<(), String> {
        let Some(format) = survey.format else { return Ok(()) };
        let mut input = lines::open(path).map_err(|cause| about(path, cause))?;
        let mut reader = Reader::new(format, survey.conversation.unwrap_or_else(|| stem(path)));
        let (file, first) = (file_name(path), self.conversations.len());
        let mut chunk = Chunk::default();
        for line in 1..=u32::MAX {
            let place = |below: u32| Location { file: file.clone(), line: line + below };
            match chunk.read(&mut input, survey.is_document) {
                Ok(true) => {}
                Ok(false) => break,
                Err(cause) => {
                    self.import.gaps.push(unreadable(place(0), &chunk, &cause));
                    break;
                }
            }
            for (below, piece) in chunk.pieces(Some(format)) {
                if let Some(cause) = piece.content.cause() {
                    let (bytes, cause) = (piece.range.len() as u64, cause.to_owned());
                    self.import.gaps.push(Gap { location: place(below), bytes, cause });
                } else if let Some(entry) = reader.read(piece.content, line + below) {
                    self.add(format, &reader.conversation, entry, place(below));
                }
            }
        }
        let folder = path.canonicalize().unwrap_or_default();
        let folder = folder.parent().and_then(Path::file_name).unwrap_or_default();
        let (folder, stem) = (word(&folder.to_string_lossy()), stem(path));
        for (index, conversation) in self.conversations[first..].iter_mut().enumerate() {
            // A name must not change when the file gains another conversation.
            let own = match (format, index) {
                (Format::OpenAiChat, _) => conversation.session.id.clone(),
                (_, 0) => stem.clone(),
                _ => format!("{stem}-{}", conversation.session.id),
            };
            conversation.name = format!("{folder}::{}", word(&own));
        }
        Ok(())
    }

    fn read_opencode(&mut self, path: &Path) -> Result<(), String> {
        let (shelf, first) = (opencode::open(path)?, self.conversations.len());
        for reading in opencode::read(&*shelf, shelf.list()?, Vec::new())? {
            let reading = reading?;
            let location = Location { file: shelf.place(&reading.item).into(), line: 1 };
            for (bytes, cause) in reading.gaps {
                self.import.gaps.push(Gap { location: location.clone(), bytes, cause });
            }
            for entry in reading.entries {
                self.add(Format::OpenCode, &reading.session, entry, location.clone());
            }
        }
        let kind = if path.is_dir() { "opencode" } else { "opencode_db" };
        for conversation in &mut self.conversations[first..] {
            conversation.name = format!("{kind}::{}", word(&conversation.session.id));
        }
        Ok(())
    }

    fn add(&mut self, format: Format, id: &str, entry: Entry, location: Location) {
        let Entry { mut event, compaction, unknown } = entry;
        for kind in unknown {
            *self.import.unknown.entry(format!("{format} {kind}")).or_default() += 1;
        }
        let index = self.open.get(id).copied().unwrap_or_else(|| {
            self.open.insert(id.to_owned(), self.conversations.len());
            self.conversations.push(Conversation::new(format, id, location.clone()));
            self.conversations.len() - 1
        });
        let conversation = &mut self.conversations[index];
        conversation.has_trunk |= event.branch.is_empty() && !event.id.is_empty();
        if event.id.is_empty() {
            event.id = format!("line-{}", location.line);
        }
        conversation.compactions.extend(compaction.map(|it| (conversation.steps.len(), it)));
        let session = conversation.session.clone();
        conversation.steps.push(step(location, Op::AppendEvent { session, event }));
    }

    pub fn finish(mut self) -> Import {
        let is_subagent = |it: &Conversation| it.format == Format::ClaudeCode && !it.has_trunk;
        let (subagents, mut conversations): (Vec<_>, Vec<_>) =
            self.conversations.into_iter().partition(is_subagent);
        let mut parents = HashMap::new();
        for (index, conversation) in conversations.iter().enumerate() {
            parents.entry((conversation.format, conversation.session.clone())).or_insert(index);
        }
        for subagent in subagents {
            match parents.get(&(subagent.format, subagent.session.clone())) {
                Some(parent) => conversations[*parent].absorb(subagent),
                None => conversations.push(subagent),
            }
        }
        let mut names = Names::default();
        for mut conversation in conversations {
            names.make_unique(&mut conversation.name, '_');
            self.import.cases.push(conversation.into_case());
        }
        self.import
    }
}

impl Conversation {
    fn new(format: Format, id: &str, location: Location) -> Self {
        let session = SessionKey::new(DEFAULT_APP, DEFAULT_USER, id);
        let create = Op::CreateSession { session: session.clone(), state: JsonMap::new() };
        let (steps, compactions) = (vec![step(location, create)], Vec::new());
        Self { format, session, name: String::new(), steps, compactions, has_trunk: false }
    }

    fn absorb(&mut self, other: Self) {
        let shift = self.steps.len() - 1;
        self.compactions.extend(other.compactions.into_iter().map(|(at, it)| (at + shift, it)));
        self.steps.extend(other.steps.into_iter().skip(1));
    }

    fn into_case(mut self) -> Case {
        let mut ids = Names::default();
        for step in &mut self.steps {
            if let Action::Call(call) = &mut step.action
                && let Op::AppendEvent { event, .. } = &mut call.op
            {
                ids.make_unique(&mut event.id, '#');
            }
        }
        self.insert_summaries();
        Case {
            name: format!("transcript::{}", self.name),
            doc: format!("A conversation in the {} format.", self.format),
            location: self.steps[0].location.clone(),
            steps: self.steps,
            private: true,
            ..Case::default()
        }
    }

    /// Each summary is written once its own record and the last that it covers are both there,
    /// and is read back before a later one replaces it.
    fn insert_summaries(&mut self) {
        let (mut extra, mut places) = (Vec::new(), HashMap::new());
        if self.compactions.iter().any(|(_, compaction)| compaction.leaf.is_some()) {
            let events = self.steps.iter().enumerate();
            places.extend(events.filter_map(|(at, step)| Some((&event_of(step)?.id, at))));
        }
        for (own, compaction) in self.compactions.drain(..) {
            let last = compaction.leaf.as_ref().and_then(|id| places.get(id)).map_or(own, |at| *at);
            let Some(event) = event_of(&self.steps[last]) else { continue };
            let (session, filter_key) = (self.session.clone(), event.filter_key.clone());
            let ops = [compaction.op(&session, event), Op::GetSummary { session, filter_key }];
            extra.extend(ops.map(|op| (own.max(last), step(self.steps[own].location.clone(), op))));
        }
        if extra.is_empty() {
            return;
        }
        extra.sort_by_key(|(after, _)| *after);
        let mut merged = Vec::with_capacity(self.steps.len() + extra.len());
        let mut extra = extra.into_iter().peekable();
        for (at, step) in self.steps.drain(..).enumerate() {
            merged.push(step);
            merged
                .extend(iter::from_fn(|| extra.next_if(|(after, _)| *after == at)).map(|it| it.1));
        }
        self.steps = merged;
    }
}

/// Numbers the second and later uses of a name.
#[derive(Default)]
struct Names {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Names {
    fn make_unique(&mut self, name: &mut String, separator: char) {
        while !self.taken.insert(name.clone()) {
            let count = self.repeats.entry(name.clone()).or_insert(1);
            *count += 1;
            *name = format!("{name}{separator}{count}");
        }
    }
}

fn step(location: Location, op: Op) -> Step {
    Step { location, action: Action::Call(op.into()) }
}

fn event_of(step: &Step) -> Option<&Event> {
    match &step.call()?.op {
        Op::AppendEvent { event, .. } => Some(event),
        _ => None,
    }
}

fn unreadable(location: Location, chunk: &Chunk, cause: &io::Error) -> Gap {
    let cause = format!("{cause}; the rest of the file cannot be read");
    Gap { location, bytes: chunk.length as u64, cause }
}

fn file_name(path: &Path) -> Arc<str> {
    path.display().to_string().into()
}

/// Text as a part of a case's name.
fn word(text: &str) -> String {
    text.replace(|character: char| !character.is_alphanumeric(), "_")
}

#[cfg(test)]
mod tests {
    use super::super::load;

    #[test]
    fn each_step_points_at_the_line_of_its_record() {
        let folder = tempfile::tempdir().unwrap();
        let (user, reply) =
            (r#"{"role":"user","content":"a"}"#, r#"{"role":"assistant","content":"b"}"#);
        let files = [
            ("lines.jsonl", format!("{user}\r\n\r\nbroken\r\n{reply}"), [1, 1, 4]),
            (
                "document.json",
                format!("{{\n \"messages\": [\n  {user},\n\n  {reply}\n ]\n}}"),
                [3, 3, 5],
            ),
        ];
        for (name, text, lines) in files {
            let path = folder.path().join(name);
            std::fs::write(&path, text).unwrap();
            let case = load(&path, None).unwrap().cases.remove(0);
            let places: Vec<_> = case.steps.iter().map(|step| step.location.to_string()).collect();
            assert_eq!(places, lines.map(|line| format!("{}:{line}", path.display())));
            assert!(case.private);
        }
    }
}
