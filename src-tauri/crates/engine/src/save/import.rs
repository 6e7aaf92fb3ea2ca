//! Copying a protected project's history out of other tools' stores, before they expire it or `git clean` takes it.

use std::time::{Duration, Instant};

use super::copy::Copier;
use crate::config::protected_or_none;
use crate::error::{Code, Result};
use crate::history::{Contents, History, Side, WriteGuard};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Problem, ProblemKind, SnapshotRef};
use crate::vault::{self, SnapshotRow, Vault, VaultWriteLock, VaultWriter};

/// The lock is released after this long, so a hook or a restore waits at most this long plus one snapshot.
const LONGEST_TURN: Duration = Duration::from_millis(400);
const PAUSE: Duration = Duration::from_millis(10);

pub(crate) struct ImportReport {
    /// How many snapshots were copied.
    pub copied: usize,
    /// Why others were not.
    pub problems: Vec<Problem>,
}

/// Copies what the index lists now, for as long as `go_on` says to.
pub(crate) fn import_protected(
    history: &History,
    go_on: &dyn Fn() -> bool,
) -> Result<ImportReport> {
    let projects = protected_or_none(&history.context);
    let guard = WriteGuard::load(history)?;
    let mut wanted = Vec::new();
    let mut turns = Vec::new();
    for project in &projects {
        wanted.extend(history.index.uncopied(project)?);
        turns.extend(history.index.turns_around(project)?);
    }
    let mut copied = 0;
    let mut problems = Vec::new();
    let mut wanted = wanted.into_iter().peekable();
    let mut has_work = wanted.peek().is_some() || !turns.is_empty();
    while has_work && go_on() {
        let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
        let started = Instant::now();
        VaultWriter::open(&lock)?.transaction(|transaction| {
            let mut copier = Copier::new(history, transaction, &guard)?;
            let mut made = vault::copies_made(transaction)?;
            while let Some(original) = wanted.next_if(|_| started.elapsed() < LONGEST_TURN) {
                if !made.insert((
                    original.snapshot.project.clone(),
                    original.snapshot.id.clone(),
                )) {
                    continue;
                }
                match transaction.savepoint(|| copier.copy(&original, false)) {
                    Ok(()) => {
                        vault::mark_copied(transaction, &original.snapshot)?;
                        copied += 1;
                    }
                    Err(error) if error.code == Code::Unavailable => {
                        problems.push(Problem::new(
                            ProblemKind::Unreadable,
                            &original.store.path,
                            error.message,
                        ));
                    }
                    Err(error) => return Err(error),
                }
            }
            has_work = wanted.peek().is_some();
            if has_work {
                return Ok(());
            }
            // Turns refer to their snapshots' copies, so they come last.
            turns
                .iter()
                .try_for_each(|(project, turn)| vault::add_turn(transaction, project, turn))
        })?;
        drop(lock);
        std::thread::sleep(if has_work { PAUSE } else { Duration::ZERO });
    }
    for project in projects.iter().take_while(|_| go_on()) {
        fill_gaps(history, project, &guard)?;
    }
    if go_on() && !lacking_rows(history)?.is_empty() {
        keep_captured_rows(
            history,
            &VaultWriteLock::acquire(&history.context.vault_path())?,
        )?;
    }
    Ok(ImportReport { copied, problems })
}

/// The copies that lack their captured rows, each with its original, where that is still there.
fn lacking_rows(history: &History) -> Result<Vec<(SnapshotRow, IndexedSnapshot)>> {
    // A vault that cannot be read must not keep another store from being pruned.
    let vault = Vault::open_existing(&history.context.vault_path())
        .ok()
        .flatten();
    let mut found = Vec::new();
    for row in vault
        .and_then(|vault| vault::copies_without_rows(&vault).ok())
        .unwrap_or_default()
    {
        let name = SnapshotRef::new(row.snapshot.id.clone(), row.snapshot.project.clone());
        if let Some(copy) = history.index.look_up(&name)? {
            found.extend(
                history
                    .index
                    .original_of(&copy)?
                    .map(|original| (row, original)),
            );
        }
    }
    Ok(found)
}

/// Adds the captured rows to the copies that were made without them.
pub(crate) fn keep_captured_rows(history: &History, lock: &VaultWriteLock) -> Result<()> {
    for (row, original) in lacking_rows(history)? {
        let guard = WriteGuard::load(history)?;
        VaultWriter::open(lock)?.transaction(|transaction| {
            Copier::new(history, transaction, &guard)?.copy_captures(
                row.number,
                &original,
                &transaction.files(&row)?,
            )
        })?;
    }
    Ok(())
}

/// A file that its store could not give when a snapshot was copied may be there by now.
fn fill_gaps(history: &History, project: &AbsPath, guard: &WriteGuard) -> Result<()> {
    let mut contents = Contents::new(history, guard);
    for copy in history.index.copies_with_gaps(project)? {
        let entries = history.index.entries(&copy)?;
        let mut gaps = entries
            .iter()
            .filter(|entry| entry.in_original.is_some())
            .map(|entry| Side::stored(&copy.store, entry));
        let can_fill = gaps.any(|side| {
            side.copy()
                .is_some_and(|gap| contents.read(gap, &mut std::io::sink()).is_ok())
        });
        let (true, Some(number), Some(original)) = (
            can_fill,
            vault::number_of(&copy.key),
            history.index.original_of(&copy)?,
        ) else {
            continue;
        };
        let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
        VaultWriter::open(&lock)?.transaction(|transaction| {
            // Another process may have replaced the copy since the index listed it.
            let Some(row) = transaction.snapshot(number)? else {
                return Ok(());
            };
            Copier::new(history, transaction, guard)?.complete(
                number,
                &original,
                row.snapshot.pinned,
            )
        })?;
    }
    Ok(())
}
