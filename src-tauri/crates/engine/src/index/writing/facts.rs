//! Keeps the facts, notes from when they have to be replayed again, and replaces the snapshots that were made of them.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, params};

use super::records::{Adder, remove_snapshots};
use crate::error::Result;
use crate::index::Index;
use crate::index::sql::{beneath, collect};
use crate::model::{AbsPath, Deed, REPLAYED_TOOL};
use crate::sources::{ParsedPart, Record};

/// The key of each replayed snapshot starts with this, so they sort after all that a store's reader has added.
pub(in crate::index) const REPLAYED: &str = "\u{10ffff}";
/// A new copy in another store may be a better version of what a transcript showed this many milliseconds before.
const LOOKS_BACK: i64 = 60 * 60 * 1000;
/// How far apart a hook's time and a transcript's may be for one event.
const SKEW: i64 = 5000;

/// Which facts have to be replayed.
pub(crate) struct Unreplayed {
    /// Those from this Unix millisecond on. `None` if there are only new snapshots to take note of.
    pub since: Option<i64>,
    last_number: i64,
    edits: i64,
}

/// Keys sort by the times of their facts.
pub(crate) fn replayed_key(time: i64, name: &str) -> String {
    format!("{REPLAYED}{:020} {name}", time.max(0))
}

fn mark_unreplayed(connection: &Connection, time: Option<i64>) -> rusqlite::Result<bool> {
    let sql = "UPDATE replayed SET since = min(coalesce(since, ?1), ?1), edits = edits + 1 WHERE ?1 IS NOT NULL";
    Ok(connection.prepare_cached(sql)?.execute([time])? > 0)
}

/// With no part, removes all of the store's. Returns whether there were any.
pub(super) fn remove_facts(
    connection: &Connection,
    store: i64,
    part: Option<&str>,
) -> rusqlite::Result<bool> {
    let times: Vec<i64> = match part {
        Some(part) => collect(
            connection,
            "DELETE FROM facts WHERE store = ?1 AND part = ?2 RETURNING time",
            params![store, part],
            |row| row.get(0),
        ),
        None => collect(
            connection,
            "DELETE FROM facts WHERE store = ?1 RETURNING time",
            [store],
            |row| row.get(0),
        ),
    }?;
    if times.is_empty() {
        Ok(false)
    } else {
        mark_unreplayed(connection, times.into_iter().min())
    }
}

/// Returns whether any fact came or went.
pub(super) fn put_facts(
    connection: &Connection,
    store: i64,
    part: &ParsedPart,
) -> rusqlite::Result<bool> {
    let mut old = HashMap::<String, (i64, i64)>::new();
    if !part.has_only_new_facts {
        let sql = "SELECT fact, rowid, time FROM facts WHERE store = ?1 AND part = ?2";
        old.extend(collect(
            connection,
            sql,
            params![store, part.name],
            |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))),
        )?);
    }
    let (mut times, mut seen) = (Vec::new(), HashSet::new());
    for fact in part
        .facts
        .iter()
        .filter(|fact| seen.insert((&fact.id, fact.time, fact.deed == Deed::Prompt)))
    {
        let json = serde_json::to_string(fact).unwrap_or_default();
        if old.remove(&json).is_none() {
            let values = params![
                store,
                part.name,
                fact.time,
                fact.ended,
                fact.project,
                matches!(fact.deed, Deed::Command(_)),
                json
            ];
            connection
                .prepare_cached("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?)")?
                .execute(values)?;
            times.push(fact.time);
        }
    }
    for (row, time) in old.into_values() {
        connection
            .prepare_cached("DELETE FROM facts WHERE rowid = ?1")?
            .execute([row])?;
        times.push(time);
    }
    if times.is_empty() {
        Ok(false)
    } else {
        mark_unreplayed(connection, times.into_iter().min())
    }
}

