//! SQLite databases in snapshots and on disk, as tables.

use std::io::{BufWriter, Write};

use rusqlite::ErrorCode;

use super::guard::WriteGuard;
use super::{ContentRef, Contents, History, Side, ensure_available, not_in_snapshot};
use crate::error::{Code, Error, Result, cause};
use crate::index::IndexedSnapshot;
use crate::model::NextStep;
use crate::model::{AbsPath, Coverage, SnapshotRef, count_of};
use crate::sources::Capture;
use crate::sqlite;
use crate::sqlite::TempDatabase;
use crate::sqlite::tables::{self, DatabaseDiff, FromRows, TableError, TablePage, WorkingCopy};

/// A rollback journal that ends in these bytes names a super-journal. SQLite would delete that file, wherever it is.
const JOURNAL_MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

/// The size of the largest file that a checkpoint takes by default.
const LARGEST_COMPARED: u64 = 50 << 20;

/// What can be wrong with a database that was copied as plain files.
pub(crate) enum Flaw {
    /// Most likely it was being written at the time.
    Corrupt,
    /// Its newest rows were in a `-wal` that was not saved.
    LacksLog,
}

pub(crate) struct StoredDatabase {
    pub database: WorkingCopy,
    /// The tables that were captured, where that is not all of them.
    pub captured: Vec<String>,
    /// `None` if it was put together from rows.
    pub file: Option<ContentRef>,
    pub warnings: Vec<String>,
    /// Why some of the captured tables cannot be read.
    pub skipped: Vec<String>,
}

/// Whether a path with history is the `-wal`, `-shm` or `-journal` of a database with history.
pub(crate) fn is_stored_companion(
    history: &History,
    path: &AbsPath,
    contents: &mut Contents<'_>,
) -> Result<bool> {
    let Some(database) = sqlite::database_named_by(path) else {
        return Ok(false);
    };
    let holders = history.index.holders(&database)?;
    let mut copies = holders
        .iter()
        .filter_map(|(holder, entry, _)| Side::stored(&holder.store, entry).copy().cloned());
    let is_database = |copy: ContentRef| {
        sqlite::could_be_encrypted(path.as_str(), copy.size) || contents.is_database(&copy)
    };
    Ok(sqlite::is_companion(path) || copies.any(is_database))
}

/// What naming `path` means: the database with history that it is a companion of, or else itself.
pub(crate) fn meant_by(history: &History, path: &AbsPath) -> Result<AbsPath> {
    let Some(database) = sqlite::database_named_by(path).filter(|_| !path.to_path().is_dir())
    else {
        return Ok(path.clone());
    };
    let guard = WriteGuard::load_or_default(history);
    let is_companion = history.index.knows(&database)?
        && is_stored_companion(history, path, &mut Contents::new(history, &guard))?;
    Ok(if is_companion { database } else { path.clone() })
}

/// All the paths that naming `path` takes in: itself and, if it is a part of a database, the other parts with history.
pub(crate) fn named_with(history: &History, path: &AbsPath) -> Result<Vec<AbsPath>> {
    let database = meant_by(history, path)?;
    let mut parts = vec![path.clone()];
    for part in sqlite::parts(&database).filter(|part| part != path) {
        if history.index.knows(&part)? && meant_by(history, &part)? == database {
            parts.push(part);
        }
    }
    Ok(parts)
}

/// The database on disk as a checkpoint would save it, if SQLite can read it and it is small enough to compare.
pub(crate) fn database_with_its_log(
    history: &History,
    path: &AbsPath,
    mode: Option<u32>,
) -> Option<ContentRef> {
    let image = sqlite::consistent_copy(path, LARGEST_COMPARED, &history.context.cache_dir).ok()?;
    Some(ContentRef::of_temp_database(image, mode))
}

/// What is wrong with a stored database, together with whatever companions its snapshot has.
pub(crate) fn flaw_in_database(
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    copy: &ContentRef,
    contents: &mut Contents<'_>,
) -> Result<Option<Flaw>> {
    let log = format!("{}-wal", path.shown_from(&snapshot.snapshot.project));
    let is_log_left_out = matches!(&snapshot.coverage, Coverage::Checkpoint { left_out, .. } if left_out.contains(&log));
    let Ok(image) = lay_out(history, snapshot, path, copy, contents)? else {
        return Ok(None);
    };
    Ok(
        match WorkingCopy::open(image).and_then(|database| database.verify_with_indexes()) {
            Err(TableError::Sql(error))
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) =>
            {
                Some(Flaw::Corrupt)
            }
            _ => is_log_left_out.then_some(Flaw::LacksLog),
        },
    )
}

