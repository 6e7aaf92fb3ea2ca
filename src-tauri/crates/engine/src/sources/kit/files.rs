//! Listing and measuring folders.

use std::fs;

use crate::model::AbsPath;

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