impl Index {
    /// `None` if the replayed snapshots are up to date.
    pub fn unreplayed(&self) -> Result<Option<Unreplayed>> {
        self.read(|connection| {
            let sql = "SELECT since, last_number, edits, coalesce((SELECT max(number) FROM snapshots), 0), EXISTS (SELECT 1 FROM facts) FROM replayed";
            let (mut since, known, edits, last_number, has_facts): (Option<i64>, i64, i64, i64, bool) =
                connection.prepare_cached(sql)?.query_row([], |row| row.try_into())?;
            if since.is_none() && (!has_facts || last_number <= known) {
                return Ok(None);
            }
            let earliest = |sql: &str, values: &[&dyn rusqlite::ToSql]| connection.prepare_cached(sql)?.query_row(values, |row| row.get::<_, Option<i64>>(0));
            let new = format!(
                "SELECT path, min(time - iif(kind = 'vault', {SKEW}, {LOOKS_BACK})) FROM snapshots NOT INDEXED CROSS JOIN projects ON projects.id = project
                 WHERE number > ?1 AND NOT is_copy AND tool IS NOT '{REPLAYED_TOOL}' AND prompt IS NULL GROUP BY path"
            );
            let near = format!("SELECT time FROM facts WHERE time >= ?2 AND ({} OR {}) ORDER BY time LIMIT 1", beneath("project", "?1"), beneath("?1", "project"));
            for (project, time) in collect(connection, &new, [known], |row| <(AbsPath, i64)>::try_from(row))? {
                if since.is_none_or(|since| time < since) {
                    since = since.into_iter().chain(earliest(&format!("SELECT ({near})"), params![project, time])?).min();
                }
            }
            if let Some(start) = since {
                let running = format!("SELECT min(time) FROM facts INDEXED BY commands WHERE may_write AND time BETWEEN ?1 - {LOOKS_BACK} AND ?1 AND ended >= ?1");
                since = Some(earliest(&running, params![start])?.unwrap_or(start));
            }
            Ok(Some(Unreplayed { since, last_number, edits }))
        })
    }

    /// Puts `records`, each with its store, in place of those whose facts are from `since` up to `until`. With no `until`,
    /// the replay is over. Returns whether any snapshot came or went, and whether the facts are still as they were.
    pub(in crate::index) fn replace_replayed(
        &self,
        work: &Unreplayed,
        since: i64,
        until: Option<i64>,
        records: &[(i64, Record)],
    ) -> Result<(bool, bool)> {
        self.write(|connection| {
            let edits: i64 = connection.query_row("SELECT edits FROM replayed", [], |row| row.get(0))?;
            let sql = "SELECT store, key, stamp, number FROM stores CROSS JOIN snapshots ON store = stores.id AND key >= ?1 AND key < ?2";
            let bounds = [since, until.unwrap_or(i64::MAX)].map(|time| replayed_key(time, ""));
            let old = collect(connection, sql, bounds, |row| Ok(((row.get(0)?, row.get(1)?, row.get(2)?), row.get(3)?)))?;
            let mut old = HashMap::<(i64, String, String), i64>::from_iter(old);
            let new = records.iter().filter(|(store, record)| old.remove(&(*store, record.key.clone(), record.stamp.clone())).is_none());
            let new = Vec::from_iter(new);
            let has_changed = !old.is_empty() || !new.is_empty();
            remove_snapshots(connection, &Vec::from_iter(old.into_values()))?;
            for of_store in new.chunk_by(|a, b| a.0 == b.0) {
                let mut adder = Adder::new(connection, of_store[0].0)?;
                of_store.iter().try_for_each(|(_, record)| adder.add(REPLAYED, record))?;
            }
            // What was written still shows the newest history early, and is replayed again.
            if edits != work.edits {
                mark_unreplayed(connection, Some(since))?;
                return Ok((has_changed, false));
            }
            let sql = "UPDATE replayed SET since = ?1, last_number = iif(?1 IS NULL, max(?2, last_number), last_number)";
            connection.execute(sql, params![until, work.last_number])?;
            Ok((has_changed, true))
        })
    }
}
