//! The engine's calls for changes: who did what. Each first brings the derived changes up to date with the index.

use std::path::Path;

use super::engine::Engine;
use crate::changes::{self, ChangeDay, ChangeGroup, LineCounts, Review};
use crate::error::Result;
use crate::history::{Detail, FileDiff, FilePatch, History, PatchStyle};
use crate::index::ChangeFilter;
use crate::model::{AbsPath, Change, ChangedFile};
use crate::sqlite::tables::{DatabaseDiff, TablePage};
use crate::{disk, restore};

impl Engine {
    /// Like [`query`](Self::query), having first derived the changes of any new snapshots.
    pub(super) fn query_changes<T>(
        &self,
        mut work: impl FnMut(&History) -> Result<T>,
    ) -> Result<T> {
        self.query(|history| {
            changes::refresh(history, &self.indexer)?;
            work(history)
        })
    }

    /// A page of the timeline, newest first. Each change lists at most `most_files` of its files.
    pub fn changes(
        &self,
        filter: &ChangeFilter,
        offset: usize,
        limit: usize,
        most_files: usize,
    ) -> Result<Vec<ChangeGroup>> {
        self.query_changes(|history| {
            changes::list_changes(history, filter, (offset, limit), most_files)
        })
    }

    /// The days that have matching changes, newest first.
    pub fn change_days(&self, filter: &ChangeFilter) -> Result<Vec<ChangeDay>> {
        self.query_changes(|history| changes::change_days(history, filter))
    }

    /// The names of the agents that have made changes.
    pub fn change_agents(&self) -> Result<Vec<String>> {
        self.query_changes(|history| history.index.change_agents())
    }

    /// The lines that each change added and removed. `None` for one that is gone, or too large to count at once.
    pub fn count_lines(&self, ids: &[String]) -> Result<Vec<Option<LineCounts>>> {
        self.query_changes(|history| Ok(changes::count_lines(history, ids)))
    }

    /// What a change did, file by file. `id` may be the start of an id.
    pub fn review(&self, id: &str, detail: Detail) -> Result<Review> {
        self.query_changes(|history| changes::review_of(history, id, detail))
    }

    /// One file of a change, from its before to its after, ready to draw.
    pub fn change_diff(&self, id: &str, path: &AbsPath) -> Result<FileDiff> {
        self.query_changes(|history| changes::change_diff(history, id, path))
    }

    /// One database of a change, by table and row.
    pub fn change_tables(
        &self,
        id: &str,
        path: &AbsPath,
        page: &TablePage,
    ) -> Result<DatabaseDiff> {
        self.query_changes(|history| changes::change_tables(history, id, path, page))
    }

    /// Hands `take` a patch for each file of the change, or for those among `paths`. Returns the change.
    pub fn change_patches(
        &self,
        id: &str,
        paths: &[AbsPath],
        style: PatchStyle,
        take: &mut dyn FnMut(&ChangedFile, FilePatch),
    ) -> Result<Change> {
        self.query_changes(|history| changes::change_patches(history, id, paths, style, take))
    }

    /// The project around `folder`, whether it is known by a marker or only by its history. `None` outside any.
    pub fn enclosing_project(&self, folder: &Path) -> Option<AbsPath> {
        let folder = disk::real_path(folder);
        self.project_or_workplace_of(&folder).or_else(|| {
            self.note_vault_changed();
            let mut around = folder
                .ancestors()
                .take_while(|folder| !self.context().is_home_or_above(folder));
            around.find(|folder| self.history.index.has_project(folder).unwrap_or(false))
        })
    }

    /// An agent's latest step, or prompt, that changed something and is not undone: in `project`, or anywhere.
    pub fn last_change(
        &self,
        project: Option<&AbsPath>,
        wants_prompt: bool,
        with_uncertain: bool,
    ) -> Result<Change> {
        self.query_changes(|history| {
            restore::last_change(history, project, wants_prompt, with_uncertain, false)
        })
    }

    /// Like [`last_change`](Self::last_change), going by what an agent that is served `project` may undo.
    pub fn last_change_for_agent(&self, project: &AbsPath, wants_prompt: bool) -> Result<Change> {
        self.query_changes(|history| {
            restore::last_change(history, Some(project), wants_prompt, false, true)
        })
    }
}
