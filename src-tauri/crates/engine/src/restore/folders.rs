//! Fitting steps into the tree: the folders they need, those they empty, and whatever stands in their way.

use std::collections::{BTreeMap, HashMap};

use super::draft::Draft;
use crate::disk::{self, Kind};
use crate::error::cause;
use crate::model::{FileStep, Reason, RelPath, Remark, State, fold};

impl Draft<'_> {
    /// On a disk that ignores case, two names that differ only by it are one file.
    pub fn refuse_colliding_names(&mut self) {
        let mut first_by_name = HashMap::new();
        let mut collisions = Vec::new();
        for step in self
            .steps
            .values()
            .filter(|step| step.after.content().is_some())
        {
            let first = *first_by_name
                .entry(fold(step.path.as_str()))
                .or_insert(&step.path);
            if *first != step.path {
                collisions.push((step.path.clone(), first.clone()));
            }
        }
        if !collisions.is_empty() && self.tree.folds_case() {
            for (path, first) in collisions {
                self.skip_step(&path, Reason::SameNameOnThisDisk(first.to_string()));
            }
        }
    }

    pub fn settle_folders(&mut self) {
        self.keep_folders_that_stay_full();
        self.add_missing_folders();
    }

    /// Deepest first, so that a folder which stays keeps the one above it too.
    fn keep_folders_that_stay_full(&mut self) {
        let removals: Vec<FileStep> = self
            .steps
            .values()
            .rev()
            .filter(|step| step.before.is_folder())
            .cloned()
            .collect();
        for FileStep { path, after, .. } in removals {
            // Recovery removes the temporary files before it begins.
            let goes = |child: &RelPath| {
                disk::is_temporary(child.name())
                    || self
                        .steps
                        .get(child)
                        .is_some_and(|step| step.after == State::Absent)
            };
            let hindrance = match self.tree.children(Some(&path)) {
                Ok(children) if children.iter().all(|(child, _)| goes(child)) => continue,
                Ok(_) => Reason::FolderInTheWay,
                Err(error) => Reason::UnlistedFolderInTheWay(cause(&error)),
            };
            if after == State::Absent {
                self.steps.remove(&path);
                if self.expected.contains_key(&path) {
                    self.left.push(Remark::new(
                        self.tree.path().join(&path),
                        Reason::FolderHasOtherFiles,
                    ));
                }
            } else {
                // The folder has to stay, so there is no point in removing any of its files.
                self.steps.retain(|inside, _| !inside.is_beneath(&path));
                self.skip_step(&path, hindrance);
            }
        }
    }

    fn add_missing_folders(&mut self) {
        let mut kinds = BTreeMap::<RelPath, Option<Kind>>::new();
        let creations: Vec<RelPath> = self
            .steps
            .values()
            .filter(|step| step.after != State::Absent)
            .map(|step| step.path.clone())
            .collect();
        for path in creations {
            let hindrance = path.folders().find_map(|folder| {
                let live = *kinds
                    .entry(folder.clone())
                    .or_insert_with(|| self.tree.kind(&folder));
                match (self.steps.get(&folder).map(|step| step.after), live) {
                    (Some(State::Absent | State::Folder { .. }), _)
                    | (None, None | Some(Kind::Folder)) => None,
                    (None, Some(Kind::Link)) => Some(Reason::LinkInTheWay(folder.to_string())),
                    (None, Some(_)) => Some(Reason::FileInTheWay(folder.to_string())),
                    (Some(_), _) => Some(Reason::FolderIsFileInSnapshot(folder.to_string())),
                }
            });
            if let Some(reason) = hindrance {
                self.skip_step(&path, reason);
                continue;
            }
            for folder in path.folders() {
                let made = State::Folder { mode: None };
                match self.steps.get_mut(&folder) {
                    Some(step) if step.before.is_folder() => drop(self.steps.remove(&folder)),
                    Some(step) if step.after == State::Absent => step.after = made,
                    None if kinds[&folder].is_none() => {
                        self.steps.insert(
                            folder.clone(),
                            FileStep {
                                path: folder,
                                before: State::Absent,
                                after: made,
                            },
                        );
                    }
                    _ => {}
                }
            }
        }
    }
}
