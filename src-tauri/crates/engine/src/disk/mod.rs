//! Reading and writing files without following links: folder trees, staged writes, and our own private files.

mod database_lock;
mod own_files;
mod platform;
mod project;
mod search;
mod since;
mod stat;
mod tree;
mod write;

use std::fs;
use std::io::{
    Read, {self},
};
use std::path::Path;
use std::time::{Duration, SystemTime};

pub(crate) use database_lock::{COMPANIONS, DatabaseLock};
pub(crate) use own_files::{ReadOnlyFile, save_json};
pub(crate) use platform::{create_private_folder, remove_tree};
pub(crate) use project::{in_real_folder, is_home_or_above, is_project, is_short_name, real_path, spellings};
pub(crate) use search::{is_unsearched, unsearched_places};
pub(crate) use since::{Since, arrival, since};
pub(crate) use stat::{Kind, Stat};
pub(crate) use tree::{Found, HashCache, Tree};
#[cfg(test)]
pub(crate) use write::Faults;
pub(crate) use write::{Staged, Writer, is_temporary};

/// FAT keeps times to two seconds, the coarsest of any common disk.
const TIME_GRAIN: Duration = Duration::from_secs(2);

/// Far above any real settings file or manifest.
const TEXT_FILE_LIMIT: u64 = 16 << 20;

pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// "50 MiB", "1.5 GiB".
pub(crate) fn size_in_words(bytes: u64) -> String {
    let (shift, unit) = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes >> shift > 0)
        .unwrap_or((0, "bytes"));
    format!("{} {unit}", format!("{:.1}", bytes as f64 / f64::from(1 << shift)).trim_end_matches(".0"))
}

/// Whether a file with this time could change again without its time changing.
pub(crate) fn is_racy(time: SystemTime) -> bool {
    SystemTime::now().duration_since(time).unwrap_or_else(|ahead| ahead.duration()) < TIME_GRAIN
}

/// Reads settings or a manifest as people's editors save them: UTF-8 or UTF-16, with or without a BOM.
pub(crate) fn read_text(file: impl Read) -> io::Result<String> {
    decode_text(&read_bounded(file)?)
}

fn read_bounded(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    if file.take(TEXT_FILE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > TEXT_FILE_LIMIT {
        return Err(io::Error::other("it is larger than 16 MiB"));
    }
    Ok(bytes)
}

pub(crate) fn decode_text(bytes: &[u8]) -> io::Result<String> {
    let unmarked = match bytes {
        [1..=255, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=255, ..] => encoding_rs::UTF_16BE,
        _ => encoding_rs::UTF_8,
    };
    match unmarked.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(io::Error::other("it is neither UTF-8 nor UTF-16 text")),
    }
}

/// `None` if there is no such file.
pub(crate) fn read_text_file(path: &Path) -> io::Result<Option<String>> {
    read_small_file(path)?.map(|bytes| decode_text(&bytes)).transpose()
}

/// The bytes of a settings file, or `None` if there is no such file.
pub(crate) fn read_small_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if is_missing(&error) => Ok(None),
        Err(error) => Err(error),
        // Opening a pipe would wait for ever.
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(_) => read_bounded(fs::File::open(path)?).map(Some),
    }
}

/// Opens one of our own files, making it and its folder readable by their owner alone.
pub(crate) fn open_private(path: &Path) -> io::Result<fs::File> {
    if let Some(folder) = path.parent() {
        platform::create_private_folder(folder)?;
    }
    platform::private_options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Makes an empty private file for SQLite to fill, and syncs the folders that lead to it.
pub(crate) fn create_private(path: &Path, durable: bool) -> io::Result<()> {
    // Closing any handle on a database drops this process's locks on it, so an existing one is never opened, and
    // no other thread may get to the new one before its handle is closed.
    static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = CREATING.lock();
    if !path.exists() {
        open_private(path)?;
        for folder in path.ancestors().skip(1).take(if durable { 4 } else { 0 }) {
            if let Ok(folder) = cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority()) {
                platform::sync_folder(&folder)?;
            }
        }
    }
    Ok(())
}
