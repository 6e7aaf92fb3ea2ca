//! Repairing a damaged vault: all that can be read of it goes into a new file, which then takes its place.
//!
//! SQLite gives up on a table at its first bad page, and on the whole file if its first page or its end is gone. So the
//! pages are read here, without it.

mod chunk_rows;
mod contents;
mod pages;
mod references;
mod report;
mod salvage;
mod shapes;
mod trees;
mod wal;

use std::fs;

use jiff::Timestamp;

use super::lock::VaultWriteLock;
use super::migration::migrate_from_3;
use super::open::{FORMAT, OLDEST_FORMAT, mark_as_current, prepare_new};
use super::spool::Spool;
use super::transaction::in_transaction;
use super::unfinished;
use super::upgrading::Upgrade;
use crate::config::Context;
use crate::disk;
use crate::error::{Error, Result};
use crate::model::{AbsPath, count_of};
use pages::Pages;
pub use report::{IncompleteSnapshot, LostVersions, RepairReport};
use salvage::Salvage;

const KEPT_PREFIX: &str = "vault-damaged-";

/// Puts the spool's damaged entries among the kept files, and reports them as lost.
pub(crate) fn keep_damaged_entries(lock: &VaultWriteLock, report: &mut RepairReport) -> Result<()> {
    let vault = lock.vault_path();
    let damaged = Spool::beside(vault).damaged();
    for entry in &damaged {
        let name = format!("{KEPT_PREFIX}spool-{}", entry.name());
        let kept = vault.to_path().with_file_name(name);
        fs::rename(entry.to_path(), &kept).map_err(|error| Error::io("rename", entry, &error))?;
        report.kept.get_or_insert(AbsPath::new(&kept));
    }
    if !damaged.is_empty() {
        report.notes.push(format!(
            "{} that hooks had saved while the vault could not be used could not be read.",
            count_of(damaged.len(), "checkpoint")
        ));
    }
    Ok(())
}

/// The damaged files that repairs have kept.
pub(crate) fn kept_by_repairs(data_dir: &AbsPath) -> Vec<AbsPath> {
    let found = data_dir.to_path().read_dir().into_iter().flatten();
    let files = found.flatten().map(|file| AbsPath::new(&file.path()));
    files
        .filter(|file| file.name().starts_with(KEPT_PREFIX))
        .collect()
}

/// If this fails or is killed, the damaged vault is still in its place, and can be repaired again.
pub(crate) fn repair(
    lock: &VaultWriteLock,
    context: &Context,
    progress: &dyn Fn(usize, usize),
) -> Result<RepairReport> {
    let path = lock.vault_path();
    // A migration is the one write that does not take the write lock.
    let _turn = Upgrade::begin(path)?;
    wal::fold_in(path).map_err(|error| Error::io("write", path, &error))?;
    let outcome = rebuild(path, context, progress).and_then(|report| {
        let kept = replace(path, context.now())?;
        Ok(RepairReport {
            kept: Some(kept),
            ..report
        })
    });
    outcome.map_err(|error| {
        let _ = unfinished::remove(path);
        let message = format!(
            "The vault was not repaired, and nothing more is lost. {}",
            error.message
        );
        Error { message, ..error }
    })
}

fn rebuild(
    old: &AbsPath,
    context: &Context,
    progress: &dyn Fn(usize, usize),
) -> Result<RepairReport> {
    let pages = Pages::open(old).map_err(|error| Error::io("read", old, &error))?;
    let salvage = Salvage::survey(&pages);
    let format = salvage.format();
    let vault = unfinished::begin(old)?;
    // No log is needed yet: an unfinished file is thrown away.
    let settings =
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY; PRAGMA foreign_keys = OFF";
    vault.run(|connection| connection.execute_batch(settings))?;
    let report = in_transaction(&vault, |transaction| {
        let schema = match format {
            FORMAT => include_str!("../schema.sql"),
            _ => include_str!("format_3.sql"),
        };
        transaction.run(|connection| connection.execute_batch(schema))?;
        let damage = transaction.run(|connection| salvage.copy_into(connection))?;
        let mut report = RepairReport::default();
        references::mend(transaction, &damage, context, &mut report)?;
        if format == OLDEST_FORMAT {
            migrate_from_3(transaction, &|_, _| {})?;
        } else {
            chunk_rows::mend(transaction)?;
        }
        references::mend_unreadable(transaction, context, &mut report)?;
        contents::mend(transaction, &damage, context, progress, &mut report)?;
        report.finish(transaction, &damage)?;
        mark_as_current(transaction)?;
        Ok(report)
    })?;
    prepare_new(&vault)?;
    Ok(report)
}

/// Returns the old file's new name. At every moment one of the two files is the vault, so no hook starts an empty one.
fn replace(vault: &AbsPath, now: Timestamp) -> Result<AbsPath> {
    let named = |attempt: i64| {
        let name = format!("{KEPT_PREFIX}{}-{attempt}.db", now.strftime("%Y-%m-%d"));
        vault.to_path().with_file_name(name)
    };
    let kept = (1..)
        .map(named)
        .find(|name| !name.exists())
        .unwrap_or_default();
    let copy = || {
        fs::copy(vault.to_path(), &kept).and_then(|_| disk::sync_file(&disk::open_private(&kept)?))
    };
    let linked = fs::hard_link(vault.to_path(), &kept).or_else(|_| copy());
    let kept = AbsPath::new(&kept);
    let replaced = linked
        .map_err(|error| Error::io("create", &kept, &error))
        .and_then(|()| unfinished::put_in_place(vault));
    replaced.inspect_err(|_| _ = unfinished::remove_file(&kept))?;
    // If a power cut takes the renaming back, the repair only has to be run again.
    let _ = disk::sync_folder_of(vault);
    Ok(kept)
}
