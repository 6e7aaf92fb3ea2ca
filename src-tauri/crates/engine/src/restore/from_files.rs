//! Planning the restore of files that each come from a snapshot of their own.

use std::collections::{BTreeMap, BTreeSet};

use super::databases::database_of;
use super::draft::Draft;
use super::from_snapshot::{rest_of_database, sides_of};
use super::with_git::gone_from;
use super::{FileOrigin, Plan};
use crate::changes::{Loss, Versions};
use crate::error::{Code, Error, Result};
use crate::history::{Contents, History, Side, WriteGuard, list_files, not_in_snapshot};
use crate::index::{Filter, Held, IndexedSnapshot};
use crate::model::{AbsPath, Action, EntryState, Phase, Provenance, Reason, Remark, SnapshotRef};
use crate::sqlite;

pub(super) type Chosen = BTreeMap<AbsPath, IndexedSnapshot>;
/// Where each file comes from, by the path that it is written to.
pub(super) type Origins = BTreeMap<AbsPath, FileOrigin>;

pub(super) fn plan(history: &History, files: &[(SnapshotRef, AbsPath)]) -> Result<Plan> {
    let mut chosen = Chosen::new();
    for (name, path) in files {
        // These snapshots were not reread from their stores, which would list a store once for each file. That is safe,
        // because every copy is read in full before the plan offers it.
        let gone = || {
            Error::at(
                Code::NotFound,
                path,
                format!("The snapshot of {path} has been removed. Try again."),
            )
        };
        chosen.insert(path.clone(), history.index.look_up(name)?.ok_or_else(gone)?);
    }
    plan_in_place(history, chosen, &BTreeMap::new(), Vec::new(), false)
}

/// Puts each file of the project's latest loss back as it was just before.
pub(super) fn bring_back(history: &History, latest: Option<Loss>) -> Result<Plan> {
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut versions = Versions::new(history);
    let mut chosen = Chosen::new();
    let mut restored = BTreeMap::new();
    for file in latest.into_iter().flat_map(|loss| loss.lost) {
        if matches!(file.version.held, Held::Restored { .. }) {
            let side = versions.side(&file.path, &file.version, &mut contents)?;
            restored.insert(file.path.clone(), side);
        }
        let holder = versions.snapshot(file.version.snapshot)?;
        chosen.insert(file.path, IndexedSnapshot::clone(&holder));
    }
    plan_in_place(history, chosen, &restored, Vec::new(), true)
}

/// Brings back deleted files. The filter chooses which files; each comes back from its newest copy.
pub(super) fn undelete(history: &History, filter: &Filter) -> Result<Plan> {
    let mut chosen = Chosen::new();
    let mut warnings = Vec::new();
    let mut guessed = Vec::new();
    for file in list_files(history, filter, true)? {
        let holders = history.index.holders(&file.path)?.into_iter();
        let mut copies = holders.filter_map(|(holder, indexed, _)| match indexed.entry.held {
            EntryState::Present(stored)
                if holder.is_trusted_for(&file.path)
                    && Provenance::is_safe_choice(indexed.entry.provenance) =>
            {
                Some((holder, stored.size))
            }
            _ => None,
        });
        let Some((last, size)) = copies.next() else {
            guessed.push(file.path);
            continue;
        };
        let fuller = copies
            .find(|(_, older_size)| size == 0 && *older_size > 0)
            .map(|(holder, _)| holder);
        if fuller.is_some() {
            warnings.push(Remark::new(file.path.clone(), Reason::LastCopyEmpty));
        }
        chosen.insert(file.path, fuller.unwrap_or(last));
    }
    let mut plan = plan_in_place(
        history,
        chosen,
        &BTreeMap::new(),
        warnings,
        filter.search.is_none(),
    )?;
    plan.preview.skipped.extend(
        guessed
            .into_iter()
            .map(|path| Remark::new(path, Reason::OnlyApproximate)),
    );
    Ok(plan)
}

/// `restored` has the versions that a restore wrote, and that their chosen snapshots therefore do not list. The
/// request `is_whole` if it is for all that was lost, and not for chosen files.
fn plan_in_place(
    history: &History,
    mut chosen: Chosen,
    restored: &BTreeMap<AbsPath, Side>,
    warnings: Vec<Remark>,
    is_whole: bool,
) -> Result<Plan> {
    // In this order, a project comes before those inside it.
    let project = chosen.values().map(|holder| &holder.snapshot.project).min();
    let project = &project.cloned().ok_or_else(|| {
        Error::new(
            Code::NothingToDo,
            "None of those files is deleted any more.",
        )
    })?;
    let guard = WriteGuard::load(history)?;
    let of_project = chosen
        .iter()
        .filter(|(_, holder)| project.contains(&holder.snapshot.project));
    // A folder that comes back as a whole brings its repository.
    let above = chosen.keys().filter_map(AbsPath::parent);
    let mut gone = Vec::from_iter(BTreeSet::from_iter(
        above.flat_map(|folder| folder.ancestors()),
    ));
    gone.retain(|folder| is_whole && project.contains(folder) && !folder.to_path().exists());
    let git = gone_from(history, chosen.values(), &gone)?;
    let anchor = project.common_folder(
        of_project
            .filter(|(path, holder)| holder.is_trusted_for(path))
            .map(|(path, _)| path)
            .chain(&git.places),
    );
    let mut draft = Draft::new(history, &guard, &anchor, project)?;
    draft.warnings = warnings;
    draft.want_git(git)?;
    for (path, side) in restored {
        if let Some((holder, copy)) = chosen.remove(path).zip(side.copy()) {
            match guard.refusal_in_place(&holder.base_of(path), path) {
                Some(reason) => draft.skip(path, reason),
                None => draft.want_from(&holder, path, path, copy)?,
            }
        }
    }
    let origins = want_chosen(&mut draft, history, &guard, &chosen, |path| {
        anchor.contains(path).then(|| path.clone())
    })?;
    if is_whole {
        let holders = BTreeMap::from_iter(chosen.values().map(|holder| (holder.order(), holder)));
        for holder in holders.into_values() {
            draft.want_empty_folders_near_files(holder, |_| true);
        }
    }
    Ok(finish(draft, project, origins))
}

