//! Opening the vault: creating it, upgrading an old format, and refusing a newer one.

use std::time::Duration;

use super::database::{PATIENCE, Vault, damaged};
use super::erase::wipe_free_space;
use super::migration::migrate_from_3;
use super::transaction::{Transaction, in_transaction};
use super::unfinished;
use super::upgrading::Upgrade;
use crate::error::{Code, Error, Result};
use crate::model::AbsPath;
use crate::{disk, sqlite};

pub(super) const FORMAT: i64 = 4;
/// Formats 1 and 2 were never released.
pub(super) const OLDEST_FORMAT: i64 = 3;
/// A larger vault is rewritten by the next pruning, and not by whichever command happens to migrate it.
const LARGEST_REWRITTEN_AT_ONCE: u64 = 32 << 20;
/// Enough for another program to fold SQLite's log into the vault as it closes.
const HOOKS_PATIENCE: Duration = Duration::from_millis(500);
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"BkTr");

impl Vault {
    /// Opens the vault for reading. `None` until something has been saved.
    pub fn open_existing(path: &AbsPath) -> Result<Option<Self>> {
        match path.to_path().try_exists() {
            Ok(false) => Ok(None),
            Ok(true) => {
                let vault = connect_to_named(path, PATIENCE)?;
                if format_of(&vault)? == 0 {
                    Ok(None)
                } else {
                    upgraded(vault).map(Some)
                }
            }
            Err(error) => Err(Error::io("open the vault", path, &error)),
        }
    }

    /// For a hook, which neither migrates nor waits. `None` unless the vault can be read as it is.
    pub fn open_at_once(path: &AbsPath) -> Option<Self> {
        let vault = connect_to_named(path, HOOKS_PATIENCE).ok()?;
        (format_of(&vault).ok()? == FORMAT).then_some(vault)
    }
}

/// A new vault gets its name only once it has its first page, so one that lacks it has been cut short.
fn create_file(path: &AbsPath) -> Result<()> {
    let failed = |error| Error::io("create the vault", path, &error);
    if path.to_path().try_exists().map_err(failed)? {
        return Ok(());
    }
    let new = unfinished::begin(path)?;
    prepare_new(&new)?;
    drop(new);
    unfinished::put_in_place(path)?;
    disk::sync_folder_of(path).map_err(failed)
}

/// SQLite would take a file of one byte or none for a new database, and delete its log.
fn connect_to_named(path: &AbsPath, patience: Duration) -> Result<Vault> {
    match path.to_path().metadata() {
        Ok(file) if file.is_file() && file.len() <= 1 => Err(damaged(
            path,
            &format!("The vault {path} is damaged: it has been emptied or cut short."),
        )),
        _ => Vault::connect_within(path, patience),
    }
}

pub(super) fn open_or_create(path: &AbsPath) -> Result<Vault> {
    create_file(path)?;
    set_up(connect_to_named(path, PATIENCE)?)
}

/// `None` if the vault has to be migrated first.
pub(super) fn open_or_create_at_once(path: &AbsPath) -> Result<Option<Vault>> {
    create_file(path)?;
    let vault = connect_to_named(path, HOOKS_PATIENCE)?;
    match format_of(&vault)? {
        FORMAT => Ok(Some(vault)),
        OLDEST_FORMAT => Ok(None),
        _ => set_up(vault).map(Some),
    }
}

fn set_up(vault: Vault) -> Result<Vault> {
    if format_of(&vault)? == 0 {
        prepare_new(&vault)?;
    }
    upgraded(vault)
}

pub(super) fn prepare_new(vault: &Vault) -> Result<()> {
    vault.run(|connection| {
        // This lets pruning give space back. It can only be chosen before the first table.
        connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
        sqlite::use_wal(connection)
    })
}

pub(super) fn mark_as_current(transaction: &Transaction<'_>) -> Result<()> {
    let header =
        format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};");
    transaction.run(|connection| connection.execute_batch(&header))
}

/// Brings the vault to the newest format, in one transaction.
///
/// This is the one write that is made without the write lock, because a reader may be the first to open an old vault.
/// It is safe: nothing else in this release can use the vault until it is done, and only one process at a time tries.
fn upgraded(vault: Vault) -> Result<Vault> {
    let format = format_of(&vault)?;
    if format == FORMAT {
        return Ok(vault);
    }
    let turn = (format == OLDEST_FORMAT)
        .then(|| Upgrade::begin(&vault.path))
        .transpose()?;
    let progress = |done, total| turn.iter().for_each(|turn| turn.report(done, total));
    let upgrade = |transaction: &Transaction<'_>| {
        // Another process may have upgraded it since the format was read.
        match format_of(&vault)? {
            FORMAT => return Ok(()),
            OLDEST_FORMAT => migrate_from_3(transaction, &progress)?,
            _ => vault.run(|connection| connection.execute_batch(include_str!("schema.sql")))?,
        }
        mark_as_current(transaction)
    };
    in_transaction(&vault, upgrade).map_err(|error| match format {
        OLDEST_FORMAT => Error {
            message: format!(
                "{} It could not be upgraded, and is as it was.",
                error.message
            ),
            ..error
        },
        _ => error,
    })?;
    if format == OLDEST_FORMAT && sqlite::size(&vault.path) <= LARGEST_REWRITTEN_AT_ONCE {
        // If this fails, the next pruning does it.
        let _ = wipe_free_space(&vault);
    }
    Ok(vault)
}

/// 0 for a database with nothing in it yet. A format that this release does not know is an error.
fn format_of(vault: &Vault) -> Result<i64> {
    let sql = "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_user_version, pragma_application_id";
    let header: (i64, i64, u32) =
        vault.run(|connection| connection.query_row(sql, [], |row| row.try_into()))?;
    let path = &vault.path;
    match header {
        (0, 0, 0) => Ok(0),
        (format @ OLDEST_FORMAT..=FORMAT, id, _) if id == i64::from(APPLICATION_ID) => Ok(format),
        (format, ..) if format > FORMAT => {
            let message = format!(
                "The vault {path} was written by a newer Backtrail (format {format}), and is left untouched. \
                 Update Backtrail."
            );
            Err(Error::at(Code::Vault, path, message))
        }
        _ => Err(damaged(
            path,
            &format!("{path} is not a Backtrail vault, or is damaged, and is left untouched."),
        )),
    }
}
