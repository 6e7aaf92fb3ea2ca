//! Writing whole files that are not the user's work: settings, and copies for other programs to read.

use std::io::{
    Write, {self},
};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{platform, real_path};

/// Replaces a settings file at once. People link theirs into a dotfiles repository, so a link stays one.
pub(crate) fn save_json(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    let text = format!("{}\n", serde_json::to_string_pretty(value)?);
    let path = real_path(path).to_path();
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    std::fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(replaced) = path.metadata() {
        file.as_file().set_permissions(replaced.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Appears under its name only when whole, for its owner alone to read and for nobody to write or run.
pub(crate) struct ReadOnlyFile {
    file: NamedTempFile,
    path: PathBuf,
}

impl ReadOnlyFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
        platform::create_private_folder(folder)?;
        Ok(Self { file: NamedTempFile::new_in(folder)?, path: path.to_owned() })
    }

    pub fn finish(self) -> io::Result<()> {
        // Windows will not rename over a read-only file.
        let _ = std::fs::remove_file(&self.path);
        platform::set_attributes(&self.file.persist(self.path)?, None, 0o400)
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
