//! Applying a plan: lock, save, write, and settle the log whichever way it went.

use std::collections::HashMap;
use std::io;

use serde::Serialize;

use super::from_log::already_settled;
use super::git::remove_stale_locks;
use super::write::{self, Stopped};
use super::{Plan, Preview};
use crate::disk::Tree;
use crate::error::{Code, Error, Result};
use crate::history::{ContentRef, Contents, History, WriteGuard};
use crate::model::NextStep;
use crate::model::{
    AbsPath, Action, AttributesByPath, Digest, RefChange, Remark, State, Step, StepAttributes,
};
use crate::save::{self, Saved, Steps};
use crate::sqlite::TempDatabase;
use crate::sqlite::tables::TableChange;
use crate::vault::{
    RestoreRow, Transaction, Vault, VaultWriteLock, VaultWriter, mark_passed_over, mark_reverted,
};

/// What a restore did.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Report {
    /// The snapshot that holds what was replaced.
    pub pre_restore: Option<String>,
    pub written: Vec<AbsPath>,
    pub deleted: Vec<AbsPath>,
    /// The folders that were made, removed or given their permissions back.
    pub folders: Vec<AbsPath>,
    pub skipped: Vec<Remark>,
    pub left: Vec<Remark>,
    pub warnings: Vec<Remark>,
    pub tables: Vec<TableChange>,
    pub refs: Vec<RefChange>,
    pub action: Action,
    pub subject: String,
    /// Its number in the restore log; `None` if there was nothing to do.
    pub restore: Option<i64>,
}

impl Report {
    fn new(preview: &Preview, saved: Option<&Saved>) -> Self {
        Self {
            pre_restore: saved.and_then(|saved| saved.restore().pre_restore.clone()),
            written: preview.write.clone(),
            deleted: preview.delete.clone(),
            folders: [
                &preview.create_folders[..],
                &preview.delete_folders,
                &preview.chmod_folders,
            ]
            .concat(),
            skipped: preview.skipped.clone(),
            left: preview.left.clone(),
            warnings: preview.warnings.clone(),
            tables: preview.tables.clone(),
            refs: preview.refs.clone(),
            action: preview.action,
            subject: preview.subject.clone(),
            restore: saved.map(Saved::number),
        }
    }
}

pub(crate) fn apply(history: &History, plan: &Plan) -> Result<Report> {
    plan.preview.ensure_settled()?;
    if plan.steps.is_empty() && plan.follows.is_none() {
        if let Some(change) = plan.reverts.first() {
            let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
            VaultWriter::open(&lock)?
                .transaction(|transaction| mark_passed_over(transaction, change))?;
        }
        return Ok(Report::new(&plan.preview, None));
    }
    let untouched = |error: Error| Error {
        message: format!("{} Nothing was changed.", error.message),
        ..error
    };
    let lock = VaultWriteLock::acquire(&history.context.vault_path()).map_err(untouched)?;
    let vault = VaultWriter::open(&lock).map_err(untouched)?;
    let _restoring = lock.begin_restore().map_err(untouched)?;
    let (tree, saved) = prepare(history, &vault, plan).map_err(untouched)?;

    let outcome = match write::carry_out(history, &vault, &tree, &saved) {
        Ok(()) => vault
            .transaction(|transaction| settle(transaction, plan, &saved))
            .map_err(interrupted),
        Err(Stopped {
            error,
            left_no_trace: true,
        }) if vault
            .transaction(|transaction| transaction.withdraw(saved.number()))
            .is_ok() =>
        {
            Err(untouched(error))
        }
        Err(Stopped { error, .. }) => Err(interrupted(error)),
    };
    outcome.map(|()| Report::new(&plan.preview, Some(&saved)))
}

fn settle(transaction: &Transaction<'_>, plan: &Plan, saved: &Saved) -> Result<()> {
    if let Some(earlier) = plan.follows.as_ref().filter(|_| !plan.remainder.is_empty()) {
        // The remainder is not logged as a `Restore`, because a new restore clears the redo stack.
        let action = if earlier.restore.action == Action::Undo {
            Action::Undo
        } else {
            Action::Redo
        };
        let id = Digest::new("remainder", &saved.restore().id).finish();
        let rest = RestoreRow {
            id,
            action,
            follows: None,
            ..earlier.restore.clone()
        };
        let attributes = transaction.attributes(earlier.number)?;
        transaction.mark_finished(transaction.log_restore(
            &rest,
            &plan.remainder,
            &attributes,
        )?)?;
    }
    mark_reverted(transaction, saved.number(), &plan.reverts)?;
    transaction.mark_finished(saved.number())
}

fn interrupted(error: Error) -> Error {
    let message = format!(
        "{} Every file is whole, and what was replaced is saved, but the restore stopped part way.",
        error.message
    );
    Error {
        code: Code::Interrupted,
        message,
        ..error
    }
    .then(NextStep::Recover)
}

