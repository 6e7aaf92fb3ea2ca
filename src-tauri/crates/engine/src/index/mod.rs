//! Our SQLite cache of every store. Deleting it loses nothing.

pub(crate) mod discover;
mod entries;
mod files;
mod filter;
mod indexer;
mod ledger;
mod names;
mod originals;
mod parts;
mod projects;
mod roots;
mod snapshots;
mod stores;
mod turns;
mod update;

use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

pub(crate) use entries::{EntryKey, IndexedEntry};
pub(crate) use files::IndexedFile;
pub use filter::Filter;
pub(crate) use ledger::{Holder, Ledger, Run, Scope};
pub(crate) use parts::StoreMemory;
pub(crate) use snapshots::IndexedSnapshot;
pub use snapshots::ProjectSummary;
pub(crate) use stores::IndexedStore;
pub use stores::StoreSummary;
pub(crate) use turns::IndexedTurn;

use crate::disk::{self};
use crate::error::{Code, Error, Result};
use crate::model::AbsPath;
use crate::sqlite;
pub(crate) use indexer::Indexer;
use parking_lot::Mutex;
pub(crate) use projects::{is_project, project_of, repository_or_project_of};
pub(crate) use roots::known_places;
pub use roots::{Root, RootOrigin};

/// Releases with different schemas use different files, so they never fight over one.
const FILE_NAME: &str = "index-4.db";
/// The first release did not mask the prompts in its index.
const UNMASKED_FILE_NAME: &str = "index-3.db";

/// Each connection keeps some megabytes of pages.
const MOST_IDLE: usize = 3;
const MANY_SNAPSHOTS: i64 = 500;

/// The `until` of an entry that no later snapshot has replaced.
const OPEN_ENDED: i64 = i64::MAX;

/// The snapshots on show that share the entry `e`.
const IN_RUN: &str =
    "FROM snapshots WHERE series = e.series AND number >= e.since AND number < e.until AND NOT shadowed";

pub(crate) struct Index {
    path: AbsPath,
    idle: Mutex<Vec<Connection>>,
    /// SQLite would have this process's other writers sleep and try again.
    writing: Mutex<()>,
}

impl Index {
    pub fn new(cache_dir: &AbsPath) -> Self {
        Self {
            path: AbsPath::new(&cache_dir.to_path().join(FILE_NAME)),
            idle: Mutex::default(),
            writing: Mutex::default(),
        }
    }

    fn connect(&self) -> Result<Connection> {
        disk::create_private(&self.path.to_path(), false)
            .map_err(|error| Error::io("create the index", &self.path, &error))?;
        let connect = || {
            let mut connection = Connection::open(self.path.to_path())?;
            connection.busy_timeout(Duration::from_secs(60))?;
            connection.set_prepared_statement_cache_capacity(64);
            connection.execute_batch(
                "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 16384;
                 PRAGMA journal_size_limit = 4194304;",
            )?;
            // Asked of the file each time: a connection's own copy of the schema may be out of date.
            let is_empty = |connection: &Connection| {
                connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get::<_, bool>(0))
            };
            if is_empty(&connection)? {
                sqlite::use_wal(&connection)?;
                let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                if is_empty(&transaction)? {
                    transaction.execute_batch(include_str!("schema.sql"))?;
                    transaction.execute("INSERT INTO flags VALUES ('new')", [])?;
                }
                transaction.commit()?;
                for file in sqlite::parts(&AbsPath::new(&self.path.to_path().with_file_name(UNMASKED_FILE_NAME))) {
                    let _ = std::fs::remove_file(file.to_path());
                }
            }
            Ok(connection)
        };
        connect().map_err(|error| self.failure(&error))
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        let value = connection
            .transaction_with_behavior(behavior)
            .and_then(|transaction| work(&transaction).and_then(|value| transaction.commit().map(|()| value)))
            .map_err(|error| self.failure(&error))?;
        let mut idle = self.idle.lock();
        if idle.len() < MOST_IDLE {
            idle.push(connection);
        }
        Ok(value)
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let _alone = self.writing.lock();
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// A value of the wrong type or a missing table is damage too; only the system's own failures are not.
    fn failure(&self, error: &rusqlite::Error) -> Error {
        use rusqlite::ErrorCode::{CannotOpen, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure};
        let is_of_the_system = sqlite::is_lock(error)
            || matches!(
                error.sqlite_error_code(),
                Some(CannotOpen | DiskFull | OutOfMemory | PermissionDenied | ReadOnly | SystemIoFailure)
            );
        let code = if is_of_the_system { Code::Index } else { Code::IndexDamaged };
        let path = &self.path;
        let message =
            format!("Cannot use the index {path}: {error}. Check that its disk has room; deleting it loses nothing.");
        Error::at(code, path, message)
    }

