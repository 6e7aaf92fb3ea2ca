//! What a snapshot covers beyond its own entries: whether a file that it does not list was absent, or merely left out.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::secrets::selection_of;
use super::{History, WriteGuard};
use crate::config::Context;
use crate::disk::{Kind, Tree};
use crate::error::cause;
use crate::git::{IgnoreRules, Inclusion, Patterns, Selection};
use crate::index::{IndexedSnapshot, discover};
use crate::model::{AbsPath, Coverage, Reason, RelPath, Remark};
use crate::sqlite;

/// Whether `path` is at or beneath one of `names`. An empty list names everything.
pub(crate) fn is_named(names: &[AbsPath], path: &AbsPath) -> bool {
    names.is_empty() || names.iter().any(|name| name.contains(path))
}

pub(crate) struct Covered<'a> {
    project: &'a AbsPath,
    /// `None` unless the snapshot is of a whole tree.
    skipped: Option<Patterns>,
    /// The folders that it looked in, where that may not be all of the project.
    folders: Option<Vec<AbsPath>>,
    rules: ToolRules,
    guard: &'a WriteGuard,
}

/// How its tool would choose among the files that are there today.
enum ToolRules {
    None,
    Git {
        /// For each folder that it looked in, which may be a repository of its own.
        ignored: RefCell<HashMap<AbsPath, IgnoreRules>>,
        context: Arc<Context>,
        size_limit: Option<u64>,
    },
    Checkpoint(Box<Selection>),
}

impl ToolRules {
    fn pass_over(&self, top: &AbsPath, path: &AbsPath, is_folder: bool) -> bool {
        let size = || {
            path.to_path()
                .symlink_metadata()
                .map_or(0, |found| found.len())
        };
        match self {
            Self::None => false,
            Self::Git {
                ignored,
                context,
                size_limit,
            } => {
                let mut ignored = ignored.borrow_mut();
                let rules = ignored
                    .entry(top.clone())
                    .or_insert_with(|| IgnoreRules::on_disk(top, context));
                // Rules that cannot be read might have matched anything.
                rules.ignores(path, is_folder).unwrap_or(true)
                    || if is_folder {
                        path.child(".git").to_path().exists()
                    } else {
                        size_limit.is_some_and(|limit| size() > limit)
                    }
            }
            // A checkpoint names each ignored path that it left out, so any other was not there.
            Self::Checkpoint(selection) if is_folder => {
                let rules = selection.rules_in(&path.parent().unwrap_or_else(|| top.clone()));
                let verdict = rules.of_folder_within_budget(path);
                verdict.is_left_out() && verdict != Inclusion::Ignored
            }
            Self::Checkpoint(selection) => {
                let verdict = selection.of_file(path, size);
                verdict.is_left_out() && verdict != Inclusion::Ignored
            }
        }
    }
}

impl<'a> Covered<'a> {
    pub fn new(history: &History, snapshot: &'a IndexedSnapshot, guard: &'a WriteGuard) -> Self {
        let project = &snapshot.snapshot.project;
        let context = &history.context;
        let (skip, folders, rules) = match &snapshot.coverage {
            Coverage::Files => (None, None, ToolRules::None),
            Coverage::Tree { skip } => (Some(skip.clone()), None, ToolRules::None),
            Coverage::Repositories {
                folders,
                skip,
                size_limit,
            } => (
                Some(skip.clone()),
                Some(folders),
                ToolRules::Git {
                    ignored: RefCell::default(),
                    context: context.clone(),
                    size_limit: *size_limit,
                },
            ),
            Coverage::Checkpoint { folders, left_out } => {
                let skip = left_out
                    .iter()
                    .map(|path| Patterns::exactly(path))
                    .collect();
                (
                    Some(skip),
                    Some(folders),
                    ToolRules::Checkpoint(Box::new(selection_of(history, project))),
                )
            }
        };
        let place = |folder: &String| {
            RelPath::from_stored(folder)
                .map_or_else(|| project.clone(), |folder| project.join(&folder))
        };
        let skipped = skip.map(|skip| Patterns::listed(project, &skip));
        Self {
            project,
            skipped,
            folders: folders.map(|folders| folders.iter().map(place).collect()),
            rules,
            guard,
        }
    }

