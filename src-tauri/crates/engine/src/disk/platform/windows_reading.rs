//! Looking into an open folder on Windows.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::time::SystemTime;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Metadata, MetadataExt, OpenOptions};

use super::Dir;
use crate::disk::cloud::flags_say_online_only;
use crate::disk::{Kind, Stat};

fn convert(metadata: Metadata) -> Stat {
    let modified = metadata
        .modified()
        .map_or(SystemTime::UNIX_EPOCH, |time| time.into_std());
    Stat {
        kind: Kind::of(metadata.is_symlink(), metadata.is_dir(), metadata.is_file()),
        size: metadata.len(),
        mode: if metadata.permissions().readonly() {
            0o444
        } else {
            0o644
        },
        modified,
        changed: modified,
        identity: None,
        name_count: 1,
        is_online_only: flags_say_online_only(std::env::consts::OS, metadata.file_attributes()),
    }
}

pub fn open_in(folder: &Dir, name: &OsStr) -> io::Result<File> {
    Ok(folder
        .open_with(
            name,
            OpenOptions::new().read(true).follow(FollowSymlinks::No),
        )?
        .into_std())
}

pub fn stat_in(folder: &Dir, name: &OsStr) -> io::Result<Stat> {
    folder.symlink_metadata(name).map(convert)
}

pub fn stat_of(file: &File) -> io::Result<Stat> {
    Metadata::from_file(file).map(convert)
}

/// Gives `take` each name in `parent`, or in its folder `name`, with whether it is listed as a folder, and its stat.
pub fn stat_each(
    parent: &Dir,
    name: Option<&OsStr>,
    mut take: impl FnMut(&OsStr, bool, io::Result<Stat>) -> io::Result<()>,
) -> io::Result<()> {
    let opened = name
        .map(|name| parent.open_dir_nofollow(name))
        .transpose()?;
    let folder = opened.as_ref().unwrap_or(parent);
    folder.entries()?.try_for_each(|entry| {
        let entry = entry?;
        let name = entry.file_name();
        // The listing's own size and time lag behind a file that is open.
        take(
            &name,
            entry.file_type().is_ok_and(|kind| kind.is_dir()),
            stat_in(folder, &name),
        )
    })
}
