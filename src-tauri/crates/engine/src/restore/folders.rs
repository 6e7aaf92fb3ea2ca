//! Fitting steps into the tree: the folders they need, those they empty, and whatever stands in their way.

use std::collections::{HashMap, HashSet};

use super::draft::Draft;
use super::modes;
use crate::disk::{self, Kind, OnDisk};
use crate::error::cause;
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, FileStep, Reason, RelPath, Remark, State, fold};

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

    /// `None` where a restore may not write.
    fn folder_name(&mut self, folder: &AbsPath) -> Option<RelPath> {
        let name = folder.relative_to(self.tree.path())?;
        let is_allowed = self.guard.refusal(folder).is_none()
            && !self.guard.is_own(folder)
            && !self.is_in_git_folder(&name);
        is_allowed.then_some(name)
    }

    /// Wants a folder here, whether or not any file comes back in it.
    pub fn want_folder(&mut self, folder: &AbsPath, mode: u32) {
        self.folder_modes.insert(folder.clone(), Some(mode));
        let name = self.folder_name(folder);
        self.wanted_folders.extend(name);
    }

    /// Wants the empty folders that `holder` had within the folders that are gone, and that files come back in.
    pub fn want_empty_folders_near_files(
        &mut self,
        holder: &IndexedSnapshot,
        is_asked_for: impl Fn(&AbsPath) -> bool,
    ) {
        let returning = self
            .steps
            .values()
            .filter(|step| step.after.content().is_some());
        let folders = HashSet::<RelPath>::from_iter(returning.flat_map(|step| step.path.folders()));
        let gone = folders
            .iter()
            .filter(|folder| self.tree.kind(folder).is_none());
        let gone = HashSet::<AbsPath>::from_iter(gone.map(|folder| self.tree.path().join(folder)));
        if gone.is_empty() {
            return;
        }
        let is_wanted = |folder: &AbsPath| {
            is_asked_for(folder) && folder.ancestors().any(|above| gone.contains(&above))
        };
        for (folder, mode) in self.saved_folders.empty_in(holder, is_wanted) {
            self.note_folder_modes(holder, &folder, &folder);
            self.want_folder(&folder, mode);
        }
    }

    /// If the folder is there and has been opened up since it had this mode, wants it closed again.
    pub fn want_folder_mode(&mut self, folder: &AbsPath, recorded: u32) {
        let Some(path) = self.folder_name(folder) else {
            return;
        };
        if self.tree.kind(&path) == Some(Kind::Folder)
            && let Ok(OnDisk::Is(before @ State::Folder { mode: Some(live) })) =
                self.tree.look(&path)
            && let mode = modes::restored_folder(recorded, Some(live))
            && mode != live
            && self.tree.may_change_mode(&path)
        {
            let step = FileStep {
                path: path.clone(),
                before,
                after: State::Folder { mode: Some(mode) },
            };
            self.steps.entry(path).or_insert(step);
        }
    }

    pub fn settle_folders(&mut self) {
        for folder in &self.wanted_folders {
            let is_removed =
                |step: &FileStep| step.before.is_folder() && step.after == State::Absent;
            if self.steps.get(folder).is_some_and(is_removed) {
                self.steps.remove(folder);
            }
        }
        self.keep_folders_that_stay_full();
        self.add_missing_folders();
    }

    /// Deepest first, so that a folder which stays keeps the one above it too.
    fn keep_folders_that_stay_full(&mut self) {
        let removals: Vec<FileStep> = self
            .steps
            .values()
            .rev()
            .filter(|step| step.before.is_folder() && !step.after.is_folder())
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
        let mut kinds = HashMap::new();
        let creations: Vec<RelPath> = self
            .steps
            .values()
            .filter(|step| step.after != State::Absent)
            .map(|step| step.path.clone())
            .collect();
        for path in creations {
            if let Err(reason) = self.make_way(Vec::from_iter(path.folders()), &mut kinds) {
                self.skip_step(&path, reason);
            }
        }
        // Deepest first, so that one thing in the way is named once, by the deepest folder or by a file in it.
        for folder in std::mem::take(&mut self.wanted_folders).into_iter().rev() {
            let way = Vec::from_iter(folder.folders().chain([folder.clone()]));
            if let Err(reason) = self.make_way(way, &mut kinds) {
                let folder = self.tree.path().join(&folder);
                if !self
                    .skipped
                    .iter()
                    .any(|other| folder.contains(&other.path))
                {
                    self.skip(&folder, reason);
                }
            }
        }
    }

    /// Adds the steps that make each of `way` a folder, or none if something hinders that. `kinds` remembers the disk.
    fn make_way(
        &mut self,
        way: Vec<RelPath>,
        kinds: &mut HashMap<RelPath, Option<Kind>>,
    ) -> Result<(), Reason> {
        for folder in &way {
            let live = *kinds
                .entry(folder.clone())
                .or_insert_with(|| self.tree.kind(folder));
            match (self.steps.get(folder).map(|step| step.after), live) {
                (Some(State::Absent | State::Folder { .. }), _)
                | (None, None | Some(Kind::Folder)) => {}
                (None, Some(Kind::Link)) => return Err(Reason::LinkInTheWay(folder.to_string())),
                (None, Some(_)) => return Err(Reason::FileInTheWay(folder.to_string())),
                (Some(_), _) => return Err(Reason::FolderIsFileInSnapshot(folder.to_string())),
            }
        }
        for folder in way {
            let made = || {
                let recorded = self.folder_modes.get(&self.tree.path().join(&folder));
                let recorded = recorded.copied().flatten().filter(|_| cfg!(unix));
                State::Folder {
                    mode: recorded.map(|mode| modes::restored_folder(mode, None)),
                }
            };
            match self.steps.get_mut(&folder) {
                Some(step) if step.after.is_folder() => {}
                Some(step) if step.before.is_folder() => drop(self.steps.remove(&folder)),
                Some(step) => step.after = made(),
                None if kinds[&folder].is_none() => {
                    let step = FileStep {
                        path: folder.clone(),
                        before: State::Absent,
                        after: made(),
                    };
                    self.steps.insert(folder, step);
                }
                None => {}
            }
        }
        Ok(())
    }
}
