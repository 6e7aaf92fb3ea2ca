//! Our own store: blobs, snapshots and the restore log, in one SQLite database. This is user data.

mod blobs;
mod check;
mod copies;
mod databases;
mod entries;
mod erase;
mod forgotten;
mod lock;
mod log;
mod migration;
mod moves;
mod prune;
mod rules;
mod snapshots;

use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row, Rows, Transaction, TransactionBehavior};

pub(crate) use blobs::{CHUNK_SIZE, compress};
pub use check::CheckReport;
pub(crate) use entries::{Files, Vanished, beside, by_path, files_of, held_blob};
pub(crate) use erase::Traces;
pub(crate) use forgotten::{FORGOTTEN, ForgottenContents, ForgottenLabels};
pub(crate) use lock::{RecorderLock, VaultWriteLock};
pub(crate) use log::{Logged, RestoreRow, Step};
pub(crate) use snapshots::{KIND, MANUAL, PRE_RESTORE, SnapshotRow, key_of, number_of};

use crate::disk::{self};
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Content, Hash, RelPath, State};
use crate::sqlite;

const FORMAT: i64 = 4;
/// Formats 1 and 2 were never released.
const OLDEST_FORMAT: i64 = 3;
/// A larger vault is rewritten by the next pruning, and not by whichever command or hook happens to migrate it.
const LARGEST_REWRITTEN_AT_ONCE: u64 = 32 << 20;
const LONGEST_LOG_LEFT: u64 = 512 << 10;
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"BkTr");

pub(crate) struct Vault {
    connection: Connection,
    path: AbsPath,
}

impl Vault {
    pub fn path_in(data_dir: &AbsPath) -> AbsPath {
        data_dir.child(crate::config::VAULT_FILE)
    }

    /// `None` until something has been saved.
    pub fn open_existing(path: &AbsPath) -> Result<Option<Self>> {
        match path.to_path().try_exists() {
            Ok(false) => Ok(None),
            Ok(true) => {
                let vault = Self::connect(path)?;
                if vault.format()? == 0 { Ok(None) } else { vault.upgraded().map(Some) }
            }
            Err(error) => Err(Error::io("open the vault", path, &error)),
        }
    }

    pub fn open_or_create(path: &AbsPath, _: &VaultWriteLock) -> Result<Self> {
        disk::create_private(&path.to_path(), true).map_err(|error| Error::io("create the vault", path, &error))?;
        let vault = Self::connect(path)?;
        if vault.format()? == 0 {
            vault.run(|connection| {
                // Lets pruning give space back; it can only be chosen before the first table.
                connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
                sqlite::use_wal(connection)
            })?;
        }
        vault.upgraded()
    }

    /// Brings it to the newest format, all at once or not at all.
    fn upgraded(self) -> Result<Self> {
        let format = self.format()?;
        if format == FORMAT {
            return Ok(self);
        }
        let upgrade = || {
            // Asked again, as another process may have got here first.
            match self.format()? {
                FORMAT => return Ok(()),
                OLDEST_FORMAT => self.migrate_from_3()?,
                _ => self.run(|connection| connection.execute_batch(include_str!("schema.sql")))?,
            }
            let header = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};");
            self.run(|connection| connection.execute_batch(&header))
        };
        self.durably(upgrade).map_err(|error| match format {
            OLDEST_FORMAT => {
                Error { message: format!("{} It could not be upgraded, and is as it was.", error.message), ..error }
            }
            _ => error,
        })?;
        if format == OLDEST_FORMAT && sqlite::size(&self.path) <= LARGEST_REWRITTEN_AT_ONCE {
            // Pruning tries again.
            let _ = self.finish_erasing();
        }
        Ok(self)
    }

    fn connect(path: &AbsPath) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path.to_path(), flags).map_err(|error| failure(path, &error))?;
        let vault = Self { connection, path: path.clone() };
        vault.run(|connection| {
            connection.set_prepared_statement_cache_capacity(32);
            connection.busy_timeout(Duration::from_secs(30))?;
            connection.execute_batch(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
                 PRAGMA journal_size_limit = 4194304;",
            )
        })?;
        Ok(vault)
    }

    /// 0 for a database with nothing in it yet. Anything that this release does not know is refused untouched.
    fn format(&self) -> Result<i64> {
        let sql = "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_user_version, pragma_application_id";
        let header: (i64, i64, u32) = self.run(|connection| connection.query_row(sql, [], |row| row.try_into()))?;
        let path = &self.path;
        let message = match header {
            (0, 0, 0) => return Ok(0),
            (format @ OLDEST_FORMAT..=FORMAT, id, _) if id == i64::from(APPLICATION_ID) => return Ok(format),
            (format, ..) if format > FORMAT => format!(
                "The vault {path} was written by a newer Backtrail (format {format}), and is left untouched. \
                 Update Backtrail."
            ),
            _ => format!("{path} is not a Backtrail vault, and is left untouched. Move it aside to start a new one."),
        };
        Err(Error::at(Code::Vault, path, message))
    }

    fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| failure(&self.path, &error))
    }

    /// Everything that `work` adds is on disk when this returns, or none of it is.
    pub fn durably<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
            .map_err(|error| failure(&self.path, &error))?;
        let value = work()?;
        transaction.commit().map_err(|error| failure(&self.path, &error))?;
        Ok(value)
    }

    /// Closing folds the log into the database, with two more syncs. What is in the log is durable already, so a hook
    /// leaves that to a later program while the log is short.
    pub fn close_lazily(&self) {
        let is_short = self.path.with_suffix("-wal").to_path().metadata().is_ok_and(|log| log.len() < LONGEST_LOG_LEFT);
        // If it cannot be set, closing only takes longer.
        let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short);
    }

    /// Within [`Vault::durably`], takes back what `work` added if it fails.
    pub fn or_not_at_all(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.run(|connection| connection.execute_batch("SAVEPOINT attempt"))?;
        let outcome = work();
        let ending = if outcome.is_ok() { "RELEASE attempt" } else { "ROLLBACK TO attempt; RELEASE attempt" };
        outcome.and(self.run(|connection| connection.execute_batch(ending)))
    }

    /// Everything that `look` reads is of one moment.
    pub fn at_one_moment<T>(&self, look: impl FnOnce() -> Result<T>) -> Result<T> {
        let _view = self.connection.unchecked_transaction().map_err(|error| failure(&self.path, &error))?;
        look()
    }

    fn rows<T>(&self, sql: &str) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.run(|connection| connection.prepare(sql)?.query_map([], |row| row.try_into())?.collect())
    }

    /// The same, without any row whose values make no sense.
    fn readable_rows<T>(&self, sql: &str) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.run(|connection| readable(connection.prepare(sql)?.query([])?, |row| row.try_into()))
    }
}

