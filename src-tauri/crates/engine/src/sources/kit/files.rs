//! Finding, listing and measuring folders.

use std::fs;

use crate::disk;
use crate::model::{AbsPath, Store};

/// The paths in a folder, sorted. Empty if the folder cannot be listed.
pub(crate) fn children(folder: &AbsPath) -> Vec<AbsPath> {
    let entries = fs::read_dir(folder.to_path())
        .into_iter()
        .flatten()
        .flatten();
    let mut children: Vec<AbsPath> = entries.map(|entry| AbsPath::new(&entry.path())).collect();
    children.sort();
    children
}

/// The total length of every file beneath a folder. None of them is opened.
pub(crate) fn size_beneath(folder: &AbsPath) -> u64 {
    let entries = walkdir::WalkDir::new(folder.to_path())
        .into_iter()
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some(entry.metadata().ok()?.len()))
        .sum()
}

/// Another name in the same folder.
pub(crate) fn beside(path: &AbsPath, name: &str) -> AbsPath {
    AbsPath::new(&path.to_path().with_file_name(name))
}

/// A store in the user's own data, and not in a project.
pub(crate) fn own_store(kind: &'static str, path: &AbsPath) -> Store {
    Store {
        kind,
        path: disk::real_path(&path.to_path()),
        project: None,
        trusted: true,
    }
}

/// The store `name` in a folder that the user has named, if one of the `signs` shows that folder to be the tool's.
pub(crate) fn store_inside(
    kind: &'static str,
    folder: &AbsPath,
    name: &str,
    signs: &[&str],
) -> Vec<Store> {
    let has = |name: &str| folder.to_path().join(name).exists();
    let is_store = has(name) && signs.iter().any(|sign| has(sign));
    Vec::from_iter(is_store.then(|| own_store(kind, &folder.child(name))))
}
