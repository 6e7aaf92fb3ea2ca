//! Takes one consistent copy of a database that another program may be writing.
//!
//! The copy has exactly the bytes that the file has, or will have once its write-ahead log is merged into it. So a
//! database that nobody has changed compares as identical, and a restore leaves it alone.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use rusqlite::serialize::Data;

use crate::disk::{self, OnDisk, Tree};
use crate::error::Error;
use crate::model::AbsPath;
use crate::sqlite;
use crate::sqlite::{Live, TempDatabase};

/// A larger database is copied through SQLite's backup API, which takes longer and changes the counters in its header.
const LARGEST_IN_MEMORY: u64 = 64 << 20;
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
    let copy = TempDatabase::new(cache_dir).map_err(CopyFailure::Cache)?;
    if copy_if_at_rest(path, max_bytes, &copy).is_some() {
        return Ok(copy);
    }
    let mut live = Live::open_to_read(path).map_err(|_| CopyFailure::Unreadable)?;
    live.connection.busy_handler(Some(|tries| {
        std::thread::sleep(LOCK_RETRY);
        tries < LOCK_TRIES
    }))?;
    // In WAL mode this holds up no writer. Otherwise a writer waits for as long as it takes to copy into memory.
    live.connection
        .execute_batch("BEGIN; SELECT count(*) FROM sqlite_schema")?;
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    let size: u64 = live.connection.query_row(sql, [], |row| row.get(0))?;
    if size > max_bytes {
        return Err(CopyFailure::TooLarge);
    } else if size == 0 {
        return Err(CopyFailure::Unreadable);
    } else if size > LARGEST_IN_MEMORY {
        drop(live);
        return TempDatabase::of_live(path, cache_dir).map_err(CopyFailure::Cache);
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

/// Copies the plain file if no program is at work on it. That takes no lock, and makes no companions in the project.
fn copy_if_at_rest(path: &AbsPath, max_bytes: u64, copy: &TempDatabase) -> Option<()> {
    let has_companions = || {
        sqlite::parts(path)
            .skip(1)
            .any(|part| part.to_path().exists())
    };
    let tree = Tree::open(&path.parent()?).ok()?;
    let name = path.last_part()?;
    let stat = tree
        .stat(&name)
        .ok()?
        .filter(|stat| stat.size <= max_bytes && !has_companions())?;
    let is_racy = disk::is_racy(stat.changed);
    let mut out = BufWriter::new(copy.create_part("").ok()?);
    let copied @ OnDisk::Is(_) = tree.read(&name, &mut out).ok()? else {
        return None;
    };
    out.flush().ok()?;
    // A file that was written just now can change again without its times showing it, so it is read twice.
    let is_same = !is_racy || tree.read(&name, &mut io::sink()).ok()? == copied;
    (is_same && !has_companions() && tree.stat(&name).ok()? == Some(stat)).then_some(())
}