    /// Fails with [`Code::IndexDamaged`] if any page is corrupt.
    pub fn verify(&self) -> Result<()> {
        self.read(|connection| {
            connection.query_row("SELECT 1 FROM pragma_quick_check(1) WHERE quick_check = 'ok'", [], |_| Ok(()))
        })
    }

    /// Rewrites the file, so that nothing deleted lingers in its free pages or its log.
    pub fn scrub(&self) -> Result<()> {
        sqlite::scrub(&self.connect()?).map(drop).map_err(|error| self.failure(&error))
    }

    pub fn disconnect(&self) {
        self.idle.lock().clear();
    }

    /// Empties the index: in place if SQLite can, so that other processes see it, else by removing its files.
    pub fn reset(&self) -> Result<()> {
        self.disconnect();
        let in_place = Connection::open(self.path.to_path()).and_then(|connection| {
            connection.busy_timeout(Duration::from_secs(5))?;
            // Reading the schema first keeps a WAL database in WAL mode. It may well fail.
            let _ = connection.table_exists(None, "flags");
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
            connection.execute_batch("VACUUM")
        });
        if in_place.is_err() {
            for file in sqlite::parts(&self.path) {
                match std::fs::remove_file(file.to_path()) {
                    Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                        return Err(Error::io("remove", &file, &error));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Whether the index has been made, or made again, and not yet filled from the roots.
    pub fn is_new(&self) -> Result<bool> {
        self.read(|connection| connection.prepare_cached("SELECT 1 FROM flags WHERE name = 'new'")?.exists([]))
    }

    pub fn mark_filled(&self) -> Result<()> {
        self.write(|connection| connection.execute_batch("DELETE FROM flags WHERE name = 'new'"))
    }

    /// Makes the indexes of `lookups.sql`, if they are due. Queries work without them, so a full disk only puts it off.
    pub fn speed_up(&self) -> Result<()> {
        let is_due = "SELECT 1 WHERE (SELECT max(number) FROM snapshots) >= ?1
                      AND NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'snapshots_by_time')";
        if !self.read(|connection| connection.prepare_cached(is_due)?.exists([MANY_SNAPSHOTS]))? {
            return Ok(());
        }
        let make = |sort_in: &str| {
            let sql = format!("PRAGMA temp_store = {sort_in}; BEGIN IMMEDIATE; {} COMMIT", include_str!("lookups.sql"));
            self.connect()?.execute_batch(&sql).map_err(|error| self.failure(&error))
        };
        let _alone = self.writing.lock();
        // A large sort should not grow in memory, but the system's temporary folder may be full or closed.
        match make("FILE").or_else(|_| make("MEMORY")) {
            Err(error) if error.code == Code::Index => Ok(()),
            outcome => outcome,
        }
    }
}

/// SQL for "`column` is `path` or lies beneath it", in a form that can use the column's index.
fn beneath(column: &str, path: &str) -> String {
    let (separator, after_it) = (std::path::MAIN_SEPARATOR, u32::from(std::path::MAIN_SEPARATOR) + 1);
    let folder = format!("rtrim({path}, '{separator}')");
    format!("({column} = {path} OR ({column} > {folder} || '{separator}' AND {column} < {folder} || char({after_it})))")
}

fn collect<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    convert: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    connection.prepare_cached(sql)?.query_map(parameters, convert)?.collect()
}