fn prepare(history: &History, vault: &VaultWriter<'_>, plan: &Plan) -> Result<(Tree, Saved)> {
    let tree = Tree::open_nearest(&plan.anchor, &history.hashes)
        .map_err(|error| Error::io("open", &plan.anchor, &error))?;
    if *tree.path() != plan.anchor {
        return Err(save::changed(&plan.anchor));
    }
    let last = check_log(vault, plan)?;
    if let Some(stopped) = plan.follows.as_ref().filter(|earlier| !earlier.finished) {
        let mut writer = history.context.writer(&tree);
        let steps = vault.steps(stopped.number)?;
        remove_stale_locks(&tree, &mut writer, &stopped.restore, &steps)?;
        for path in steps
            .iter()
            .map(|step| stopped.restore.anchor.join(step.path()))
        {
            let discarded = path
                .relative_to(tree.path())
                .map_or(Ok(()), |path| writer.discard(&path, &stopped.restore.id));
            discarded
                .map_err(|error| Error::io("remove the temporary file beside", &path, &error))?;
        }
    }

    let preview = &plan.preview;
    let time = vault.time_for_next(history.context.now())?;
    let restore = RestoreRow {
        id: Digest::new("restore", &preview.plan)
            .add(time.as_nanosecond().to_le_bytes())
            .add(last.to_le_bytes())
            .finish(),
        action: preview.action,
        time,
        subject: preview.subject.clone(),
        anchor: plan.anchor.clone(),
        project: preview.project.clone(),
        origin: plan.origin.clone(),
        pre_restore: None,
        follows: plan.follows.as_ref().map(|earlier| earlier.number),
    };
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut to_take = plan.steps.clone();
    let mut images = HashMap::new();
    for step in &mut to_take {
        let Step::Rows(step) = step else { continue };
        let path = tree.path().join(&step.path);
        let stat = tree
            .stat(&step.path)
            .map_err(|error| save::cannot_save(&path, &error))?;
        let mode = stat.ok_or_else(|| save::changed(&path))?.mode;
        let image = TempDatabase::of_live(&path, &history.context.cache_dir)?;
        let content = image
            .read(&mut io::sink())
            .map_err(|error| save::cannot_save(&path, &error))?;
        step.copy = Some(State::File { content, mode });
        images.insert(content, ContentRef::of_temp_database(image, None));
    }
    let logged = plan.logged.as_ref().unwrap_or(&to_take);
    let is_finish = plan
        .follows
        .as_ref()
        .is_some_and(|earlier| earlier.restore.action == preview.action);
    let mut attributes = logged_attributes(vault, plan, is_finish)?;
    for (path, found) in
        save::attributes_on_disk(history, &guard, &tree, &preview.project, &to_take)
    {
        attributes.entry(path).or_default().before = Some(found);
    }
    let steps = Steps {
        to_take: &to_take,
        to_log: logged,
        to_snapshot: if is_finish { logged } else { &to_take },
        title: plan.title.as_ref(),
        attributes,
    };
    let saved = save::save_first(
        history,
        vault,
        &tree,
        restore,
        steps,
        |step, content, out| {
            let path = plan.anchor.join(step.path());
            let reason = match images
                .get(&content)
                .or(plan.copies.get(&content))
                .map(|copy| contents.read(copy, out))
            {
                Some(Ok(read)) if read == content => return Ok(()),
                Some(Ok(_)) => "its copy changed after the plan was made".into(),
                Some(Err(reason)) => reason,
                None => crate::vault::DAMAGED_COPY.into(),
            };
            Err(Error::at(
                Code::Unavailable,
                &path,
                format!("Cannot restore {path}: {reason}. Try again, or choose another version."),
            ))
        },
    )?;
    Ok((tree, saved))
}

/// What the log says of the files that the plan finishes restoring, or puts back.
fn logged_attributes(vault: &Vault, plan: &Plan, is_finish: bool) -> Result<AttributesByPath> {
    let Some(earlier) = &plan.follows else {
        return Ok(AttributesByPath::new());
    };
    let logged = vault.attributes(earlier.number)?.into_iter();
    let rebased = logged.filter_map(|(path, StepAttributes { before, after })| {
        let path = earlier
            .restore
            .anchor
            .join(&path)
            .relative_to(&plan.anchor)?;
        let (before, after) = if is_finish {
            (before, after)
        } else {
            (after, before)
        };
        Some((path, StepAttributes { before, after }))
    });
    Ok(rebased.collect())
}

/// Makes sure, now that the lock is ours, that the log still allows the plan. Returns the last restore's number.
fn check_log(vault: &Vault, plan: &Plan) -> Result<i64> {
    let log = vault.restores()?;
    let follows = plan.follows.as_ref().map(|earlier| earlier.number);
    if follows.is_some()
        && !log
            .iter()
            .any(|logged| Some(logged.number) == follows && !logged.followed)
    {
        return Err(already_settled());
    }
    let mut unsettled = log
        .iter()
        .filter(|logged| logged.is_interrupted() && Some(logged.number) != follows);
    if let Some(stopped) =
        unsettled.find(|logged| logged.restore.project.overlaps(&plan.preview.project))
    {
        let RestoreRow {
            subject, project, ..
        } = &stopped.restore;
        let message = format!("The restore of {subject} in {project} was interrupted.");
        return Err(Error::at(Code::Interrupted, project, message).then(NextStep::Recover));
    }
    Ok(log.first().map_or(0, |last| last.number))
}
