//! Saving the user's files into the vault before they are replaced.

use std::io::{
    Write, {self},
};

use jiff::Timestamp;

use crate::disk::{Found, Tree};
use crate::error::{Code, Error, Result, cause, next_step};
use crate::history::History;
use crate::model::{AbsPath, Action, Content, Digest, Entry, EntryState, Phase, RelPath, State};
use crate::vault::{PRE_RESTORE, RestoreRow, SnapshotRow, Step, Vault, files_of, held_blob};

/// Proof that the vault durably holds both sides of these steps. Only [`save_first`] can make one, and the code that
/// writes to the user's files takes its steps from nowhere else.
pub(crate) struct Saved {
    number: i64,
    restore: RestoreRow,
    steps: Vec<Step>,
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
}

/// Keeps progress alive through one large file.
pub(crate) struct Ticking<'a>(pub &'a mut dyn Write, pub &'a dyn Fn());

impl Write for Ticking<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1();
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The three lists differ only when an interrupted restore is being settled.
pub(crate) struct Steps<'a> {
    pub to_take: &'a [Step],
    /// What an undo will reverse.
    pub to_log: &'a [Step],
    /// Whose `before` the pre-restore snapshot shows.
    pub to_snapshot: &'a [Step],
    /// For that snapshot, if "Before restoring …" would mislead.
    pub title: Option<&'a String>,
}

/// Rereads every file that is to be replaced, and commits them, the new contents and the restore's log in one
/// transaction.
pub(crate) fn save_first(
    history: &History,
    vault: &Vault,
    tree: &Tree,
    mut restore: RestoreRow,
    Steps { to_take: steps, to_log, to_snapshot, title }: Steps<'_>,
    mut fetch: impl FnMut(&Step, Content, &mut dyn Write) -> Result<()>,
) -> Result<Saved> {
    let number = vault.durably(|| {
        for (done, step) in steps.iter().enumerate() {
            let tick = || {
                history.events.progress(Phase::Saving, done, Some(steps.len()), || Some(tree.path().join(&step.path)))
            };
            tick();
            if let Some(content) = step.before.content() {
                vault.put_blob(content, |out| {
                    if step.is_edit() {
                        return fetch(step, content, &mut Ticking(out, &tick));
                    }
                    expect(tree, &step.path, &step.before, tree.read(&step.path, &mut Ticking(out, &tick)))
                })?;
            }
            // With the new bytes here too, the restore can be finished even if their store has gone by then.
            if let Some(content) = step.after.content().filter(|content| !vault.holds(*content)) {
                vault.put_blob(content, |out| fetch(step, content, &mut Ticking(out, &tick)))?;
            }
        }
        let entries = entries(tree, restore.time, to_snapshot);
        if !entries.is_empty() {
            let mut row = pre_restore_snapshot(&restore, title);
            vault.add_snapshot(&mut row, &files_of(entries), None)?;
            restore.pre_restore = Some(row.snapshot.id);
        }
        vault.log_restore(&restore, to_log)
    })?;
    Ok(Saved { number, restore, steps: steps.to_vec() })
}

/// Each file as it was before the restore, and as absent where the restore creates one.
fn entries(tree: &Tree, time: Timestamp, steps: &[Step]) -> Vec<Entry> {
    let has_copy = |step: &&Step| !matches!(step.before, State::Edited { .. });
    let of_files =
        steps.iter().filter(has_copy).filter(|step| step.before.content().or(step.after.content()).is_some());
    let entries = of_files.map(|step| {
        let held = match step.before {
            State::File { content, mode } => held_blob(content, false, Some(mode)),
            State::Link { content } => held_blob(content, true, None),
            State::Absent | State::Folder { .. } | State::Edited { .. } => EntryState::Absent,
        };
        let stat = tree.stat(&step.path).ok().flatten().filter(|_| held != EntryState::Absent);
        let modified = stat.and_then(|stat| stat.modified_at());
        Entry { path: tree.path().join(&step.path), held, modified, touched: Some(time) }
    });
    entries.collect()
}

fn pre_restore_snapshot(restore: &RestoreRow, title: Option<&String>) -> SnapshotRow {
    let doing = match restore.action {
        Action::Restore => "restoring",
        Action::Undo => "undoing the restore of",
        Action::Redo => "redoing the restore of",
    };
    let (id, title) = (
        Digest::new("vault", &restore.id).finish(),
        title.cloned().unwrap_or_else(|| format!("Before {doing} {}", restore.subject)),
    );
    let mut row = SnapshotRow::own(id, &restore.project, restore.time, title.clone(), PRE_RESTORE);
    (row.snapshot.label, row.snapshot.before_edit) = (Some(title), true);
    row
}

/// Fails unless what was found at `path` is what the plan showed.
pub(crate) fn expect(tree: &Tree, path: &RelPath, planned: &State, found: io::Result<Found>) -> Result<()> {
    match found {
        Ok(Found::Is(state)) if state.matches(planned) => Ok(()),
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
    let message = format!("Cannot read {path} to save it first: {}. {}", cause(error), next_step(error));
    Error::at(Code::NotSaved, path, message)
}
