//! Planning the return of files and folders to some time. Whatever has no copy from then is listed as skipped.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::destination::destination;
use super::draft::Draft;
use super::from_files::{Chosen, finish, want_chosen};
use super::from_snapshot::sides_of;
use super::purge::Extras;
use super::saved_folders::SavedFolders;
use super::with_git::gone_from;
use super::{Basis, Destination, Plan, TimeRequest, purge};
use crate::disk::{self, Since};
use crate::error::{Code, Error, Result};
use crate::git::is_dependency;
use crate::history::{
    Covered, Doubt, FileAtTime, History, SaveFilter, Side, WriteGuard, differs_from_disk,
    disk_side, files_at, is_named,
};
use crate::index::IndexedSnapshot;
use crate::model::NextStep;
use crate::model::{AbsPath, Coverage, Reason, RelPath, Remark};
use crate::save::Scan;

/// What to do about one file.
enum FileDecision {
    Restore,
    /// It is as it was then, or at least as far as anything shows.
    Keep,
    /// It did not exist then.
    Purge,
    Leave(Reason),
    Skip(Reason),
}

struct TimePlanner<'a> {
    history: &'a History,
    request: &'a TimeRequest,
    project: &'a AbsPath,
    draft: Draft<'a>,
    /// The newest snapshot of a whole tree among those that are used, with its time.
    whole_tree: Option<(Covered<'a>, Timestamp)>,
}

