//! What a snapshot speaks for, beyond its own entries.

use std::cell::RefCell;

use super::{Fences, History};
use crate::discover;
use crate::disk::{IgnoreRules, Kind, Patterns, Tree};
use crate::error::cause;
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Coverage, RelPath, Remark};

/// No names at all means everything.
pub(crate) fn is_named(names: &[AbsPath], path: &AbsPath) -> bool {
    names.is_empty() || names.iter().any(|name| name.contains(path))
}

pub(crate) struct Covered<'a> {
    project: &'a AbsPath,
    /// `None` unless the snapshot is of a whole tree.
    skipped: Option<Patterns>,
    as_git: Option<AsGit>,
    fences: &'a Fences,
}

/// What a snapshot that git took leaves out.
struct AsGit {
    folders: Vec<AbsPath>,
    size_limit: Option<u64>,
    /// `None` if they cannot be read, and might have matched anything.
    rules: RefCell<Option<IgnoreRules>>,
}

impl AsGit {
    fn passes_over(&self, path: &AbsPath, is_folder: bool) -> bool {
        if is_folder && self.folders.iter().any(|folder| path.contains(folder)) {
            return false;
        }
        let Some(top) = self.folders.iter().filter(|folder| folder.contains(path)).max() else { return true };
        let is_large = |limit| path.to_path().symlink_metadata().is_ok_and(|found| found.len() > limit);
        self.rules.borrow_mut().as_mut().is_none_or(|rules| rules.ignores(top, path, is_folder).unwrap_or(true))
            || if is_folder { path.child(".git").to_path().exists() } else { self.size_limit.is_some_and(is_large) }
    }
}

impl<'a> Covered<'a> {
    pub fn new(history: &History, snapshot: &'a IndexedSnapshot, fences: &'a Fences) -> Self {
        let project = &snapshot.snapshot.project;
        let (skip, as_git) = match &snapshot.coverage {
            Coverage::Files => (None, None),
            Coverage::Tree { skip } => (Some(skip), None),
            Coverage::Repositories { folders, skip, size_limit } => {
                let place = |folder: &String| {
                    RelPath::from_stored(folder).map_or_else(|| project.clone(), |folder| project.join(&folder))
                };
                let rules = RefCell::new(IgnoreRules::on_disk(project, &history.context).ok());
                (
                    Some(skip),
                    Some(AsGit { folders: folders.iter().map(place).collect(), size_limit: *size_limit, rules }),
                )
            }
        };
        let skipped = skip.map(|skip| Patterns::new(project, skip.iter().map(String::as_str)));
        Self { project, skipped, as_git, fences }
    }

    pub fn is_whole_tree(&self) -> bool {
        self.skipped.is_some()
    }

    /// The store that an entry lies in, if the snapshot's tool took that store for part of the project. Such copies
    /// are of no use in the project, so they count only when they are asked for by name.
    pub fn store_around(&self, path: &AbsPath, names: &[AbsPath]) -> Option<AbsPath> {
        let mut folders = path.ancestors().take_while(|folder| self.is_whole_tree() && folder != self.project);
        let store = folders.find(|folder| discover::is_store(folder.as_str().as_ref()))?;
        (!names.iter().any(|name| store.contains(name))).then_some(store)
    }

    fn passes_over(&self, path: &AbsPath, is_folder: bool) -> bool {
        self.fences.refusal_of_name(path).is_some()
            || self.skipped.as_ref().is_some_and(|skipped| skipped.verdict(path, is_folder) == Some(true))
            || self.as_git.as_ref().is_some_and(|as_git| as_git.passes_over(path, is_folder))
    }

    /// Whether the snapshot would have listed this file, had it been there and readable.
    pub fn includes(&self, path: &AbsPath) -> bool {
        let mut way = path.ancestors().take_while(|part| part != self.project);
        self.is_whole_tree()
            && path.relative_to(self.project).is_some()
            && way.all(|part| !self.passes_over(&part, part != *path))
    }

    /// What is on disk now beneath `names`, less what the snapshot's tool passes over; and the folders that could not
    /// be listed.
    pub fn on_disk(&self, names: &[AbsPath]) -> (Vec<(AbsPath, Kind)>, Vec<Remark>) {
        let Ok(tree) = Tree::open(self.project) else { return Default::default() };
        let mut found = Vec::new();
        let unlisted = tree.walk(None, |path, kind| {
            let path = self.project.join(path);
            let is_on_the_way = names.is_empty() || names.iter().any(|name| name.overlaps(&path));
            if !is_on_the_way || self.passes_over(&path, kind == Kind::Folder) {
                return false;
            }
            if kind != Kind::Special && is_named(names, &path) {
                found.push((path, kind));
            }
            true
        });
        let remark = |(folder, error)| Remark::new(folder, format!("this folder cannot be listed: {}", cause(&error)));
        (found, unlisted.into_iter().map(remark).collect())
    }
}
