//! Capture's own files: private to the user, versioned, and replaced whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::import::transcript::about;
use crate::import::transcript::stamp::{Stamp, is_gone};

const FORMAT: u32 = 1;

/// The folder that holds positions, pauses and failed writes.
///
/// A pause binds the captures that use the same one.
#[derive(Clone, Debug)]
pub struct Home(pub(super) PathBuf);

impl Home {
    /// The given folder, which is created when it is first needed.
    pub fn at(folder: &Path) -> Result<Self, String> {
        let folder = std::path::absolute(folder).map_err(|cause| about(folder, cause))?;
        Ok(Self(folder))
    }

    /// `$XDG_STATE_HOME/replay`, or `~/.local/state/replay`.
    pub fn of_user() -> Result<Self, String> {
        let named = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
        let usual = || Some(std::env::home_dir()?.join(".local/state"));
        let base = named.filter(|path| path.is_absolute()).or_else(usual);
        Self::at(&base.ok_or("there is no home folder; name one with --state")?.join("replay"))
    }

    pub(super) fn captures(&self) -> PathBuf {
        self.0.join("captures")
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    content: T,
}

/// Waits until no other process holds `folder`, which it creates, and holds it until the drop.
pub fn lock(folder: &Path) -> Result<File, String> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let locked = builder.recursive(true).create(folder).and_then(|()| {
        let file = create(&folder.join("lock"))?;
        file.lock().map(|()| file)
    });
    locked.map_err(|cause| about(folder, cause))
}

fn create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)
}

/// Replaces a file in a folder that the caller has locked. It is on disk when this returns.
pub fn save(path: &Path, content: &impl Serialize) -> Result<(), String> {
    let draft = path.with_file_name("draft");
    let saved = create(&draft).and_then(|file| {
        let mut out = BufWriter::new(&file);
        serde_json::to_writer(&mut out, &Versioned { format: FORMAT, content })?;
        out.flush()?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        #[cfg(unix)]
        File::open(path.with_file_name("."))?.sync_all()?;
        Ok(())
    });
    saved.map_err(|cause| about(path, cause))
}

/// A missing file gives the default.
pub fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T, String> {
    let text = match fs::read_to_string(path) {
        Err(cause) if is_gone(&cause) => return Ok(T::default()),
        read => read.map_err(|cause| about(path, cause))?,
    };
    let damaged = |cause| about(path, format_args!("the file is damaged: {cause}"));
    let Versioned::<&RawValue> { format, content } =
        serde_json::from_str(&text).map_err(damaged)?;
    if format != FORMAT {
        let cause = format!("it has format {format}, and this Replay reads format {FORMAT}");
        return Err(about(path, cause));
    }
    serde_json::from_str(content.get()).map_err(damaged)
}

/// A file's content, kept in memory until another process replaces the file.
pub struct Cached<T> {
    pub content: T,
    path: PathBuf,
    stamp: Option<Stamp>,
}

impl<T: Serialize + DeserializeOwned + Default> Cached<T> {
    pub fn new(path: PathBuf) -> Self {
        Self { content: T::default(), path, stamp: None }
    }

    pub fn is_stale(&self) -> bool {
        Stamp::at(&self.path).ok() != self.stamp
    }

    pub fn refresh(&mut self) -> Result<(), String> {
        if self.is_stale() {
            let stamp = Stamp::at(&self.path).ok();
            self.content = load(&self.path)?;
            self.stamp = stamp;
        }
        Ok(())
    }

    pub fn save(&mut self) -> Result<(), String> {
        save(&self.path, &self.content)?;
        self.stamp = Stamp::at(&self.path).ok();
        Ok(())
    }
}

/// The one name of a path, even if its last part does not exist just now.
pub fn resolve(path: &Path) -> Result<PathBuf, String> {
    let by_parent = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().or_else(|cause| by_parent().ok_or_else(|| about(path, cause)))
}

/// What a source is known by. A file that is compressed later stays the same source.
pub fn key(path: &Path) -> String {
    let text = path.to_string_lossy();
    text.strip_suffix(".zst").unwrap_or(&text).to_owned()
}

/// Whether one of the two keys is the other, or a folder above it.
pub fn overlap(a: &str, b: &str) -> bool {
    Path::new(a).starts_with(b) || Path::new(b).starts_with(a)
}
