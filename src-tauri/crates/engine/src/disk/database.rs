//! The user's own SQLite databases: opening one, and copying it as of one moment.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{platform, sqlite};
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Content, Hashing};

const PATIENCE: Duration = Duration::from_secs(5);
const IMAGES: &str = "databases";
/// A younger folder may be one whose maker is about to lock it.
const AGE_OF_LEFTOVERS: Duration = Duration::from_secs(60);

/// The databases whose turn is taken, each with whether anyone is waiting for it.
static TURNS: (Mutex<BTreeMap<String, bool>>, Condvar) = (Mutex::new(BTreeMap::new()), Condvar::new());

/// Closing any handle on a file drops the whole process's locks on it. So while SQLite has a database open, no other
/// thread may read it or a companion as a plain file.
pub(crate) struct Turn(String);

impl Turn {
    pub fn take(path: &AbsPath) -> Self {
        let name = path.as_str();
        let database = sqlite::COMPANIONS.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        let taken = TURNS.0.lock().unwrap_or_else(PoisonError::into_inner);
        let free =
            TURNS.1.wait_while(taken, |taken| taken.get_mut(database).map(|is_awaited| *is_awaited = true).is_some());
        free.unwrap_or_else(PoisonError::into_inner).insert(database.into(), false);
        Self(database.into())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // Waking nobody would still cost a system call for each file that is read.
        if TURNS.0.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.0) == Some(true) {
            TURNS.1.notify_all();
        }
    }
}

/// Triggers never fire and deletions never cascade: a restore writes exactly the rows of its plan.
fn connect(path: &std::path::Path, access: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = access | OpenFlags::SQLITE_OPEN_NOFOLLOW | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
    Ok(connection)
}

/// A database that another program may be using.
pub(crate) struct Live {
    pub connection: Connection,
    _turn: Turn,
}

impl Live {
    fn open(path: &AbsPath, access: OpenFlags) -> Result<Self> {
        // SQLite would wait for ever on a pipe.
        if let Some(part) =
            sqlite::parts(path).find(|part| part.to_path().symlink_metadata().is_ok_and(|part| !part.is_file()))
        {
            let message = format!(
                "{part} is not a regular file, so the database is not opened. If it is a link, name what it points to."
            );
            return Err(Error::at(Code::Refused, path, message));
        }
        let _turn = Turn::take(path);
        Ok(Self { connection: connect(&path.to_path(), access).map_err(|error| failure(path, &error))?, _turn })
    }

    pub fn open_to_read(path: &AbsPath) -> Result<Self> {
        // Only a connection that may write removes the companions that opening makes. But it would also fold in
        // those that were there already, and that is a write.
        let has_companions = sqlite::parts(path).skip(1).any(|part| part.to_path().exists());
        Self::open(
            path,
            if has_companions { OpenFlags::SQLITE_OPEN_READ_ONLY } else { OpenFlags::SQLITE_OPEN_READ_WRITE },
        )
    }

    pub fn open_to_write(path: &AbsPath) -> Result<Self> {
        let live = Self::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let durable = live.connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON");
        durable.map(|()| live).map_err(|error| failure(path, &error))
    }
}

/// What went wrong with a database, and what to do about it.
pub(crate) fn failure(path: &AbsPath, error: &rusqlite::Error) -> Error {
    let (code, problem) = match error.sqlite_error_code() {
        _ if sqlite::is_lock(error) => {
            (Code::Refused, "is locked by another program. Try again when that has finished, or close it".into())
        }
        Some(ErrorCode::NotADatabase) => (
            Code::Unavailable,
            "is encrypted, or is not a SQLite database. It can be restored as a whole file, without --db".into(),
        ),
        Some(ErrorCode::DatabaseCorrupt) => {
            (Code::Unavailable, format!("is corrupt ({error}). It can be restored as a whole file, without --db"))
        }
        Some(ErrorCode::DiskFull) => (Code::Io, "needs more room. Free some disk space, then try again".into()),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) if path.with_suffix("-journal").to_path().exists() => {
            (Code::Refused, "has a write that was cut short. Open it once in its own program, then try again".into())
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            (Code::Io, format!("cannot be used ({error}). Check the permissions of it and its folder"))
        }
        _ => (Code::Io, format!("cannot be used ({error}). It can be restored as a whole file, without --db")),
    };
    Error::at(code, path, format!("The database {path} {problem}."))
}

