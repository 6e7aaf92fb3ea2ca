//! Planning the restore of files that each come from a snapshot of their own.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::from_snapshot::{rest_of_database, sides_of};
use super::{FileOrigin, Plan};
use crate::error::{Code, Error, Result};
use crate::history::{History, Side, not_in_snapshot};
use crate::index::{Filter, IndexedSnapshot};
use crate::model::{AbsPath, Action, Held, Phase, Remark, SnapshotRef};

type Chosen = BTreeMap<AbsPath, IndexedSnapshot>;

pub(super) fn plan(history: &History, files: &[(SnapshotRef, AbsPath)]) -> Result<Plan> {
    let mut chosen = Chosen::new();
    for (name, path) in files {
        // Not refreshed one by one, which would list a store once for each file. Every copy is read in full later.
        let gone = || Error::at(Code::NotFound, path, format!("The snapshot of {path} has been removed. Try again."));
        chosen.insert(path.clone(), history.look_up(name)?.ok_or_else(gone)?);
    }
    plan_chosen(history, &chosen, Vec::new())
}

/// The filter picks the files, and has no say in which copy of each comes back.
pub(super) fn undelete(history: &History, filter: &Filter) -> Result<Plan> {
    let (mut chosen, mut warnings) = (Chosen::new(), Vec::new());
    for file in history.files(filter, true)? {
        let holders = history.index.holders(&file.path)?.into_iter();
        let mut copies = holders.filter_map(|(holder, indexed, _)| match indexed.entry.held {
            Held::Present(stored) if holder.snapshot.project.contains(&file.path) => Some((holder, stored.size)),
            _ => None,
        });
        let Some((last, size)) = copies.next() else { continue };
        let fuller = copies.find(|(_, older_size)| size == 0 && *older_size > 0).map(|(holder, _)| holder);
        if fuller.is_some() {
            warnings.push(Remark::new(file.path.clone(), "its last copy is empty, so this is the one before"));
        }
        chosen.insert(file.path, fuller.unwrap_or(last));
    }
    plan_chosen(history, &chosen, warnings)
}

fn plan_chosen(history: &History, chosen: &Chosen, warnings: Vec<Remark>) -> Result<Plan> {
    // In this order, a project comes before those inside it.
    let project = chosen.values().map(|holder| &holder.snapshot.project).min();
    let project = project.ok_or_else(|| Error::new(Code::NothingToDo, "None of those files is deleted any more."))?;
    let fences = history.fences()?;
    let mut draft = Draft::new(history, &fences, project, project)?;
    draft.warnings = warnings;

    let mut by_snapshot = BTreeMap::<_, (&IndexedSnapshot, Vec<&AbsPath>)>::new();
    for (path, holder) in chosen {
        if is_superseded(chosen, path, holder) {
            draft.skip(path, "a newer copy has a file where this needs a folder, or a folder where this is a file");
        } else {
            let key = (&holder.snapshot.project, &holder.snapshot.id);
            by_snapshot.entry(key).or_insert((holder, Vec::new())).1.push(path);
        }
    }
    let mut origins = BTreeMap::new();
    for (holder, paths) in by_snapshot.into_values() {
        let (entries, snapshot) = (sides_of(history, holder)?, &holder.snapshot);
        let companions: Vec<AbsPath> =
            paths.iter().flat_map(|path| rest_of_database(path, &entries, &mut draft.contents)).collect();
        for path in paths.into_iter().chain(&companions) {
            history.progress(Phase::Comparing, origins.len(), Some(chosen.len()), || Some(path.clone()));
            if origins.insert(path.clone(), snapshot).is_some() {
                continue;
            }
            let side = entries.get(path).ok_or_else(|| not_in_snapshot(snapshot, path))?;
            match (side, fences.refusal_in_place(&snapshot.project, path)) {
                (_, Some(reason)) => draft.skip(path, reason),
                _ if !project.contains(path) => draft.skip(path, "it is in another project"),
                (Side::Present(copy), _) => draft.want_copy(path, copy)?,
                (side, _) => draft.skip(path, side.reason().unwrap_or("the file did not exist then")),
            }
        }
    }

    let mut plan = draft.into_plan(Action::Restore, project, None);
    let origin = |path: &AbsPath| {
        origins.get(path).map(|snapshot| FileOrigin {
            path: path.clone(),
            time: snapshot.time,
            title: snapshot.title.clone(),
        })
    };
    plan.preview.origins = plan.preview.write.iter().filter_map(origin).collect();
    plan.preview.needs_review = true;
    Ok(plan)
}

/// A path cannot be a file and a folder at once, so the newer of the two comes back.
fn is_superseded(chosen: &Chosen, path: &AbsPath, holder: &IndexedSnapshot) -> bool {
    let above = path.ancestors().skip(1).filter_map(|folder| chosen.get(&folder));
    let beneath = chosen.range(AbsPath::from_stored(path.as_prefix())..).take_while(|(other, _)| path.contains(other));
    above.chain(beneath.map(|(_, other)| other)).any(|other| other.snapshot.time > holder.snapshot.time)
}