/// The databases that were captured as such, each with the snapshot whose store can give its rows.
pub(crate) fn captures_in(
    history: &History,
    snapshot: &IndexedSnapshot,
    contents: &mut Contents<'_>,
) -> Result<Vec<(AbsPath, IndexedSnapshot, Capture)>> {
    let mut captures = captures_held_by(snapshot, contents);
    // A copy that an earlier release made has no rows.
    if !captures.iter().any(|(.., capture)| capture.has_rows)
        && let Some(original) = history.index.original_of(snapshot)?
        && let theirs = captures_held_by(&original, contents)
        && !theirs.is_empty()
    {
        captures = theirs;
    }
    Ok(captures)
}

fn captures_held_by(
    holder: &IndexedSnapshot,
    contents: &mut Contents<'_>,
) -> Vec<(AbsPath, IndexedSnapshot, Capture)> {
    // A store that cannot be read says so when its files are asked for.
    let captures = contents
        .reader(&holder.store)
        .ok()
        .and_then(|reader| reader.captures(&holder.key).ok());
    let place =
        |capture: &Capture| AbsPath::new(&holder.snapshot.project.to_path().join(&capture.path));
    captures
        .into_iter()
        .flatten()
        .map(|capture| (place(&capture), holder.clone(), capture))
        .collect()
}

/// Opens a snapshot's copy of a database. If a capture lacks a table's definition, it is taken from `live`.
pub(crate) fn stored_database(
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    live: Option<&WorkingCopy>,
    contents: &mut Contents<'_>,
) -> Result<StoredDatabase> {
    ensure_available(&snapshot.snapshot)?;
    let capture = captures_in(history, snapshot, contents)?
        .into_iter()
        .find(|(place, ..)| place == path);
    let named: Vec<String> = capture
        .iter()
        .flat_map(|(.., capture)| &capture.tables)
        .map(|table| table.name.clone())
        .collect();
    let side = history
        .index
        .entry(snapshot, path)?
        .map(|entry| Side::stored(&snapshot.store, &entry));
    let from_file = match &side {
        Some(Side::Present(copy)) => {
            extract(history, snapshot, path, copy, contents)?.map(|database| (database, copy))
        }
        Some(side) => Err(side.reason().unwrap_or("it did not exist then").to_owned()),
        None if capture.is_some() => Err("only its rows were captured".into()),
        None => return Err(not_in_snapshot(&snapshot.snapshot, path)),
    };
    match (from_file, capture) {
        (Ok((database, copy)), _) => {
            let is_whole = database
                .table_names()
                .all(|name| named.iter().any(|named| named.eq_ignore_ascii_case(name)));
            let captured = if is_whole { Vec::new() } else { named };
            Ok(StoredDatabase {
                database,
                captured,
                file: Some(copy.clone()),
                warnings: Vec::new(),
                skipped: Vec::new(),
            })
        }
        (Err(why), Some((_, holder, capture))) if capture.has_rows => {
            let original = history.index.original_of(snapshot)?;
            assemble(history, &holder, &capture, &why, live, contents)
                .or_else(|fault| {
                    // Where the vault's rows fail, the original's stand in.
                    let theirs = original.map(|original| captures_held_by(&original, contents));
                    let Some((_, holder, capture)) = theirs
                        .into_iter()
                        .flatten()
                        .find(|(place, ..)| place == path)
                    else {
                        return Err(fault);
                    };
                    assemble(history, &holder, &capture, &why, live, contents)
                })
                .map_err(|fault| fault.at(path))
        }
        (Err(why), _) => {
            let id = &snapshot.snapshot.id;
            let message = format!("{path} in snapshot {id} cannot be read as tables: {why}.");
            Err(Error::at(Code::Unavailable, path, message).then(NextStep::ListVersions))
        }
    }
}

