//! Agents' transcripts as cases. Capture uses the same readers.

mod blocks;
mod cases;
mod claude;
mod codex;
pub(crate) mod entry;
mod format;
pub(crate) mod lines;
mod mend;
mod openai;
pub(crate) mod opencode;
pub(crate) mod reader;
pub(crate) mod sources;
pub(crate) mod split;
pub(crate) mod stamp;
mod thread;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

pub use format::Format;

use crate::contract::text::visible;
use crate::script::{Case, Location};
use cases::Importer;
use sources::Source;

/// All that a file or a folder of transcripts holds.
#[derive(Debug, Default)]
pub struct Import {
    /// One for each conversation.
    pub cases: Vec<Case>,
    /// The bytes that could not be read as they stand.
    pub gaps: Vec<Gap>,
    /// How many records and blocks of each unknown type were kept as raw JSON.
    pub unknown: BTreeMap<String, usize>,
    /// The files in the folder that are not transcripts.
    pub skipped: Vec<PathBuf>,
}

/// A damaged part of a transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Where it starts.
    pub location: Location,
    /// Its size.
    pub bytes: u64,
    /// What is wrong with it.
    pub cause: String,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { location, bytes, cause } = self;
        f.write_str(&visible(&format!("{location}: {bytes} bytes: {cause}")))
    }
}

/// Reads a transcript, or every transcript in a folder.
///
/// `format` says how to read a file, and which files of a folder to read. Input that yields no
/// event is an error.
pub fn load(path: &Path, format: Option<Format>) -> Result<Import, String> {
    let mut importer = Importer::new(format);
    for source in sources::find(path, &[])? {
        importer.read(&source, source.path() == path)?;
    }
    let import = importer.finish();
    if !import.cases.is_empty() {
        return Ok(import);
    }
    let kind = format.map(|format| format!("{format} ")).unwrap_or_default();
    let damage = import.gaps.first().map(|gap| format!(" that can be read ({gap})"));
    Err(about(path, format_args!("it holds no {kind}transcript{}", damage.unwrap_or_default())))
}

/// Whether `path` is one transcript: a file in a known format, or an OpenCode tree or database.
pub fn recognises(path: &Path) -> bool {
    match Source::at(path) {
        Some(Source::File(path)) => {
            sources::may_be_transcript(&path)
                && lines::open(&path)
                    .and_then(|mut input| lines::survey(&mut input, None))
                    .is_ok_and(|survey| survey.format.is_some())
        }
        Some(Source::OpenCode(_)) => true,
        None => false,
    }
}

/// A message about a file, safe to print.
pub(crate) fn about(path: &Path, cause: impl fmt::Display) -> String {
    visible(&format!("{}: {cause}", path.display()))
}
