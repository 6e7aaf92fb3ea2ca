//! The engine's calls for lost files, and for how much each version of a file changed.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::engine::Engine;
use crate::changes::{LineCounts, LostGroup, load_change, lost_files, lost_groups, was_renamed};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::history::{FileSummary, Version, file_diff, list_files};
use crate::index::Filter;
use crate::model::{AbsPath, FileChange, NextStep, SnapshotRef};
use crate::restore::{FileChoice, Request, RescueRequest, UndoRequest};

/// A long history of a large file is counted from its newest version for only this long.
const COUNTING_TIME: Duration = Duration::from_secs(2);

/// The lines that a version added to the one before it, and removed.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct VersionLines {
    /// The `key` of the [`Version`].
    pub key: String,
    pub lines: LineCounts,
}

/// Only a rescue weighs the copies that transcripts, git and the Trash have. `None` if the files have none of those.
fn rescue_of(files: &[FileSummary]) -> Option<Request> {
    let project = &files.iter().find(|file| file.is_found)?.project;
    let paths = files.iter().map(|file| file.path.clone()).collect();
    Some(Request::Rescue(RescueRequest::new(
        project.clone(),
        Some(paths),
    )))
}

impl Engine {
    /// The deleted files by the change that took them, newest first. Each group lists at most `most_files`.
    pub fn lost(&self, filter: &Filter, most_files: usize) -> Result<Vec<LostGroup>> {
        let mut groups = self.query_changes(|history| lost_groups(history, filter))?;
        for group in &mut groups {
            group.files.truncate(most_files);
        }
        Ok(groups)
    }

    /// Reads every store that could have something of `folder`, which may be gone. Gives the spelling that history has for it.
    pub fn look_for_lost(&self, folder: &Path) -> Result<AbsPath> {
        let real = disk::real_path(folder);
        self.refresh(&real, false)?;
        if real.to_path().exists() || self.query(|history| history.index.knows(&real))? {
            return Ok(real);
        }
        let message = format!(
            "There is no {real}, and no record of anything in it. If it was committed, `git restore` brings it back."
        );
        Err(Error::at(Code::NotFound, &real, message).then(NextStep::Scan))
    }

    /// Like [`files`](Self::files), except that a file which was renamed does not count as deleted.
    pub fn files_or_lost(&self, filter: &Filter, only_lost: bool) -> Result<Vec<FileSummary>> {
        self.query_changes(|history| {
            if only_lost {
                return Ok(lost_files(history, filter)?
                    .into_iter()
                    .map(|(file, _)| file)
                    .collect());
            }
            let mut files = list_files(history, filter, false)?;
            for file in files.iter_mut().filter(|file| file.deleted) {
                file.deleted = !was_renamed(history, &file.path)?;
            }
            Ok(files)
        })
    }

    /// The request that brings back what a change deleted. A file that has been made anew since is a conflict.
    pub fn request_for_deleted_by(&self, change: &str) -> Result<Request> {
        let change = self
            .query_changes(|history| load_change(history, change))?
            .change;
        let groups = self.lost(&Filter::default(), usize::MAX)?;
        let own = groups.iter().find(|group| {
            group
                .change
                .as_ref()
                .is_some_and(|taker| taker.id == change.id)
        });
        if let Some(rescue) = own.and_then(|group| rescue_of(&group.files)) {
            return Ok(rescue);
        }
        let deleted = change
            .files
            .iter()
            .filter(|file| file.change == FileChange::Deleted);
        let files = Vec::from_iter(deleted.map(|file| FileChoice {
            path: file.path.clone(),
            hunks: None,
            shown: None,
            counts_as_patch: false,
        }));
        Ok(Request::Undo(UndoRequest {
            files: (files.len() < change.files.len()).then_some(files),
            ..UndoRequest::new(&change.id)
        }))
    }

    /// The request that brings back the filter's lost files: all, or only those that no known change took.
    pub fn request_for_lost(&self, filter: Filter, only_unexplained: bool) -> Result<Request> {
        let groups = self.lost(&filter, usize::MAX)?.into_iter();
        let wanted = groups.filter(|group| !only_unexplained || group.change.is_none());
        let files = Vec::from_iter(wanted.flat_map(|group| group.files));
        if let Some(rescue) = rescue_of(&files) {
            return Ok(rescue);
        }
        let paths = Vec::from_iter(files.into_iter().map(|file| file.path));
        if paths.is_empty() {
            let message = "None of those files is lost any more.";
            return Err(Error::new(Code::NothingToDo, message));
        }
        let is_all = paths.len() == self.files(&filter, true)?.len();
        Ok(Request::Undelete(Filter {
            paths: if is_all { filter.paths } else { Some(paths) },
            ..filter
        }))
    }

    /// Leaves out the oldest version, and those that are not text.
    pub fn version_lines(&self, path: &AbsPath) -> Result<Vec<VersionLines>> {
        let versions = self.versions(path)?;
        let name = |version: &Version| SnapshotRef::new(&version.snapshot, version.project.clone());
        let started = Instant::now();
        let pairs = versions
            .windows(2)
            .take_while(|_| started.elapsed() < COUNTING_TIME);
        let counted = pairs.filter_map(|pair| {
            let [new, old] = [&pair[0], &pair[1]].map(name);
            let diff = self.query(|history| file_diff(history, path, Some(&old), Some(&new)));
            let (added, removed) = diff.ok().and_then(|diff| diff.added.zip(diff.removed))?;
            Some(VersionLines {
                key: pair[0].key.clone(),
                lines: LineCounts { added, removed },
            })
        });
        Ok(counted.collect())
    }
}
