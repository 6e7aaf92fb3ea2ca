//! Planning the return of files and folders to some time.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;

use super::draft::Draft;
use super::from_files::{Chosen, finish, want_chosen};
use super::from_snapshot::{destination, sides_of};
use super::purge::Extras;
use super::{Basis, Destination, Plan, TimeRequest, purge};
use crate::disk::{Kind, Stat, Tree};
use crate::error::{Code, Error, Result};
use crate::history::{Covered, Fences, History, Side, Then};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Coverage, Remark};

pub(super) fn plan(history: &History, request: &TimeRequest) -> Result<Plan> {
    let is_in_place = request.destination == Destination::InPlace;
    if request.purge && !is_in_place {
        return Err(Error::new(Code::Usage, "A purge works only in place. Restore into an empty folder instead."));
    }
    let now = history.context.now();
    if request.time.is_some_and(|time| time > now) {
        return Err(Error::new(Code::Usage, "That time has not come yet. Choose one in the past."));
    }
    let files = history.files_at(&request.paths, request.time.unwrap_or(Timestamp::MAX))?;
    if let Some(name) = request.paths.iter().find(|name| !files.iter().any(|then| name.contains(&then.path))) {
        let message = format!("No store has a copy of anything at {name}. Check the path, or run `backtrail scan`.");
        return Err(Error::at(Code::NotFound, name, message));
    }
    let (project, fences) = (project_of(&files)?, history.fences()?);
    let (folder, new_name) = destination(&request.destination, &project)?;
    if new_name.is_some() {
        return Err(Error::new(Code::Usage, "Files from some time are restored in place, or into a folder."));
    }
    let anchor = if is_in_place { project.common_folder(files.iter().map(|then| &then.path)) } else { folder.clone() };
    let mut draft = Draft::new(history, &fences, &anchor, &folder)?;
    let target = |path: &AbsPath| match is_in_place {
        true => Some(path.clone()),
        false => path.relative_to(&project).or_else(|| path.last_part()).map(|place| folder.join(&place)),
    };

    if is_in_place && request.time.is_some() {
        draft.left.extend(without_history(history, &fences, &files, &request.paths));
    }
    let (mut chosen, mut older, mut absent) = (Chosen::new(), HashSet::new(), Vec::new());
    for Then { path, holder, side, may_be_older, passed_over } in files {
        let on_disk = stat(&draft.tree, &path).filter(|stat| is_in_place && stat.kind != Kind::Folder);
        // A file that has not been written since beats a copy that may be older, though its folder may have been swapped.
        let is_untouched = on_disk.is_some_and(|stat| {
            request.time.is_none_or(|time| {
                Timestamp::try_from(stat.changed.max(stat.modified)).is_ok_and(|changed| changed <= time)
            })
        });
        match side {
            _ if is_untouched && (may_be_older || side.copy().is_none()) => {
                if request.time.is_some() && history.differs_from_disk(&holder, &path, &side, &mut draft.contents)? {
                    draft
                        .left
                        .push(Remark::new(path, "it has not been written since then, and its last copy is older"));
                }
            }
            Side::Present(_) => {
                let warning = passed_over.map(|reason| format!("a closer version is unavailable: {reason}"));
                draft.warnings.extend(target(&path).zip(warning).map(|(path, warning)| Remark::new(path, warning)));
                older.extend(target(&path).filter(|_| may_be_older));
                chosen.insert(path, holder);
            }
            Side::Absent(_) if on_disk.is_none() => {}
            Side::Absent(_) if may_be_older || !request.purge => {
                let reason = if may_be_older { "it may not have existed then" } else { "it did not exist then" };
                draft.left.push(Remark::new(path, reason));
            }
            Side::Absent(_) => absent.push((path, holder)),
            Side::Unknown(reason) if !request.paths.contains(&path) && request.time.is_some() => {
                draft.left.extend(on_disk.map(|_| Remark::new(path, reason)));
            }
            side => draft.skip(&path, side.reason().unwrap_or_default()),
        }
    }
    let mut origins = want_chosen(&mut draft, history, &fences, &chosen, target)?;
    origins.values_mut().for_each(|origin| origin.may_be_older = older.contains(&origin.path));
    purge_absent(&mut draft, history, &fences, absent)?;
    let mut plan = finish(draft, &project, origins);
    plan.preview.basis = Some(request.time.map_or(Basis::Latest, |time| Basis::Time { time }));
    Ok(plan)
}

/// What is on disk and in no store, as far as a snapshot of the whole tree would have listed it.
fn without_history(history: &History, fences: &Fences, files: &[Then], names: &[AbsPath]) -> Vec<Remark> {
    let known: HashSet<&AbsPath> = files.iter().map(|then| &then.path).collect();
    let whole = files
        .iter()
        .map(|then| &then.holder)
        .filter(|holder| holder.coverage != Coverage::Files)
        .max_by_key(|holder| holder.snapshot.time);
    let found = whole.map(|holder| Covered::new(history, holder, fences).on_disk(names).0).unwrap_or_default();
    let unknown = found.into_iter().filter(|(path, kind)| *kind != Kind::Folder && !known.contains(path));
    unknown.map(|(path, _)| Remark::new(path, "no store has ever had it, so nothing says when it was added")).collect()
}

fn stat(tree: &Tree, path: &AbsPath) -> Option<Stat> {
    tree.stat(&path.relative_to(tree.path())?).ok()?
}

/// The closest folder that holds the project of every file.
fn project_of(files: &[Then]) -> Result<AbsPath> {
    let bases: Vec<AbsPath> = files.iter().map(|then| then.holder.base_of(&then.path)).collect();
    let shared =
        bases.first().and_then(|first| first.ancestors().find(|folder| bases.iter().all(|base| folder.contains(base))));
    shared.ok_or_else(|| Error::new(Code::Usage, "Name some files or folders, all on one disk."))
}

/// Each goes by the rules of the snapshot that shows it was not there.
fn purge_absent(
    draft: &mut Draft<'_>,
    history: &History,
    fences: &Fences,
    absent: Vec<(AbsPath, IndexedSnapshot)>,
) -> Result<()> {
    let mut by_snapshot = BTreeMap::<_, (IndexedSnapshot, Vec<AbsPath>)>::new();
    for (path, holder) in absent {
        by_snapshot.entry((holder.store.path.clone(), holder.key.clone())).or_insert((holder, Vec::new())).1.push(path);
    }
    by_snapshot.values().try_for_each(|(holder, paths)| {
        let (covered, entries) = (Covered::new(history, holder, fences), sides_of(history, holder)?);
        purge::settle_extras(draft, history, &covered, &holder.snapshot.project, &entries, paths, Extras::Purge)
    })
}