pub(super) fn plan(history: &History, request: &TimeRequest) -> Result<Plan> {
    let is_in_place = request.destination == Destination::InPlace;
    if request.purge && !is_in_place {
        return Err(Error::new(
            Code::Usage,
            "A purge works only in place. Restore into an empty folder instead.",
        ));
    }
    if request
        .time
        .is_some_and(|time| time > history.context.now())
    {
        return Err(Error::new(
            Code::Usage,
            "That time has not come yet. Choose one in the past.",
        ));
    }
    let guard = WriteGuard::load(history)?;
    let time = request.time.unwrap_or(Timestamp::MAX);
    let on_disk = if request.time.is_some() {
        working_files(history, &guard, &request.paths)
    } else {
        Vec::new()
    };
    let files = files_at(history, &request.paths, &Vec::from_iter(&on_disk), time)?;
    let mut checkpoints = history.index.checkpoints_around(&request.paths, time)?;
    checkpoints.retain(|checkpoint| checkpoint.snapshot.time <= time);
    let saved_folders = SavedFolders::new(history);
    let is_asked_for = |folder: &AbsPath| is_named(&request.paths, folder);
    let empty_folders = Vec::from_iter(checkpoints.iter().flat_map(|checkpoint| {
        let empty = saved_folders.empty_in(checkpoint, is_asked_for);
        empty.into_iter().map(move |folder| (folder, checkpoint))
    }));
    let recorded = Vec::from_iter(
        files
            .iter()
            .filter_map(|file| Some((&file.path, file.holder.as_ref()?)))
            .chain(
                empty_folders
                    .iter()
                    .map(|((path, _), holder)| (path, *holder)),
            ),
    );
    if let Some(name) = request
        .paths
        .iter()
        .find(|name| !recorded.iter().any(|(path, _)| name.contains(path)))
    {
        let message = format!("No store has a copy of anything at {name}.");
        return Err(Error::at(Code::NotFound, name, message).then(NextStep::Scan));
    }
    let project = project_of(&recorded)?;
    let (folder, new_name) = destination(&request.destination, &project)?;
    if new_name.is_some() {
        return Err(Error::new(
            Code::Usage,
            "Files from some time are restored in place, or into a folder.",
        ));
    }
    let git_folders = if is_in_place { &request.paths[..] } else { &[] };
    let git = gone_from(
        history,
        recorded.iter().map(|(_, holder)| *holder),
        git_folders,
    )?;
    let anchor = if is_in_place {
        project.common_folder(recorded.iter().map(|(path, _)| *path).chain(&git.places))
    } else {
        folder.clone()
    };
    let target = |path: &AbsPath| {
        if is_in_place {
            Some(path.clone())
        } else {
            path.relative_to(&project)
                .or_else(|| path.last_part())
                .map(|place| folder.join(&place))
        }
    };
    let trees = recorded
        .iter()
        .map(|(_, holder)| *holder)
        .filter(|holder| holder.coverage != Coverage::Files);
    let whole_tree = trees
        .max_by_key(|holder| holder.snapshot.time)
        .map(|holder| (Covered::new(history, holder, &guard), holder.snapshot.time));
    let mut draft = Draft::new(history, &guard, &anchor, &folder)?;
    draft.want_git(git)?;
    let mut planner = TimePlanner {
        history,
        request,
        project: &project,
        draft,
        whole_tree,
    };

    let mut chosen = Chosen::new();
    let mut doubtful = HashSet::new();
    let mut absent = Vec::new();
    for file in &files {
        let path = file.path.clone();
        match (planner.decide(file)?, file.holder.clone()) {
            (FileDecision::Restore, Some(holder)) => {
                if let Some((doubt, target)) = file.doubt.as_ref().zip(target(&path)) {
                    let warning = doubt
                        .passed_over
                        .as_ref()
                        .map(|reason| Reason::CloserVersionUnavailable(reason.to_string()));
                    planner
                        .draft
                        .warnings
                        .extend(warning.map(|warning| Remark::new(target.clone(), warning)));
                    doubtful.insert(target);
                }
                chosen.insert(path, holder);
            }
            (FileDecision::Purge, Some(holder)) => absent.push((path, holder)),
            (FileDecision::Leave(reason), _) => planner.draft.left.push(Remark::new(path, reason)),
            (FileDecision::Skip(reason), _) => planner.draft.skip(&path, reason),
            _ => {}
        }
    }
    planner.name_what_was_never_saved(&files, time)?;

    let mut draft = planner.draft;
    let mut origins = want_chosen(&mut draft, history, &guard, &chosen, target)?;
    for origin in origins.values_mut() {
        origin.may_be_older = doubtful.contains(&origin.path);
    }
    purge_absent(&mut draft, history, &guard, absent, &request.paths)?;
    for ((saved, mode), checkpoint) in &empty_folders {
        if let Some(target) = target(saved).filter(|_| is_in_place || *saved != project) {
            draft.note_folder_modes(checkpoint, saved, &target);
            draft.want_folder(&target, *mode);
        }
    }
    if is_in_place && request.time.is_some() {
        let folders = checkpoints
            .iter()
            .flat_map(|checkpoint| saved_folders.of(checkpoint));
        for (folder, mode) in folders.filter(|(folder, _)| is_asked_for(folder)) {
            draft.want_folder_mode(&folder, mode);
        }
    }
    let mut plan = finish(draft, &project, origins);
    plan.preview.basis = Some(
        request
            .time
            .map_or(Basis::Latest, |time| Basis::Time { time }),
    );
    Ok(plan)
}

fn is_file_on_disk(path: &AbsPath) -> bool {
    path.to_path()
        .symlink_metadata()
        .is_ok_and(|found| !found.is_dir())
}

