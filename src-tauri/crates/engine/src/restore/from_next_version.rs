//! Planning the revert of whatever was done right after a snapshot, or for that snapshot's prompt.

use super::draft::Draft;
use super::from_snapshot::sides_of;
use super::merge::Merger;
use super::plan::{Basis, Plan};
use super::purge::{self, Extras};
use super::request::RevertRequest;
use crate::error::Result;
use crate::history::{
    Alteration, Covered, History, WriteGuard, alterations_after, alterations_for_prompt, disk_side,
};
use crate::model::{Reason, Remark};

pub(super) fn plan(history: &History, request: &RevertRequest) -> Result<Plan> {
    let snapshot = history.index.resolve(&request.snapshot)?;
    let guard = WriteGuard::load(history)?;
    let stores = if request.prompt {
        alterations_for_prompt(history, &request.snapshot, &request.paths, &guard)?
    } else {
        vec![alterations_after(
            history,
            &snapshot,
            &request.paths,
            &guard,
        )?]
    };
    let project = &snapshot.snapshot.project;
    let placed = stores.iter().flat_map(|(holder, files)| {
        files
            .iter()
            .map(|file| &file.path)
            .filter(|path| holder.is_trusted_for(path))
    });
    let draft = Draft::new(history, &guard, &project.common_folder(placed), project)?;
    let mut merger = Merger::new(draft, &request.choices, request.on_conflict);
    for (holder, files) in stores.iter().filter(|_| !snapshot.snapshot.note) {
        let mut to_delete = Vec::new();
        for Alteration {
            path,
            before,
            after,
        } in files
        {
            if let Some(reason) = guard.refusal_in_place(&holder.base_of(path), path) {
                merger.draft.skip(path, reason);
                continue;
            }
            let now = disk_side(history, holder, path, &mut merger.draft.contents)?;
            let mut found = merger.found(now.clone());
            let sides = [
                before.clone(),
                after.clone().unwrap_or_else(|| now.clone()),
                now,
            ];
            let Some(result) = merger.undo(path, &mut found, sides) else {
                continue;
            };
            if after.is_none() {
                merger
                    .draft
                    .warnings
                    .push(Remark::new(path.clone(), Reason::LaterEditsGoToo));
            }
            merger.show(path, &found, &result);
            match result.copy() {
                Some(copy) => merger.want(
                    path,
                    &found,
                    copy,
                    copy.is_stored().then_some((holder, path)),
                )?,
                None => to_delete.push(path.clone()),
            }
        }
        if !to_delete.is_empty() {
            let covered = Covered::new(history, holder, &guard);
            let entries = sides_of(history, holder)?;
            purge::settle_extras(
                &mut merger.draft,
                history,
                &covered,
                project,
                &entries,
                &to_delete,
                Extras::Purge,
            )?;
        }
    }
    let mut plan = merger.into_plan(project);
    let preview = &mut plan.preview;
    let prompt = snapshot.snapshot.label.clone().filter(|_| request.prompt);
    preview.snapshot = Some(snapshot.snapshot);
    preview.basis = Some(Basis::NextVersion { prompt });
    preview.needs_review = true;
    Ok(plan)
}
