//! Inspects a SQLite database's files, and opens a database that belongs to another tool.

use std::io;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::disk::{COMPANIONS, is_racy};
use crate::model::{AbsPath, text_to_bytes};

pub(crate) const HEADER: &[u8; 16] = b"SQLite format 3\0";
/// A database's length is a multiple of this, encrypted or not.
pub(crate) const SMALLEST_PAGE: u64 = 512;

/// A writer that keeps only the first bytes, to tell whether a stream is a SQLite database.
#[derive(Default)]
pub(crate) struct Header(Vec<u8>);

impl Header {
    pub fn is_sqlite(&self) -> bool {
        self.0 == HEADER
    }
}

impl io::Write for Header {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .extend(bytes.iter().take(HEADER.len() - self.0.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether two copies of a database differ only in the counters and the version that SQLite stamps on a copy's header.
pub(crate) fn differ_only_in_stamps(a: &[u8], b: &[u8]) -> bool {
    let meaningful = [0..24, 28..40, 44..92, 100..a.len().max(b.len())];
    a.starts_with(HEADER)
        && meaningful
            .into_iter()
            .all(|part| a.get(part.clone()) == b.get(part))
}

/// The database's own path, then its companions'.
pub(crate) fn parts(database: &AbsPath) -> impl Iterator<Item = AbsPath> {
    [""].iter()
        .chain(&COMPANIONS)
        .map(|suffix| database.with_suffix(suffix))
}

/// A string that changes whenever the database does. Returns `None` while the file's times could hide a change: just
/// after a write, or while there are commits in the write-ahead log.
pub(crate) fn cursor(database: &AbsPath) -> Option<String> {
    let metadata = database.to_path().metadata().ok()?;
    let modified = metadata.modified().ok().filter(|time| !is_racy(*time))?;
    (companion_size(database, "-wal") == 0).then(|| {
        format!(
            "{}:{modified:?}:{:?}",
            metadata.len(),
            metadata.permissions()
        )
    })
}

/// Whether a write may still be on its way to being committed.
pub(crate) fn is_being_written(database: &AbsPath) -> bool {
    let log = database.with_suffix("-wal").to_path().metadata();
    log.is_ok_and(|log| log.len() > 0 && log.modified().is_ok_and(is_racy))
}

fn companion_size(database: &AbsPath, suffix: &str) -> u64 {
    database
        .with_suffix(suffix)
        .to_path()
        .metadata()
        .map_or(0, |metadata| metadata.len())
}

/// The combined size of the database and its write-ahead log.
pub(crate) fn size(database: &AbsPath) -> u64 {
    companion_size(database, "") + companion_size(database, "-wal")
}

/// Guards a connection against a hostile schema, and checks that the database can be read.
fn harden(connection: Connection) -> rusqlite::Result<Connection> {
    connection.busy_timeout(Duration::from_secs(2))?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    // A view or a trigger can be made to run for ever.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(connection)
}

/// Windows limits an ordinary path to 260 characters, a companion's suffix included, and SQLite passes paths on as they
/// are. So a long path is given in verbatim form.
fn path_to_open(database: &AbsPath) -> std::path::PathBuf {
    if database.as_str().len() > 240 {
        database.to_literal_path()
    } else {
        database.to_path()
    }
}

/// Opens another tool's database for writing. Use it only to prune what the user has reviewed.
pub(crate) fn open_foreign_to_write(database: &AbsPath) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
        | OpenFlags::SQLITE_OPEN_NOFOLLOW
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(path_to_open(database), flags).and_then(harden)
}

/// Opens another program's database, read-only and trusting nothing in its schema.
pub(crate) fn open_foreign(database: &AbsPath) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_NOFOLLOW
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    match Connection::open_with_flags(path_to_open(database), flags).and_then(harden) {
        // A WAL database on a read-only disk opens only as immutable. With no log beside it, no program has it open.
        Err(error)
            if matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)
            ) && parts(database)
                .skip(1)
                .all(|companion| !companion.to_path().exists()) =>
        {
            let escaped =
                percent_encode(&text_to_bytes(database.as_str()), NON_ALPHANUMERIC).to_string();
            Connection::open_with_flags(
                format!("file:{escaped}?immutable=1"),
                flags | OpenFlags::SQLITE_OPEN_URI,
            )
            .and_then(harden)
        }
        result => result,
    }
}

pub(crate) fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

pub(crate) fn is_lock(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)
    )
}

/// Turns on WAL mode. SQLite does not wait for a lock here, and several processes may be starting at once.
pub(crate) fn use_wal(connection: &Connection) -> rusqlite::Result<()> {
    for _ in 0..200 {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error) if is_lock(&error) => std::thread::sleep(Duration::from_millis(10)),
            result => return result,
        }
    }
    connection.pragma_update(None, "journal_mode", "WAL")
}

/// Rewrites one of our own databases and empties its log, so that nothing deleted lingers in either. False if a reader
/// kept the log from being emptied.
pub(crate) fn scrub(connection: &Connection) -> rusqlite::Result<bool> {
    connection.execute_batch("VACUUM")?;
    connection
        .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
        .map(|is_busy: bool| !is_busy)
}
