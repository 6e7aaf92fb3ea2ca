//! Takes one consistent copy of a database that another program may be writing.
//!
//! The copy has exactly the bytes that the file has, or will have once its write-ahead log is merged into it. So a
//! database that nobody has changed compares as identical, and a restore leaves it alone.

use std::io::Write;
use std::time::Duration;

use rusqlite::serialize::Data;

use super::unlocked::LARGEST_IN_MEMORY;
use crate::error::Error;
use crate::model::AbsPath;
use crate::sqlite;
use crate::sqlite::{Live, TempDatabase};

/// A busy writer lets go of its lock only for moments, so the lock is tried often.
const LOCK_RETRY: Duration = Duration::from_millis(1);
const LOCK_TRIES: i32 = 1000;

pub(crate) enum CopyFailure {
    TooLarge,
    /// Another program keeps it locked.
    Locked,
    /// SQLite cannot read it: it is encrypted or corrupt, or has a write that was cut short.
    Unreadable,
    /// The cache folder has no room for the copy.
    Cache(Error),
}

impl From<rusqlite::Error> for CopyFailure {
    fn from(error: rusqlite::Error) -> Self {
        if sqlite::is_lock(&error) {
            Self::Locked
        } else {
            Self::Unreadable
        }
    }
}

pub(crate) fn consistent_copy(
    path: &AbsPath,
    max_bytes: u64,
    cache_dir: &AbsPath,
) -> Result<TempDatabase, CopyFailure> {
    // Trying to open it would leave a `-shm` beside it.
    if !super::companions::has_header(path) {
        return Err(CopyFailure::Unreadable);
    }
    if let Some(copy) =
        TempDatabase::of_unlocked(path, max_bytes, cache_dir).map_err(CopyFailure::Cache)?
    {
        return Ok(copy);
    }
    // Its size is known without the lock, unless it has a log.
    if path
        .to_path()
        .metadata()
        .is_ok_and(|found| found.len() > max_bytes)
        && !path.with_suffix("-wal").to_path().exists()
    {
        return Err(CopyFailure::TooLarge);
    }
    let copy = TempDatabase::new(cache_dir).map_err(CopyFailure::Cache)?;
    let mut live = Live::open_to_read(path).map_err(|_| CopyFailure::Unreadable)?;
    live.connection.busy_handler(Some(|tries| {
        std::thread::sleep(LOCK_RETRY);
        tries < LOCK_TRIES
    }))?;
    // In WAL mode this holds up no writer. Otherwise the database never rests, and its writer waits for the copy.
    live.connection
        .execute_batch("BEGIN; SELECT count(*) FROM sqlite_schema")?;
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    let size: u64 = live.connection.query_row(sql, [], |row| row.get(0))?;
    if size > max_bytes {
        return Err(CopyFailure::TooLarge);
    } else if size == 0 {
        return Err(CopyFailure::Unreadable);
    } else if size > LARGEST_IN_MEMORY {
        // This takes longer, and changes the counters in the header.
        drop(live);
        return TempDatabase::of_backup(path, cache_dir).map_err(CopyFailure::Cache);
    }
    let Data::Owned(pages) = live.connection.serialize("main")? else {
        return Err(CopyFailure::Unreadable);
    };
    drop(live);
    let written = copy
        .create_part("")
        .and_then(|mut file| file.write_all(&Data::Owned(pages)));
    written.map_err(|error| CopyFailure::Cache(Error::io("write in", cache_dir, &error)))?;
    Ok(copy)
}