/// Writes a stored database, with its log or journal, into a temporary folder. The inner error says why it is of no use.
fn lay_out(
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    copy: &ContentRef,
    contents: &mut Contents<'_>,
) -> Result<Result<TempDatabase, String>> {
    let image = TempDatabase::new(&history.context.cache_dir)?;
    let mut parts = vec![("", copy.clone())];
    for suffix in ["-wal", "-journal"] {
        match history
            .index
            .entry(snapshot, &path.with_suffix(suffix))?
            .map(|entry| Side::stored(&snapshot.store, &entry))
        {
            Some(Side::Present(copy)) => parts.push((suffix, copy)),
            Some(Side::Unavailable { reason, .. }) => {
                return Ok(Err(format!("its {suffix} is unavailable: {reason}")));
            }
            _ => {}
        }
    }
    for (suffix, copy) in parts {
        let unwritable = |error| Error::io("write in", &history.context.cache_dir, &error);
        let mut out = BufWriter::new(image.create_part(suffix).map_err(unwritable)?);
        if let Err(reason) = contents.read(&copy, &mut out) {
            return Ok(Err(reason));
        }
        out.flush().map_err(unwritable)?;
    }
    if copy.is_link || image.part_ends_with("-journal", &JOURNAL_MAGIC) {
        return Ok(Err(
            "it is a link, or was in the middle of a write to several databases".into(),
        ));
    }
    Ok(Ok(image))
}

/// Like [`lay_out`], and then opens and verifies the database.
fn extract(
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    copy: &ContentRef,
    contents: &mut Contents<'_>,
) -> Result<Result<WorkingCopy, String>> {
    let image = match lay_out(history, snapshot, path, copy, contents)? {
        Ok(image) => image,
        Err(reason) => return Ok(Err(reason)),
    };
    let opened = WorkingCopy::open(image).and_then(|database| database.verify().map(|()| database));
    Ok(opened.map_err(|fault| match fault {
        TableError::Sql(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            "it is encrypted, or is not a SQLite database".into()
        }
        fault => format!("it is corrupt ({fault})"),
    }))
}

fn assemble(
    history: &History,
    holder: &IndexedSnapshot,
    capture: &Capture,
    why: &str,
    live: Option<&WorkingCopy>,
    contents: &mut Contents<'_>,
) -> Result<StoredDatabase, TableError> {
    let reader = contents
        .reader(&holder.store)
        .map_err(TableError::Refused)?;
    let mut rows = FromRows::new(
        TempDatabase::new(&history.context.cache_dir)
            .map_err(|error| TableError::Refused(error.message))?,
    )?;
    let mut warnings = vec![format!(
        "it comes from captured rows, as its file cannot be used ({why}). Text may end at its first NUL, infinity may be \
         NULL, 5.0 may be 5, and a dropped table comes back without its indexes and triggers"
    )];
    let mut captured = Vec::new();
    let mut skipped = Vec::new();
    let is_virtual = |ddl: &Option<String>| ddl.as_deref().is_some_and(FromRows::is_virtual);
    let virtuals: Vec<String> = capture
        .tables
        .iter()
        .filter(|table| is_virtual(&table.ddl))
        .map(|table| format!("{}_", table.name))
        .collect();
    let is_internal = |name: &str| {
        let mut suffixes = virtuals
            .iter()
            .filter_map(|prefix| name.strip_prefix(prefix));
        suffixes.any(|suffix| {
            "data idx content docsize config segments segdir stat node rowid parent"
                .split(' ')
                .any(|known| known == suffix)
        })
    };
    for table in capture
        .tables
        .iter()
        .filter(|table| !is_internal(&table.name))
    {
        let name = &table.name;
        let begun = match table.ddl.as_deref().or_else(|| live?.ddl_of(name)) {
            Some(ddl) if !FromRows::is_virtual(ddl) => rows.begin_table(name, ddl),
            Some(_) => Err(TableError::Refused(format!(
                "{name} is a virtual table, whose rows were not captured whole"
            ))),
            None => Err(TableError::Refused(format!(
                "{name} is gone, and its definition was not captured"
            ))),
        };
        match begun {
            Ok(true) => {}
            Ok(false) => warnings.push(format!(
                "{name} has no key, so only its last row was captured, and none is removed"
            )),
            Err(TableError::Refused(reason)) => {
                skipped.push(reason);
                continue;
            }
            Err(fault) => return Err(fault),
        }
        let mut lost = 0;
        let mut outcome = Ok(());
        let read = reader.captured_rows(&holder.key, &capture.path, name, &mut |row| {
            outcome = rows.add(row).map(|is_added| lost += usize::from(!is_added));
            outcome.is_ok()
        });
        read.map_err(|error| TableError::Refused(cause(&error)))
            .and(outcome)?;
        skipped.extend((lost > 0).then(|| {
            format!(
                "{} of {name} cannot be read from the capture",
                count_of(lost, "row")
            )
        }));
        captured.push(name.clone());
    }
    Ok(StoredDatabase {
        database: rows.finish()?,
        captured,
        file: None,
        warnings,
        skipped,
    })
}

