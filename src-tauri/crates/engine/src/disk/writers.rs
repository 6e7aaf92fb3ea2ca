//! What other programs are doing with a file: locking it, holding it open, or writing to it through a memory map.

use std::collections::HashSet;
use std::fs::File;
use std::ops::Range;

use super::stat::Stat;
use super::tree::Tree;
use crate::model::AbsPath;

/// Whether another process holds a write lock on any of these bytes. Asking takes no lock. False where nothing can say.
#[cfg(unix)]
pub(crate) fn is_write_locked(file: &File, bytes: Range<u64>) -> bool {
    use rustix::process::{Flock, FlockOffsetType, FlockType, fcntl_getlk};
    let wanted = Flock {
        start: bytes.start,
        length: bytes.end - bytes.start,
        pid: None,
        typ: FlockType::ReadLock,
        offset_type: FlockOffsetType::Set,
    };
    fcntl_getlk(file, &wanted).is_ok_and(|holder| holder.is_some())
}

#[cfg(not(unix))]
pub(crate) fn is_write_locked(_: &File, _: Range<u64>) -> bool {
    false
}

/// Whether another process has the file open for writing, as far as the system shows.
#[cfg(not(target_os = "linux"))]
pub(crate) fn is_open_to_write(_: &AbsPath) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn may_change_unseen<'a>(_: &Tree, _: &[(&'a AbsPath, &Stat)]) -> HashSet<&'a AbsPath> {
    HashSet::new()
}

/// The folders of `/proc` that are other processes'.
#[cfg(target_os = "linux")]
fn other_processes() -> impl Iterator<Item = std::path::PathBuf> {
    let is_other = |name: &str| name.parse().is_ok_and(|id: u32| id != std::process::id());
    let listed = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    listed
        .filter(move |folder| folder.file_name().to_str().is_some_and(is_other))
        .map(|folder| folder.path())
}

/// Whether another process has the file open for writing, as far as the system shows.
#[cfg(target_os = "linux")]
pub(crate) fn is_open_to_write(path: &AbsPath) -> bool {
    let path = path.to_path();
    let mut handles = other_processes().flat_map(|process| {
        process
            .join("fd")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
    });
    // A handle is a link, whose own mode says how the file was opened.
    handles.any(|handle| {
        handle.path().read_link().is_ok_and(|target| target == path)
            && handle
                .metadata()
                .is_ok_and(|link| !link.permissions().readonly())
    })
}

/// Those of `files` that could change from now on without their times showing it. Call this before reading them.
///
/// A write through a memory map moves the times only if its page was clean. Starting a file's pages on their way to the
/// disk makes them clean, and waits for nothing. For many files, or with no disk, it is every process's maps that are read.
#[cfg(target_os = "linux")]
pub(crate) fn may_change_unseen<'a>(
    tree: &Tree,
    files: &[(&'a AbsPath, &Stat)],
) -> HashSet<&'a AbsPath> {
    use super::database_lock::DatabaseLock;
    use super::stat::Kind;
    use rustix::fs::{Advice, fadvise, fstatfs};
    const MOST_CLEANED: usize = 32;
    const TMPFS: u32 = 0x0102_1994;

    let clean = |(path, stat): &(&AbsPath, &Stat)| {
        let _lock = DatabaseLock::take(path);
        let file = path
            .relative_to(tree.path())
            .and_then(|name| tree.open_file(&name).ok());
        stat.kind != Kind::File
            || file.is_some_and(|file| {
                fstatfs(&file).is_ok_and(|disk| disk.f_type as u32 != TMPFS)
                    && fadvise(&file, 0, None, Advice::DontNeed).is_ok()
            })
    };
    if files.len() <= MOST_CLEANED && files.iter().all(clean) {
        return HashSet::new();
    }
    // The device is left out, as some file systems give another here than in a stat. A false match costs one reading.
    let mut mapped = HashSet::<u64>::new();
    for maps in other_processes().filter_map(|process| std::fs::read(process.join("maps")).ok()) {
        mapped.extend(String::from_utf8_lossy(&maps).lines().filter_map(|line| {
            let mut fields = line.split(' ');
            fields
                .nth(1)
                .filter(|rights| rights.contains('w') && rights.ends_with('s'))?;
            fields.nth(2)?.parse::<u64>().ok()
        }));
    }
    let is_mapped = |stat: &Stat| {
        stat.identity
            .is_some_and(|(_, inode)| mapped.contains(&inode))
    };
    files
        .iter()
        .filter(|(_, stat)| is_mapped(stat))
        .map(|(path, _)| *path)
        .collect()
}
