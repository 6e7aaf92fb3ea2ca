//! The git half of undoing a change.

use std::collections::{HashMap, HashSet};

use super::git::{GitPlan, StuckCheckout};
use super::request::UndoRequest;
use super::ticks::Tick;
use super::with_git::plan_git;
use crate::changes::{Loaded, Versions};
use crate::error::Result;
use crate::history::{Contents, History, WriteGuard, is_named};
use crate::index::Link;
use crate::model::{AbsPath, Step};

fn is_wanted(loaded: &Loaded, request: &UndoRequest) -> bool {
    let steps = loaded.steps.iter().chain([loaded]);
    let mut refs = steps.flat_map(|step| &step.change.refs);
    let is_asked_for = request.files.is_none() || request.with_refs == Some(true);
    request.agents_project.is_none()
        && request.with_refs != Some(false)
        && is_asked_for
        && refs.any(|moved| is_named(&request.paths, &moved.repository))
}

/// Also returns the files that changed only because a `HEAD` moved, where that move stays.
pub(super) fn undo_in_git(
    history: &History,
    guard: &WriteGuard,
    loaded: &Loaded,
    request: &UndoRequest,
    ticks: &HashMap<AbsPath, Tick<'_>>,
) -> Result<(GitPlan, HashSet<AbsPath>)> {
    let change = &loaded.change;
    let mut with_head = HashSet::new();
    if let Some(failure) = loaded.git_failure.as_ref().filter(|_| request.is_whole()) {
        return Err(failure.clone());
    } else if !is_wanted(loaded, request) {
        return Ok((GitPlan::default(), with_head));
    }
    let is_unticked = |link: &Link| match ticks.get(&link.path) {
        Some(Tick::Whole) => false,
        Some(Tick::IfCertain) => !link.is_ticked,
        Some(Tick::Hunks(_)) | None => true,
    };
    let is_meant = request.with_uncertain || request.with_refs == Some(true);
    let plan = plan_git(history, &change.project, |git, vault| {
        if let Some(number) = change.restore {
            let steps = vault.steps(number)?;
            let reversed = steps.iter().map(Step::reversed);
            let reversed = Vec::from_iter(reversed.filter_map(|step| step.as_git().cloned()));
            for logged in vault
                .restores()?
                .iter()
                .filter(|logged| logged.number == number)
            {
                git.replay(logged, &reversed)?;
            }
        }
        let steps = loaded.steps.iter().rev();
        for step in steps
            .filter(|step| change.undone || !step.change.undone)
            .chain([loaded])
        {
            for edit in &step.git {
                let stuck = git.undo_step(edit, is_meant, step.links.iter().any(is_unticked))?;
                if !stuck.is_empty() && !request.with_uncertain {
                    with_head.extend(moved_with(history, guard, &stuck, &step.links)?);
                }
            }
        }
        Ok(())
    })?;
    with_head.retain(|path| !request.paths.contains(path));
    Ok((plan, with_head))
}

fn moved_with(
    history: &History,
    guard: &WriteGuard,
    stuck: &[StuckCheckout],
    links: &[Link],
) -> Result<Vec<AbsPath>> {
    let mut versions = Versions::new(history);
    let mut contents = Contents::new(history, guard);
    let mut paths = Vec::new();
    for link in links {
        let mut before = versions.side(&link.path, &link.before, &mut contents)?;
        let mut after = versions.side(&link.path, &link.after, &mut contents)?;
        let bytes = [&mut before, &mut after].map(|side| contents.load(side));
        let sides = bytes.each_ref().map(Option::as_deref);
        if sides != [None, None]
            && stuck
                .iter()
                .any(|checkout| checkout.explains(&link.path, sides))
        {
            paths.push(link.path.clone());
        }
    }
    Ok(paths)
}
