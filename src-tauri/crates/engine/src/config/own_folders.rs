//! Where the vault and the index are kept on Windows, and moving a vault there.
//!
//! They are not in `AppData\Local`, for two reasons. The installer's folder has the same name there, and people delete
//! that. And a packaged app such as Claude Desktop gives the hooks that it starts a private copy of each new file there,
//! so they would write a log that the vault's other users never see.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rusqlite::{Connection, OpenFlags};

use crate::disk;

pub(crate) const VAULT_FILE: &str = "vault.db";
pub(crate) const SPOOL_FOLDER: &str = "spool";

/// Those who use the old folder share this, so that the vault does not move from under them.
const MOVING_LOCK: &str = "moving.lock";

pub(super) struct OwnFolders {
    pub data: PathBuf,
    pub cache: PathBuf,
    /// To be kept for as long as the folders are in use.
    pub lock: Option<File>,
}

impl OwnFolders {
    /// `self` are the system's usual folders, which the release of format 3 used on Windows too. They stay in use for
    /// as long as a vault there cannot be moved, so that history is never split in two.
    pub fn settled_on(self, system: &str, home: &Path) -> Self {
        if system != "windows" {
            return self;
        }
        let top = home.join(".backtrail");
        let wanted = Self {
            data: top.join("data"),
            cache: top.join("cache"),
            lock: None,
        };
        let [old, new] = [&self.data, &wanted.data].map(|folder| folder.join(VAULT_FILE));
        let is_settled = || !old.is_file() || new.exists();
        if is_settled() {
            return wanted;
        }
        let lock =
            disk::create_private_folder(&top).and_then(|()| File::create(top.join(MOVING_LOCK)));
        let Ok(lock) = lock else { return self };
        if lock.try_lock().is_ok() {
            // If it fails, a later start tries again.
            let _ = (!is_settled()).then(|| move_vault(&old, &new));
            let _ = lock.unlock();
        }
        // This waits for any other process that is moving it.
        let lock = lock.lock_shared().ok().map(|()| lock);
        if is_settled() {
            wanted
        } else {
            Self { lock, ..self }
        }
    }
}

/// One rename moves it, so a crash leaves it whole in one place or the other. Windows refuses that while it is open.
fn move_vault(old: &Path, new: &Path) -> io::Result<()> {
    // The last connection to close folds the log into the database, and removes it.
    Connection::open_with_flags(old, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .and_then(|vault| vault.query_row("PRAGMA schema_version", [], |_| Ok(())))
        .map_err(io::Error::other)?;
    let has_beside = |name: &str| old.with_file_name(name).exists();
    let is_waiting =
        fs::read_dir(old.with_file_name(SPOOL_FOLDER)).is_ok_and(|mut all| all.next().is_some());
    if has_beside(&format!("{VAULT_FILE}-wal")) || is_waiting {
        return Err(io::ErrorKind::ResourceBusy.into());
    }
    disk::create_private_folder(new.parent().unwrap_or(new))?;
    fs::rename(old, new)?;
    // An earlier release that is still running now fails, and does not start a second vault that nobody reads.
    fs::create_dir(old)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usual(home: &Path) -> OwnFolders {
        let folder = home.join("AppData/Local/backtrail");
        OwnFolders {
            data: folder.clone(),
            cache: folder,
            lock: None,
        }
    }

    fn open(folder: &Path) -> Connection {
        Connection::open(folder.join(VAULT_FILE)).unwrap()
    }

    #[test]
    fn only_windows_has_them_in_the_home_folder() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path();
        assert_eq!(usual(home).settled_on("macos", home).data, usual(home).data);
        let folders = usual(home).settled_on("windows", home);
        assert_eq!(folders.data, home.join(".backtrail/data"));
        assert_eq!(folders.cache, home.join(".backtrail/cache"));
    }

    #[test]
    fn a_vault_moves_with_what_a_crash_left_in_its_log_and_never_while_it_is_in_use() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path();
        let old = usual(home).data;
        fs::create_dir_all(&old).unwrap();
        fs::write(old.join("backtrail.exe"), "the program").unwrap();
        let in_use = open(&old);
        in_use
            .execute_batch(
                "PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES ('kept')",
            )
            .unwrap();
        let waiting = usual(home).settled_on("windows", home);
        assert_eq!(waiting.data, old);

        let as_after_crash = rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
        in_use.set_db_config(as_after_crash, true).unwrap();
        drop(in_use);
        assert_eq!(usual(home).settled_on("windows", home).data, old);
        drop(waiting);
        assert!(old.join("vault.db-wal").metadata().unwrap().len() > 0);
        for _ in 0..2 {
            let moved = usual(home).settled_on("windows", home).data;
            assert_eq!(moved, home.join(".backtrail/data"));
            let kept = open(&moved).query_row("SELECT v FROM t", [], |row| row.get::<_, String>(0));
            assert_eq!(kept.unwrap(), "kept");
        }
        assert!(old.join("backtrail.exe").is_file());
        assert!(Connection::open(old.join(VAULT_FILE)).is_err());
    }
}
