//! The files that are gone from the disk, grouped by the change that took them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::error::Result;
use crate::history::{FileSummary, History, list_files};
use crate::index::{Filter, Held};
use crate::model::{AbsPath, Change, ChangeKind};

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
    /// In the order of their paths. A query may ask for only the first few.
    pub files: Vec<FileSummary>,
}

/// Whether the last thing that happened at `path` is that its file was moved elsewhere.
pub(crate) fn was_renamed(history: &History, path: &AbsPath) -> Result<bool> {
    let renames = history.index.renames_from(path)?;
    let Some(moved) = renames.iter().map(|link| link.seen).max() else {
        return Ok(false);
    };
    let links = history.index.links_at(path)?;
    Ok(links.iter().all(|(_, link)| {
        link.seen <= moved || link.before.held == Held::Absent && link.after.held.is_on_disk()
    }))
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

/// Newest first.
pub(crate) fn lost_groups(history: &History, filter: &Filter) -> Result<Vec<LostGroup>> {
    let mut groups = BTreeMap::<_, LostGroup>::new();
    for file in list_files(history, filter, true)? {
        if was_renamed(history, &file.path)? {
            continue;
        }
        let change = taker_of(history, &file.path)?;
        let project = change.as_ref().map_or(&file.project, |it| &it.project);
        let key = (project.clone(), change.as_ref().map(|it| it.id.clone()));
        let group = groups.entry(key).or_insert_with_key(|key| LostGroup {
            project: key.0.clone(),
            time: change.as_ref().map_or(file.time, |it| it.started),
            change,
            prompt: None,
            total: 0,
            files: Vec::new(),
        });
        group.total += 1;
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
