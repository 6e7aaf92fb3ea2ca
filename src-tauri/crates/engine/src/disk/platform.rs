//! What differs between Unix and Windows.

#[cfg(unix)]
mod unix_reading;
#[cfg(windows)]
mod windows_dir;
#[cfg(windows)]
mod windows_reading;

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(unix)]
pub(crate) use unix_reading::*;
#[cfg(windows)]
pub(crate) use windows::*;
#[cfg(windows)]
pub(crate) use windows_dir::*;
#[cfg(windows)]
pub(crate) use windows_reading::*;

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::fs::{self, File};
    use std::io;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
    use std::path::Path;

    pub use cap_std::fs::Dir;
    use cap_std::fs::{Metadata, MetadataExt, OpenOptions};
    use xattr::FileExt;

    use crate::disk::Kind;
    use crate::model::{AbsPath, Attributes};

    pub fn open_folder(path: &AbsPath) -> io::Result<Dir> {
        Dir::open_ambient_dir(path.to_path(), cap_std::ambient_authority())
    }

    pub fn remove_tree(folder: &Path) -> io::Result<()> {
        fs::remove_dir_all(folder)
    }

    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path)
    }

    pub fn private_options() -> fs::OpenOptions {
        let mut options = File::options();
        options.mode(0o600);
        options
    }

    pub fn keep_private(options: &mut OpenOptions) {
        cap_std::fs::OpenOptionsExt::mode(options, 0o600);
    }

    const CAPABILITIES: &str = "security.capability";

    fn attributes_of(file: &File) -> io::Result<Attributes> {
        let metadata = Metadata::from_file(file)?;
        let names = file.list_xattr().into_iter().flatten();
        let extended = names.filter_map(|name| {
            let value = file.get_xattr(&name).ok()??;
            Some((hex::encode(name.as_bytes()), hex::encode(value)))
        });
        Ok(Attributes {
            owner: (metadata.uid(), metadata.gid()),
            extended: extended.collect(),
            names: Vec::new(),
        })
    }

    pub fn attributes_in(folder: &Dir, name: &OsStr, kind: Kind) -> io::Result<Attributes> {
        if matches!(kind, Kind::File | Kind::Folder) {
            return attributes_of(&super::open_in(folder, name)?);
        }
        let metadata = folder.symlink_metadata(name)?;
        Ok(Attributes {
            owner: (metadata.uid(), metadata.gid()),
            extended: Vec::new(),
            names: Vec::new(),
        })
    }

    /// Gives `new` the owner and extended attributes of the file it replaces, then those that are `logged` for it, then
    /// `mode`. The mode comes last, since a read-only file would refuse the others.
    pub fn set_attributes(
        new: &File,
        replaced: Option<&File>,
        logged: Option<&Attributes>,
        mut mode: u32,
    ) -> io::Result<()> {
        let mut replaced = replaced.map(attributes_of).transpose()?;
        if let Some(replaced) = &mut replaced {
            // Capabilities were granted to the old bytes; the kernel drops them on any write, and so do we.
            replaced
                .extended
                .retain(|(name, _)| *name != hex::encode(CAPABILITIES));
        }
        if let Some((user, group)) = logged
            .or(replaced.as_ref())
            .map(|attributes| attributes.owner)
        {
            let chown = |user| std::os::unix::fs::fchown(new, user, Some(group));
            let group_kept = chown(Some(user)).or_else(|_| chown(None)).is_ok();
            if !group_kept && Metadata::from_file(new)?.gid() != group {
                // The group's rights would pass to a different group, which gets only what everyone had.
                mode &= !0o070 | ((mode & 0o007) << 3);
            }
        }
        for (name, value) in replaced
            .iter()
            .chain(logged)
            .flat_map(|attributes| &attributes.extended)
        {
            if let (Ok(name), Ok(value)) = (hex::decode(name), hex::decode(value)) {
                // Some belong to the system and cannot be set; the bytes matter more.
                let _ = new.set_xattr(OsStr::from_bytes(&name), &value);
            }
        }
        set_mode(new, mode)
    }

    /// As far as this user may.
    pub fn set_link_owner(
        folder: &Dir,
        name: &OsStr,
        Attributes {
            owner: (user, group),
            ..
        }: &Attributes,
    ) {
        use rustix::fs::{AtFlags, Gid, Uid, chownat};
        let chown = |user| {
            chownat(
                folder,
                name,
                user,
                Some(Gid::from_raw_unchecked(*group)),
                AtFlags::SYMLINK_NOFOLLOW,
            )
        };
        let _ = chown(Some(Uid::from_raw_unchecked(*user))).or_else(|_| chown(None));
    }

    pub fn create_hard_link(
        from: &Dir,
        name: &OsStr,
        to: &Dir,
        new_name: &OsStr,
    ) -> io::Result<()> {
        from.hard_link(name, to, new_name)
    }

    fn set_mode(file: &File, mode: u32) -> io::Result<()> {
        match file.set_permissions(fs::Permissions::from_mode(mode)) {
            // FAT and some network disks have no modes.
            Err(error)
                if error.kind() == io::ErrorKind::PermissionDenied || is_unsupported(&error) =>
            {
                Ok(())
            }
            result => result,
        }
    }

    /// Creates a folder that never gives other users more access than `mode` does, even for an instant.
    pub fn create_folder(parent: &Dir, name: &OsStr, mode: Option<u32>) -> io::Result<()> {
        let mut builder = cap_std::fs::DirBuilder::new();
        cap_std::fs::DirBuilderExt::mode(&mut builder, mode.map_or(0o777, |mode| mode | 0o700));
        parent.create_dir_with(name, &builder)
    }

    pub fn set_folder_attributes(
        folder: &Dir,
        logged: Option<&Attributes>,
        mode: u32,
    ) -> io::Result<()> {
        set_attributes(&folder.open(".")?.into_std(), None, logged, mode)
    }

    /// On macOS, `ENOTSUP` is not the error that `Unsupported` stands for.
    fn is_unsupported(error: &io::Error) -> bool {
        error.kind() == io::ErrorKind::Unsupported
            || error.raw_os_error() == Some(rustix::io::Errno::NOTSUP.raw_os_error())
    }

    /// On macOS, `sync_all` asks for a full flush, which a network share refuses.
    pub fn sync_file(file: &File) -> io::Result<()> {
        match file.sync_all() {
            Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
            result => result,
        }
    }

    /// macOS starts a program with room for 256 open files, and so for only 21 watched folders.
    pub fn allow_many_open_files() {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        const MOST_ON_MACOS: u64 = 10_240;
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(MOST_ON_MACOS);
        if limit.current.is_some_and(|current| current < wanted) {
            // Without it, what cannot be watched is polled.
            let _ = setrlimit(
                Resource::Nofile,
                Rlimit {
                    current: Some(wanted),
                    ..limit
                },
            );
        }
    }

    pub fn sync_folder(folder: &Dir) -> io::Result<()> {
        match sync_file(&folder.open(".")?.into_std()) {
            // Some network and FUSE disks cannot sync a folder.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput || is_unsupported(&error) => {
                Ok(())
            }
            result => result,
        }
    }

    pub fn create_link(folder: &Dir, name: &OsStr, target: &[u8]) -> io::Result<()> {
        folder.symlink_contents(OsStr::from_bytes(target), name)
    }

    pub fn retry_if_locked(mut act: impl FnMut() -> io::Result<()>) -> io::Result<()> {
        act()
    }

    pub fn ensure_unlocked(_: &Dir, _: &OsStr) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::OsStr;
    use std::fs::{self, File};
    use std::io;
    use std::path::Path;
    use std::time::Duration;

    use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt};
    use cap_std::fs::{OpenOptions, OpenOptionsExt};

    use super::Dir;
    use crate::disk::Kind;
    use crate::model::Attributes;

    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;

    /// The user's profile folders are private already.
    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    pub fn private_options() -> fs::OpenOptions {
        File::options()
    }

    pub fn keep_private(_: &mut OpenOptions) {}

    pub fn attributes_in(_: &Dir, _: &OsStr, _: Kind) -> io::Result<Attributes> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn set_link_owner(_: &Dir, _: &OsStr, _: &Attributes) {}

    pub fn create_hard_link(_: &Dir, _: &OsStr, _: &Dir, _: &OsStr) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn set_attributes(
        new: &File,
        _replaced: Option<&File>,
        _logged: Option<&Attributes>,
        mode: u32,
    ) -> io::Result<()> {
        let mut permissions = new.metadata()?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        new.set_permissions(permissions)
    }

    pub fn create_folder(parent: &Dir, name: &OsStr, _: Option<u32>) -> io::Result<()> {
        parent.create_dir(name)
    }

    pub fn set_folder_attributes(_: &Dir, _: Option<&Attributes>, _: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn sync_file(file: &File) -> io::Result<()> {
        file.sync_all()
    }

    pub fn allow_many_open_files() {}

    /// Windows has no way to sync a folder.
    pub fn sync_folder<Folder>(_: &Folder) -> io::Result<()> {
        Ok(())
    }

    pub fn create_link(folder: &Dir, name: &OsStr, target: &[u8]) -> io::Result<()> {
        folder.symlink_file(&String::from_utf8_lossy(target), name)
    }

    /// Fails if another program has the file open in a way that would stop a rename or a removal.
    pub fn ensure_unlocked(folder: &Dir, name: &OsStr) -> io::Result<()> {
        const DELETE: u32 = 0x1_0000;
        let mut options = OpenOptions::new();
        options.access_mode(DELETE).follow(FollowSymlinks::No);
        retry_if_locked(|| match folder.open_with(name, &options) {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Err(error),
            _ => Ok(()),
        })
    }

    #[cfg(test)]
    thread_local! {
        /// A file that a test holds open until something on its thread has found it locked.
        pub static HELD_UNTIL_RETRY: std::cell::Cell<Option<File>> = const { std::cell::Cell::new(None) };
    }

    /// Retries for half a second, because virus scanners and indexers hold files open for a moment.
    pub fn retry_if_locked(mut act: impl FnMut() -> io::Result<()>) -> io::Result<()> {
        for _ in 0..10 {
            match act() {
                Err(error)
                    if matches!(
                        error.raw_os_error(),
                        Some(ACCESS_DENIED | SHARING_VIOLATION)
                    ) =>
                {
                    #[cfg(test)]
                    drop(HELD_UNTIL_RETRY.take());
                    std::thread::sleep(Duration::from_millis(50));
                }
                result => return result,
            }
        }
        act()
    }
}

/// `None` on Windows, whose users have no such number.
pub(crate) fn user_id() -> Option<u32> {
    #[cfg(unix)]
    return Some(rustix::process::getuid().as_raw());
    #[cfg(windows)]
    None
}

/// Whether `folder` is on a disk that a host lends to this system, such as WSL's `/mnt/c`. A watch there succeeds, and
/// reports nothing that the host writes.
pub(crate) fn is_shared_with_host(folder: &crate::model::AbsPath) -> bool {
    #[cfg(target_os = "linux")]
    let kind = rustix::fs::statfs(folder.to_path())
        .ok()
        .map(|disk| disk.f_type as u32);
    #[cfg(not(target_os = "linux"))]
    let (kind, _) = (None, folder);
    kind.is_some_and(is_lent_by_host)
}

/// By the file system's magic number: 9P, which WSL uses, and VirtualBox's shared folders.
fn is_lent_by_host(kind: u32) -> bool {
    [0x0102_1997, 0x786f_4256].contains(&kind)
}

#[test]
fn an_ordinary_disk_is_watched_and_one_of_wsl_is_polled() {
    let (nine_p, ext4) = (0x0102_1997, 0xef53);
    assert!(is_lent_by_host(nine_p) && !is_lent_by_host(ext4));
}
