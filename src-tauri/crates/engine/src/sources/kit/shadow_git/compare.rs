//! Finds what differs between two trees. A folder whose id is the same on both sides is never opened.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use serde::{Deserialize, Serialize};

use super::line_endings::Evidence;
use super::locator;
use super::repository::{ShadowRepository, TreeItems};
use crate::git::Attributes;
use crate::model::{EntryState, Problem, RelPath, Stored};

/// A tree, at its place in the project.
#[derive(Clone, PartialEq)]
pub(crate) struct Mount {
    /// `None` is the project's own folder.
    pub folder: Option<RelPath>,
    /// The path of the tree's git directory within the store.
    pub repository: String,
    pub tree: ObjectId,
}

/// These limits are far above any real project. A few small trees that repeat one another can stand for endless paths.
const MOST_NAMES: usize = 2_000_000;
const DEEPEST: usize = 200;

/// Totals for a whole snapshot, which are carried from each snapshot to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub files: usize,
    /// Inner repositories, and folders whose lists are missing: nothing is known of what was in them.
    pub holes: BTreeSet<String>,
    pub has_lost_folder: bool,
    pub has_gaps: bool,
}

/// The result of a comparison. Its paths are relative to the project.
#[derive(Default)]
pub(super) struct Changes {
    pub changed: BTreeMap<RelPath, EntryState>,
    pub removed: Vec<RelPath>,
    pub problems: Vec<Problem>,
    pub tally: Tally,
    names: usize,
}

/// Why a comparison stopped.
pub(super) enum Halt {
    /// The old side cannot be read any more, so the new one has to be listed whole.
    BaseLost,
    Unavailable(String),
}

pub(super) struct Comparer<'a> {
    pub repository: &'a ShadowRepository,
    pub evidence: Evidence<'a>,
    pub mount: &'a Mount,
    /// Where other repositories of the same snapshot lie.
    pub mounts: &'a [Mount],
    pub changes: &'a mut Changes,
}

type Node = Option<(EntryKind, ObjectId)>;

fn subtree(node: Node) -> Option<ObjectId> {
    node.filter(|(kind, _)| *kind == EntryKind::Tree)
        .map(|(_, id)| id)
}

