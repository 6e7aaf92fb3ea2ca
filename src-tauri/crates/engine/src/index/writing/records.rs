//! Adds snapshots to the index with their entries, and removes them.

use std::collections::{BTreeSet, HashMap};

use rusqlite::{CachedStatement, Connection, ErrorCode, OptionalExtension, params};

use super::changes::mark_outdated;
use super::problems::{Owner, add_problems};
use crate::index::sql::{OPEN_ENDED, collect};
use crate::model::{AbsPath, Entry, EntryState, Json, Millis, Provenance, fold};
use crate::sources::{Listing, Record};

const INSERT_SNAPSHOT: &str = "INSERT INTO snapshots
    (number, series, store, project, id, part, key, native_id, is_copy, kind, time, label, title, agent, tool,
     session, before_edit, files, bytes, coverage, stamp, folded, pinned, kept_since, objection, tags, prompt,
     note, unavailable, trusted, gaps, hook, shadowed)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

/// Marks all but the best record of a snapshot as shadowed.
///
/// A snapshot is shown once, however many stores or sessions have a record of it. A copy in the vault comes first, as
/// nothing else can spoil it.
fn mark_shadowed(connection: &Connection, id: &str) -> rusqlite::Result<()> {
    let is_shadowed =
        "number != (SELECT number FROM snapshots best WHERE best.id = ?1 AND best.project = snapshots.project
                                  ORDER BY is_copy DESC, gaps, number LIMIT 1)";
    let sql = format!(
        "UPDATE snapshots SET shadowed = NOT shadowed WHERE id = ?1 AND shadowed != ({is_shadowed})"
    );
    connection.prepare_cached(&sql)?.execute([id]).map(drop)
}

pub(super) fn remove_snapshots(connection: &Connection, numbers: &[i64]) -> rusqlite::Result<()> {
    let mut touched_series = BTreeSet::<i64>::new();
    for number in numbers {
        let mut delete = connection
            .prepare_cached("DELETE FROM snapshots WHERE number = ?1 RETURNING series, id, time")?;
        let (series, id, time): (i64, String, i64) =
            delete.query_row([number], |row| row.try_into())?;
        touched_series.insert(series);
        mark_outdated(connection, time)?;
        mark_shadowed(connection, &id)?;
        connection
            .prepare_cached("DELETE FROM problems WHERE snapshot = ?1")?
            .execute([number])?;
    }
    let mut touched_files = BTreeSet::<i64>::new();
    for series in touched_series {
        let unused = "DELETE FROM entries WHERE series = ?1 AND NOT EXISTS
                          (SELECT 1 FROM snapshots WHERE series = ?1 AND number >= since AND number < until)
                      RETURNING file";
        touched_files.extend(collect(connection, unused, [series], |row| {
            row.get::<_, i64>(0)
        })?);
        // If the newest went, the one before it is what the next snapshot builds on.
        let reopen = "UPDATE entries SET until = ?2
                      WHERE series = ?1 AND until != ?2 AND until > (SELECT max(number) FROM snapshots WHERE series = ?1)";
        connection
            .prepare_cached(reopen)?
            .execute([series, OPEN_ENDED])?;
    }
    for file in touched_files {
        let unused = "DELETE FROM files WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM entries WHERE file = ?1)";
        connection.prepare_cached(unused)?.execute([file])?;
    }
    Ok(())
}

/// Adds the records of one store, within one transaction.
pub(super) struct Adder<'a> {
    connection: &'a Connection,
    store: i64,
    /// The highest number that a snapshot has ever had.
    last_number: i64,
    files: HashMap<&'a AbsPath, i64>,
    projects: HashMap<&'a AbsPath, i64>,
    // These run for every record, and looking a statement up costs a good part of running it.
    insert_snapshot: CachedStatement<'a>,
    insert_entry: CachedStatement<'a>,
    find_twin: CachedStatement<'a>,
}

