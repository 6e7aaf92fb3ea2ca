//! Saving the user's files into the vault before they are replaced.

use std::collections::BTreeSet;
use std::io::{self, Write};

use jiff::Timestamp;

use super::progress::Ticking;
use super::repositories::Repositories;
use crate::disk::{OnDisk, Tree};
use crate::error::{Code, Error, Result, cause, next_step};
use crate::history::History;
use crate::model::{
    AbsPath, Action, AttributesByPath, Content, Digest, Entry, EntryState, GitStep, Phase, RelPath,
    State, Step, Trigger,
};
use crate::vault::{
    BlobStore, Files, RestoreRow, SnapshotRow, Transaction, VaultWriter, files_of, held_blob,
};

/// Proof that the vault durably holds both sides of these steps. Only [`save_first`] can make one, and the code that
/// writes to the user's files takes its steps from nowhere else.
pub(crate) struct Saved {
    number: i64,
    restore: RestoreRow,
    steps: Vec<Step>,
    attributes: AttributesByPath,
}

impl Saved {
    pub fn number(&self) -> i64 {
        self.number
    }

    pub fn restore(&self) -> &RestoreRow {
        &self.restore
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn attributes(&self) -> &AttributesByPath {
        &self.attributes
    }
}

/// The three lists differ only when an interrupted restore is being settled.
pub(crate) struct Steps<'a> {
    pub to_take: &'a [Step],
    /// What an undo will reverse.
    pub to_log: &'a [Step],
    /// The steps whose files the pre-restore snapshot holds.
    pub to_snapshot: &'a [Step],
    /// The title of that snapshot, if "Before restoring …" would mislead.
    pub title: Option<&'a String>,
    pub attributes: AttributesByPath,
}

/// Rereads every file that is to be replaced. One transaction then commits those files, their new contents and the
/// restore's log. `fetch` must write any content of a step that is not a file on disk.
pub(crate) fn save_first(
    history: &History,
    writer: &VaultWriter<'_>,
    tree: &Tree,
    mut restore: RestoreRow,
    Steps {
        to_take: steps,
        to_log,
        to_snapshot,
        title,
        attributes,
    }: Steps<'_>,
    mut fetch: impl FnMut(&Step, Content, &mut dyn Write) -> Result<()>,
) -> Result<Saved> {
    let number = writer.transaction(|transaction| {
        for (done, step) in steps.iter().enumerate() {
            let tick = || {
                history
                    .events
                    .progress(Phase::Saving, done, Some(steps.len()), || {
                        Some(tree.path().join(step.path()))
                    })
            };
            tick();
            save_step(transaction, tree, step, &tick, &mut fetch)?;
        }
        let mut files = files_of(entries(tree, restore.time, to_snapshot));
        files.append(&mut repositories(
            history,
            transaction,
            &restore,
            [steps, to_log],
        )?);
        if !files.is_empty() || to_log.iter().any(|step| step.as_git().is_some()) {
            let mut row = pre_restore_snapshot(&restore, title);
            transaction.add_snapshot(&mut row, &files, None)?;
            restore.pre_restore = Some(row.snapshot.id);
        }
        transaction.log_restore(&restore, to_log, &attributes)
    })?;
    Ok(Saved {
        number,
        restore,
        steps: steps.to_vec(),
        attributes,
    })
}

/// The whole of each repository that the steps write in. The commits that a ref leaves are then safe from `git gc`.
fn repositories(
    history: &History,
    transaction: &Transaction<'_>,
    restore: &RestoreRow,
    steps: [&[Step]; 2],
) -> Result<Files> {
    let in_git = steps.into_iter().flatten().filter_map(Step::as_git);
    let places =
        BTreeSet::from_iter(in_git.filter_map(|step| Some(step.place(&restore.anchor)?.0)));
    if places.is_empty() {
        return Ok(Files::new());
    }
    let mut repositories = Repositories::new(history, &restore.project);
    places.into_iter().for_each(|place| repositories.add(place));
    let last = transaction.last_checkpoint(&restore.project)?;
    let old = last.map(|last| transaction.files(&last)).transpose()?;
    repositories.save_in(transaction, &old.unwrap_or_default(), u64::MAX)
}

