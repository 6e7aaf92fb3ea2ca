//! The losses that nothing of ours recorded, and that a transcript, git or the Trash shows.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;

use super::copies::{LooksLost, Wanted};
use super::harm::{Harm, LostFile, walk_project};
use super::looks_lost::looks_lost;
use super::loss::{FEWEST, Loss, MANY};
use super::sentence::{Cause, agent_title, sentence};
use crate::error::Result;
use crate::history::History;
use crate::index::{Held, VersionRef};
use crate::model::{AbsPath, Change, ChangeKind, DROPPED_STASH, Fidelity, Grade, Method, is_among};
use crate::shell;

/// Those of `paths` that look lost. What git has lost is put down to the first command after it that drops such things.
pub(crate) fn with_causes(history: &History, paths: &[AbsPath]) -> Result<Vec<LooksLost>> {
    let mut lost = looks_lost(history, paths, &Wanted::default())?;
    let unexplained = lost.iter_mut().filter(|file| file.cause.is_none());
    let from_git = unexplained.filter_map(|file| {
        let best = file
            .best
            .as_ref()
            .filter(|best| best.is(Method::LostCommit) || best.is(Method::GuessedPath))?;
        Some((best, &mut file.cause))
    });
    let from_git = Vec::from_iter(from_git);
    let Some(since) = from_git.iter().map(|(best, _)| best.time).min() else {
        return Ok(lost);
    };
    let commands = history.index.risky_steps(since)?;
    for (best, cause) in from_git {
        let snapshot = &best.holder.snapshot;
        let words = if snapshot.title.starts_with(DROPPED_STASH) {
            "drop clear"
        } else {
            "-D reset"
        };
        let could_drop = |change: &&Change| {
            change.project.overlaps(&snapshot.project)
                && change.ended >= Some(best.time)
                && shell::discards(&change.title)
                && change
                    .title
                    .split([' ', ';'])
                    .any(|word| is_among(words, word))
        };
        let droppers = commands.iter().map(|(change, _)| change).filter(could_drop);
        *cause = droppers.min_by_key(|change| change.started).cloned();
    }
    Ok(lost)
}

/// The losses from `since` on, without the files of those that are `known`.
pub(super) fn found_losses(
    history: &History,
    since: Timestamp,
    only: Option<&AbsPath>,
    known: &[Loss],
) -> Result<Vec<Loss>> {
    let mut commands = history.index.risky_steps(since)?;
    commands.retain(|(change, removals)| {
        only.is_none_or(|only| *only == change.project)
            && (*removals > 0 || shell::discards(&change.title))
    });
    let counted = HashSet::<&AbsPath>::from_iter(
        known
            .iter()
            .flat_map(|loss| &loss.lost)
            .map(|file| &file.path),
    );
    let mut losses = Vec::new();
    let mut seen = HashSet::new();
    for project in BTreeSet::from_iter(commands.iter().map(|(change, _)| &change.project)) {
        let mut paths = history.index.found_beneath(project)?;
        paths.retain(|path| !counted.contains(path) && seen.insert(path.clone()));
        let mut by_cause = BTreeMap::<String, (Change, Vec<LooksLost>)>::new();
        for mut file in with_causes(history, &paths)? {
            let cause = file.cause.take();
            if let Some(cause) =
                cause.filter(|cause| cause.started >= since && cause.agent.is_some())
            {
                by_cause
                    .entry(cause.id.clone())
                    .or_insert((cause, Vec::new()))
                    .1
                    .push(file);
            }
        }
        let spared = LazyCell::new(|| walk_project(project).take(MANY).count());
        for (cause, files) in by_cause.into_values() {
            if files.len() >= (*spared).clamp(FEWEST, MANY)
                || !project.to_path().exists()
                || shell::discards(&cause.title)
            {
                losses.push(loss_of(history, cause, &files)?);
            }
        }
    }
    Ok(losses)
}

fn loss_of(history: &History, cause: Change, files: &[LooksLost]) -> Result<Loss> {
    let counts = [Harm::Deleted, Harm::Emptied, Harm::Discarded]
        .map(|harm| files.iter().filter(|file| file.harm == harm).count());
    let graded = |fidelity| {
        files
            .iter()
            .filter(|file| {
                file.best
                    .as_ref()
                    .is_some_and(|best| Grade::of(best.provenance()).fidelity == fidelity)
            })
            .count()
    };
    let who = match cause.kind {
        ChangeKind::Command => Cause::Command(&cause.title),
        _ => Cause::Agent(agent_title(cause.agent.as_deref().unwrap_or_default())),
    };
    let lost = files.iter().map(|file| LostFile {
        path: file.path.clone(),
        version: VersionRef {
            snapshot: file.named_by.order(),
            held: Held::Unavailable,
        },
        harm: file.harm,
        is_certain: true,
    });
    Ok(Loss {
        id: cause.id.clone(),
        time: cause.ended.unwrap_or(cause.started),
        is_one_change: false,
        is_found: true,
        kind: cause.kind,
        prompt: cause
            .prompt
            .as_ref()
            .map(|id| history.index.change_title(id))
            .transpose()?
            .flatten(),
        files: files.len(),
        deleted: counts[0],
        emptied: counts[1],
        discarded: counts[2],
        without_copy: files.iter().filter(|file| file.best.is_none()).count(),
        rebuilt: graded(Fidelity::Rebuilt),
        approximate: graded(Fidelity::Approximate),
        snapshot: files[0].named_by.snapshot.id.clone(),
        sentence: sentence(&who, counts, cause.project.name()),
        lost: lost.collect(),
        change: Some(cause.id),
        project: cause.project,
        title: cause.title,
        agent: cause.agent,
    })
}
