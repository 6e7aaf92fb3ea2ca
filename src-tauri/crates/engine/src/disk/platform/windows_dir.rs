//! An open folder on Windows.
//!
//! There cap-std lists, renames and removes by path, and asks the system for the folder's path each time. It mangles
//! the answer for a network share, so this keeps the path instead. The path stays true: Windows lets nobody rename
//! or remove a folder that is open in this way, or any folder above it.

use std::ffi::OsStr;
use std::os::windows::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cap_fs_ext::DirExt;

use crate::model::AbsPath;

pub struct Dir {
    open: cap_std::fs::Dir,
    path: PathBuf,
}

/// Opening and inspecting files goes through the handle, so cap-std does those.
impl std::ops::Deref for Dir {
    type Target = cap_std::fs::Dir;

    fn deref(&self) -> &Self::Target {
        &self.open
    }
}

pub fn open_folder(path: &AbsPath) -> io::Result<Dir> {
    let path = path.to_literal_path();
    Ok(Dir {
        open: cap_std::fs::Dir::open_ambient_dir(&path, cap_std::ambient_authority())?,
        path,
    })
}

impl Dir {
    fn child(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.path.join(name.as_ref())
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self {
            open: self.open.try_clone()?,
            path: self.path.clone(),
        })
    }

    pub fn open_dir_nofollow(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        Ok(Self {
            open: self.open.open_dir_nofollow(name.as_ref())?,
            path: self.child(name),
        })
    }

    pub fn entries(&self) -> io::Result<fs::ReadDir> {
        fs::read_dir(&self.path)
    }

    pub fn read_link_contents(&self, name: impl AsRef<OsStr>) -> io::Result<PathBuf> {
        fs::read_link(self.child(name))
    }

    pub fn symlink_file(&self, target: &str, name: &OsStr) -> io::Result<()> {
        std::os::windows::fs::symlink_file(target, self.child(name))
    }

    pub fn create_dir(&self, name: &OsStr) -> io::Result<()> {
        fs::create_dir(self.child(name))
    }

    pub fn rename(
        &self,
        name: impl AsRef<OsStr>,
        folder: &Self,
        new_name: impl AsRef<OsStr>,
    ) -> io::Result<()> {
        let from = self.child(name);
        despite_read_only(&folder.child(new_name), |to| fs::rename(&from, to))
    }

    pub fn remove_file(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        despite_read_only(&self.child(name), |path| fs::remove_file(path))
    }

    pub fn remove_file_or_symlink(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        if self
            .child(&name)
            .symlink_metadata()?
            .file_type()
            .is_symlink_dir()
        {
            self.remove_dir(name)
        } else {
            self.remove_file(name)
        }
    }

    pub fn remove_dir(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        fs::remove_dir(self.child(name))
    }

    pub fn remove_dir_all(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        remove_tree(&self.child(name))
    }
}

/// Only on NTFS does the standard library remove read-only files.
pub fn remove_tree(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            let entries = walkdir::WalkDir::new(folder)
                .follow_root_links(false)
                .into_iter()
                .flatten();
            for file in entries.filter(|entry| entry.file_type().is_file()) {
                despite_read_only(file.path(), |path| fs::remove_file(path))?;
            }
            fs::remove_dir_all(folder)
        }
        result => result,
    }
}

/// Windows will not replace or remove a read-only file. If `act` fails all the same, the file is read-only again.
fn despite_read_only(path: &Path, act: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let error = match act(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => error,
        result => return result,
    };
    let found = path
        .symlink_metadata()
        .ok()
        .filter(|found| found.is_file() && found.permissions().readonly());
    let Some(before) = found.map(|found| found.permissions()) else {
        return Err(error);
    };
    let mut writable = before.clone();
    #[expect(
        clippy::permissions_set_readonly_false,
        reason = "on Windows it gives nobody any rights"
    )]
    writable.set_readonly(false);
    fs::set_permissions(path, writable)?;
    act(path).inspect_err(|_| drop(fs::set_permissions(path, before)))
}
