//! A connection to the vault, for reading.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Row};

use super::rows::readable;
use crate::error::{Code, Error, Result};
use crate::model::AbsPath;
use crate::sqlite;

/// The next step for all damage. It names the command itself, since it also travels inside problems and reasons.
pub(crate) const REPAIR: &str = "Run `backtrail repair` to save all that can be read.";

/// How long all but a hook wait for SQLite's own locks.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// Reads the vault. To write, see [`VaultWriter`](super::VaultWriter).
pub(crate) struct Vault {
    pub(super) connection: Connection,
    pub(super) path: AbsPath,
    /// The plain bytes of the packs that were read last, by their ids. Neighbouring files share a pack.
    pub(super) recent_packs: RefCell<VecDeque<(i64, Arc<Vec<u8>>)>>,
}

/// While this is kept, its connection sees no write that another makes.
pub(crate) struct View<'a> {
    _transaction: Option<rusqlite::Transaction<'a>>,
}

impl Vault {
    pub fn path_in(data_dir: &AbsPath) -> AbsPath {
        data_dir.child(crate::config::VAULT_FILE)
    }

    /// `patience` is how long a statement waits for SQLite's own locks.
    pub(super) fn connect_within(path: &AbsPath, patience: Duration) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path.to_path(), flags)
            .map_err(|error| failure(path, &error))?;
        let vault = Self {
            connection,
            path: path.clone(),
            recent_packs: RefCell::default(),
        };
        vault.run(|connection| {
            connection.set_prepared_statement_cache_capacity(64);
            connection.busy_timeout(patience)?;
            connection.execute_batch(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
                 PRAGMA journal_size_limit = 4194304;",
            )
        })?;
        Ok(vault)
    }

    pub(super) fn run<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        work(&self.connection).map_err(|error| failure(&self.path, &error))
    }

    /// Runs `look` in one read transaction, so that it sees no write that is made meanwhile.
    pub fn in_read_transaction<T>(&self, look: impl FnOnce() -> Result<T>) -> Result<T> {
        let _view = self.view()?;
        look()
    }

    /// Begins a read transaction, unless a transaction is open already.
    pub fn view(&self) -> Result<View<'_>> {
        let begun =
            (self.connection.is_autocommit()).then(|| self.connection.unchecked_transaction());
        let _transaction = begun
            .transpose()
            .map_err(|error| failure(&self.path, &error))?;
        Ok(View { _transaction })
    }

    pub(super) fn rows<T>(&self, sql: &str) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.run(|connection| {
            connection
                .prepare(sql)?
                .query_map([], |row| row.try_into())?
                .collect()
        })
    }

    /// Like [`Self::rows`], but leaves out any row whose values are damaged.
    pub(super) fn readable_rows<T>(&self, sql: &str) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.run(|connection| readable(connection.prepare(sql)?.query([])?, |row| row.try_into()))
    }
}

pub(super) fn damaged(path: &AbsPath, sentence: &str) -> Error {
    Error {
        is_vault_damage: true,
        ..Error::at(Code::Vault, path, format!("{sentence} {REPAIR}"))
    }
}

/// Words a SQLite error as its cause and the next step.
pub(super) fn failure(path: &AbsPath, error: &rusqlite::Error) -> Error {
    // SQLite gives its companions the vault's mode, and they keep that mode after the vault's own is corrected.
    let is_read_only = |part: &AbsPath| {
        part.to_path()
            .metadata()
            .is_ok_and(|found| found.permissions().readonly())
    };
    // Our own SQL fails to compile only when the tables are not as we made them.
    let mismatch = if let rusqlite::Error::SqlInputError { msg, .. } = error {
        Some(msg.clone())
    } else {
        None
    };
    let cause = mismatch.clone().unwrap_or_else(|| error.to_string());
    let is_bad_value = matches!(
        error,
        rusqlite::Error::InvalidColumnType(..)
            | rusqlite::Error::FromSqlConversionFailure(..)
            | rusqlite::Error::IntegralValueOutOfRange(..)
            | rusqlite::Error::QueryReturnedNoRows
    );
    let next_step = match error.sqlite_error_code() {
        Some(ErrorCode::ReadOnly) if sqlite::parts(path).any(|part| is_read_only(&part)) => {
            let parts = Vec::from_iter(
                sqlite::parts(path)
                    .filter(is_read_only)
                    .map(|part| part.to_string()),
            );
            &format!("Make {} writable, then try again.", parts.join(" and "))
        }
        Some(ErrorCode::DiskFull) => "Free some disk space, then try again.",
        _ if sqlite::is_lock(error) => "Another program is holding it; try again in a moment.",
        _ if sqlite::is_damage(error) || mismatch.is_some() || is_bad_value => {
            return damaged(path, &format!("The vault {path} is damaged: {cause}."));
        }
        _ => "Check that its disk has room and that you may write there.",
    };
    Error::at(
        Code::Vault,
        path,
        format!("Cannot use the vault {path}: {cause}. {next_step}"),
    )
}
