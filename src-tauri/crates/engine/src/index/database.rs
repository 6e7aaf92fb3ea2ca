//! Opens, checks and resets the index's database, and runs transactions on it.

use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

use crate::error::{Code, Error, Result};
use crate::model::AbsPath;
use crate::{disk, sqlite};

/// Releases with different schemas use different files, so they never fight over one.
const FILE_NAME: &str = "index-6.db";
/// The files of earlier releases.
const EARLIER_FILE_NAMES: [&str; 3] = [UNMASKED_FILE_NAME, "index-4.db", "index-5.db"];
/// The first release did not mask the prompts in its index.
const UNMASKED_FILE_NAME: &str = "index-3.db";

/// How many idle connections are kept. Each holds some megabytes of pages.
const MOST_IDLE: usize = 3;
/// The SQL indexes of `lookups.sql` slow inserts down, so they are made only once there are this many snapshots.
const MANY_SNAPSHOTS: i64 = 500;

pub(crate) struct Index {
    path: AbsPath,
    idle: Mutex<Vec<Connection>>,
    /// Queues this process's writers, which SQLite would otherwise make sleep and try again.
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
            // This asks the file each time, because a connection's own copy of the schema may be out of date.
            let is_empty = |connection: &Connection| {
                connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| {
                    row.get::<_, bool>(0)
                })
            };
            if is_empty(&connection)? {
                sqlite::use_wal(&connection)?;
                let transaction =
                    connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                if is_empty(&transaction)? {
                    transaction.execute_batch(include_str!("schema.sql"))?;
                    transaction.execute("INSERT INTO flags VALUES ('new')", [])?;
                }
                transaction.commit()?;
                self.remove_earlier_index(UNMASKED_FILE_NAME);
            }
            Ok(connection)
        };
        connect().map_err(|error| self.failure(&error))
    }

    fn remove_earlier_index(&self, name: &str) {
        for file in sqlite::parts(&AbsPath::new(&self.path.to_path().with_file_name(name))) {
            let _ = std::fs::remove_file(file.to_path());
        }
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
            .and_then(|transaction| {
                work(&transaction).and_then(|value| transaction.commit().map(|()| value))
            })
            .map_err(|error| self.failure(&error))?;
        let mut idle = self.idle.lock();
        if idle.len() < MOST_IDLE {
            idle.push(connection);
        }
        Ok(value)
    }

    pub(super) fn read<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    pub(super) fn write<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let _alone = self.writing.lock();
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// Every error counts as damage, even a value of the wrong type or a missing table, unless it is the system's own.
    fn failure(&self, error: &rusqlite::Error) -> Error {
        use rusqlite::ErrorCode::{
            CannotOpen, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure,
        };
        let is_of_the_system = sqlite::is_lock(error)
            || matches!(
                error.sqlite_error_code(),
                Some(
                    CannotOpen
                        | DiskFull
                        | OutOfMemory
                        | PermissionDenied
                        | ReadOnly
                        | SystemIoFailure
                )
            );
        let code = if is_of_the_system {
            Code::Index
        } else {
            Code::IndexDamaged
        };
        let path = &self.path;
        let message = format!(
            "Cannot use the index {path}: {error}. Check that its disk has room; deleting it loses nothing."
        );
        Error::at(code, path, message)
    }

    /// Fails with [`Code::IndexDamaged`] if any page is corrupt.
    pub fn verify(&self) -> Result<()> {
        self.read(|connection| {
            connection.query_row(
                "SELECT 1 FROM pragma_quick_check(1) WHERE quick_check = 'ok'",
                [],
                |_| Ok(()),
            )
        })
    }

    /// Rewrites the file, so that nothing deleted lingers in its free pages or its log. An earlier release's index
    /// would hold the same secrets, so it is removed.
    pub(super) fn scrub(&self) -> Result<()> {
        for name in EARLIER_FILE_NAMES {
            self.remove_earlier_index(name);
        }
        sqlite::scrub(&self.connect()?)
            .map(drop)
            .map_err(|error| self.failure(&error))
    }

    pub(super) fn disconnect(&self) {
        self.idle.lock().clear();
    }

    /// Empties the index: in place if SQLite can, so that other processes see it, else by removing its files.
    pub(super) fn reset(&self) -> Result<()> {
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
    pub(super) fn is_new(&self) -> Result<bool> {
        self.read(|connection| {
            connection
                .prepare_cached("SELECT 1 FROM flags WHERE name = 'new'")?
                .exists([])
        })
    }

    pub(super) fn mark_filled(&self) -> Result<()> {
        self.write(|connection| connection.execute_batch("DELETE FROM flags WHERE name = 'new'"))
    }

    /// Makes the indexes of `lookups.sql`, if they are due. Queries work without them, so a full disk only puts it off.
    pub(super) fn speed_up(&self) -> Result<()> {
        let is_due = "SELECT 1 WHERE (SELECT max(number) FROM snapshots) >= ?1
                      AND NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'snapshots_by_time')";
        if !self.read(|connection| connection.prepare_cached(is_due)?.exists([MANY_SNAPSHOTS]))? {
            return Ok(());
        }
        let make = |sort_in: &str| {
            let sql = format!(
                "PRAGMA temp_store = {sort_in}; BEGIN IMMEDIATE; {} COMMIT",
                include_str!("lookups.sql")
            );
            self.connect()?
                .execute_batch(&sql)
                .map_err(|error| self.failure(&error))
        };
        let _alone = self.writing.lock();
        // A large sort should not grow in memory, but the system's temporary folder may be full or closed.
        match make("FILE").or_else(|_| make("MEMORY")) {
            Err(error) if error.code == Code::Index => Ok(()),
            outcome => outcome,
        }
    }
}
