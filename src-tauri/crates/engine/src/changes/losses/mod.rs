//! Many files that a project has lost at once. `harm` judges each file, and this gathers them into losses.

mod copies;
mod elsewhere;
mod found;
mod harm;
mod harmless;
mod looks_lost;
mod loss;
mod sentence;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::list::load_rows;
use crate::config::protected_or_none;
use crate::error::Result;
use crate::history::{Gap, History, WriteGuard};
use crate::index::{ChangeRow, Held, IndexedSnapshot, Suspect, VersionRef};
use crate::model::{AbsPath, Change, ChangeKind, EntryState};
pub(crate) use copies::Wanted;
pub(crate) use elsewhere::drop_moved;
pub(crate) use found::with_causes;
use harm::{Harm, Judge, LONGEST_PAUSE, LostFile, walk_project};
pub(crate) use harmless::Harmless;
pub(crate) use looks_lost::looks_lost;
pub use loss::Loss;
use loss::{FEWEST, MANY};
pub use sentence::quoted_command;
use sentence::{Cause, agent_title, sentence};

pub(crate) const LOSS_REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

/// The files that one change lost, or that went with the project's folder.
struct Part {
    change: Option<Change>,
    ended: Timestamp,
    lost: Vec<LostFile>,
}

/// The losses that are younger than `age` and whose files are not back, newest first.
pub(crate) fn losses(
    history: &History,
    age: SignedDuration,
    only: Option<&AbsPath>,
    harmless: &Harmless,
) -> Result<Vec<Loss>> {
    let mut losses = recorded_losses(history, age, only, harmless)?;
    let since = history.context.now().checked_sub(age).unwrap_or_default();
    losses.extend(found::found_losses(history, since, only, &losses)?);
    losses.sort_by_key(|loss| Reverse(loss.time));
    Ok(losses)
}

/// The same, for only those that our own hooks, the recorder or a tool's whole snapshots show.
pub(crate) fn recorded_losses(
    history: &History,
    age: SignedDuration,
    only: Option<&AbsPath>,
    harmless: &Harmless,
) -> Result<Vec<Loss>> {
    let since = history.context.now().checked_sub(age).unwrap_or_default();
    let mut projects = BTreeMap::<AbsPath, Vec<Suspect>>::new();
    let mut suspects = history.index.suspects(since)?;
    harmless.acquit(&mut suspects, history.context.now());
    for suspect in suspects {
        projects
            .entry(suspect.project.clone())
            .or_default()
            .push(suspect);
    }
    let mut gone = protected_or_none(&history.context);
    gone.retain(|project| !project.to_path().exists());
    for project in &gone {
        projects.entry(project.clone()).or_default();
    }
    projects.retain(|project, _| only.is_none_or(|only| only == project));
    if projects.is_empty() {
        return Ok(Vec::new());
    }

    let guard = WriteGuard::load(history)?;
    let mut judge = Judge::new(history, &guard);
    let mut losses = Vec::new();
    for (project, mut suspects) in projects {
        let is_gone = !project.to_path().exists();
        let last = is_gone
            .then(|| last_checkpoint(history, &project))
            .transpose()?
            .flatten();
        // With the folder gone, nothing shows which of its earlier deletions were meant or were undone.
        if is_gone {
            let went = match &last {
                Some(last) if last.snapshot.files == 0 => last.snapshot.time,
                Some(_) if gone.contains(&project) => Gap::around(&project).latest,
                _ => Timestamp::MAX,
            };
            suspects.retain(|suspect| {
                suspect.is_open || went.duration_since(suspect.latest) <= LONGEST_PAUSE
            });
        }
        let mut events = events_in(history, &mut judge, harmless, &project, suspects)?;
        if let Some(last) = last.filter(|_| gone.contains(&project)) {
            add_gone_folder(history, &last, &mut events)?;
        }
        for parts in events {
            losses.extend(loss_of(history, &mut judge, &project, parts)?);
        }
    }
    losses.sort_by_key(|loss| Reverse(loss.time));
    Ok(losses)
}

