//! Lists, stats and opens files in an open folder on Unix. cap-std can do so too, but makes twice as many system calls,
//! and a checkpoint or a scan does little else.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use super::Dir;
use crate::disk::cloud::flags_say_online_only;
use crate::disk::{Kind, Stat};

fn time(seconds: i64, nanos: u64) -> SystemTime {
    let epoch = SystemTime::UNIX_EPOCH;
    let span = Duration::from_secs(seconds.unsigned_abs());
    let whole = if seconds < 0 {
        epoch.checked_sub(span)
    } else {
        epoch.checked_add(span)
    };
    whole
        .and_then(|whole| whole.checked_add(Duration::from_nanos(nanos)))
        .unwrap_or(epoch)
}

#[allow(clippy::unnecessary_cast, reason = "the widths differ between systems")]
fn convert(stat: rustix::fs::Stat) -> Stat {
    let kind = FileType::from_raw_mode(stat.st_mode);
    #[cfg(target_os = "macos")]
    let flags = stat.st_flags;
    #[cfg(not(target_os = "macos"))]
    let flags = 0;
    Stat {
        is_online_only: flags_say_online_only(std::env::consts::OS, flags),
        kind: Kind::of(kind.is_symlink(), kind.is_dir(), kind.is_file()),
        size: stat.st_size as u64,
        mode: stat.st_mode as u32 & 0o7777,
        modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as u64),
        changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as u64),
        identity: Some((stat.st_dev as u64, stat.st_ino as u64)),
        name_count: stat.st_nlink as u64,
    }
}

/// Rejects a name that would lead out of its folder, as one from a database that was tampered with might.
fn plain(name: &OsStr) -> io::Result<&OsStr> {
    if name == ".." || name.as_bytes().contains(&b'/') {
        Err(io::ErrorKind::InvalidFilename.into())
    } else {
        Ok(name)
    }
}

fn open(folder: &Dir, name: &OsStr, flags: OFlags) -> io::Result<OwnedFd> {
    let flags = flags | OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC | OFlags::NOCTTY;
    let name = plain(name)?;
    Ok(rustix::io::retry_on_intr(|| {
        rustix::fs::openat(folder, name, flags, Mode::empty())
    })?)
}

/// Opens a file without blocking, in case a pipe has been put in its place.
pub fn open_in(folder: &Dir, name: &OsStr) -> io::Result<File> {
    open(folder, name, OFlags::NONBLOCK).map(File::from)
}

pub fn stat_in(folder: &Dir, name: &OsStr) -> io::Result<Stat> {
    Ok(convert(rustix::fs::statat(
        folder,
        plain(name)?,
        AtFlags::SYMLINK_NOFOLLOW,
    )?))
}

pub fn stat_of(file: &File) -> io::Result<Stat> {
    Ok(convert(rustix::fs::fstat(file)?))
}

/// Gives `take` each name in `parent`, or in its folder `name`, with whether it is listed as a folder, and its stat.
pub fn stat_each(
    parent: &Dir,
    name: Option<&OsStr>,
    mut take: impl FnMut(&OsStr, bool, io::Result<Stat>) -> io::Result<()>,
) -> io::Result<()> {
    let mut listing = rustix::fs::Dir::new(open(
        parent,
        name.unwrap_or(".".as_ref()),
        OFlags::DIRECTORY,
    )?)?;
    while let Some(entry) = listing.read().transpose()? {
        let name = entry.file_name();
        if name != c"." && name != c".." {
            let stat = rustix::fs::statat(listing.fd()?, name, AtFlags::SYMLINK_NOFOLLOW);
            take(
                OsStr::from_bytes(name.to_bytes()),
                entry.file_type().is_dir(),
                stat.map(convert).map_err(Into::into),
            )?;
        }
    }
    Ok(())
}
