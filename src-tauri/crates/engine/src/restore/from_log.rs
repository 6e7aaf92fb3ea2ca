//! Undo, redo and recovery. Each is another restore, whose wanted states come from the restore log.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::databases::database_of;
use super::draft::Draft;
use super::with_git::plan_git;
use super::{Plan, from_tables};
use crate::error::{Code, Error, Result};
use crate::history::{History, WriteGuard, is_settings_subject};
use crate::model::{AbsPath, Action, Phase, Reason, RelPath, Remark, Step};
use crate::vault::{Logged, Vault, VaultWriteLock};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LoggedRestore {
    pub number: i64,
    pub action: Action,
    pub subject: String,
    pub project: AbsPath,
    /// The snapshot that holds what it replaced.
    pub pre_restore: Option<String>,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub finished: bool,
    /// A later one has reversed or finished it.
    pub settled: bool,
}

/// What undo and redo would reverse next, and what waits to be settled.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct UndoState {
    pub undo: Option<LoggedRestore>,
    pub redo: Option<LoggedRestore>,
    /// In any project, newest first.
    pub interrupted: Vec<LoggedRestore>,
}

impl From<&Logged> for LoggedRestore {
    fn from(
        Logged {
            number,
            restore,
            finished,
            followed,
        }: &Logged,
    ) -> Self {
        Self {
            number: *number,
            action: restore.action,
            subject: restore.subject.clone(),
            project: restore.project.clone(),
            pre_restore: restore.pre_restore.clone(),
            time: restore.time,
            finished: *finished,
            settled: *followed,
        }
    }
}

/// Never waits. While a restore is running it returns nothing, because a running restore looks like an interrupted one.
pub(crate) fn interrupted(history: &History) -> Result<Vec<LoggedRestore>> {
    let Some(vault) = Vault::open_existing(&history.context.vault_path())? else {
        return Ok(Vec::new());
    };
    let log = VaultWriteLock::if_idle(&history.context.vault_path(), || vault.restores())?
        .unwrap_or_default();
    Ok(log
        .iter()
        .filter(|logged| logged.is_interrupted())
        .map(Into::into)
        .collect())
}

/// Newest first. Waits for a running restore.
pub(crate) fn log(history: &History) -> Result<Vec<LoggedRestore>> {
    let Some(vault) = Vault::open_existing(&history.context.vault_path())? else {
        return Ok(Vec::new());
    };
    Ok(
        VaultWriteLock::when_idle(&history.context.vault_path(), || vault.restores())?
            .iter()
            .map(Into::into)
            .collect(),
    )
}

/// Among the restores that touched `project` or came from its snapshots; among all of them if it is `None`.
/// Those that installed or removed a hook count only `with_settings`.
pub(crate) fn undo_state(
    history: &History,
    project: Option<&AbsPath>,
    with_settings: bool,
) -> Result<UndoState> {
    let Some(vault) = Vault::open_existing(&history.context.vault_path())? else {
        return Ok(UndoState::default());
    };
    let log = VaultWriteLock::when_idle(&history.context.vault_path(), || vault.restores())?;
    let concerns = |logged: &Logged| -> Result<bool> {
        if !with_settings && is_settings_subject(&logged.restore.subject) {
            return Ok(false);
        }
        let (Some(project), restore) = (project, &logged.restore) else {
            return Ok(true);
        };
        Ok(project.contains(&restore.origin)
            || project.contains(&restore.project)
            || (restore.anchor.contains(project)
                && vault
                    .steps(logged.number)?
                    .iter()
                    .any(|step| project.contains(&restore.anchor.join(step.path())))))
    };
    let interrupted = log
        .iter()
        .filter(|logged| logged.is_interrupted())
        .map(Into::into)
        .collect();
    let mut state = UndoState {
        interrupted,
        ..UndoState::default()
    };
    // As in an editor, a new restore ends what could be redone.
    let mut may_redo = true;
    for logged in &log {
        if state.undo.is_some() && (state.redo.is_some() || !may_redo) {
            break;
        }
        if concerns(logged)? {
            let slot = if logged.restore.action == Action::Undo {
                may_redo.then_some(&mut state.redo)
            } else {
                Some(&mut state.undo)
            };
            if let Some(slot) = slot.filter(|_| !logged.followed) {
                slot.get_or_insert_with(|| logged.into());
            }
            may_redo &= logged.restore.action != Action::Restore;
        }
    }
    Ok(state)
}

pub(super) fn already_settled() -> Error {
    Error::new(
        Code::NothingToDo,
        "That restore has been undone, settled or pruned. The timeline has the snapshots that remain.",
    )
}