impl TimePlanner<'_> {
    fn decide(&mut self, file: &FileAtTime) -> Result<FileDecision> {
        let is_in_place = self.request.destination == Destination::InPlace;
        let is_there = is_in_place && is_file_on_disk(&file.path);
        let since = match self.request.time {
            // Rebuilding a project fills in what is missing, and replaces nothing.
            None if is_there => return Ok(FileDecision::Keep),
            Some(time) if is_in_place => self.since(file, time)?,
            _ => Since::Changed,
        };
        let is_unchanged = since != Since::Changed;
        Ok(match (&file.side, &file.doubt) {
            _ if file.is_pruned && is_there && is_unchanged => FileDecision::Keep,
            _ if file.is_pruned => FileDecision::Skip(Reason::Pruned),
            (Side::Present(_), None) => FileDecision::Restore,
            (Side::Present(_), Some(doubt)) if is_there => {
                self.decide_in_doubt(file, doubt, since)?
            }
            (Side::Present(_), Some(doubt)) => {
                let was_seen_gone = matches!(file.next, Some(Side::Absent(_)));
                let was_gone_by_then =
                    matches!(since, Since::Unchanged { latest } if latest > doubt.recorded);
                if was_seen_gone && was_gone_by_then {
                    FileDecision::Keep
                } else {
                    FileDecision::Restore
                }
            }
            (Side::Absent(_), Some(_))
                if !is_file_on_disk(&file.path) && matches!(file.next, Some(Side::Present(_))) =>
            {
                FileDecision::Skip(Reason::OnlyLaterCopy)
            }
            (Side::Absent(_), _) if !is_there => FileDecision::Keep,
            (Side::Absent(_), None) if self.request.purge => FileDecision::Purge,
            (Side::Absent(_), None) => FileDecision::Leave(Reason::AddedSince),
            (Side::Absent(_), Some(doubt)) => match since {
                Since::Unchanged { latest } if latest > doubt.recorded => FileDecision::Keep,
                _ => FileDecision::Leave(Reason::MaybeAddedSince),
            },
            (Side::Unknown(_), _)
                if is_there
                    && file.holder.is_none()
                    && self.whole_tree_lacked(file, Timestamp::MAX) =>
            {
                FileDecision::Leave(Reason::NeverRecorded)
            }
            (Side::Unknown(_), _)
                if is_there
                    && self
                        .request
                        .time
                        .is_some_and(|time| self.whole_tree_lacked(file, time)) =>
            {
                FileDecision::Leave(Reason::NotRecordedThen)
            }
            _ if is_there && is_unchanged => FileDecision::Keep,
            (Side::Unknown(_), _) => FileDecision::Skip(Reason::NeverCopied),
            (side, _) => FileDecision::Skip(Reason::Unavailable(
                side.reason().unwrap_or_default().into(),
            )),
        })
    }

    /// For a file with no record up to `time`.
    fn whole_tree_lacked(&self, file: &FileAtTime, time: Timestamp) -> bool {
        self.whole_tree
            .as_ref()
            .is_some_and(|(tree, taken)| *taken <= time && tree.includes(&file.path))
    }

    /// A later record that differs from the disk outweighs whatever the disk's times say.
    fn since(&mut self, file: &FileAtTime, time: Timestamp) -> Result<Since> {
        if file.doubt.is_none() && matches!(file.side, Side::Present(_) | Side::Absent(_)) {
            return Ok(Since::Changed);
        }
        if let Some((holder, next)) = file.holder.as_ref().zip(file.next.as_ref()) {
            let now = disk_side(self.history, holder, &file.path, &mut self.draft.contents)?;
            if self.draft.contents.differ(next, &now) {
                return Ok(Since::Changed);
            }
        }
        let top = file
            .path
            .parent()
            .filter(|_| !self.project.contains(&file.path));
        let top = top.as_ref().unwrap_or(self.project);
        // A database changes when its log does.
        let log = file.path.with_suffix("-wal");
        if is_file_on_disk(&log) && disk::since(&log, top, time) == Since::Changed {
            return Ok(Since::Changed);
        }
        Ok(disk::since(&file.path, top, time))
    }

    /// For a file that is on disk, and whose last copy may be older than the time.
    fn decide_in_doubt(
        &mut self,
        file: &FileAtTime,
        doubt: &Doubt,
        since: Since,
    ) -> Result<FileDecision> {
        let Some(holder) = &file.holder else {
            return Ok(FileDecision::Keep);
        };
        let differs = differs_from_disk(
            self.history,
            holder,
            &file.path,
            &file.side,
            &mut self.draft.contents,
        )?;
        // Times from before the last record cannot explain how the file came to differ from it, so the record stands.
        Ok(match since {
            Since::Unchanged { latest } if differs && latest > doubt.recorded => {
                FileDecision::Leave(Reason::NotWrittenSince)
            }
            Since::Unsure { written } if differs && written > doubt.recorded => {
                FileDecision::Skip(Reason::UnknownAtThatTime)
            }
            Since::Changed if !differs && doubt.was_about_to_change && file.next.is_none() => {
                FileDecision::Skip(Reason::NoCopyAfterEdit)
            }
            _ => FileDecision::Restore,
        })
    }

    /// Ignored folders and large ignored files are in no checkpoint, and may be just what was lost.
    fn name_what_was_never_saved(&mut self, files: &[FileAtTime], time: Timestamp) -> Result<()> {
        let mut named: HashSet<AbsPath> = files.iter().map(|file| file.path.clone()).collect();
        for checkpoint in self
            .history
            .index
            .checkpoints_around(&self.request.paths, time)?
        {
            let Coverage::Checkpoint { left_out, .. } = &checkpoint.coverage else {
                continue;
            };
            for name in left_out
                .iter()
                .filter_map(|name| RelPath::from_stored(name.trim_end_matches('/')))
            {
                let path = checkpoint.snapshot.project.join(&name);
                let is_gone = path.to_path().symlink_metadata().is_err();
                let is_lost = is_gone
                    || (is_file_on_disk(&path)
                        && disk::since(&path, self.project, time) == Since::Changed);
                let is_wanted = is_named(&self.request.paths, &path) && !is_dependency(&path);
                if is_lost
                    && is_wanted
                    && crate::sqlite::database_named_by(&path).is_none()
                    && named.insert(path.clone())
                {
                    self.draft.skip(&path, Reason::NeverSaved);
                }
            }
        }
        Ok(())
    }
}

