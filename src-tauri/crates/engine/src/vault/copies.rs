//! What the vault keeps about snapshots besides their files: which were copied from other stores, their prompts, and
//! their captured databases.

use std::collections::HashSet;

use rusqlite::params;

use super::database::Vault;
use super::rows::{entry_path, project_id};
use super::snapshots::{SnapshotRow, key_of};
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Content, Hash, Json, Snapshot, Turn};

/// The project and id of every snapshot that has ever been imported, including those that have since been pruned.
pub(crate) fn copies_made(vault: &Vault) -> Result<HashSet<(AbsPath, String)>> {
    Ok(vault
        .rows("SELECT path, origin FROM kept JOIN projects ON id = project")?
        .into_iter()
        .collect())
}

pub(crate) fn mark_copied(
    transaction: &Transaction<'_>,
    Snapshot { project, id, .. }: &Snapshot,
) -> Result<()> {
    transaction.run(|connection| {
        connection
            .execute(
                "INSERT OR IGNORE INTO kept VALUES (?1, ?2)",
                params![project_id(connection, project)?, id],
            )
            .map(drop)
    })
}

/// The last copy from the same kind of store and the same project.
pub(crate) fn last_copy_like(
    vault: &Vault,
    Snapshot { project, store, .. }: &Snapshot,
) -> Result<Option<SnapshotRow>> {
    Ok(vault
        .select(
            "WHERE p.path = ?1 AND store = ?2 ORDER BY number DESC LIMIT 1",
            params![project, store],
        )?
        .pop())
}

/// Copies of the same moment under other ids, as when a tool went on adding to a snapshot.
pub(crate) fn drafts_of(
    vault: &Vault,
    Snapshot {
        project,
        store,
        native_id,
        time,
        id,
        ..
    }: &Snapshot,
) -> Result<Vec<SnapshotRow>> {
    let ending = "WHERE p.path = ?1 AND store = ?2 AND native_id = ?3 AND time = ?4 AND origin != ?5 AND NOT pinned";
    vault.select(
        ending,
        params![project, store, native_id, time.as_millisecond(), id],
    )
}

/// Here the turn names its snapshots by their ids. It is left out unless its `before` snapshot has been copied.
pub(crate) fn add_turn(
    transaction: &Transaction<'_>,
    project: &AbsPath,
    turn: &Turn,
) -> Result<()> {
    let copy = |id: &String| SnapshotRow::id_of_copy(id, project);
    let changed: Vec<String> = turn
        .changed
        .iter()
        .map(|path| path.shown_from(project))
        .collect();
    let sql = "INSERT INTO turns
               SELECT number, ?2, ?3, iif(?4 IS NULL, NULL, coalesce((SELECT number FROM snapshots WHERE id = ?4), 0)), ?5, ?6
               FROM snapshots WHERE id = ?1
               ON CONFLICT DO UPDATE SET (text, after, changed, partial) = (?3, excluded.after, ?5, ?6)
               WHERE (text, after, changed, partial) IS NOT (?3, excluded.after, ?5, ?6)";
    let row = params![
        copy(&turn.before),
        turn.prompt,
        turn.text,
        turn.after.as_ref().map(copy),
        Json(changed),
        turn.is_partial
    ];
    transaction.run(|connection| connection.prepare_cached(sql)?.execute(row).map(drop))
}

/// Marks a database as one to restore by table. `path` is spelled as in `entries`.
pub(crate) fn add_capture(
    transaction: &Transaction<'_>,
    snapshot: i64,
    path: &str,
    tables: &[String],
) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO captures VALUES (?1, ?2, ?3)";
    transaction.run(|connection| {
        connection
            .execute(sql, params![snapshot, path, Json(tables)])
            .map(drop)
    })
}

/// One table of a database that another tool captured row by row.
#[derive(Clone, PartialEq)]
pub(crate) struct KeptTable {
    /// The database's, spelled as in `captures`.
    pub path: String,
    pub name: String,
    pub ddl: Option<String>,
    pub rows: Content,
}

/// Its blob must be in the vault already.
pub(crate) fn add_kept_table(
    transaction: &Transaction<'_>,
    snapshot: i64,
    table: &KeptTable,
) -> Result<()> {
    let sql =
        "INSERT OR REPLACE INTO captured_rows SELECT ?1, ?2, ?3, ?4, id FROM blobs WHERE hash = ?5";
    let row = params![
        snapshot,
        table.path,
        table.name,
        table.ddl,
        table.rows.hash.as_bytes()
    ];
    transaction.run(|connection| connection.prepare_cached(sql)?.execute(row).map(drop))
}

/// The copies with a captured database, but none of its rows. The first release kept no rows.
pub(crate) fn copies_without_rows(vault: &Vault) -> Result<Vec<SnapshotRow>> {
    let ending = "WHERE number IN (SELECT snapshot FROM captures c WHERE NOT EXISTS
                                      (SELECT 1 FROM captured_rows r WHERE r.snapshot = c.snapshot))
                    AND copied IS NOT NULL";
    vault.select(ending, [])
}

impl Vault {
    pub fn kept_tables(&self, snapshot: i64) -> Result<Vec<KeptTable>> {
        let rows = self.readable_rows::<(_, _, _, [u8; 32], _)>(&format!(
            "SELECT path, name, ddl, hash, size FROM captured_rows JOIN blobs ON id = blob WHERE snapshot = {snapshot}"
        ))?;
        let tables = rows.into_iter().map(|(path, name, ddl, hash, size)| {
            let hash = Hash::from_bytes(hash);
            KeptTable {
                path,
                name,
                ddl,
                rows: Content { hash, size },
            }
        });
        Ok(tables.collect())
    }

    /// Each captured database's path, with the tables that a restore takes by default.
    pub fn captures_in(&self, snapshot: i64) -> Result<Vec<(String, Vec<String>)>> {
        let rows = self.rows(&format!(
            "SELECT path, tables FROM captures WHERE snapshot = {snapshot}"
        ))?;
        Ok(rows
            .into_iter()
            .map(|(path, Json(tables))| (path, tables))
            .collect())
    }

    pub fn turns(&self) -> Result<Vec<Turn>> {
        let sql = "SELECT path, t.prompt, text, before, after, changed, partial
                   FROM turns t JOIN snapshots ON number = before JOIN projects ON projects.id = project";
        let rows = self
            .readable_rows::<(AbsPath, _, _, _, Option<_>, Json<Vec<String>>, _)>(sql)?
            .into_iter();
        let turns = rows.map(
            |(project, prompt, text, before, after, Json(changed), is_partial)| {
                let changed = changed
                    .into_iter()
                    .map(|path| entry_path(&project, path))
                    .collect();
                Turn {
                    prompt,
                    text,
                    before: key_of(before),
                    after: after.map(key_of),
                    changed,
                    is_partial,
                    started: None,
                    ended: None,
                }
            },
        );
        Ok(turns.collect())
    }
}
