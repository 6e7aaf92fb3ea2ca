//! What a snapshot speaks for, beyond its own entries.

use super::Fences;
use crate::discover;
use crate::disk::{Kind, Patterns, Tree};
use crate::error::cause;
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Coverage, Remark};

/// No names at all means everything.
pub(crate) fn is_named(names: &[AbsPath], path: &AbsPath) -> bool {
    names.is_empty() || names.iter().any(|name| name.contains(path))
}

pub(crate) struct Covered<'a> {
    project: &'a AbsPath,
    /// `None` unless the snapshot is of a whole tree.
    skipped: Option<Patterns>,
    fences: &'a Fences,
}

impl<'a> Covered<'a> {
    pub fn new(snapshot: &'a IndexedSnapshot, fences: &'a Fences) -> Self {
        let project = &snapshot.snapshot.project;
        let skipped = match &snapshot.coverage {
            Coverage::Files => None,
            Coverage::Tree { skip } => Some(Patterns::new(project, skip.iter().map(String::as_str))),
        };
        Self { project, skipped, fences }
    }

    pub fn is_whole_tree(&self) -> bool {
        self.skipped.is_some()
    }

    /// The store that an entry lies in, if the snapshot's tool took that store for part of the project. Such copies
    /// are of no use in the project, so they count only when they are asked for by name.
    pub fn store_around(&self, path: &AbsPath, names: &[AbsPath]) -> Option<AbsPath> {
        let mut folders = path.ancestors().skip(1).take_while(|folder| self.is_whole_tree() && folder != self.project);
        let store = folders.find(|folder| discover::store_names().any(|name| name == folder.name()))?;
        (!names.iter().any(|name| store.contains(name))).then_some(store)
    }

    fn passes_over(&self, path: &AbsPath, is_folder: bool) -> bool {
        self.fences.refusal_of_name(path).is_some()
            || self.skipped.as_ref().is_some_and(|skipped| skipped.verdict(path, is_folder) == Some(true))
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
