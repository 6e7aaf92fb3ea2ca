//! Planning the return of just the files that one prompt changed.

use std::collections::HashSet;

use super::draft::Draft;
use super::from_files::{Chosen, finish, want_chosen};
use super::from_snapshot::sides_of;
use super::purge::{self, Extras};
use super::{Basis, Plan};
use crate::error::Result;
use crate::history::{
    Covered, History, PromptChanges, Side, WriteGuard, differs_from_disk, prompt_changes,
};
use crate::model::{Reason, Remark, SnapshotRef};

pub(super) fn plan(history: &History, name: &SnapshotRef, is_purge: bool) -> Result<Plan> {
    let stores = prompt_changes(history, name)?;
    let guard = WriteGuard::load(history)?;
    let project = &history.index.resolve(name)?.snapshot.project;
    let placed = stores.iter().flat_map(|changes| {
        changes
            .paths
            .iter()
            .filter(|path| changes.before.is_trusted_for(path))
    });
    let mut draft = Draft::new(history, &guard, &project.common_folder(placed), project)?;

    let mut chosen = Chosen::new();
    let mut seen = HashSet::new();
    for PromptChanges {
        before,
        paths,
        is_partial,
        ..
    } in &stores
    {
        let covered = Covered::new(history, before, &guard);
        let entries = sides_of(history, before)?;
        let held = paths.iter().filter(|path| {
            before.has_looked_at(path)
                && covered.store_around(path, &[]).is_none()
                && seen.insert(*path)
        });
        let (held, created): (Vec<_>, Vec<_>) = held.cloned().partition(|path| {
            entries
                .get(path)
                .is_some_and(|side| !matches!(side, Side::Absent(_)))
        });
        chosen.extend(held.into_iter().map(|path| (path, before.clone())));
        if !created.is_empty() {
            let extras = if is_purge {
                Extras::Purge
            } else {
                Extras::Leave(Reason::CreatedByPrompt)
            };
            purge::settle_extras(
                &mut draft, history, &covered, project, &entries, &created, extras,
            )?;
        }
        for (path, side) in entries.iter().filter(|(path, _)| {
            *is_partial
                && stores
                    .iter()
                    .all(|any| any.paths.binary_search(path).is_err())
        }) {
            if differs_from_disk(history, before, path, side, &mut draft.contents)? {
                let reason = Reason::ChangedByUnknown;
                draft.left.push(Remark::new(path.clone(), reason));
            }
        }
    }
    let origins = want_chosen(&mut draft, history, &guard, &chosen, |path| {
        Some(path.clone())
    })?;
    if stores.iter().any(|changes| changes.is_partial) {
        let reason = Reason::PromptRecordIncomplete;
        draft.warnings.push(Remark::new(project.clone(), reason));
    }
    let mut plan = finish(draft, project, origins);
    plan.preview.basis = Some(Basis::Prompt {
        text: stores.iter().find_map(|changes| changes.text.clone()),
    });
    Ok(plan)
}