/// A copy of the database on disk. `None` if there is no file.
pub(crate) fn live_database(
    history: &History,
    base: &AbsPath,
    path: &AbsPath,
    contents: &mut Contents<'_>,
) -> Result<Option<WorkingCopy>> {
    match contents.on_disk(base, path) {
        Side::Present(_) => {
            WorkingCopy::open(TempDatabase::of_live(path, &history.context.cache_dir)?)
                .map(Some)
                .map_err(|fault| fault.at(path))
        }
        Side::Absent(None) => Ok(None),
        side => {
            let message = format!(
                "Cannot open the database {path}: {}. Restore it into another folder.",
                side.reason().unwrap_or_default()
            );
            Err(Error::at(Code::Refused, path, message))
        }
    }
}

pub(crate) fn empty_database(history: &History, path: &AbsPath) -> Result<WorkingCopy> {
    WorkingCopy::open(TempDatabase::new(&history.context.cache_dir)?)
        .map_err(|fault| fault.at(path))
}

/// Compares two versions of a database by table and row. If `new` is `None`, the new side is the disk.
pub(crate) fn compare_tables(
    history: &History,
    path: &AbsPath,
    old: &SnapshotRef,
    new: Option<&SnapshotRef>,
    page: &TablePage,
) -> Result<DatabaseDiff> {
    let snapshot = history.index.resolve(old)?;
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let new = match new {
        Some(name) => Some(
            stored_database(
                history,
                &history.index.resolve(name)?,
                path,
                None,
                &mut contents,
            )?
            .database,
        ),
        None => live_database(history, &snapshot.base_of(path), path, &mut contents)?,
    };
    let mut old = stored_database(history, &snapshot, path, new.as_ref(), &mut contents)?;
    let mut new = new.map_or_else(|| empty_database(history, path), Ok)?;
    ensure_tables(path, &page.tables, [&old.database, &new])?;
    let mut diff =
        tables::compare(path, &mut old.database, &mut new, page).map_err(|fault| fault.at(path))?;
    let sentence = |text: &String| {
        format!(
            "{}.",
            if let Some(rest) = text.strip_prefix("it ") {
                format!("It {rest}")
            } else {
                text.clone()
            }
        )
    };
    diff.notes
        .extend(old.warnings.iter().chain(&old.skipped).map(sentence));
    Ok(DatabaseDiff {
        captured: old.captured,
        ..diff
    })
}

/// Opens one consistent copy of the database at `path`.
pub(crate) fn open_database(
    history: &History,
    path: &AbsPath,
    copy: &ContentRef,
    contents: &mut Contents<'_>,
) -> Result<WorkingCopy> {
    let cache = &history.context.cache_dir;
    let image = TempDatabase::new(cache)?;
    let unwritable = |error| Error::io("write in", cache, &error);
    let mut out = BufWriter::new(image.create_part("").map_err(unwritable)?);
    contents.read(copy, &mut out).map_err(|reason| {
        Error::at(
            Code::Unavailable,
            path,
            format!("That version of {path} is unavailable: {reason}."),
        )
    })?;
    out.flush().map_err(unwritable)?;
    drop(out);
    let opened = WorkingCopy::open(image).and_then(|database| database.verify().map(|()| database));
    opened.map_err(|fault| fault.at(path))
}

/// Compares two sides by table and row. One with no file has no tables.
pub(crate) fn compare_copies_by_table(
    history: &History,
    path: &AbsPath,
    sides: [&Side; 2],
    page: &TablePage,
    contents: &mut Contents<'_>,
) -> Result<DatabaseDiff> {
    let [old, new] = sides.map(|side| match side.copy() {
        Some(copy) => open_database(history, path, copy, contents),
        None => empty_database(history, path),
    });
    let (mut old, mut new) = (old?, new?);
    ensure_tables(path, &page.tables, [&old, &new])?;
    tables::compare(path, &mut old, &mut new, page).map_err(|fault| fault.at(path))
}

/// Fails unless one of the databases has each table.
pub(crate) fn ensure_tables<const SIDES: usize>(
    path: &AbsPath,
    names: &[String],
    sides: [&WorkingCopy; SIDES],
) -> Result<()> {
    let Some(name) = names
        .iter()
        .find(|name| !sides.iter().any(|side| side.has(name)))
    else {
        return Ok(());
    };
    let known = Vec::from_iter(sides.iter().take(1).flat_map(|side| side.table_names())).join(", ");
    Err(Error::at(
        Code::NotFound,
        path,
        format!("That version of {path} has no table \"{name}\". Name one of: {known}."),
    ))
}