/// The files at or beneath `paths` that a checkpoint would take.
fn working_files(history: &History, guard: &WriteGuard, paths: &[AbsPath]) -> Vec<AbsPath> {
    let folders = paths.iter().filter(|path| {
        path.to_path()
            .symlink_metadata()
            .is_ok_and(|found| found.is_dir())
    });
    let mut files = Vec::from_iter(folders.flat_map(|folder| {
        Scan::of_folder(history, folder, SaveFilter::new(guard))
            .files
            .into_keys()
    }));
    files.sort();
    files.dedup();
    files
}

/// The closest folder that holds the project of every file.
fn project_of(files: &[(&AbsPath, &IndexedSnapshot)]) -> Result<AbsPath> {
    let bases: Vec<AbsPath> = files
        .iter()
        .map(|(path, holder)| holder.base_of(path))
        .collect();
    let shared = bases.first().and_then(|first| {
        first
            .ancestors()
            .find(|folder| bases.iter().all(|base| folder.contains(base)))
    });
    shared.ok_or_else(|| Error::new(Code::Usage, "Name some files or folders, all on one disk."))
}

/// Each goes by the rules of the snapshot that shows it was not there.
fn purge_absent(
    draft: &mut Draft<'_>,
    history: &History,
    guard: &WriteGuard,
    absent: Vec<(AbsPath, IndexedSnapshot)>,
    scope: &[AbsPath],
) -> Result<()> {
    let mut by_snapshot = BTreeMap::<_, (IndexedSnapshot, Vec<AbsPath>)>::new();
    for (path, holder) in absent {
        by_snapshot
            .entry((holder.store.path.clone(), holder.key.clone()))
            .or_insert((holder, Vec::new()))
            .1
            .push(path);
    }
    by_snapshot.values().try_for_each(|(holder, paths)| {
        let covered = Covered::new(history, holder, guard);
        let entries = sides_of(history, holder)?;
        purge::settle_extras(
            draft,
            history,
            &covered,
            &holder.snapshot.project,
            &entries,
            paths,
            Extras::PurgeWithin(scope),
        )
    })
}
