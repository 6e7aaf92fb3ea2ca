//! A lock for each database file, between the threads of this process.
//!
//! Closing any handle on a file drops the whole process's POSIX locks on it. So while SQLite has a database open, no
//! other thread may read the database or a companion as a plain file.

use std::collections::BTreeMap;

use parking_lot::{Condvar, Mutex};

use crate::model::AbsPath;

/// The suffixes of the files that SQLite keeps beside a database.
pub(crate) const COMPANIONS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// The databases that are locked. The flag is true if another thread is waiting for that one.
static LOCKED: Mutex<BTreeMap<String, bool>> = Mutex::new(BTreeMap::new());
static RELEASED: Condvar = Condvar::new();

/// Holds a database and its companions until it is dropped.
pub(crate) struct DatabaseLock(String);

impl DatabaseLock {
    pub fn take(path: &AbsPath) -> Self {
        let name = path.as_str();
        let database = COMPANIONS
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
            .unwrap_or(name);
        let mut locked = LOCKED.lock();
        while let Some(is_awaited) = locked.get_mut(database) {
            *is_awaited = true;
            RELEASED.wait(&mut locked);
        }
        locked.insert(database.into(), false);
        Self(database.into())
    }
}

impl Drop for DatabaseLock {
    fn drop(&mut self) {
        if LOCKED.lock().remove(&self.0) == Some(true) {
            RELEASED.notify_all();
        }
    }
}
