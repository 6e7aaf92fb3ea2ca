//! How a project's last checkpoint used the budget for ignored and large files.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::config::project_budget;
use crate::git::Inclusion;
use crate::history::{History, selection_of};
use crate::model::{AbsPath, Entry, EntryState, Unavailability};
use crate::save::LARGE_FILE;

/// More files than this in one folder are named by that folder.
const MOST_NAMED_IN_FOLDER: usize = 3;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Budget {
    /// In bytes, for each project. 0 saves no ignored folders and no large files.
    pub limit: u64,
    /// It may be above the limit, since what a command names is saved anyway.
    pub used: u64,
    /// What did not fit, the largest first.
    pub unfit: Vec<Unfit>,
}

/// A file, or some of the files in a folder.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Unfit {
    pub path: AbsPath,
    pub files: usize,
    /// As they are on disk now.
    pub bytes: u64,
}

pub(super) fn is_unfit(entry: &Entry) -> bool {
    matches!(&entry.held, EntryState::Unavailable { reason, .. }
        if *reason == Unavailability::OverBudget || reason.as_str() == Unavailability::LARGE_AND_OVER_BUDGET)
}

impl Budget {
    /// `entries` are those of a checkpoint of `project`.
    pub(super) fn of(history: &History, project: &AbsPath, entries: &[Entry]) -> Self {
        let selection = selection_of(history, project);
        let mut used = 0;
        let mut by_folder = BTreeMap::<AbsPath, Vec<Unfit>>::new();
        for entry @ Entry { path, held, .. } in entries {
            if let EntryState::Present(stored) = held {
                let counts = stored.size > LARGE_FILE
                    || selection.of_file(path, || stored.size) == Inclusion::Ignored;
                used += if counts { stored.size } else { 0 };
            } else if is_unfit(entry) {
                let folders = path.ancestors().skip(1);
                let ignored = folders
                    .take_while(|folder| folder != project && selection.is_ignored_folder(folder));
                let folder = ignored.last().unwrap_or_else(|| path.clone());
                let bytes = path
                    .to_path()
                    .symlink_metadata()
                    .map_or(0, |found| found.len());
                by_folder.entry(folder).or_default().push(Unfit {
                    path: path.clone(),
                    files: 1,
                    bytes,
                });
            }
        }
        let mut unfit = Vec::new();
        for (path, files) in by_folder {
            if files.len() <= MOST_NAMED_IN_FOLDER {
                unfit.extend(files);
            } else {
                let bytes = files.iter().map(|file| file.bytes).sum();
                unfit.push(Unfit {
                    path,
                    files: files.len(),
                    bytes,
                });
            }
        }
        unfit.sort_by_key(|unfit| std::cmp::Reverse(unfit.bytes));
        Self {
            limit: project_budget(&history.context),
            used,
            unfit,
        }
    }
}
