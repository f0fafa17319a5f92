//! Turns a file's records into events, one for one, and carries what each needs from those before.

use std::collections::VecDeque;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::entry::Entry;
use super::split::Content;
use super::thread::Thread;
use super::{Format, claude, codex, openai};
use crate::contract::{Event, JsonMap, Part, Timestamp};
use crate::script::EPOCH;

/// How many calls may wait for their results at once.
const MAX_OPEN_CALLS: usize = 1024;

/// Its size does not grow with the file, and capture saves it with its position.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reader {
    pub format: Format,
    /// The conversation of the last record.
    pub conversation: String,
    /// The time of the last record that had one.
    pub time: Timestamp,
    /// What the file's conversations are called if it does not say.
    name: String,
    codex: codex::Context,
    /// How many chat messages the conversation has had.
    messages: u32,
    /// A list of messages that has begun: its line, and the fields beside it.
    opening: Option<(u32, JsonMap)>,
    /// The line of the last list, and how many lists began on that line.
    lists: (u32, u32),
    calls: VecDeque<Call>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Call {
    id: String,
    name: String,
    event: String,
    is_answered: bool,
}

/// A file's name without `.zst` and its own extension.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let plain = Path::new(name.strip_suffix(".zst").unwrap_or(&name));
    plain.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Reader {
    pub fn new(format: Format, name: String) -> Self {
        Self {
            format,
            conversation: name.clone(),
            time: EPOCH,
            name,
            codex: codex::Context::default(),
            messages: 0,
            opening: None,
            lists: (0, 0),
            calls: VecDeque::new(),
        }
    }

    /// The event of a piece that starts on `line`, if it is a record.
    pub fn read(&mut self, content: Content, line: u32) -> Option<Entry> {
        let record = match content {
            Content::Record(record) => record,
            Content::Conversation(beside) if self.format == Format::OpenAiChat => {
                self.opening = Some((line, beside));
                return None;
            }
            _ => return None,
        };
        let beside = self.open_list();
        let thread = Thread { conversation: &mut self.conversation, time: &mut self.time };
        let mut entry = match self.format {
            Format::ClaudeCode => claude::read(thread, record),
            Format::Codex => codex::read(thread, &mut self.codex, record),
            Format::OpenAiChat | Format::OpenCode => {
                self.messages += 1;
                openai::read(thread, self.messages, record)
            }
        };
        if let Some(beside) = beside.filter(|beside| !beside.is_empty()) {
            entry.event.extensions.insert("conversation".to_owned(), Value::Object(beside));
        }
        entry.event.timestamp = self.time;
        self.pair_calls(&mut entry.event);
        Some(entry)
    }

    /// Notes the place of a piece and none of its content, so that those after it keep their names.
    pub fn pass_over(&mut self, content: &Content, line: u32) {
        match content {
            Content::Conversation(_) => {
                drop(self.read(Content::Conversation(JsonMap::new()), line))
            }
            Content::Record(_) => {
                self.open_list();
                self.messages += 1;
            }
            Content::Damage(_) | Content::Replaced => {}
        }
    }

    /// Starts a conversation if a list has just begun, and gives the fields beside that list.
    fn open_list(&mut self) -> Option<JsonMap> {
        let (line, beside) = self.opening.take()?;
        let count = if self.lists.0 == line { self.lists.1 + 1 } else { 1 };
        self.conversation = match count {
            1 => format!("{}-{line}", self.name),
            _ => format!("{}-{line}-{count}", self.name),
        };
        (self.lists, self.messages, self.time) = ((line, count), 0, EPOCH);
        self.calls.clear();
        Some(beside)
    }

    /// Gives each result the name of the nearest call before it, and that call as its parent.
    fn pair_calls(&mut self, event: &mut Event) {
        for part in &mut event.parts {
            match part {
                Part::ToolCall(call) => {
                    self.calls.retain(|call| !call.is_answered);
                    if self.calls.len() == MAX_OPEN_CALLS {
                        self.calls.pop_front();
                    }
                    let (id, name, event) = (call.id.clone(), call.name.clone(), event.id.clone());
                    self.calls.push_back(Call { id, name, event, is_answered: false });
                }
                Part::ToolResult(result) => {
                    let nearest = self.calls.iter_mut().rfind(|call| call.id == result.call_id);
                    let Some(call) = nearest else { continue };
                    call.is_answered = true;
                    if result.name.is_empty() {
                        result.name.clone_from(&call.name);
                    }
                    if event.parent_id.is_empty() {
                        event.parent_id.clone_from(&call.event);
                    }
                }
                _ => {}
            }
        }
    }
}
