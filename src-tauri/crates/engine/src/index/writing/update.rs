//! Applies what was read from one store to the index.

use rusqlite::{Connection, OptionalExtension, params};

use super::changes::mark_turn_outdated;
use super::facts::{put_facts, remove_facts};
use super::problems::{Owner, add_problems};
use super::records::{Adder, remove_snapshots};
use crate::index::rows::problem_from;
use crate::index::sql::collect;
use crate::index::stores::{IndexedStore, NO_ID, current, find};
use crate::model::{AbsPath, Json, Millis, Problem, ProblemKind, Turn};
use crate::sources::{self, CONSTANT_STAMP, ParsedPart, Update};

/// Returns the store's id and revision. Returns `None`, and writes nothing, if another thread or process updated the
/// store after `store` was read. With `is_guarded`, a record that breaks a constraint is left out and reported.
pub(super) fn apply(
    connection: &Connection,
    store: &IndexedStore,
    update: &Update,
    is_guarded: bool,
) -> rusqlite::Result<Option<(i64, i64)>> {
    let Some(id) = claim(connection, store)? else {
        return Ok(None);
    };

    let mut removed = Vec::new();
    for key in &update.removed_snapshots {
        let sql = "SELECT number FROM snapshots WHERE store = ?1 AND key = ?2";
        removed.extend(collect(connection, sql, params![id, key], |row| {
            row.get::<_, i64>(0)
        })?);
    }
    remove_snapshots(connection, &removed)?;
    let mut parts_change = PartChange::None;
    let mut has_new_facts = false;
    for name in &update.removed_parts {
        has_new_facts |= remove_facts(connection, id, Some(name))?;
        parts_change = parts_change.max(remove_part(connection, id, name)?);
    }

    let mut adder = Adder::new(connection, id)?;
    let mut problems = update.problems.clone();
    for part in &update.parts {
        let mut is_whole = true;
        for record in &part.records {
            if !is_guarded {
                adder.add(&part.name, record)?;
            } else if !adder.add_unless_refused(&part.name, record)? {
                is_whole = false;
                let message = format!(
                    "The snapshot \"{}\" is left out, as its record contradicts itself or another. The rest are listed.",
                    record.snapshot.native_id
                );
                problems.push(Problem::new(
                    ProblemKind::Damaged,
                    &store.store.path,
                    message,
                ));
            }
        }
        // A part with a refused record gets no stamp, so that it is parsed again and the record is reported again.
        let stamp = if is_whole { part.stamp.as_str() } else { "" };
        // A store of many small parts is indexed much sooner without a row for each.
        let is_implied = stamp == CONSTANT_STAMP
            && part.bytes == 0
            && part.memo.is_empty()
            && part.problems.is_empty()
            && !part.records.is_empty();
        if !is_implied {
            parts_change = parts_change.max(put_part(connection, id, part, stamp)?);
        } else if store.id != NO_ID {
            parts_change = parts_change.max(remove_part(connection, id, &part.name)?);
        }
        if !part.facts.is_empty() || (store.id != NO_ID && !part.has_only_new_facts && !is_implied)
        {
            has_new_facts |= put_facts(connection, id, part)?;
        }
        for turn in &part.turns {
            put_turn(connection, id, turn)?;
        }
    }
    if !removed.is_empty() {
        let orphans = "DELETE FROM turns
                       WHERE store = ?1 AND NOT EXISTS (SELECT 1 FROM snapshots WHERE store = ?1 AND key = before)";
        connection.prepare_cached(orphans)?.execute([id])?;
    }

    let has_changed = replace_store_problems(connection, id, &problems)?
        || !removed.is_empty()
        || has_new_facts
        || update.parts.iter().any(|part| !part.records.is_empty())
        || parts_change == PartChange::Visible;
    let revision = store.revision + i64::from(has_changed);
    if has_changed || parts_change != PartChange::None || update.cursor != store.cursor {
        // A store that has only grown need not be added up again.
        let records = update.parts.iter().flat_map(|part| &part.records);
        let added = records
            .map(|record| record.bytes)
            .try_fold(0, u64::checked_add);
        connection.execute(
            "UPDATE stores SET snapshot_bytes = coalesce(snapshot_bytes + ?2, (SELECT sum(bytes) FROM snapshots WHERE store = ?1), 0)
             WHERE id = ?1",
            params![id, added.filter(|_| removed.is_empty() && !is_guarded)],
        )?;
        connection.execute(
            "UPDATE stores SET cursor = ?2, generation = generation + 1, revision = ?4,
                               bytes = ?3 + snapshot_bytes + (SELECT coalesce(sum(bytes), 0) FROM parts WHERE store = ?1)
             WHERE id = ?1",
            params![id, update.cursor, update.unused_bytes, revision],
        )?;
    }
    Ok(Some((id, revision)))
}

