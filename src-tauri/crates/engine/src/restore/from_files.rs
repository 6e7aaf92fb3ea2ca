//! Planning the restore of files that each come from a snapshot of their own.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::from_snapshot::{rest_of_database, sides_of};
use super::{FileOrigin, Plan};
use crate::error::{Code, Error, Result};
use crate::history::{History, Side, not_in_snapshot};
use crate::model::{AbsPath, Action, Phase, SnapshotRef};

pub(super) fn plan(history: &History, files: &[(SnapshotRef, AbsPath)]) -> Result<Plan> {
    let mut by_snapshot = BTreeMap::<(&AbsPath, &String), Vec<&AbsPath>>::new();
    for (SnapshotRef { id, project }, path) in files {
        by_snapshot.entry((project, id)).or_default().push(path);
    }
    // In this order, a project comes before those inside it.
    let project = by_snapshot.keys().next().map(|(project, _)| *project);
    let project = project.ok_or_else(|| Error::new(Code::NothingToDo, "There are no files to restore."))?;
    let fences = history.fences()?;
    let (mut draft, mut origins) = (Draft::new(history, &fences, project, project)?, BTreeMap::new());

    for ((holder, id), paths) in by_snapshot {
        // Not refreshed one by one, which would list a store once for each file. Every copy is read in full below.
        let Some(snapshot) = history.look_up(&SnapshotRef::new(id, holder.clone()))? else {
            paths.into_iter().for_each(|path| draft.skip(path, "its snapshot has been removed"));
            continue;
        };
        let entries = sides_of(history, &snapshot)?;
        let companions: Vec<AbsPath> =
            paths.iter().flat_map(|path| rest_of_database(path, &entries, &mut draft.contents)).collect();
        for path in paths.into_iter().chain(&companions) {
            history.progress(Phase::Comparing, origins.len(), Some(files.len()), || Some(path.clone()));
            if origins.insert(path.clone(), snapshot.snapshot.clone()).is_some() {
                continue;
            }
            let refusal = fences.refusal_in_place(&snapshot.snapshot.project, path);
            match (entries.get(path).ok_or_else(|| not_in_snapshot(&snapshot.snapshot, path))?, refusal) {
                (_, Some(reason)) => draft.skip(path, reason),
                _ if !project.contains(path) => draft.skip(path, "it is in another project"),
                (Side::Present(copy), _) => draft.want_copy(path, copy)?,
                (side, _) => draft.skip(path, side.reason().unwrap_or("the file did not exist then")),
            }
        }
    }

    let mut plan = draft.into_plan(Action::Restore, project, None);
    let origin = |path: &AbsPath| {
        origins.remove(path).map(|snapshot| FileOrigin {
            path: path.clone(),
            time: snapshot.time,
            title: snapshot.title,
        })
    };
    plan.preview.origins = plan.preview.write.iter().filter_map(origin).collect();
    plan.preview.needs_review = true;
    Ok(plan)
}
