//! Planning the restore of a snapshot, or of some paths in it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::databases::database_of;
use super::destination::destination;
use super::draft::Draft;
use super::purge::Extras;
use super::with_git::missing_from;
use super::{Destination, Plan, RestoreRequest, equal, from_tables, purge};
use crate::error::{Code, Error, Result};
use crate::history::{
    Contents, Covered, History, Side, WriteGuard, captures_in, differs_from_disk, ensure_available,
    is_named, meant_by, named_with, not_in_snapshot, refused_entries,
};
use crate::index::{IndexedSnapshot, discover};
use crate::model::NextStep;
use crate::model::{AbsPath, Action, Phase, Reason, Remark, Step};
use crate::sqlite;
use crate::sqlite::Header;

pub(super) fn plan(history: &History, request: &RestoreRequest) -> Result<Plan> {
    let is_in_place = request.destination == Destination::InPlace;
    if request.purge && !is_in_place {
        return Err(Error::new(
            Code::Usage,
            "A purge works only in place. Restore into an empty folder instead.",
        ));
    }
    let snapshot = history.index.resolve_to_restore(&request.snapshot)?;
    let guard = WriteGuard::load(history)?;
    let project = &snapshot.snapshot.project;
    let covered = Covered::new(history, &snapshot, &guard);
    ensure_available(&snapshot.snapshot)?;
    let entries = sides_of(history, &snapshot)?;

    if let Some(note) = entries
        .keys()
        .next()
        .filter(|_| snapshot.snapshot.note && is_in_place)
    {
        let message =
            "This is a note, and not a version of any file, so there is nothing to restore.";
        return Err(Error::at(Code::Refused, note, message).then(NextStep::ReadNote));
    }
    let (folder, new_name) = destination(&request.destination, project)?;
    let is_placed = |path: &&AbsPath| {
        is_in_place && snapshot.is_trusted_for(path) && is_named(&request.paths, path)
    };
    let whole = [project.clone()];
    let git_folders = match &request.paths[..] {
        _ if !is_in_place || request.is_for_agent => &[][..],
        [] => &whole,
        paths => paths,
    };
    let git = missing_from(history, &snapshot, git_folders, false)?;
    let anchor = folder.common_folder(
        entries
            .keys()
            .filter(is_placed)
            .filter(|path| *path != project)
            .chain(&git.places),
    );
    let mut draft = Draft::new(history, &guard, &anchor, &folder)?;
    let git_places = git.places.clone();
    draft.want_git(git)?;
    // Each name with the rest of its database. Under a new name only one file can be saved.
    let mut groups = Vec::new();
    for path in &request.paths {
        let mut group = match new_name {
            None => [
                named_with(history, path)?,
                rest_of_database(path, &entries, &mut draft.contents),
            ]
            .concat(),
            Some(_) if entries.contains_key(path) => Vec::new(),
            Some(_) => vec![meant_by(history, path)?],
        };
        group.retain(|part| entries.contains_key(part));
        group.insert(0, path.clone());
        groups.push(group);
    }
    let names = groups.concat();
    let mut chosen: Vec<(&AbsPath, &Side)> = entries
        .iter()
        .filter(|(path, _)| is_named(&names, path))
        .collect();
    let mut stores = BTreeSet::new();
    chosen.retain(|(path, _)| {
        covered
            .store_around(path, &names)
            .map(|store| stores.insert(store))
            .is_none()
    });
    draft.left.extend(
        stores
            .into_iter()
            .map(|store| Remark::new(store, Reason::IsStore)),
    );
    let mut folders = draft.saved_folders.of(&snapshot);
    folders.retain(|saved, _| new_name.is_none() && is_named(&names, saved));
    let is_matched = |name: &AbsPath| {
        chosen.iter().any(|(path, _)| name.contains(path))
            || folders.contains_key(name)
            || git_places.iter().any(|place| name.contains(place))
            || (request.purge
                && covered.includes(name)
                && name.to_path().symlink_metadata().is_ok())
    };
    if let Some(group) = groups.iter().find(|group| !group.iter().any(is_matched)) {
        return Err(not_in_snapshot(&snapshot.snapshot, &group[0]));
    }
    if new_name.is_some() && chosen.len() != 1 {
        return Err(Error::new(
            Code::Usage,
            "Only one file can be saved under a new name. Restore several into a folder.",
        ));
    }

    for (path, side) in chosen.extract_if(.., |(path, _)| !snapshot.has_looked_at(path)) {
        let reason = Reason::NotInSnapshotsFolder;
        if request
            .paths
            .iter()
            .any(|name| !snapshot.has_looked_within(name) && name.contains(path))
        {
            draft.skip(path, reason);
        } else if differs_from_disk(history, &snapshot, path, side, &mut draft.contents)? {
            draft.left.push(Remark::new(path.clone(), reason));
        }
    }
    for (database, ..) in captures_in(history, &snapshot, &mut draft.contents)? {
        let may_go = is_in_place
            && guard
                .refusal_in_place(&snapshot.base_of(&database), &database)
                .is_none();
        if may_go
            && chosen.iter().any(|(path, _)| **path == database)
            && from_tables::want_captured(&mut draft, history, &snapshot, &database, request.purge)?
        {
            chosen.retain(|(path, _)| !sqlite::parts(&database).any(|part| part == **path));
            draft.by_table.insert(database);
        }
    }
    if is_in_place {
        chosen = equal::without_equal(&draft.tree, chosen);
    }
    let mut targets = HashSet::new();
    for (done, (path, side)) in chosen.iter().enumerate() {
        history
            .events
            .progress(Phase::Comparing, done, Some(chosen.len()), || {
                Some((*path).clone())
            });
        // Only the name is kept of a file whose place in the project is not known.
        let inside = path
            .relative_to(project)
            .filter(|_| !snapshot.store.path.contains(path) && !snapshot.snapshot.note);
        let place = new_name
            .clone()
            .or(inside)
            .or_else(|| path.last_part().filter(|_| !is_in_place));
        let Some(target) = place
            .map(|place| folder.join(&place))
            .or_else(|| snapshot.is_trusted_for(path).then(|| (*path).clone()))
        else {
            draft.skip(path, Reason::OutsideProject);
            continue;
        };
        if snapshot.snapshot.note {
            ensure_note_may_go(path, &target)?;
        }
        match side {
            Side::Present(_) if !targets.insert(target.clone()) => {
                draft.skip(path, Reason::DuplicateName)
            }
            Side::Present(copy) => draft.want_from(&snapshot, path, &target, copy)?,
            // An ignored file that was too much to save, and is still there, is no more missed than one that rules left out.
            _ if side.is_over_budget()
                && is_in_place
                && !names.contains(path)
                && path.to_path().exists() => {}
            Side::Unavailable { reason, .. } => {
                draft.skip(&target, Reason::Unavailable(reason.clone()))
            }
            _ => {}
        }
    }
    if request.paths.is_empty() {
        draft.skipped.extend(refused_entries(history, &snapshot)?);
    }
    if let Some(Remark { path, reason }) = draft
        .skipped
        .first()
        .filter(|_| request.purge && draft.has_failed_to_read && draft.steps.is_empty())
    {
        let message = format!(
            "Cannot restore {path}: {reason}. A purge would only delete, so nothing was changed. Try again, or choose another snapshot."
        );
        return Err(Error::at(Code::Unavailable, path, message));
    }
    if is_in_place {
        let extras = if request.purge {
            Extras::Purge
        } else {
            Extras::Leave(Reason::NotInSnapshot)
        };
        purge::settle_extras(
            &mut draft, history, &covered, project, &entries, &names, extras,
        )?;
    }

    for (saved, mode) in folders {
        if is_in_place {
            draft.want_folder_mode(&saved, mode);
        }
        let target = match saved.relative_to(project) {
            Some(name) => folder.join(&name),
            None if is_in_place => saved.clone(),
            None => continue,
        };
        draft.note_folder_modes(&snapshot, &saved, &target);
        draft.want_folder(&target, mode);
    }

    if request.is_for_agent {
        draft.withhold_secrets()?;
    }
    let mut plan = draft.into_plan(Action::Restore, project, None);
    plan.preview.snapshot = Some(snapshot.snapshot.clone());
    if let (Some(shown), [path]) = (&request.shown, &request.paths[..])
        && plan.steps.iter().filter_map(Step::as_file).any(|step| {
            plan.anchor.join(&step.path) == *path && step.before.fingerprint() != *shown
        })
    {
        plan.preview.changed.push(path.clone());
        plan.preview.needs_review = true;
    }
    Ok(plan)
}