/// One damaged row costs only itself. [`Vault::check`] counts what is left out.
fn readable<T>(mut rows: Rows<'_>, convert: impl Fn(&Row<'_>) -> rusqlite::Result<T>) -> rusqlite::Result<Vec<T>> {
    let mut found = Vec::new();
    while let Some(row) = rows.next()? {
        found.extend(convert(row).ok());
    }
    Ok(found)
}

fn failure(path: &AbsPath, error: &rusqlite::Error) -> Error {
    // SQLite gives its companions the vault's mode, and they keep it after the vault's is put right.
    let is_read_only = |part: &AbsPath| part.to_path().metadata().is_ok_and(|found| found.permissions().readonly());
    // Our own SQL fails to compile only when the tables are not as we made them.
    let mismatch = if let rusqlite::Error::SqlInputError { msg, .. } = error { Some(msg.clone()) } else { None };
    let next_step = match error.sqlite_error_code() {
        Some(ErrorCode::ReadOnly) if sqlite::parts(path).any(|part| is_read_only(&part)) => {
            let parts = Vec::from_iter(sqlite::parts(path).filter(is_read_only).map(|part| part.to_string()));
            &format!("Make {} writable, then try again.", parts.join(" and "))
        }
        Some(ErrorCode::DiskFull) => "Free some disk space, then try again.",
        _ if sqlite::is_lock(error) => "Another program is holding it; try again in a moment.",
        _ if sqlite::is_damage(error) || mismatch.is_some() => {
            "Move it aside to start a new one, and keep it: much of it may be recoverable."
        }
        _ => "Check that its disk has room and that you may write there.",
    };
    let cause = mismatch.unwrap_or_else(|| error.to_string());
    Error::at(Code::Vault, path, format!("Cannot use the vault {path}: {cause}. {next_step}"))
}

fn project_id(connection: &Connection, path: &AbsPath) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO projects (path) VALUES (?1) ON CONFLICT DO UPDATE SET path = path RETURNING id";
    connection.query_row(sql, [path], |row| row.get(0))
}

/// An entry's path is relative to its project, unless it lies outside.
fn entry_path(project: &AbsPath, stored: String) -> AbsPath {
    RelPath::from_stored(&stored).map_or_else(|| AbsPath::from_stored(&stored), |path| project.join(&path))
}

/// A state as the columns `kind`, `mode` and the hash of `blob`.
fn state_columns(state: &State) -> (&'static str, Option<u32>, Option<[u8; 32]>) {
    let (kind, mode) = match *state {
        State::Absent => ("absent", None),
        State::Folder { mode } => ("folder", mode),
        State::File { mode, .. } => ("file", Some(mode)),
        State::Link { .. } => ("link", None),
        State::Edited { .. } => ("edited", None),
    };
    (kind, mode, state.content().map(|content| *content.hash.as_bytes()))
}

/// Reads the four columns `kind`, `mode`, `hash` and `size` that start at `first`. A lost blob row gives a content
/// that no blob has, so that it costs this one path and is reported when its bytes are asked for.
fn state_from(row: &Row<'_>, first: usize) -> rusqlite::Result<State> {
    let mode: Option<u32> = row.get(first + 1)?;
    let content = Content {
        hash: Hash::from_bytes(row.get::<_, Option<[u8; 32]>>(first + 2)?.unwrap_or_default()),
        size: row.get::<_, Option<u64>>(first + 3)?.unwrap_or_default(),
    };
    match row.get_ref(first)?.as_str()? {
        "absent" => Ok(State::Absent),
        "folder" => Ok(State::Folder { mode }),
        "file" => Ok(State::File { content, mode: mode.unwrap_or(0o600) }),
        "link" => Ok(State::Link { content }),
        "edited" => Ok(State::Edited { content }),
        _ => Err(rusqlite::types::FromSqlError::InvalidType.into()),
    }
}