impl Comparer<'_> {
    pub fn compare(&mut self, old: Option<ObjectId>) -> Result<(), Halt> {
        self.folder(
            None,
            old,
            Some(self.mount.tree),
            &self.repository.rules.attributes,
            false,
        )
    }

    fn in_project(&self, path: Option<&RelPath>) -> Option<RelPath> {
        match (&self.mount.folder, path) {
            (Some(folder), Some(path)) => Some(folder.join(path)),
            (folder, path) => folder.as_ref().or(path).cloned(),
        }
    }

    /// Compares one folder. With `is_forced`, equal files count too, since a checkout may now write them differently.
    fn folder(
        &mut self,
        folder: Option<&RelPath>,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        outer: &Attributes,
        is_forced: bool,
    ) -> Result<(), Halt> {
        if old == new && (!is_forced || old.is_none()) {
            return Ok(());
        }
        let list =
            |id: Option<ObjectId>| id.map_or(Ok(TreeItems::new()), |id| self.repository.tree(id));
        let old = list(old).map_err(|_| Halt::BaseLost)?;
        let new = list(new).or_else(|reason| self.lose_folder(folder, reason))?;
        self.changes.names += old.len() + new.len() + 1;
        if self.changes.names > MOST_NAMES
            || folder.is_some_and(|folder| folder.folders().count() > DEEPEST)
        {
            return Err(Halt::Unavailable(
                "it lists more paths, or deeper ones, than Backtrail reads".into(),
            ));
        }

        let [old_rules, new_rules] =
            [&old, &new].map(|listing| listing.get(b".gitattributes".as_slice()));
        let text = new_rules
            .filter(|(kind, _)| *kind != EntryKind::Link)
            .and_then(|(_, id)| self.repository.blob(*id).ok());
        let own = text.map(|text| outer.clone().with(folder, &text));
        let attributes = own.as_ref().unwrap_or(outer);
        let is_forced = is_forced || old_rules != new_rules;

        for name in old
            .keys()
            .chain(new.keys().filter(|name| !old.contains_key(*name)))
        {
            let before = old.get(name).copied();
            let after = new.get(name).copied();
            if before == after && !is_forced {
                continue;
            }
            match RelPath::parse(name).and_then(|name| {
                if name.parent().is_none() {
                    Ok(name)
                } else {
                    Err("has a slash in a name")
                }
            }) {
                Ok(name) => {
                    let path = folder.map_or_else(|| name.clone(), |folder| folder.join(&name));
                    self.child(&path, before, after, attributes, is_forced)?;
                }
                Err(fault) if after.is_some() => {
                    let problem = Problem::unsafe_path(
                        &self.repository.path,
                        &String::from_utf8_lossy(name),
                        fault,
                    );
                    self.changes.problems.push(problem);
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn child(
        &mut self,
        path: &RelPath,
        old: Node,
        new: Node,
        attributes: &Attributes,
        is_forced: bool,
    ) -> Result<(), Halt> {
        let Some(place) = self.in_project(Some(path)) else {
            return Ok(());
        };
        if self
            .mounts
            .iter()
            .any(|mount| mount.folder.as_ref() == Some(&place))
        {
            return Ok(());
        }
        match old {
            Some((EntryKind::Commit, _)) => drop(self.changes.tally.holes.remove(place.as_str())),
            Some((EntryKind::Tree, _)) | None => {}
            Some(_) => {
                self.changes.tally.files = self.changes.tally.files.saturating_sub(1);
                self.changes.removed.push(place.clone());
            }
        }
        match new {
            Some((EntryKind::Commit, _)) => {
                self.changes.tally.holes.insert(place.to_string());
            }
            Some((EntryKind::Tree, _)) | None => {}
            Some((kind, id)) => {
                let held = self
                    .file(path, kind, id, attributes)
                    .map(EntryState::Present);
                self.changes.tally.files += 1;
                self.changes.tally.has_gaps |= held.is_err();
                self.changes.changed.insert(
                    place,
                    held.unwrap_or_else(|reason| EntryState::Unavailable {
                        reason: reason.into(),
                        size: None,
                    }),
                );
            }
        }
        self.folder(
            Some(path),
            subtree(old),
            subtree(new),
            attributes,
            is_forced,
        )
    }

    fn file(
        &self,
        path: &RelPath,
        kind: EntryKind,
        id: ObjectId,
        attributes: &Attributes,
    ) -> Result<Stored, String> {
        let is_link = kind == EntryKind::Link;
        let mut treatment = self.repository.rules.treatment(attributes, path);
        if !is_link && treatment.is_plain_text() {
            let file = self.evidence.worktree.join(path);
            if let Some(ending) = self
                .evidence
                .line_ending(&file, id, treatment.is_normalized())
            {
                treatment.set_line_ending(ending);
            }
        }
        let (size, conversion) = if !is_link && treatment.may_convert() {
            treatment.measure(&self.repository.blob(id)?)?
        } else {
            (self.repository.size(id)?, None)
        };
        let mode = (!is_link).then_some(if kind == EntryKind::BlobExecutable {
            0o755
        } else {
            0o644
        });
        Ok(Stored {
            is_link,
            mode,
            size,
            locator: locator(id, &self.mount.repository, conversion.as_ref()),
            hash: None,
        })
    }

    /// The names in a folder are lost with its tree, so the folder itself stands as the unavailable entry.
    fn lose_folder(&mut self, folder: Option<&RelPath>, reason: String) -> Result<TreeItems, Halt> {
        let Some(place) = self.in_project(folder) else {
            return Err(Halt::Unavailable(reason));
        };
        let tally = &mut self.changes.tally;
        tally.has_gaps = true;
        tally.has_lost_folder = true;
        tally.holes.insert(place.to_string());
        let reason = format!("the list of this folder's files cannot be read: {reason}");
        self.changes.changed.insert(
            place,
            EntryState::Unavailable {
                reason: reason.into(),
                size: None,
            },
        );
        Ok(TreeItems::new())
    }
}
