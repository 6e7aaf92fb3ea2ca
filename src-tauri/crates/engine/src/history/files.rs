//! The files that have history: those that are gone, and those at a path that the user brings.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::Serialize;

use super::databases::is_stored_companion;
use super::{Contents, History, Side, WriteGuard};
use crate::error::Result;
use crate::index::{Filter, IndexedFile, discover};
use crate::model::AbsPath;
use crate::model::Grade;

/// A file, and the newest snapshot that has a copy of it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileSummary {
    pub path: AbsPath,
    /// The path within the project.
    pub name: String,
    pub project: AbsPath,
    pub snapshot: String,
    pub store: String,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub size: u64,
    #[serde(flatten)]
    pub grade: Grade,
    pub deleted: bool,
    /// That copy is from a transcript, git or the Trash.
    #[serde(skip)]
    pub(crate) is_found: bool,
}

/// A path that the user brought, and where its history was looked for.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Lookup {
    pub path: AbsPath,
    pub is_folder: bool,
    pub has_history: bool,
    /// The folder that was searched to any depth, besides the stores above the path and the known ones.
    pub searched: Option<AbsPath>,
}

/// The missing part of a deleted file's path.
pub(crate) struct Gap {
    /// The file, or the outermost folder that went with it.
    pub top: AbsPath,
    /// The last change to the folder above `top`. The file was deleted no later than this.
    pub latest: Timestamp,
}

impl Gap {
    pub fn around(path: &AbsPath) -> Self {
        let top = path
            .ancestors()
            .find(|part| part.parent().is_none_or(|folder| folder.to_path().is_dir()));
        let top = top.unwrap_or_else(|| path.clone());
        let latest = top
            .parent()
            .and_then(|folder| modified(&folder.to_path().metadata().ok()?));
        Self {
            top,
            latest: latest.unwrap_or_default(),
        }
    }
}

pub(super) fn modified(metadata: &std::fs::Metadata) -> Option<Timestamp> {
    metadata.modified().ok()?.try_into().ok()
}

/// The files that have history: deleted files first, then newest first. With `only_deleted`, the filter's times apply to
/// when each file may have been deleted.
pub(crate) fn list_files(
    history: &History,
    filter: &Filter,
    only_deleted: bool,
) -> Result<Vec<FileSummary>> {
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut files = Vec::new();
    let gone_since = filter.since.filter(|_| only_deleted);
    for file in history.index.files(&Filter {
        since: filter.since.filter(|_| !only_deleted),
        ..filter.clone()
    })? {
        let is_missing = file
            .path
            .to_path()
            .symlink_metadata()
            .map_or(true, |metadata| metadata.is_dir());
        let deleted = is_missing
            && gone_since
                .is_none_or(|since| since <= file.time.max(Gap::around(&file.path).latest))
            && is_users_file(history, &file, &guard, &mut contents)?
            && matches!(contents.on_disk(&file.base, &file.path), Side::Absent(_));
        let is_named = filter
            .paths
            .as_ref()
            .is_some_and(|paths| paths.contains(&file.path));
        if deleted || (!only_deleted && (is_named || !discover::is_in_store(&file.path))) {
            let IndexedFile {
                path,
                project,
                snapshot,
                store,
                time,
                size,
                provenance,
                ..
            } = file;
            let name = path.shown_from(&project);
            files.push(FileSummary {
                path,
                name,
                project,
                snapshot,
                store,
                time,
                size,
                grade: Grade::of(provenance),
                deleted,
                is_found: provenance.is_some(),
            });
        }
    }
    files.sort_by(|a, b| {
        (!a.deleted, Reverse(a.time), &a.path).cmp(&(!b.deleted, Reverse(b.time), &b.path))
    });
    Ok(files)
}

/// Whether the file is worth listing: it can be restored in place, and it is not a database's companion, which SQLite
/// creates and deletes by itself.
pub(super) fn is_users_file(
    history: &History,
    file: &IndexedFile,
    guard: &WriteGuard,
    contents: &mut Contents<'_>,
) -> Result<bool> {
    Ok(!is_stored_companion(history, &file.path, contents)?
        && guard.refusal_in_place(&file.base, &file.path).is_none())
}