fn save_step(
    transaction: &Transaction<'_>,
    tree: &Tree,
    step: &Step,
    tick: &dyn Fn(),
    fetch: &mut impl FnMut(&Step, Content, &mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut put_fetched = |content| {
        BlobStore::put_verified(transaction, content, |out| {
            fetch(step, content, &mut Ticking(out, tick))
        })
    };
    let new = match step {
        Step::File(file) | Step::Git(GitStep { file, .. }) => {
            if let Some(content) = file.before.content() {
                BlobStore::put_verified(transaction, content, |out| {
                    expect(
                        tree,
                        &file.path,
                        &file.before,
                        tree.read(&file.path, &mut Ticking(out, tick)),
                    )
                })?;
            }
            file.after.content()
        }
        Step::Rows(rows) => {
            if let Some(content) = rows.copy.and_then(|copy| copy.content()) {
                put_fetched(content)?;
            }
            Some(rows.edit)
        }
    };
    // With the new bytes in the vault too, the restore can be finished even if their store has gone by then.
    match new {
        Some(content) if !BlobStore::of(transaction).holds(content) => put_fetched(content),
        _ => Ok(()),
    }
}

/// What the pre-restore snapshot holds at a step's path. `None` if the step concerns no file.
fn state_before(step: &Step) -> Option<State> {
    match step {
        Step::File(file) => file
            .before
            .content()
            .or(file.after.content())
            .map(|_| file.before),
        Step::Rows(rows) => rows.copy.filter(|_| !rows.is_reversed),
        Step::Git(_) => None,
    }
}

/// Each file as it was before the restore, and as absent where the restore creates one.
fn entries(tree: &Tree, time: Timestamp, steps: &[Step]) -> Vec<Entry> {
    let entries = steps.iter().filter_map(|step| {
        let held = match state_before(step)? {
            State::File { content, mode } => held_blob(content, false, Some(mode)),
            State::Link { content } => held_blob(content, true, None),
            State::Absent | State::Folder { .. } => EntryState::Absent,
        };
        let stat = tree
            .stat(step.path())
            .ok()
            .flatten()
            .filter(|_| held != EntryState::Absent);
        let modified = stat.and_then(|stat| stat.modified_at());
        Some(Entry {
            path: tree.path().join(step.path()),
            held,
            modified,
            touched: Some(time),
            provenance: None,
        })
    });
    entries.collect()
}

fn pre_restore_snapshot(restore: &RestoreRow, title: Option<&String>) -> SnapshotRow {
    let doing = match restore.action {
        Action::Restore => "restoring",
        Action::Undo => "undoing the restore of",
        Action::Redo => "redoing the restore of",
    };
    let id = Digest::new("vault", &restore.id).finish();
    let title = title
        .cloned()
        .unwrap_or_else(|| format!("Before {doing} {}", restore.subject));
    let mut row = SnapshotRow::own(
        id,
        &restore.project,
        restore.time,
        title.clone(),
        Trigger::PreRestore,
    );
    row.snapshot.label = Some(title);
    row.snapshot.before_edit = true;
    row
}

/// Fails unless what was found at `path` is what the plan showed.
pub(crate) fn expect(
    tree: &Tree,
    path: &RelPath,
    planned: &State,
    found: io::Result<OnDisk>,
) -> Result<()> {
    match found {
        Ok(OnDisk::Is(state)) if state.matches(planned) => Ok(()),
        Ok(_) => Err(changed(&tree.path().join(path))),
        Err(error) => Err(cannot_save(&tree.path().join(path), &error)),
    }
}

pub(crate) fn changed(path: &AbsPath) -> Error {
    Error::at(
        Code::Changed,
        path,
        format!("{path} changed after the plan was made. Look at the new plan, then try again."),
    )
}

pub(crate) fn cannot_save(path: &AbsPath, error: &io::Error) -> Error {
    let message = format!(
        "Cannot read {path} to save it first: {}. {}",
        cause(error),
        next_step(error)
    );
    Error::at(Code::NotSaved, path, message)
}