/// Each event in which the project lost many files, as its parts, oldest first.
fn events_in(
    history: &History,
    judge: &mut Judge<'_>,
    harmless: &Harmless,
    project: &AbsPath,
    mut suspects: Vec<Suspect>,
) -> Result<Vec<Vec<Part>>> {
    let remaining = some_files(project);
    let is_many = |parts: &[Part]| {
        let lost = HashSet::<&AbsPath>::from_iter(
            parts
                .iter()
                .flat_map(|part| &part.lost)
                .map(|file| &file.path),
        );
        let spared = remaining.iter().filter(|path| !lost.contains(path)).count();
        lost.len() >= spared.clamp(FEWEST, MANY)
    };
    let fewest = (remaining.len() / 2).clamp(FEWEST, MANY);

    suspects.sort_by(|a, b| (&a.agent, a.prompt, a.started).cmp(&(&b.agent, b.prompt, b.started)));
    let is_one_run = |a: &Suspect, b: &Suspect| {
        (&a.agent, a.prompt) == (&b.agent, b.prompt)
            && b.started.duration_since(a.latest) <= LONGEST_PAUSE
    };
    // Only what could be many is loaded. An agent's small steps add up only by what they remove.
    let share = |suspect: &Suspect| {
        if suspect.agent.is_some() {
            suspect.removals
        } else {
            suspect.links
        }
    };
    let mut rows = Vec::new();
    for run in suspects.chunk_by(is_one_run) {
        let adds_up = run.iter().map(share).sum::<usize>() >= fewest;
        for suspect in run {
            if suspect.is_open || suspect.links >= fewest || (adds_up && share(suspect) > 0) {
                rows.extend(history.index.changes_with_id_prefix(&suspect.id)?);
            }
        }
    }

    // What ends at the disk may yet lose files, with nothing new recorded.
    let ends_at_disk = |row: &&ChangeRow| {
        !row.open_states.is_empty() || row.links.iter().any(|link| link.after.held.is_on_disk())
    };
    let open = HashSet::<String>::from_iter(
        rows.iter()
            .filter(ends_at_disk)
            .map(|row| row.change.id.clone()),
    );
    let mut events = Vec::<Vec<Part>>::new();
    let mut runs = Vec::<Vec<Part>>::new();
    // Commands that overlapped share their files.
    let mut counted = HashSet::new();
    for loaded in load_rows(history, rows)? {
        if loaded.change.undone {
            continue;
        }
        let mut lost = judge.lost_files(&loaded)?;
        if lost.is_empty() && !open.contains(&loaded.change.id) {
            harmless.note(&loaded.change.id, loaded.links.len(), history.context.now());
        }
        lost.retain(|file| counted.insert(file.path.clone()));
        let change = loaded.change;
        let continues = |last: &Part| {
            last.change
                .as_ref()
                .is_some_and(|last| (&last.agent, &last.prompt) == (&change.agent, &change.prompt))
                && change.started.duration_since(last.ended) <= LONGEST_PAUSE
        };
        let [continues, follows_event] = [&runs, &events].map(|all: &Vec<Vec<Part>>| {
            all.last()
                .and_then(|parts| parts.last())
                .is_some_and(continues)
        });
        let is_step = change.kind.is_step();
        let part = vec![Part {
            ended: change.ended.unwrap_or(change.started),
            change: Some(change),
            lost,
        }];
        match runs.last_mut() {
            _ if part[0].lost.is_empty() => {}
            _ if is_step && is_many(&part) => match events.last_mut() {
                // In a small project, each of a few small steps is many by itself.
                Some(event) if follows_event && part[0].lost.len() < MANY => event.extend(part),
                _ => events.push(part),
            },
            Some(run) if continues => run.extend(part),
            _ => runs.push(part),
        }
    }
    events.extend(runs.into_iter().filter(|run| is_many(run)));
    events.sort_by_key(|parts| parts[parts.len() - 1].ended);
    Ok(events)
}

/// The project's files, if it is small, and otherwise enough of them to show that it is not.
fn some_files(project: &AbsPath) -> Vec<AbsPath> {
    let files = walk_project(project).take(2 * MANY);
    files.map(|entry| AbsPath::new(entry.path())).collect()
}

fn last_checkpoint(history: &History, project: &AbsPath) -> Result<Option<IndexedSnapshot>> {
    let around = history
        .index
        .checkpoints_around(std::slice::from_ref(project), Timestamp::MAX)?;
    Ok(around
        .into_iter()
        .find(|found| found.snapshot.project == *project))
}

