//! What tests do differently on Unix and Windows.

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::fs::{
        File, Metadata, {self},
    };
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::path::Path;
    use std::process::Command;

    pub fn link(target: &Path, path: &Path) {
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    pub fn mode(metadata: &Metadata) -> u32 {
        metadata.mode()
    }

    pub fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn remove(path: &Path) {
        fs::remove_file(path)
            .or_else(|_| fs::remove_dir_all(path))
            .unwrap();
    }

    pub fn open_for_times(path: &Path) -> File {
        File::open(path).unwrap()
    }

    /// Whether any file beneath `folder` has these bytes in it.
    pub fn holds(folder: &Path, bytes: &[u8]) -> bool {
        // Through another program, as closing a database's file here would drop this process's locks on it.
        let mut grep = Command::new("grep");
        grep.env("LC_ALL", "C")
            .arg("-rqsaFe")
            .arg(OsStr::from_bytes(bytes))
            .arg(folder)
            .status()
            .unwrap()
            .success()
    }
}

#[cfg(windows)]
mod windows {
    use std::fs::{
        File, Metadata, {self},
    };
    use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
    use std::path::Path;

    pub fn link(target: &Path, path: &Path) {
        let is_to_folder = path.parent().unwrap().join(target).is_dir();
        if is_to_folder {
            symlink_dir(target, path)
        } else {
            symlink_file(target, path)
        }
        .unwrap();
        assert!(
            path.is_symlink(),
            "Wine makes no links, so this needs #[cfg(unix)]"
        );
    }

    /// As Node.js reports it, and so as the tools record it.
    pub fn mode(metadata: &Metadata) -> u32 {
        let kind = if metadata.is_dir() {
            0o40_000
        } else {
            0o100_000
        };
        kind | if metadata.permissions().readonly() {
            0o444
        } else {
            0o666
        }
    }

    pub fn set_mode(path: &Path, mode: u32) {
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions).unwrap();
    }

    /// Read-only files too, as git's objects are.
    pub fn remove(path: &Path) {
        if path.is_dir() {
            return crate::disk::remove_tree(path).unwrap();
        }
        set_mode(path, 0o666);
        fs::remove_file(path).unwrap();
    }

    pub fn open_for_times(path: &Path) -> File {
        const WRITE_ATTRIBUTES: u32 = 0x100;
        const FOLDERS_TOO: u32 = 0x0200_0000;
        File::options()
            .access_mode(WRITE_ATTRIBUTES)
            .custom_flags(FOLDERS_TOO)
            .open(path)
            .unwrap()
    }

    pub fn holds(folder: &Path, bytes: &[u8]) -> bool {
        let mut files = walkdir::WalkDir::new(folder)
            .into_iter()
            .flatten()
            .flat_map(|entry| fs::read(entry.path()));
        files.any(|file| memchr::memmem::find(&file, bytes).is_some())
    }
}
