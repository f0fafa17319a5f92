use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{claude, codex, openai};
use crate::contract::JsonMap;

/// The program that wrote a transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Format {
    /// Claude Code's JSON Lines.
    ClaudeCode,
    /// Codex CLI's JSON Lines, of any generation.
    Codex,
    /// OpenCode's tree of files, or its database.
    OpenCode,
    /// Messages as OpenAI's chat API takes them.
    OpenAiChat,
}

impl Format {
    const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::OpenCode, Self::OpenAiChat];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
            Self::OpenAiChat => "openai-chat",
        }
    }

    /// The format in which this can only be a whole record, and no part of one.
    pub(super) fn of(record: &JsonMap) -> Option<Self> {
        if claude::recognises(record) {
            Some(Self::ClaudeCode)
        } else if codex::recognises(record) {
            Some(Self::Codex)
        } else {
            openai::recognises(record).then_some(Self::OpenAiChat)
        }
    }

    pub(super) fn names() -> String {
        Self::ALL.map(Self::name).join(", ")
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|format| format.name() == text);
        found.ok_or_else(|| format!("there is no format {text:?}; there are {}", Self::names()))
    }
}