/// A file of our own in the cache folder, in a private folder that goes when this is dropped.
#[derive(Debug)]
pub(crate) struct Image {
    _lock: File,
    folder: tempfile::TempDir,
}

impl Image {
    /// An empty file, which to SQLite is an empty database.
    pub fn new(cache_dir: &AbsPath) -> Result<Self> {
        let make = || {
            let images = cache_dir.child(IMAGES).to_path();
            platform::create_private_folder(&images)?;
            Self::remove_leftovers(cache_dir, AGE_OF_LEFTOVERS);
            let folder = tempfile::tempdir_in(images)?;
            let _lock = File::create(folder.path().join("lock"))?;
            _lock.lock()?;
            let image = Self { _lock, folder };
            image.create_part("").map(|_| image)
        };
        make().map_err(|error| Error::io("write in", cache_dir, &error))
    }

    /// Those of a process that was killed.
    pub fn remove_leftovers(cache_dir: &AbsPath, older_than: Duration) {
        for folder in cache_dir.child(IMAGES).to_path().read_dir().into_iter().flatten().flatten() {
            let age = folder.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
            let is_held = File::open(folder.path().join("lock")).is_ok_and(|lock| lock.try_lock().is_err());
            if !is_held && age.is_some_and(|age| age >= older_than) {
                // The next image tries again.
                let _ = std::fs::remove_dir_all(folder.path());
            }
        }
    }

    /// A database as of one moment, whatever another program is writing to it.
    pub fn of_live(path: &AbsPath, cache_dir: &AbsPath) -> Result<Self> {
        let (live, image) = (Live::open_to_read(path)?, Self::new(cache_dir)?);
        let copy = || {
            live.connection.execute_batch("BEGIN; SELECT count(*) FROM sqlite_schema")?;
            let mut copy = image.connect()?;
            copy.pragma_update(None, "journal_mode", "OFF")?;
            match Backup::new(&live.connection, &mut copy)?.step(-1)? {
                StepResult::Done => Ok(()),
                _ => Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY), None)),
            }
        };
        copy().map_err(|error| failure(path, &error))?;
        Ok(image)
    }

    fn part(&self, suffix: &str) -> PathBuf {
        self.folder.path().join(format!("image{suffix}"))
    }

    /// The file itself with "", or a companion.
    pub fn create_part(&self, suffix: &str) -> io::Result<File> {
        File::create(self.part(suffix))
    }

    pub fn part_ends_with(&self, suffix: &str, ending: &[u8; 8]) -> bool {
        let mut found = [0; 8];
        let read = File::open(self.part(suffix))
            .and_then(|mut file| file.seek(SeekFrom::End(-8)).and_then(|_| file.read_exact(&mut found)));
        read.is_ok() && found == *ending
    }

    pub fn open_file(&self) -> io::Result<File> {
        File::open(self.part(""))
    }

    pub fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = connect(&self.part(""), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.pragma_update(None, "synchronous", "OFF").map(|()| connection)
    }

    pub fn size(&self) -> u64 {
        self.part("").metadata().map_or(0, |found| found.len())
    }

    /// Close every connection first.
    pub fn read(&self, out: &mut dyn Write) -> io::Result<Content> {
        let mut out = Hashing::new(out);
        io::copy(&mut io::BufReader::with_capacity(256 << 10, self.open_file()?), &mut out).map(|_| out.content())
    }
}
