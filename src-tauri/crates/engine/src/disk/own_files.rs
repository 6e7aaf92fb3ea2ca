//! Creates the files that are not the user's work: settings, our databases, and copies for other programs to read.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::platform;
use super::project::real_path;

/// Replaces a settings file atomically. People symlink theirs into a dotfiles repository, so a symlink is kept and its
/// target is replaced.
pub(crate) fn save_json(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    let text = format!("{}\n", serde_json::to_string_pretty(value)?);
    let path = real_path(path).to_path();
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(replaced) = path.metadata() {
        file.as_file().set_permissions(replaced.permissions())?;
    }
    super::sync_file(file.as_file())?;
    file.persist(path)?;
    Ok(())
}

/// A file that appears under its name only once it is complete. Only its owner can read it, and nobody can write or run
/// it.
pub(crate) struct ReadOnlyFile {
    file: NamedTempFile,
    path: PathBuf,
}

impl ReadOnlyFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
        platform::create_private_folder(folder)?;
        Ok(Self {
            file: NamedTempFile::new_in(folder)?,
            path: path.to_owned(),
        })
    }

    pub fn finish(self) -> io::Result<()> {
        // Windows will not rename over a read-only file.
        let _ = fs::remove_file(&self.path);
        platform::set_attributes(&self.file.persist(self.path)?, None, None, 0o400)
    }
}

impl Write for ReadOnlyFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Opens one of our own files, making it and its folder readable by their owner alone.
pub(crate) fn open_private(path: &Path) -> io::Result<fs::File> {
    if let Some(folder) = path.parent() {
        platform::create_private_folder(folder)?;
    }
    platform::private_options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
}

/// Makes an empty private file for SQLite to fill. With `durable`, it also syncs the folders that lead to it.
pub(crate) fn create_private(path: &Path, durable: bool) -> io::Result<()> {
    // Closing any handle on a database drops this process's locks on it, so an existing one is never opened, and
    // no other thread may get to the new one before its handle is closed.
    static CREATING: Mutex<()> = Mutex::new(());
    let _guard = CREATING.lock();
    if !path.exists() {
        open_private(path)?;
        for folder in path.ancestors().skip(1).take(if durable { 4 } else { 0 }) {
            if let Ok(folder) =
                cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority())
            {
                platform::sync_folder(&folder)?;
            }
        }
    }
    Ok(())
}

/// Makes it durable that one of our own files has been created, renamed or deleted.
pub(crate) fn sync_folder_of(file: &crate::model::AbsPath) -> io::Result<()> {
    let folder = file.parent().ok_or(io::ErrorKind::NotFound)?.to_path();
    platform::sync_folder(&cap_std::fs::Dir::open_ambient_dir(
        folder,
        cap_std::ambient_authority(),
    )?)
}
