//! Which files on disk are databases, and which are their companions.

use std::io::Read;

use super::files::{HEADER, SMALLEST_PAGE};
use crate::disk::{COMPANIONS, DatabaseLock, Kind, Stat, Tree};
use crate::model::AbsPath;

/// The database that `path` would be a companion of, by its name alone.
pub(crate) fn database_named_by(path: &AbsPath) -> Option<AbsPath> {
    let database = COMPANIONS
        .iter()
        .find_map(|suffix| path.as_str().strip_suffix(suffix))?;
    (!database.ends_with(std::path::MAIN_SEPARATOR)).then(|| AbsPath::from_stored(database))
}

/// Whether the file starts as SQLite's files do.
pub(super) fn has_header(path: &AbsPath) -> bool {
    let _lock = DatabaseLock::take(path);
    let open = || {
        Tree::open(&path.parent()?)
            .ok()?
            .open_file(&path.last_part()?)
            .ok()
    };
    let mut start = [0; HEADER.len()];
    open().is_some_and(|mut file| file.read_exact(&mut start).is_ok()) && start == *HEADER
}

/// Whether the file is a SQLite database. Only the few files whose length could be a database's are opened.
pub(crate) fn is_database(path: &AbsPath, stat: &Stat) -> bool {
    stat.kind == Kind::File
        && stat.size > 0
        && stat.size.is_multiple_of(SMALLEST_PAGE)
        && !stat.is_online_only
        && has_header(path)
}

/// Whether `path` belongs to a database that lies beside it now.
pub(crate) fn is_companion(path: &AbsPath) -> bool {
    let Some(database) = database_named_by(path) else {
        return false;
    };
    let Some(found) = database
        .to_path()
        .symlink_metadata()
        .ok()
        .filter(|found| found.is_file())
    else {
        return false;
    };
    could_be_encrypted(path.as_str(), found.len()) || has_header(&database)
}

/// Whether a file of this size counts as a database, though it has no header, for having that companion. "-wal" and
/// "-shm" speak for themselves, but any file's name may end in "-journal".
pub(crate) fn could_be_encrypted(companion: &str, size: u64) -> bool {
    !companion.ends_with("-journal") && size.is_multiple_of(SMALLEST_PAGE)
}
