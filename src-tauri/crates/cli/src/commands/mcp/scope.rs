//! The one project that an agent is served, and what of a path or a change lies within it.

use std::path::PathBuf;

use backtrail_engine::{
    AbsPath, Change, ChangeFilter, ChangeKind, ChangedFile, Code, Detail, Engine, Error,
    FileChange, FileCounts, NextStep, Result, SnapshotRef,
};

use crate::words::count;

/// `changes` names this many files of each change. `diff` has the rest.
const FILES_PER_CHANGE: usize = 10;
const PAGE: usize = 25;

pub struct Scope {
    pub engine: Engine,
    pub project: AbsPath,
}

impl Scope {
    pub fn ensure_inside<'a>(&self, paths: impl IntoIterator<Item = &'a AbsPath>) -> Result<()> {
        let Some(path) = paths.into_iter().find(|path| !self.project.contains(path)) else {
            return Ok(());
        };
        let message = format!(
            "{path} is outside {}. Name paths inside it, or ask the user.",
            self.project
        );
        Err(Error::new(Code::Refused, message))
    }

    pub fn is_of_outer_project(&self, snapshot: &SnapshotRef) -> Result<bool> {
        let project = self.engine.snapshot(snapshot)?.project;
        Ok(project != self.project && project.contains(&self.project))
    }

    pub fn confined(&self, paths: &[PathBuf]) -> Result<Vec<AbsPath>> {
        let identified = paths
            .iter()
            .map(|path| self.engine.identify(&self.project.to_path().join(path)));
        let paths = identified.collect::<Result<Vec<_>>>()?;
        self.ensure_inside(&paths).map(|()| paths)
    }

    /// Newest first, each prompt before its steps.
    pub fn changes(&self, filter: ChangeFilter, limit: usize) -> Result<Vec<Change>> {
        let limit = if limit == 0 { usize::MAX } else { limit };
        let filter = ChangeFilter {
            project: Some(self.project.clone()),
            ..filter
        };
        let mut changes = Vec::new();
        for offset in (0..).step_by(PAGE) {
            let groups = self.engine.changes(&filter, offset, PAGE, usize::MAX)?;
            let is_last = groups.len() < PAGE;
            let all = groups.into_iter().flat_map(|group| {
                [group.change]
                    .into_iter()
                    .chain(group.steps.into_iter().rev())
            });
            changes.extend(all.filter_map(|change| self.visible_part(change)));
            if is_last || changes.len() >= limit {
                break;
            }
        }
        changes.truncate(limit);
        for change in &mut changes {
            change.files.truncate(FILES_PER_CHANGE);
        }
        Ok(changes)
    }

    /// The change with this id as the agent may see it, and all of its files, which the agent may not.
    pub fn change(&self, id: &str) -> Result<(Change, Vec<ChangedFile>)> {
        let review = self.engine.review(id, Detail::Brief)?;
        let files = Vec::from_iter(review.files.into_iter().map(|reviewed| reviewed.file));
        let whole = Change {
            files: files.clone(),
            ..review.change
        };
        let visible = self.visible_part(whole).ok_or_else(|| {
            let message = format!("The change \"{id}\" did nothing in {}.", self.project);
            Error {
                next_step: Some(Box::new(NextStep::ListChanges)),
                ..Error::new(Code::NotFound, message)
            }
        })?;
        Ok((visible, files))
    }

    /// `None` if it is all elsewhere. A file that was moved across the project's edge shows as added or deleted.
    fn visible_part(&self, mut change: Change) -> Option<Change> {
        let is_inside = |path: &AbsPath| self.project.contains(path);
        change.unsaved.retain(is_inside);
        change.refs.clear();
        let is_wholly_inside =
            |file: &ChangedFile| is_inside(&file.path) && file.from.as_ref().is_none_or(is_inside);
        if change.files.iter().all(is_wholly_inside) {
            return (is_inside(&change.project) || !change.files.is_empty()).then_some(change);
        }
        let inside = change.files.into_iter().filter_map(|file| {
            let (path, change) = match file.from.clone().filter(is_inside) {
                _ if is_wholly_inside(&file) => return Some(file),
                Some(from) => (from, FileChange::Deleted),
                None if is_inside(&file.path) => (file.path, FileChange::Added),
                None => return None,
            };
            Some(ChangedFile {
                path,
                change,
                from: None,
                ownership: file.ownership,
            })
        });
        change.files = inside.collect();
        change.counts = FileCounts::of(&change.files);
        // Any other title is made from the files.
        if !matches!(change.kind, ChangeKind::Prompt | ChangeKind::Command) {
            change.title = format!("Changed {}", count(change.files.len(), "file"));
        }
        (!change.files.is_empty()).then_some(change)
    }
}
