//! The files that are gone from the disk, grouped by the change that took them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use super::losses::with_causes;
use super::renames::was_renamed;
use crate::disk;
use crate::error::Result;
use crate::history::{FileSummary, History, list_files};
use crate::index::{Filter, Held};
use crate::model::{AbsPath, Change, ChangeKind, Fidelity, Grade, Method};

/// The lost files of one project that went together.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LostGroup {
    pub project: AbsPath,
    /// What took them, without its files. `None` for those whose deletion nothing recorded.
    pub change: Option<Change>,
    /// The first line of that change's prompt.
    pub prompt: Option<String>,
    /// When they went or, with no change, when the last of them was saved.
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub total: usize,
    /// How many of them have no exact copy.
    pub rebuilt: usize,
    pub approximate: usize,
    /// In the order of their paths. A query may ask for only the first few.
    pub files: Vec<FileSummary>,
}

fn taker_of(history: &History, path: &AbsPath) -> Result<Option<Change>> {
    let last = history.index.links_at(path)?.pop();
    // An edit whose result nobody saw did not delete its file just because that is gone now.
    let took_it = last.filter(|(change, link)| {
        link.after.held == Held::Absent
            || link.after.held.is_on_disk() && change.kind == ChangeKind::Command
    });
    Ok(took_it.map(|(change, _)| change))
}

/// The files that are gone, each with what took it, but for those that were renamed, or that only a transcript, git or the Trash has and that
/// do not look lost: most of those went on purpose.
pub(crate) fn lost_files(
    history: &History,
    filter: &Filter,
) -> Result<Vec<(FileSummary, Option<Change>)>> {
    let (found, copied): (Vec<_>, Vec<_>) = list_files(history, filter, true)?
        .into_iter()
        .partition(|file| file.is_found);
    let mut files = Vec::new();
    for file in copied {
        if !was_renamed(history, &file.path)? {
            let change = taker_of(history, &file.path)?;
            files.push((file, change));
        }
    }
    if found.is_empty() {
        return Ok(files);
    }
    let paths = Vec::from_iter(found.iter().map(|file| file.path.clone()));
    let lost = with_causes(history, &paths)?.into_iter();
    let mut best = HashMap::<_, _>::from_iter(
        lost.filter_map(|file| Some((file.path, (file.best?, file.cause)))),
    );
    for mut file in found {
        let Some((copy, cause)) = best.remove(&file.path) else {
            continue;
        };
        (file.grade, file.time) = (Grade::of(copy.provenance()), copy.time);
        file.snapshot = copy.holder.snapshot.id.clone();
        let is_in_project = disk::is_project(&file.project) || !file.project.to_path().exists();
        // People put things in the Trash all day.
        if cause.is_some() || !copy.is(Method::Trash) || is_in_project {
            files.push((file, cause));
        }
    }
    files.sort_by(|(a, _), (b, _)| (Reverse(a.time), &a.path).cmp(&(Reverse(b.time), &b.path)));
    Ok(files)
}

/// Newest first.
pub(crate) fn lost_groups(history: &History, filter: &Filter) -> Result<Vec<LostGroup>> {
    let mut groups = BTreeMap::<_, LostGroup>::new();
    for (file, change) in lost_files(history, filter)? {
        let project = change.as_ref().map_or(&file.project, |it| &it.project);
        let key = (project.clone(), change.as_ref().map(|it| it.id.clone()));
        let group = groups.entry(key).or_insert_with_key(|key| LostGroup {
            project: key.0.clone(),
            time: change.as_ref().map_or(file.time, |it| it.started),
            change,
            prompt: None,
            total: 0,
            rebuilt: 0,
            approximate: 0,
            files: Vec::new(),
        });
        group.total += 1;
        group.rebuilt += usize::from(file.grade.fidelity == Fidelity::Rebuilt);
        group.approximate += usize::from(file.grade.fidelity == Fidelity::Approximate);
        group.files.push(file);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    for group in &mut groups {
        group.files.sort_by(|a, b| a.path.cmp(&b.path));
        if let Some(prompt) = group.change.as_ref().and_then(|it| it.prompt.as_ref()) {
            group.prompt = history.index.change_title(prompt)?;
        }
    }
    groups.sort_by_key(|group| Reverse(group.time));
    Ok(groups)
}