/// Wants each file at its `target`, along with the rest of any database that it is part of.
pub(super) fn want_chosen(
    draft: &mut Draft<'_>,
    history: &History,
    guard: &WriteGuard,
    chosen: &Chosen,
    target: impl Fn(&AbsPath) -> Option<AbsPath>,
) -> Result<Origins> {
    let mut by_snapshot = BTreeMap::<_, (&IndexedSnapshot, Vec<&AbsPath>)>::new();
    for (path, holder) in chosen {
        if is_superseded(chosen, path, holder) {
            draft.skip(path, Reason::NewerCopyInTheWay);
        } else {
            let key = (
                &holder.snapshot.project,
                &holder.snapshot.id,
                &holder.store.path,
            );
            by_snapshot
                .entry(key)
                .or_insert((holder, Vec::new()))
                .1
                .push(path);
        }
    }
    let mut origins = Origins::new();
    for (holder, paths) in by_snapshot.into_values() {
        let entries = sides_near(history, holder, &paths)?;
        let snapshot = &holder.snapshot;
        let companions: Vec<AbsPath> = paths
            .iter()
            .flat_map(|path| rest_of_database(path, &entries, &mut draft.contents))
            .collect();
        for path in paths.into_iter().chain(&companions) {
            history
                .events
                .progress(Phase::Comparing, origins.len(), Some(chosen.len()), || {
                    Some(path.clone())
                });
            let Some(target) = target(path) else {
                draft.skip(path, Reason::OtherProject);
                continue;
            };
            if origins.contains_key(&target) {
                continue;
            }
            let side = entries
                .get(path)
                .ok_or_else(|| not_in_snapshot(snapshot, path))?;
            origins.insert(
                target.clone(),
                FileOrigin::new(target.clone(), snapshot, side.grade()),
            );
            match (side, guard.refusal_in_place(&holder.base_of(path), path)) {
                (_, Some(reason)) => draft.skip(path, reason),
                (Side::Present(copy), _) => draft.want_from(holder, path, &target, copy)?,
                (side, _) => draft.skip(
                    path,
                    side.reason()
                        .map_or(Reason::DidNotExist, |why| Reason::Unavailable(why.into())),
                ),
            }
        }
    }
    Ok(origins)
}

/// The snapshot's entries for these paths and for their databases' other parts. For a few files this avoids listing the
/// whole tree.
fn sides_near(
    history: &History,
    holder: &IndexedSnapshot,
    paths: &[&AbsPath],
) -> Result<BTreeMap<AbsPath, Side>> {
    if paths.len() * 20 > holder.snapshot.files {
        return sides_of(history, holder);
    }
    let databases = paths
        .iter()
        .filter_map(|path| Some(path.parent()?.join(&database_of(&path.last_part()?))));
    let mut sides = BTreeMap::new();
    for part in databases.flat_map(|database| Vec::from_iter(sqlite::parts(&database))) {
        sides.extend(
            history
                .index
                .entry(holder, &part)?
                .map(|entry| (part, Side::stored(&holder.store, &entry))),
        );
    }
    Ok(sides)
}

/// Makes the plan. One that draws on many snapshots is always shown for review.
pub(super) fn finish(draft: Draft<'_>, origin: &AbsPath, mut origins: Origins) -> Plan {
    let mut plan = draft.into_plan(Action::Restore, origin, None);
    plan.preview.origins = plan
        .preview
        .write
        .iter()
        .filter_map(|path| origins.remove(path))
        .collect();
    // Each origin says so already.
    plan.preview
        .warnings
        .retain(|warning| !matches!(warning.reason, Reason::Approximate(_) | Reason::Rebuilt(_)));
    plan.preview.needs_review = true;
    plan
}

/// A path cannot be a file and a folder at once, so the newer of the two comes back.
fn is_superseded(chosen: &Chosen, path: &AbsPath, holder: &IndexedSnapshot) -> bool {
    let above = path
        .ancestors()
        .skip(1)
        .filter_map(|folder| chosen.get(&folder));
    let beneath = chosen
        .range(AbsPath::from_stored(&path.as_prefix())..)
        .take_while(|(other, _)| path.contains(other));
    above
        .chain(beneath.map(|(_, other)| other))
        .any(|other| other.snapshot.time > holder.snapshot.time)
}
