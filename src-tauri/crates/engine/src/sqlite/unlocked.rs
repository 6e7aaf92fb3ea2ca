//! Copies a database's own file without taking any lock, so that no program which writes it waits or fails.
//!
//! Outside WAL mode, SQLite writes to that file only under its exclusive lock, and every commit raises the counter in
//! its header. So if the counter is read, the lock is then seen to be free, the bytes are copied, the lock is seen to be
//! free again, and the counter is still the same, the bytes are those of one committed state. If not, it tries again.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use super::files::HEADER;
use crate::disk::{self, DatabaseLock, Stat, Tree};
use crate::model::{AbsPath, RelPath};

/// The bytes that SQLite locks: one while a transaction is open, and a range while it writes to the file.
const RESERVED_LOCK: Range<u64> = 0x4000_0001..0x4000_0002;
const EXCLUSIVE_LOCK: Range<u64> = 0x4000_0002..0x4000_0200;
/// The part of the header that ends with the counter of commits.
const HEADER_LENGTH: usize = 28;

/// A database that is not left alone for one whole copy in all this time is taken never to rest.
const PATIENCE: Duration = Duration::from_millis(500);
const FEWEST_TRIES: usize = 10;
const PAUSE: Duration = Duration::from_micros(250);
const CHUNK_SIZE: usize = 256 << 10;
/// Memory is quicker than a file, so a shorter rest will do.
pub(super) const LARGEST_IN_MEMORY: u64 = 64 << 20;

/// False if it cannot be done this way. `copy` may then hold anything.
pub(super) fn copy_unlocked(path: &AbsPath, max_bytes: u64, copy: &mut File) -> bool {
    let _turn = DatabaseLock::take(path);
    let mut attempt = || -> io::Result<bool> {
        let (folder, name) = path
            .parent()
            .zip(path.last_part())
            .ok_or(io::ErrorKind::InvalidFilename)?;
        let tree = Tree::open(&folder)?;
        // Room that is not written to costs nothing, and growing would need the memory twice over.
        let mut memory = Cursor::new(Vec::with_capacity(LARGEST_IN_MEMORY as usize + CHUNK_SIZE));
        let started = Instant::now();
        for tries in 0.. {
            let database = Reading::start(&tree, &name)?;
            let is_over = tries >= FEWEST_TRIES && started.elapsed() > PATIENCE;
            if is_over
                || database.stat.size > max_bytes
                || !database.header.starts_with(HEADER)
                || database.has_log()?
            {
                break;
            } else if database.stat.size > LARGEST_IN_MEMORY {
                if database.copy_to(copy)? {
                    return copy.set_len(database.stat.size).map(|()| true);
                }
            } else if database.copy_to(&mut memory)? {
                copy.rewind()?;
                copy.write_all(&memory.get_ref()[..database.stat.size as usize])?;
                return copy.set_len(database.stat.size).map(|()| true);
            }
            std::thread::sleep(PAUSE);
        }
        Ok(false)
    };
    attempt().unwrap_or(false)
}

/// A database as it was when one attempt began.
struct Reading<'a> {
    tree: &'a Tree,
    name: &'a RelPath,
    stat: Stat,
    file: File,
    header: [u8; HEADER_LENGTH],
}

fn header_of(mut file: &File) -> io::Result<[u8; HEADER_LENGTH]> {
    let mut header = [0; HEADER_LENGTH];
    file.rewind()?;
    file.read_exact(&mut header).map(|()| header)
}

impl<'a> Reading<'a> {
    fn start(tree: &'a Tree, name: &'a RelPath) -> io::Result<Self> {
        let stat = tree.stat(name)?.ok_or(io::ErrorKind::NotFound)?;
        let file = tree.open_file(name)?;
        Ok(Self {
            tree,
            name,
            stat,
            header: header_of(&file)?,
            file,
        })
    }

    /// In WAL mode the file alone is not the database, and reading through SQLite holds up nobody.
    fn has_log(&self) -> io::Result<bool> {
        let is_there =
            |suffix| Ok::<_, io::Error>(self.tree.stat(&self.name.with_suffix(suffix))?.is_some());
        Ok(is_there("-wal")? || is_there("-shm")?)
    }

    /// Whether a write was cut short, and has left the file half done. A journal that is in use, or spent, shows no such thing.
    fn has_hot_journal(&self) -> io::Result<bool> {
        let mut first = [0];
        match self.tree.open_file(&self.name.with_suffix("-journal")) {
            Ok(mut journal) => _ = journal.read(&mut first)?,
            Err(error) if disk::is_missing(&error) => {}
            Err(error) => return Err(error),
        }
        Ok(first != [0] && !disk::is_write_locked(&self.file, RESERVED_LOCK))
    }

    /// Whether no write is under way, and none has been made since the start.
    fn is_still(&self) -> io::Result<bool> {
        Ok(!disk::is_write_locked(&self.file, EXCLUSIVE_LOCK)
            && !self.has_hot_journal()?
            && !self.has_log()?
            && header_of(&self.file)? == self.header
            && self.tree.stat(self.name)? == Some(self.stat))
    }

    /// Reads the whole file for as long as `take` says to. False if it was not still throughout.
    fn pass(&self, mut take: impl FnMut(&[u8]) -> io::Result<bool>) -> io::Result<bool> {
        let mut file = &self.file;
        let mut chunk = vec![0; CHUNK_SIZE];
        let mut done = 0;
        while done < self.stat.size {
            file.seek(io::SeekFrom::Start(done))?;
            let length = file.read(&mut chunk)?;
            // The sooner a commit is noticed, the more is left of the rest that follows it.
            if length == 0 || !take(&chunk[..length])? || header_of(file)? != self.header {
                return Ok(false);
            }
            done += length as u64;
        }
        Ok(done == self.stat.size && self.is_still()?)
    }

    fn copy_to(&self, copy: &mut (impl Read + Write + Seek)) -> io::Result<bool> {
        // A write that is rolled back raises no counter, and a file that was written just now can change again without
        // its times showing it. Such a file is read twice.
        let is_racy = disk::is_racy(self.stat.changed);
        copy.rewind()?;
        if !self.is_still()? || !self.pass(|chunk| copy.write_all(chunk).map(|()| true))? {
            return Ok(false);
        }
        copy.rewind()?;
        let mut copied = Vec::new();
        let is_same = |chunk: &[u8]| {
            copied.resize(chunk.len(), 0);
            copy.read_exact(&mut copied).map(|()| copied == chunk)
        };
        Ok(!is_racy || self.pass(is_same)?)
    }
}
