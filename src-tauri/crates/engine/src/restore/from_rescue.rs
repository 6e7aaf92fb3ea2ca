//! Planning the return of everything in a folder that looks lost, each file from its best copy.

use super::destination::destination;
use super::draft::Draft;
use super::from_files::{Chosen, finish, want_chosen};
use super::with_git::gone_from;
use super::{Basis, Destination, Plan, RescueRequest};
use crate::changes::{LOSS_REMEMBERED_FOR, Wanted, drop_moved, looks_lost, recorded_losses};
use crate::error::Result;
use crate::history::{History, WriteGuard};
use crate::model::{Reason, Remark};

pub(super) fn plan(history: &History, request: &RescueRequest) -> Result<Plan> {
    let folder = &request.folder;
    let recorded = recorded_losses(history, LOSS_REMEMBERED_FOR, None, &Default::default())?;
    let mut wanted = Wanted {
        is_exact_only: request.is_exact_only,
        ..Wanted::default()
    };
    wanted.named.extend(
        recorded
            .into_iter()
            .flat_map(|loss| loss.lost)
            .map(|file| file.path),
    );
    wanted.named.extend(request.paths.iter().flatten().cloned());
    let paths = match &request.paths {
        Some(paths) => paths.clone(),
        None => history.index.paths_beneath(folder)?,
    };
    let mut lost = looks_lost(history, &paths, &wanted)?;
    if request.paths.is_none() {
        drop_moved(history, folder, &mut lost)?;
    }

    let is_in_place = request.destination == Destination::InPlace;
    let is_one_file = matches!(&paths[..], [only] if only == folder);
    let top = folder
        .parent()
        .filter(|_| is_one_file)
        .unwrap_or_else(|| folder.clone());
    let (target, _) = destination(&request.destination, &top)?;
    let chosen = Chosen::from_iter(
        lost.iter()
            .filter_map(|file| Some((file.path.clone(), file.best.as_ref()?.holder.clone()))),
    );
    let gone = Vec::from_iter(
        (is_in_place && request.paths.is_none() && !top.to_path().exists()).then(|| top.clone()),
    );
    let git = gone_from(history, chosen.values(), &gone)?;
    let in_place = chosen.keys().filter(|_| is_in_place).chain(&git.places);
    let guard = WriteGuard::load(history)?;
    let mut draft = Draft::new(history, &guard, &target.common_folder(in_place), &target)?;
    draft.want_git(git)?;
    let place = |path: &crate::model::AbsPath| {
        path.rebased(&top, &target)
            .or_else(|| is_in_place.then(|| path.clone()))
    };
    let mut origins = want_chosen(&mut draft, history, &guard, &chosen, place)?;
    for file in &lost {
        match (
            &file.best,
            place(&file.path).and_then(|path| origins.get_mut(&path)),
        ) {
            (Some(best), Some(origin)) => {
                (origin.time, origin.may_be_older) = (best.time, file.has_newer)
            }
            (Some(_), None) => {}
            (None, _) => draft.skip(
                &file.path,
                if file.has_guess {
                    Reason::OnlyApproximate
                } else {
                    Reason::NoCopy
                },
            ),
        }
    }
    let git_dir = top.child(".git");
    if request.paths.is_none()
        && paths
            .iter()
            .filter(|path| git_dir.contains(path))
            .any(|path| path.name().starts_with("staged-"))
    {
        draft
            .left
            .push(Remark::new(git_dir, Reason::HasUnnamedWork));
    }
    let mut plan = finish(draft, &top, origins);
    plan.preview.basis = Some(Basis::Rescue);
    Ok(plan)
}