pub(super) fn reverse(history: &History, number: i64) -> Result<Plan> {
    let (vault, earlier, steps) = load(history, number)?;
    let action = if earlier.restore.action == Action::Undo {
        Action::Redo
    } else {
        Action::Undo
    };
    let wanted = steps.iter().map(Step::reversed);
    let mut plan = plan(history, &vault, &earlier, action, wanted.collect())?;
    if let Some(Remark { path, reason }) = plan
        .preview
        .skipped
        .first()
        .filter(|_| plan.steps.is_empty() && earlier.finished)
    {
        let saved = earlier
            .restore
            .pre_restore
            .map(|id| format!(" What was there before is in snapshot {id}."));
        let message = format!(
            "Cannot put {path} back: {reason}. Nothing was changed.{}",
            saved.unwrap_or_default()
        );
        return Err(Error::at(Code::Refused, path, message));
    }

    let hindered = plan
        .preview
        .skipped
        .iter()
        .filter(|remark| remark.reason != Reason::EditedSinceInterruption);
    let hindered: Vec<RelPath> = hindered
        .filter_map(|remark| remark.path.relative_to(&earlier.restore.anchor))
        .collect();
    let folders: HashSet<RelPath> = hindered.iter().flat_map(RelPath::folders).collect();
    let units: HashSet<RelPath> = hindered.iter().map(database_of).collect();
    let is_hindered =
        |step: &Step| folders.contains(step.path()) || units.contains(&database_of(step.path()));
    plan.remainder = steps.into_iter().filter(is_hindered).collect();
    Ok(plan)
}

pub(super) fn finish(history: &History, number: i64) -> Result<Plan> {
    let (vault, earlier, steps) = load(history, number)?;
    if earlier.finished {
        return Err(already_settled());
    }
    plan(history, &vault, &earlier, earlier.restore.action, steps)
}

fn load(history: &History, number: i64) -> Result<(Vault, Logged, Vec<Step>)> {
    let vault = Vault::open_existing(&history.context.vault_path())?.ok_or_else(already_settled)?;
    let log = VaultWriteLock::when_idle(&history.context.vault_path(), || vault.restores())?;
    let earlier = log
        .into_iter()
        .find(|logged| logged.number == number && !logged.followed)
        .ok_or_else(already_settled)?;
    let steps = vault.steps(number)?;
    Ok((vault, earlier, steps))
}

/// Wants each step's `after`, and expects to find its `before`.
fn plan(
    history: &History,
    vault: &Vault,
    earlier: &Logged,
    action: Action,
    wanted: Vec<Step>,
) -> Result<Plan> {
    let guard = WriteGuard::load(history)?;
    let restore = &earlier.restore;
    let mut draft = Draft::new(history, &guard, &restore.anchor, &restore.project)?;
    for (done, step) in wanted.iter().enumerate() {
        let path = restore.anchor.join(step.path());
        history
            .events
            .progress(Phase::Comparing, done, Some(wanted.len()), || {
                Some(path.clone())
            });
        match step {
            Step::File(step) => draft.want_logged(&path, step, vault, !earlier.finished)?,
            Step::Rows(step) => from_tables::want_logged(&mut draft, history, vault, &path, step)?,
            Step::Git(_) => {}
        }
    }
    let in_git = Vec::from_iter(wanted.iter().filter_map(Step::as_git).cloned());
    if !in_git.is_empty() {
        let git = plan_git(history, &restore.project, |git, _| {
            git.replay(earlier, &in_git)
        })?;
        draft.want_git(git)?;
    }
    if !restore.project.to_path().exists() && !draft.steps.is_empty() {
        let reason = Reason::FolderMadeAgain;
        draft
            .warnings
            .push(Remark::new(restore.project.clone(), reason));
    }
    let mut plan = draft.into_plan(action, &restore.origin, Some(earlier.clone()));

    // Reversing a recovery must cover every file, not only those that the interruption happened to leave over.
    if !earlier.finished {
        let rebased = |step: Step| {
            restore
                .anchor
                .join(step.path())
                .relative_to(&plan.anchor)
                .map(|path| step.with_path(path))
        };
        let all = plan
            .steps
            .iter()
            .cloned()
            .chain(wanted.into_iter().filter_map(rebased));
        plan.logged = Some(
            all.map(|step| (step.path().clone(), step))
                .collect::<BTreeMap<_, _>>()
                .into_values()
                .collect(),
        );
    }
    Ok(plan)
}
