//! Finds the cases in a file or a folder.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::peer;
use crate::contract::text::visible;
use crate::script::Case;
use crate::script::json_text::Document;

/// A case is held in memory several times over while it runs.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// Only a loop of links goes deeper.
const MAX_DEPTH: usize = 32;

/// The cases in a file or a folder.
#[derive(Default)]
pub struct Loaded {
    /// Each is valid.
    pub cases: Vec<Case>,
    /// What transcripts held that could not be read, each with its place.
    pub warnings: Vec<String>,
}

impl Loaded {
    /// Prints the warnings on standard error.
    pub fn print_warnings(&self) {
        self.warnings.iter().for_each(|warning| eprintln!("warning: {}", visible(warning)));
    }
}

/// Reads case files and transcripts. One malformed case file refuses them all.
pub fn load(path: &Path) -> Result<Loaded, String> {
    fs::metadata(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    let mut files = Vec::new();
    collect(path, 0, &mut files)?;
    let mut loaded = Loaded::default();
    #[cfg(feature = "transcripts")]
    if holds_transcripts(path, &files) {
        let import = super::transcript::load(path, None)?;
        // Transcripts have other JSON beside them. What cannot be read may be a case, and is refused.
        let may_be_case = |file: &Path| {
            read(file)
                .map_or(true, |text| text.contains("\"steps\"") || text.contains("\"replay.case."))
        };
        let skipped: std::collections::HashSet<_> = import.skipped.iter().collect();
        files.retain(|file| skipped.contains(file) && is_json(file) && may_be_case(file));
        loaded = import.into();
    }
    for file in files.iter().filter(|file| *file == path || is_json(file)) {
        loaded.cases.push(case_in(file)?);
    }
    if loaded.cases.is_empty() {
        return Err(format!("{}: holds no case file (*.json) and no transcript", path.display()));
    }
    Ok(loaded)
}

#[cfg(feature = "transcripts")]
fn holds_transcripts(path: &Path, files: &[PathBuf]) -> bool {
    let folders: std::collections::BTreeSet<&Path> = files
        .iter()
        .flat_map(|file| file.ancestors().take_while(|above| above.starts_with(path)))
        .collect();
    (path.is_file() && !is_json(path) && path.extension().is_some_and(|kind| kind != "txt"))
        || folders.into_iter().any(super::transcript::recognises)
}

#[cfg(feature = "transcripts")]
impl From<super::transcript::Import> for Loaded {
    fn from(import: super::transcript::Import) -> Self {
        let unknown = import
            .unknown
            .iter()
            .map(|(kind, count)| format!("kept {count} of the unknown kind {kind:?} as raw JSON"));
        let warnings = import.gaps.iter().map(ToString::to_string).chain(unknown).collect();
        Self { cases: import.cases, warnings }
    }
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn collect(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), String> {
    let refuse = |cause: std::io::Error| format!("{}: {cause}", path.display());
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    if depth == MAX_DEPTH {
        return Err(format!("{}: folders nest more than {MAX_DEPTH} deep", path.display()));
    }
    let mut entries =
        fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(refuse)?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    entries.iter().try_for_each(|entry| collect(&entry.path(), depth + 1, files))
}

fn read(file: &Path) -> Result<String, String> {
    let refuse = |cause: std::io::Error| format!("{}: {cause}", file.display());
    if fs::metadata(file).map_err(refuse)?.len() > MAX_FILE_BYTES {
        return Err(format!(
            "{}: a case file is at most {} MiB",
            file.display(),
            MAX_FILE_BYTES >> 20
        ));
    }
    fs::read_to_string(file).map_err(refuse)
}

fn case_in(file: &Path) -> Result<Case, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "a case: an object with `schema`, `name` and `steps`")]
    struct Marks {
        schema: Option<IgnoredAny>,
        session_id: Option<IgnoredAny>,
    }

    let (name, text) = (file.display().to_string(), read(file)?);
    let document = Document::new(&name, &text);
    match document.parse()? {
        Marks { schema: None, session_id: Some(_) } => peer::case(&document),
        _ => Case::from_json(&name, &text),
    }
}