/// The recorder saves nothing of a folder that is gone, so what it lost is what its `last` checkpoint had.
fn add_gone_folder(
    history: &History,
    last: &IndexedSnapshot,
    events: &mut Vec<Vec<Part>>,
) -> Result<()> {
    let project = &last.snapshot.project;
    let time = Gap::around(project).latest.max(last.snapshot.time);
    let counted = HashSet::<&AbsPath>::from_iter(
        events
            .iter()
            .flatten()
            .flat_map(|part| &part.lost)
            .map(|file| &file.path),
    );
    let entries = history
        .index
        .entries(last)?
        .into_iter()
        .map(|indexed| indexed.entry);
    let lost = entries.filter_map(|entry| match entry.held {
        EntryState::Present(stored) if !counted.contains(&entry.path) => Some(LostFile {
            path: entry.path,
            version: VersionRef {
                snapshot: last.order(),
                held: Held::Stored {
                    size: stored.size,
                    hash: None,
                },
            },
            harm: Harm::Deleted,
            is_certain: true,
        }),
        _ => None,
    });
    let part = Part {
        change: None,
        ended: time,
        lost: lost.collect(),
    };
    let is_just_before =
        |parts: &[Part]| time.duration_since(parts[parts.len() - 1].ended) <= LONGEST_PAUSE;
    match events.last_mut() {
        _ if part.lost.is_empty() => {}
        Some(parts) if is_just_before(parts) => parts.push(part),
        _ => events.push(vec![part]),
    }
    Ok(())
}

fn loss_of(
    history: &History,
    judge: &mut Judge<'_>,
    project: &AbsPath,
    parts: Vec<Part>,
) -> Result<Option<Loss>> {
    let lost = Vec::from_iter(parts.iter().flat_map(|part| &part.lost).cloned());
    let (Some(first), Some(last)) = (lost.first(), parts.last()) else {
        return Ok(None);
    };
    let recorded = parts
        .iter()
        .filter_map(|part| Some((part.change.as_ref()?, part.lost.len())));
    let largest = recorded
        .clone()
        .max_by_key(|(_, files)| *files)
        .map(|(change, _)| change);
    let prompt_id = largest.and_then(|change| change.prompt.clone());
    let prompt = prompt_id
        .as_ref()
        .map(|id| history.index.change_title(id))
        .transpose()?
        .flatten();
    let has_many_changes = recorded.count() > 1;
    let cause = match largest {
        Some(change) if change.kind == ChangeKind::Command && !has_many_changes => {
            if lost.iter().any(|file| file.is_certain) {
                Cause::Command(&change.title)
            } else {
                Cause::DuringCommand(&change.title)
            }
        }
        Some(Change {
            agent: Some(agent), ..
        }) => Cause::Agent(agent_title(agent)),
        _ => Cause::Unknown,
    };
    let counts = [Harm::Deleted, Harm::Emptied, Harm::Discarded]
        .map(|harm| lost.iter().filter(|file| file.harm == harm).count());
    let snapshot = judge
        .versions
        .snapshot(first.version.snapshot)?
        .snapshot
        .id
        .clone();
    let mut loss = Loss {
        id: parts[0]
            .change
            .as_ref()
            .map_or(&snapshot, |change| &change.id)
            .clone(),
        project: project.clone(),
        time: last.ended,
        change: largest.map(|change| change.id.clone()),
        is_one_change: parts.iter().all(|part| part.change.is_some())
            && !has_many_changes
            && largest
                .is_some_and(|change| change.kind.is_step() || change.counts.total() == lost.len()),
        kind: largest.map_or(ChangeKind::Other, |change| change.kind),
        title: largest.map_or("Deleted the project's folder".into(), |change| {
            change.title.clone()
        }),
        agent: largest.and_then(|change| change.agent.clone()),
        prompt: prompt.clone(),
        files: lost.len(),
        deleted: counts[0],
        emptied: counts[1],
        discarded: counts[2],
        without_copy: lost
            .iter()
            .filter(|file| file.version.held == Held::Unavailable)
            .count(),
        is_found: false,
        rebuilt: 0,
        approximate: 0,
        snapshot,
        sentence: sentence(&cause, counts, project.name()),
        lost: Vec::new(),
    };
    // No one step is to blame, so it is their prompt that is shown.
    if let Some(title) = prompt.filter(|_| has_many_changes) {
        (loss.change, loss.kind, loss.title) = (prompt_id, ChangeKind::Prompt, title);
    }
    Ok(Some(Loss { lost, ..loss }))
}
