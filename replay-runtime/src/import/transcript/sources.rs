//! Finds what may be transcripts, without reading any.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::stamp::is_gone;
use super::{about, opencode};

pub enum Source {
    /// JSON Lines or a JSON document, or no transcript at all.
    File(PathBuf),
    /// A tree or a database.
    OpenCode(PathBuf),
}

impl Source {
    /// The one source that `path` is. A plain folder is none.
    pub fn at(path: &Path) -> Option<Self> {
        let is_file = path.is_file();
        if opencode::is_tree(path) || is_file && opencode::is_database(path) {
            return Some(Self::OpenCode(path.to_owned()));
        }
        is_file.then(|| Self::File(path.to_owned()))
    }

    pub fn path(&self) -> &Path {
        let (Self::File(path) | Self::OpenCode(path)) = self;
        path
    }
}

/// The sources at or under `root`, in the order of their names. Links to folders are not followed.
///
/// Nothing in `except` is opened.
pub fn find(root: &Path, except: &[PathBuf]) -> Result<Vec<Source>, String> {
    let metadata = fs::metadata(root).map_err(|cause| about(root, cause))?;
    if !metadata.is_dir() {
        let source = Source::at(root).ok_or_else(|| about(root, "it is not a file or a folder"))?;
        return Ok(vec![source]);
    }
    let mut sources = Vec::new();
    let mut walk = WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|found| !except.iter().any(|path| path == found.path()));
    while let Some(found) = walk.next() {
        let found = match found {
            Ok(found) => found,
            Err(cause) if cause.io_error().is_some_and(is_gone) => continue,
            Err(cause) => return Err(about(root, cause)),
        };
        let path = found.path();
        if found.depth() == 0 || found.file_type().is_dir() {
            if opencode::is_tree(path) {
                sources.push(Source::OpenCode(found.into_path()));
                walk.skip_current_dir();
            }
        } else if has_extension(path, &["db", "sqlite", "sqlite3"]) {
            sources.extend(Source::at(path));
        } else if found.file_type().is_file() || path.is_file() {
            sources.push(Source::File(found.into_path()));
        }
    }
    Ok(sources)
}

/// Whether a file in a folder is worth reading. Prose that quotes a record is no transcript.
pub fn may_be_transcript(path: &Path) -> bool {
    let opens_json = |mut input: super::lines::Input| {
        let start = input.fill_buf().unwrap_or_default();
        let start = start.strip_prefix(super::split::BYTE_ORDER_MARK).unwrap_or(start);
        matches!(start.trim_ascii_start().first(), Some(b'{' | b'['))
    };
    is_named_as_lines(path)
        || has_extension(path, &["json"])
        || super::lines::open(path).is_ok_and(opens_json)
}

/// Whether its name says JSON Lines, so that passing it over calls for a word.
pub fn is_named_as_lines(path: &Path) -> bool {
    let plain = if has_extension(path, &["zst"]) { path.with_extension("") } else { path.into() };
    has_extension(&plain, &["jsonl", "ndjson"])
}

pub fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    path.extension().is_some_and(|own| any_of.iter().any(|one| own.eq_ignore_ascii_case(one)))
}
