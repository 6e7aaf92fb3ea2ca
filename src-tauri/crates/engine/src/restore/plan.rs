//! A plan, and the preview of it that the user is shown.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::history::ContentRef;
use crate::model::{
    AbsPath, Action, ChangeKind, Content, Grade, NextStep, RefChange, Remark, Snapshot, State, Step,
};
use crate::sqlite::tables::TableChange;
use crate::vault::Logged;

/// A restore, worked out in full and not yet begun.
pub struct Plan {
    pub(super) preview: Preview,
    /// What the steps are relative to: the project or, if that is gone, the closest folder above it.
    pub(super) anchor: AbsPath,
    /// The project whose snapshot is restored.
    pub(super) origin: AbsPath,
    /// In the order of their paths, so a folder comes before what is in it.
    pub(super) steps: Vec<Step>,
    /// What an undo will reverse, where that is more than `steps`.
    pub(super) logged: Option<Vec<Step>>,
    /// Where to get each new content that the vault may lack.
    pub(super) copies: HashMap<Content, ContentRef>,
    /// The restore that this one reverses or finishes.
    pub(super) follows: Option<Logged>,
    /// The steps of `follows` that cannot be reversed just now. They stay in the log, to be reversed next.
    pub(super) remainder: Vec<Step>,
    /// The title of its pre-restore snapshot, where that is not the usual one.
    pub(super) title: Option<String>,
    /// The ids of the changes that count as undone once it is applied.
    pub(super) reverts: Vec<String>,
}

impl Plan {
    pub fn preview(&self) -> &Preview {
        &self.preview
    }
}

/// What a plan would do.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Preview {
    /// The plan's id. It is the same for as long as the plan is.
    pub plan: String,
    pub action: Action,
    /// "src/cart.js", "3 files".
    pub subject: String,
    /// What is restored; `None` for an undo, redo or recovery, or where each file has its own.
    pub snapshot: Option<Snapshot>,
    pub origins: Vec<FileOrigin>,
    pub basis: Option<Basis>,
    /// The folder that is written to.
    pub project: AbsPath,
    /// The files and links that are written.
    pub write: Vec<AbsPath>,
    /// The paths in `write` at which there is no file now.
    pub create: Vec<AbsPath>,
    pub delete: Vec<AbsPath>,
    pub create_folders: Vec<AbsPath>,
    pub delete_folders: Vec<AbsPath>,
    /// The folders that are there already, and get their permissions back.
    pub chmod_folders: Vec<AbsPath>,
    /// What was asked for, and cannot be done.
    pub skipped: Vec<Remark>,
    /// What differs from the snapshot, and is left as it is on purpose.
    pub left: Vec<Remark>,
    pub warnings: Vec<Remark>,
    /// The paths that have changed since the user last saw them: since the diff was drawn, or since the restore that is being undone.
    pub changed: Vec<AbsPath>,
    /// What changes within databases.
    pub tables: Vec<TableChange>,
    /// What changes in git's own folders.
    pub refs: Vec<RefChange>,
    /// A revert's conflicts. The plan cannot be applied until each has a choice.
    pub conflicts: Vec<Conflict>,
    /// For a revert, a patch from each text file as it is to what it would become. Long patches are left out.
    pub patches: Vec<PlanPatch>,
    /// Whether to show the plan even where a click would otherwise apply it at once.
    pub needs_review: bool,
}

/// A place where the change that is being reverted was edited again later.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Conflict {
    /// It stays the same for as long as both sides do.
    pub id: String,
    pub path: AbsPath,
    /// The line in the file on disk, counted from 1. `None` if the conflict is over the whole file.
    pub line: Option<usize>,
    /// The text from before the change. This and `now` are cut short with "…" if they are long.
    pub old: String,
    pub now: String,
    pub choice: Option<Choice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Old,
    Now,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PlanPatch {
    pub path: AbsPath,
    /// Its hunks.
    pub patch: String,
}

/// The snapshot that one file of a plan comes from.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileOrigin {
    pub path: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub title: String,
    pub snapshot: String,
    /// The kind of store.
    pub store: String,
    /// It is the last version up to the time that was asked for, and the file may have changed after it.
    pub may_be_older: bool,
    #[serde(flatten)]
    pub grade: Grade,
}

impl FileOrigin {
    pub(super) fn new(
        path: AbsPath,
        Snapshot {
            id,
            store,
            time,
            title,
            ..
        }: &Snapshot,
        grade: Grade,
    ) -> Self {
        Self {
            path,
            time: *time,
            title: title.clone(),
            snapshot: id.clone(),
            store: store.clone(),
            may_be_older: false,
            grade,
        }
    }
}

/// What a plan goes back to, where that is not one snapshot.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Basis {
    Time {
        #[cfg_attr(test, ts(type = "string"))]
        time: Timestamp,
    },
    /// The last known version of each file.
    Latest,
    /// The best copy of each file that looks lost.
    Rescue,
    Prompt {
        text: Option<String>,
    },
    /// Only the change that followed the snapshot is reverted. If `prompt` is set, all of that prompt's changes are.
    NextVersion {
        prompt: Option<String>,
    },
    /// This change is undone.
    Change {
        id: String,
        kind: ChangeKind,
        title: String,
    },
}

impl Preview {
    /// Fails if a conflict has no side chosen.
    pub fn ensure_settled(&self) -> Result<()> {
        let open: Vec<&Conflict> = self
            .conflicts
            .iter()
            .filter(|conflict| conflict.choice.is_none())
            .collect();
        let Some(first) = open.first() else {
            return Ok(());
        };
        let place = |Conflict { path, line, .. }: &&Conflict| {
            format!(
                "{}{}",
                path.shown_from(&self.project),
                line.map(|line| format!(":{line}")).unwrap_or_default()
            )
        };
        let message = format!(
            "Later edits conflict with the revert at {}, so nothing was written.",
            Vec::from_iter(open.iter().map(place)).join(", ")
        );
        Err(Error::at(Code::Conflict, &first.path, message).then(NextStep::SettleConflicts))
    }

    /// Whether it would leave every file, folder and ref as it is.
    pub fn is_empty(&self) -> bool {
        [
            &self.write,
            &self.delete,
            &self.create_folders,
            &self.delete_folders,
            &self.chmod_folders,
        ]
        .iter()
        .all(|paths| paths.is_empty())
            && self.refs.is_empty()
    }

    pub(super) fn list(&mut self, path: AbsPath, before: &State, after: &State) {
        let mut add_if = |condition: bool, list: fn(&mut Self) -> &mut Vec<AbsPath>| {
            if condition {
                list(self).push(path.clone());
            }
        };
        let was_file = before.content().is_some();
        let is_file = after.content().is_some();
        add_if(is_file, |preview| &mut preview.write);
        add_if(is_file && !was_file, |preview| &mut preview.create);
        add_if(was_file && !is_file, |preview| &mut preview.delete);
        let (was_folder, is_folder) = (before.is_folder(), after.is_folder());
        add_if(is_folder && !was_folder, |preview| {
            &mut preview.create_folders
        });
        add_if(was_folder && !is_folder, |preview| {
            &mut preview.delete_folders
        });
        add_if(was_folder && is_folder, |preview| {
            &mut preview.chmod_folders
        });
    }
}