impl<'a> Adder<'a> {
    pub fn new(connection: &'a Connection, store: i64) -> rusqlite::Result<Self> {
        let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'snapshots'), 0)";
        let last_number = connection
            .prepare_cached(sql)?
            .query_row([], |row| row.get(0))?;
        Ok(Self {
            connection,
            store,
            last_number,
            files: HashMap::new(),
            projects: HashMap::new(),
            insert_snapshot: connection.prepare_cached(INSERT_SNAPSHOT)?,
            insert_entry: connection.prepare_cached(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?,
            find_twin: connection
                .prepare_cached("SELECT 1 FROM snapshots WHERE id = ?1 AND number != ?2")?,
        })
    }

    /// Returns false, and adds nothing, if the record repeats a key or a path, or builds on one that was left out.
    pub fn add_unless_refused(&mut self, part: &str, record: &'a Record) -> rusqlite::Result<bool> {
        self.connection.execute_batch("SAVEPOINT record")?;
        match self.add(part, record) {
            Ok(()) => self
                .connection
                .execute_batch("RELEASE record")
                .map(|()| true),
            Err(error) if is_refusal(&error) => {
                self.files.clear();
                self.projects.clear();
                self.connection
                    .execute_batch("ROLLBACK TO record; RELEASE record")
                    .map(|()| false)
            }
            Err(error) => Err(error),
        }
    }

    pub fn add(&mut self, part: &str, record: &'a Record) -> rusqlite::Result<()> {
        let connection = self.connection;
        let snapshot = &record.snapshot;
        self.last_number += 1;
        let number = self.last_number;
        let (series, entries) = match &record.listing {
            Listing::Whole(entries) => (number, entries),
            Listing::Changes {
                base,
                changed,
                removed,
            } => {
                let sql = "SELECT series FROM snapshots WHERE store = ?1 AND key = ?2";
                let series: i64 = connection
                    .prepare_cached(sql)?
                    .query_row(params![self.store, base], |row| row.get(0))?;
                let mut close = connection.prepare_cached(
                    "UPDATE entries SET until = ?1 WHERE series = ?2 AND until = ?3 AND file = (SELECT id FROM files WHERE path = ?4)",
                )?;
                for path in changed.iter().map(|entry| &entry.path).chain(removed) {
                    close.execute(params![number, series, OPEN_ENDED, path])?;
                }
                (series, changed)
            }
        };

        let words = [&snapshot.id, &snapshot.native_id, &snapshot.title].into_iter();
        let words = words
            .chain(
                [&snapshot.label, &snapshot.agent, &snapshot.tool]
                    .into_iter()
                    .flatten(),
            )
            .chain(&snapshot.tags);
        let folded = fold(&words.map(String::as_str).collect::<Vec<_>>().join("\n"));
        self.insert_snapshot.execute(params![
            number,
            series,
            self.store,
            path_id(
                connection,
                "projects",
                &mut self.projects,
                &snapshot.project
            )?,
            snapshot.id,
            part,
            record.key,
            snapshot.native_id,
            record.copied.is_some(),
            snapshot.store,
            snapshot.time.as_millisecond(),
            snapshot.label,
            snapshot.title,
            snapshot.agent,
            snapshot.tool,
            snapshot.session,
            snapshot.before_edit,
            snapshot.files,
            record.bytes,
            record.coverage,
            record.stamp,
            folded,
            snapshot.pinned,
            record.copied.unwrap_or(snapshot.time).as_millisecond(),
            record.objection,
            Json(&snapshot.tags),
            snapshot.prompt,
            snapshot.note,
            snapshot.unavailable,
            record.is_trusted,
            record.gaps,
            record.hook.as_ref().map(Json),
            record.hook.as_ref().is_some_and(|hook| hook.has_no_state),
        ])?;
        if self.find_twin.exists(params![snapshot.id, number])? {
            mark_shadowed(connection, &snapshot.id)?;
        }
        entries
            .iter()
            .try_for_each(|entry| self.add_entry(series, number, entry))?;
        add_problems(
            connection,
            Some(self.store),
            Owner::Snapshot(number),
            &record.problems,
        )
    }

    fn add_entry(&mut self, series: i64, since: i64, entry: &'a Entry) -> rusqlite::Result<()> {
        let stored_reason;
        let (kind, mode, size, detail, hash) = match &entry.held {
            EntryState::Present(stored) => {
                let kind = if stored.is_link { "link" } else { "file" };
                (
                    kind,
                    stored.mode,
                    Some(stored.size),
                    Some(stored.locator.as_str()),
                    stored.hash.map(<[u8; 32]>::from),
                )
            }
            EntryState::Absent => ("absent", None, None, None, None),
            EntryState::Unavailable { reason, size } => {
                stored_reason = reason.stored();
                ("unavailable", None, *size, Some(&*stored_reason), None)
            }
        };
        // A store may claim any size.
        let size = size.and_then(|size| i64::try_from(size).ok());
        let file = path_id(self.connection, "files", &mut self.files, &entry.path)?;
        let modified = Millis::of(entry.modified);
        let touched = Millis::of(entry.touched);
        self.insert_entry
            .execute(params![
                series,
                file,
                since,
                OPEN_ENDED,
                kind,
                mode,
                size,
                detail,
                hash,
                modified,
                touched,
                entry.provenance.map(Provenance::stored)
            ])
            .map(drop)
    }
}

fn is_refusal(error: &rusqlite::Error) -> bool {
    matches!(
        error,
        rusqlite::Error::QueryReturnedNoRows | rusqlite::Error::ToSqlConversionFailure(_)
    ) || matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::ConstraintViolation | ErrorCode::TooBig)
    )
}

/// The id of a path in `files` or `projects`, which gains a row if it is new.
fn path_id<'a>(
    connection: &Connection,
    table: &str,
    seen: &mut HashMap<&'a AbsPath, i64>,
    path: &'a AbsPath,
) -> rusqlite::Result<i64> {
    if let Some(id) = seen.get(path) {
        return Ok(*id);
    }
    let mut find = connection.prepare_cached(&format!("SELECT id FROM {table} WHERE path = ?1"))?;
    let id = match find.query_row([path], |row| row.get(0)).optional()? {
        Some(id) => id,
        None => {
            let mut insert = connection.prepare_cached(&format!(
                "INSERT INTO {table} (path, folded) VALUES (?1, ?2)"
            ))?;
            insert.insert(params![path, fold(path.as_str())])?
        }
    };
    seen.insert(path, id);
    Ok(id)
}