    fn is_not_looked_at(&self, path: &AbsPath, is_folder: bool) -> bool {
        let Some(folders) = &self.folders else {
            return false;
        };
        let is_on_the_way = is_folder && folders.iter().any(|folder| path.contains(folder));
        let top = folders.iter().filter(|folder| folder.contains(path)).max();
        !is_on_the_way && top.is_none_or(|top| self.rules.pass_over(top, path, is_folder))
    }

    pub fn is_whole_tree(&self) -> bool {
        self.skipped.is_some()
    }

    /// The store that an entry lies in, if the snapshot's tool took that store for part of the project. Such copies
    /// are of no use in the project, so they count only when they are asked for by name.
    pub fn store_around(&self, path: &AbsPath, names: &[AbsPath]) -> Option<AbsPath> {
        // Every store's folder name starts with a dot, so most paths can skip the walk below.
        let inside = path
            .as_str()
            .strip_prefix(self.project.as_str())
            .unwrap_or(path.as_str());
        if !inside.contains("/.")
            && !inside.contains("\\.")
            && !discover::is_store(path.as_str().as_ref())
        {
            return None;
        }
        let folders = path
            .ancestors()
            .take_while(|folder| self.is_whole_tree() && folder != self.project);
        let store = folders
            .filter(|folder| discover::is_store(folder.as_str().as_ref()))
            .last()?;
        (!names.iter().any(|name| store.contains(name))).then_some(store)
    }

    fn passes_over(&self, path: &AbsPath, is_folder: bool) -> bool {
        self.guard.refusal_of_name(path).is_some()
            || self
                .skipped
                .as_ref()
                .is_some_and(|skipped| skipped.verdict(path, is_folder) == Some(true))
            || self.is_not_looked_at(path, is_folder)
    }

    /// Whether the snapshot would have listed this file, had it been there and readable.
    pub fn includes(&self, path: &AbsPath) -> bool {
        let mut way = path.ancestors().take_while(|part| part != self.project);
        self.is_whole_tree()
            && path.relative_to(self.project).is_some()
            && way.all(|part| !self.passes_over(&part, part != *path))
    }

    /// What is on disk now beneath `names`, less databases' companions and what the snapshot's tool passes over; and the folders that could not
    /// be listed.
    pub fn on_disk(&self, names: &[AbsPath]) -> (Vec<(AbsPath, Kind)>, Vec<Remark>) {
        self.on_disk_except(names, |_| false)
    }

    /// Like [`Self::on_disk`], without the files for which `is_known` is true.
    pub fn on_disk_except(
        &self,
        names: &[AbsPath],
        is_known: impl Fn(&AbsPath) -> bool,
    ) -> (Vec<(AbsPath, Kind)>, Vec<Remark>) {
        let Ok(tree) = Tree::open(self.project) else {
            return Default::default();
        };
        let mut found = Vec::new();
        let unlisted = tree.walk(None, |path, kind| {
            let path = self.project.join(path);
            let is_on_the_way = names.is_empty() || names.iter().any(|name| name.overlaps(&path));
            if !is_on_the_way
                || (kind != Kind::Folder && is_known(&path))
                || self.passes_over(&path, kind == Kind::Folder)
                || (kind == Kind::File && sqlite::is_companion(&path))
            {
                return false;
            }
            if kind != Kind::Special && is_named(names, &path) {
                found.push((path, kind));
            }
            true
        });
        let remark = |(folder, error)| Remark::new(folder, Reason::UnlistedFolder(cause(&error)));
        (found, unlisted.into_iter().map(remark).collect())
    }
}
