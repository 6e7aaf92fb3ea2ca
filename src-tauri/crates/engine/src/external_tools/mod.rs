//! Handing a version to another program, as a read-only copy that cannot be run.

mod command_link;
mod launch;
mod program;
mod terminal;

use std::fs;
use std::io::{self, Write};
use std::time::Duration;

pub use command_link::CommandPlace;
pub(crate) use command_link::{command_place, link_command};
pub(crate) use launch::{edit, found_programs};

use crate::disk;
use crate::error::{Code, Error, Result};
use crate::history::{Contents, History, Side, WriteGuard, disk_side, write_stored};
use crate::model::{AbsPath, Digest, EntryState, RelPath, SnapshotRef};

/// How long a copy is kept. An editor may reopen its files long after it was started.
const COPIES_KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

fn copies_folder(history: &History) -> AbsPath {
    history
        .context
        .cache_dir
        .join(&RelPath::child_of(None, terminal::OPENED_FOLDER.as_ref()))
}

/// The copy keeps the file's name, by which editors choose a language, in a folder named for its version.
fn write_copy(
    history: &History,
    version: &str,
    path: &AbsPath,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<AbsPath> {
    let folder = format!(
        "{version}-{}",
        &Digest::new("opened", path.as_str()).finish()[..4]
    );
    let folder = RelPath::child_of(None, folder.as_ref());
    let copy = copies_folder(history).join(
        &path
            .last_part()
            .map_or_else(|| folder.clone(), |name| folder.join(&name)),
    );
    let failed = |error: io::Error| Error::io("write", &copy, &error);
    let mut file = disk::ReadOnlyFile::create(&copy.to_path()).map_err(failed)?;
    fill(&mut file)?;
    file.finish().map_err(failed)?;
    Ok(copy)
}

/// Writes a read-only copy of a stored version. A link's copy is a plain file that holds its target.
pub(crate) fn copy_out(history: &History, name: &SnapshotRef, path: &AbsPath) -> Result<AbsPath> {
    let snapshot = history.index.resolve(name)?.snapshot;
    let version = history
        .context
        .time_zone
        .to_datetime(snapshot.time)
        .strftime("%Y-%m-%d_%H-%M");
    write_copy(
        history,
        &format!("{version}_{}", &snapshot.id[..6]),
        path,
        |out| write_stored(history, name, path, out).map(drop),
    )
}

/// Opens two versions in the diff tool. A side that is `None` is the live file, so that the tool can merge into it.
pub(crate) fn compare(
    history: &History,
    path: &AbsPath,
    sides: [Option<&SnapshotRef>; 2],
) -> Result<()> {
    let name = sides
        .iter()
        .flatten()
        .next()
        .ok_or_else(|| Error::new(Code::Usage, "Choose a version for one side."))?;
    let snapshot = history.index.resolve(name)?;
    let guard = WriteGuard::load(history)?;
    let nothing = || write_copy(history, "absent", path, |_| Ok(()));
    let stored = |name: &SnapshotRef| match history
        .index
        .entry(&history.index.resolve(name)?, path)?
    {
        Some(indexed) if indexed.entry.held != EntryState::Absent => copy_out(history, name, path),
        _ => nothing(),
    };
    let on_disk = || {
        let mut contents = Contents::new(history, &guard);
        let failed = |why: &str| {
            Error::at(
                Code::Refused,
                path,
                format!("Cannot compare {path}: {why}. Open the version in the editor instead."),
            )
        };
        match disk_side(history, &snapshot, path, &mut contents)? {
            Side::Present(link) if link.is_link => write_copy(history, "link", path, |out| {
                contents
                    .read(&link, out)
                    .map(drop)
                    .map_err(|why| failed(&why))
            }),
            Side::Present(_) => Ok(path.clone()),
            Side::Absent(_) => nothing(),
            side => Err(failed(side.reason().unwrap_or_default())),
        }
    };
    let [old, new] = sides.map(|side| side.map_or_else(on_disk, stored));
    launch::compare(&history.context, [&old?, &new?])
}

/// Removes every copy. Nothing is lost, because a copy can be made again.
pub(crate) fn remove_copies(history: &History) -> Result<()> {
    let folder = copies_folder(history);
    match disk::remove_tree(&folder.to_path()) {
        Err(error) if !disk::is_missing(&error) => Err(Error::io("remove", &folder, &error)),
        _ => Ok(()),
    }
}

pub(crate) fn remove_old_copies(history: &History) {
    for folder in fs::read_dir(copies_folder(history).to_path())
        .into_iter()
        .flatten()
        .flatten()
    {
        let age = folder
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > COPIES_KEPT) {
            // If a program still holds the copy open, it is removed next time.
            let _ = disk::remove_tree(&folder.path());
        }
    }
}
