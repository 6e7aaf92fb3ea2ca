//! Working copies of databases, in the cache folder.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::live::{Live, connect, failure};
use super::unlocked::copy_unlocked;
use crate::disk;
use crate::error::{Error, Result};
use crate::model::{AbsPath, Content, Hashing};

const CACHE_SUBFOLDER: &str = "databases";
/// A younger folder is left alone, as the process that made it may be about to lock it.
const MIN_LEFTOVER_AGE: Duration = Duration::from_secs(60);

/// A temporary file in a private folder of the cache. The folder is deleted when this is dropped.
#[derive(Debug)]
pub(crate) struct TempDatabase {
    _lock: File,
    folder: tempfile::TempDir,
}

impl TempDatabase {
    /// An empty file, which to SQLite is an empty database.
    pub fn new(cache_dir: &AbsPath) -> Result<Self> {
        let make = || {
            let parent = cache_dir.child(CACHE_SUBFOLDER).to_path();
            disk::create_private_folder(&parent)?;
            Self::remove_leftovers(cache_dir, MIN_LEFTOVER_AGE);
            let folder = tempfile::tempdir_in(parent)?;
            let _lock = File::create(folder.path().join("lock"))?;
            _lock.lock()?;
            let database = Self { _lock, folder };
            database.create_part("").map(|_| database)
        };
        make().map_err(|error| Error::io("write in", cache_dir, &error))
    }

    /// Removes the working copies that killed processes left behind.
    pub fn remove_leftovers(cache_dir: &AbsPath, older_than: Duration) {
        for folder in cache_dir
            .child(CACHE_SUBFOLDER)
            .to_path()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
        {
            let age = folder
                .metadata()
                .and_then(|found| found.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            let is_held =
                File::open(folder.path().join("lock")).is_ok_and(|lock| lock.try_lock().is_err());
            if !is_held && age.is_some_and(|age| age >= older_than) {
                // If this fails, the next working copy tries again.
                let _ = std::fs::remove_dir_all(folder.path());
            }
        }
    }

    /// Copies a database as it is at one moment, even while another program writes to it.
    pub fn of_live(path: &AbsPath, cache_dir: &AbsPath) -> Result<Self> {
        Self::of_unlocked(path, u64::MAX, cache_dir)?
            .map_or_else(|| Self::of_backup(path, cache_dir), Ok)
    }

    /// Takes no lock, and makes no companions in the project. `None` if the copy must go through SQLite.
    pub(super) fn of_unlocked(
        path: &AbsPath,
        max_bytes: u64,
        cache_dir: &AbsPath,
    ) -> Result<Option<Self>> {
        let database = Self::new(cache_dir)?;
        let file = File::options()
            .read(true)
            .write(true)
            .open(database.part(""));
        let is_copied = file.is_ok_and(|mut file| copy_unlocked(path, max_bytes, &mut file));
        Ok(is_copied.then_some(database))
    }

    /// Outside WAL mode, a writer waits for as long as this takes.
    pub(super) fn of_backup(path: &AbsPath, cache_dir: &AbsPath) -> Result<Self> {
        let live = Live::open_to_read(path)?;
        let database = Self::new(cache_dir)?;
        let copy = || {
            live.connection
                .execute_batch("BEGIN; SELECT count(*) FROM sqlite_schema")?;
            let mut copy = database.connect()?;
            copy.pragma_update(None, "journal_mode", "OFF")?;
            match Backup::new(&live.connection, &mut copy)?.step(-1)? {
                StepResult::Done => Ok(()),
                _ => Err(rusqlite::Error::SqliteFailure(
                    rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY),
                    None,
                )),
            }
        };
        copy().map_err(|error| failure(path, &error))?;
        Ok(database)
    }

    fn part(&self, suffix: &str) -> PathBuf {
        self.folder.path().join(format!("image{suffix}"))
    }

    /// Creates the companion with this suffix or, if the suffix is empty, the database file itself.
    pub fn create_part(&self, suffix: &str) -> io::Result<File> {
        File::create(self.part(suffix))
    }

    pub fn part_ends_with(&self, suffix: &str, ending: &[u8; 8]) -> bool {
        let mut found = [0; 8];
        let read = File::open(self.part(suffix)).and_then(|mut file| {
            file.seek(SeekFrom::End(-8))
                .and_then(|_| file.read_exact(&mut found))
        });
        read.is_ok() && found == *ending
    }

    pub fn open_file(&self) -> io::Result<File> {
        File::open(self.part(""))
    }

    pub fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = connect(&self.part(""), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection
            .pragma_update(None, "synchronous", "OFF")
            .map(|()| connection)
    }

    pub fn size(&self) -> u64 {
        self.part("").metadata().map_or(0, |found| found.len())
    }

    /// Writes the file's bytes to `out`. Close every connection to it first.
    pub fn read(&self, out: &mut dyn Write) -> io::Result<Content> {
        let mut out = Hashing::new(out);
        io::copy(
            &mut io::BufReader::with_capacity(256 << 10, self.open_file()?),
            &mut out,
        )
        .map(|_| out.content())
    }
}
