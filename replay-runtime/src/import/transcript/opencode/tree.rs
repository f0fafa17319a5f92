use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::super::about;
use super::super::stamp::{Stamp, is_gone};
use super::{Fetched, Item, Kind, Shelf};
use crate::contract::JsonMap;

/// The folder that holds `session`, `message` and `part`.
pub struct Tree(pub PathBuf);

pub fn is_tree(path: &Path) -> bool {
    let has = |kind: Kind| path.join(kind.name()).is_dir();
    has(Kind::Message) && (has(Kind::Part) || has(Kind::Session))
}

fn entries(folder: &Path) -> Result<Vec<DirEntry>, String> {
    match fs::read_dir(folder).and_then(Iterator::collect) {
        Err(cause) if is_gone(&cause) || cause.kind() == io::ErrorKind::NotADirectory => {
            Ok(Vec::new())
        }
        listed => listed.map_err(|cause| about(folder, cause)),
    }
}

impl Tree {
    fn path(&self, item: &Item) -> PathBuf {
        self.0.join(item.key() + ".json")
    }
}

impl Shelf for Tree {
    fn list(&self) -> Result<Vec<Item>, String> {
        let mut items = Vec::new();
        for kind in Kind::LISTING_ORDER {
            for folder in entries(&self.0.join(kind.name()))? {
                let owner = folder.file_name().to_string_lossy().into_owned();
                items.extend(entries(&folder.path())?.into_iter().filter_map(|file| {
                    let name = file.file_name().to_str()?.strip_suffix(".json")?.to_owned();
                    let stamp = Stamp::at(&file.path()).ok()?;
                    Some(Item { kind, owner: owner.clone(), name, stamp })
                }));
            }
        }
        Ok(items)
    }

    fn fetch(&self, item: &mut Item) -> Result<Option<Fetched>, String> {
        let (path, mut json) = (self.path(item), Vec::new());
        let read = File::open(&path).and_then(|mut file| {
            // The stamp must belong to these very bytes.
            loop {
                item.stamp = Stamp::of(&file.metadata()?);
                json.clear();
                io::Seek::rewind(&mut file)?;
                file.read_to_end(&mut json)?;
                if item.stamp == Stamp::of(&file.metadata()?) {
                    return Ok(());
                }
            }
        });
        match read {
            Ok(()) => Ok(Some(Fetched { json, columns: JsonMap::new() })),
            Err(cause) if is_gone(&cause) => Ok(None),
            Err(cause) => Err(about(&path, cause)),
        }
    }

    fn place(&self, item: &Item) -> String {
        self.path(item).display().to_string()
    }
}