fn put_turn(connection: &Connection, store: i64, turn: &Turn) -> rusqlite::Result<()> {
    let sql = "INSERT INTO turns VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
               ON CONFLICT DO UPDATE SET (text, after, changed, partial, started, ended) = (?3, ?5, ?6, ?7, ?8, ?9)
               WHERE (text, after, changed, partial, started, ended) IS NOT (?3, ?5, ?6, ?7, ?8, ?9)";
    let written = connection.prepare_cached(sql)?.execute(params![
        turn.prompt,
        store,
        turn.text,
        turn.before,
        turn.after,
        Json(&turn.changed),
        turn.is_partial,
        Millis::of(turn.started),
        Millis::of(turn.ended)
    ])?;
    if written == 0 {
        return Ok(());
    }
    mark_turn_outdated(connection, store, &turn.before, &turn.prompt)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PartChange {
    None,
    /// The part's row changed, but nothing that people see.
    Hidden,
    /// One of the part's problems came or went.
    Visible,
}

fn remove_part(connection: &Connection, store: i64, name: &str) -> rusqlite::Result<PartChange> {
    let mut delete = connection
        .prepare_cached("DELETE FROM parts WHERE store = ?1 AND name = ?2 RETURNING id")?;
    let id: Option<i64> = delete
        .query_row(params![store, name], |row| row.get(0))
        .optional()?;
    let problems = connection
        .prepare_cached("DELETE FROM problems WHERE part = ?1")?
        .execute([id])?;
    Ok(if problems > 0 {
        PartChange::Visible
    } else {
        PartChange::Hidden
    })
}

/// Writes nothing if the index has the part just so. A refresh that finds nothing new must work on a full disk.
fn put_part(
    connection: &Connection,
    store: i64,
    part: &ParsedPart,
    stamp: &str,
) -> rusqlite::Result<PartChange> {
    let values = params![store, part.name, stamp, part.bytes, part.memo];
    let sql = "SELECT id, stamp = ?3 AND bytes = ?4 AND memo = ?5 FROM parts WHERE store = ?1 AND name = ?2";
    let known: Option<(i64, bool)> = connection
        .prepare_cached(sql)?
        .query_row(values, |row| row.try_into())
        .optional()?;
    let mut earlier_problems = Vec::new();
    if let Some((id, is_same)) = known {
        let sql = "SELECT kind, path, message FROM problems WHERE part = ?1 ORDER BY rowid";
        earlier_problems = collect(connection, sql, [id], problem_from)?;
        if is_same && earlier_problems == part.problems {
            return Ok(PartChange::None);
        }
        remove_part(connection, store, &part.name)?;
    }
    let id = connection
        .prepare_cached("INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?)")?
        .insert(values)?;
    add_problems(connection, Some(store), Owner::Part(id), &part.problems)?;
    Ok(if earlier_problems == part.problems {
        PartChange::Hidden
    } else {
        PartChange::Visible
    })
}

/// Replaces the problems of the store as a whole. Returns whether they differ.
fn replace_store_problems(
    connection: &Connection,
    store: i64,
    problems: &[Problem],
) -> rusqlite::Result<bool> {
    let rows = "FROM problems WHERE store = ?1 AND snapshot IS NULL AND part IS NULL";
    let sql = format!("SELECT kind, path, message {rows} ORDER BY rowid");
    if collect(connection, &sql, [store], problem_from)? == problems {
        return Ok(false);
    }
    connection.execute(&format!("DELETE {rows}"), [store])?;
    add_problems(connection, Some(store), Owner::Nothing, problems)?;
    Ok(true)
}

/// Returns the store's id, after adding the store if it is blank. `None` if another thread or process has updated it since it was read.
fn claim(connection: &Connection, read: &IndexedStore) -> rusqlite::Result<Option<i64>> {
    let IndexedStore {
        store,
        moves,
        id,
        generation,
        ..
    } = read;
    if *id != NO_ID {
        let sql = "SELECT id FROM stores WHERE id = ?1 AND generation = ?2";
        return connection
            .prepare_cached(sql)?
            .query_row([id, generation], |row| row.get(0))
            .optional();
    } else if current(connection, store, moves)?.is_some() {
        return Ok(None);
    }
    remove_store(connection, &store.path)?;
    let sql = "INSERT INTO stores (kind, path, project, trusted, moves, own) VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
    let is_own = sources::by_kind(store.kind).is_some_and(|source| source.is_own());
    connection
        .prepare(sql)?
        .insert(params![
            store.kind,
            store.path,
            store.project,
            store.trusted,
            moves,
            is_own
        ])
        .map(Some)
}

pub(super) fn remove_store(connection: &Connection, path: &AbsPath) -> rusqlite::Result<bool> {
    let Some(IndexedStore { id, .. }) = find(connection, path)? else {
        return Ok(false);
    };
    let numbers = collect(
        connection,
        "SELECT number FROM snapshots WHERE store = ?1",
        [id],
        |row| row.get(0),
    )?;
    remove_snapshots(connection, &numbers)?;
    remove_facts(connection, id, None)?;
    for table in ["problems", "parts", "turns"] {
        connection.execute(&format!("DELETE FROM {table} WHERE store = ?1"), [id])?;
    }
    connection.execute("DELETE FROM stores WHERE id = ?1", [id])?;
    Ok(true)
}