/// Refuses to save a note over a file or into the memory folder. Its tool would take it for the current memory, and a
/// note lacks the goals and decisions that a memory file holds.
fn ensure_note_may_go(note: &AbsPath, target: &AbsPath) -> Result<()> {
    let is_among_memory =
        |store: AbsPath| store.parent().is_some_and(|memory| memory.contains(target));
    if target.to_path().symlink_metadata().is_ok()
        || note
            .ancestors()
            .filter(|part| discover::store_named(part).is_some())
            .any(is_among_memory)
    {
        let message = format!(
            "A note is never written over a file, or among its tool's own. Choose another name than {target}."
        );
        return Err(Error::at(Code::Refused, target, message));
    }
    Ok(())
}

pub(super) fn sides_of(
    history: &History,
    snapshot: &IndexedSnapshot,
) -> Result<BTreeMap<AbsPath, Side>> {
    let entries = history.index.entries(snapshot)?.into_iter();
    Ok(entries
        .map(|indexed| {
            (
                indexed.entry.path.clone(),
                Side::stored(&snapshot.store, &indexed),
            )
        })
        .collect())
}

/// The other parts of the database that `path` belongs to, if it does.
pub(super) fn rest_of_database(
    path: &AbsPath,
    entries: &BTreeMap<AbsPath, Side>,
    contents: &mut Contents<'_>,
) -> Vec<AbsPath> {
    let Some((folder, name)) = path.parent().zip(path.last_part()) else {
        return Vec::new();
    };
    let database = folder.join(&database_of(&name));
    let mut parts: Vec<AbsPath> = sqlite::parts(&database)
        .skip(1)
        .filter(|part| entries.contains_key(part))
        .collect();
    let mut header = Header::default();
    let is_database = match entries.get(&database) {
        _ if parts.is_empty() => false,
        Some(Side::Present(copy))
            if parts
                .iter()
                .any(|part| sqlite::could_be_encrypted(part.as_str(), copy.size)) =>
        {
            true
        }
        Some(Side::Present(copy)) => {
            contents.read(copy, &mut header).is_err() || header.is_sqlite()
        }
        side => side.is_some(),
    };
    parts.push(database);
    if is_database { parts } else { Vec::new() }
}
