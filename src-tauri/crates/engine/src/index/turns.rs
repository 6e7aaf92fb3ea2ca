//! What agents did for each prompt.

use rusqlite::{Connection, params};

use super::snapshots::{select_snapshots, snapshot_from};
use super::{Index, IndexedSnapshot, beneath, collect};
use crate::error::Result;
use crate::model::{AbsPath, Json, Turn};

pub(crate) struct IndexedTurn {
    pub before: IndexedSnapshot,
    pub after: Option<IndexedSnapshot>,
    pub turn: Turn,
}

pub(super) fn add(connection: &Connection, store: i64, turns: &[Turn]) -> rusqlite::Result<()> {
    let mut insert = connection.prepare_cached("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)")?;
    turns.iter().try_for_each(|Turn { prompt, text, before, after, changed, is_partial }| {
        insert.execute(params![prompt, store, text, before, after, Json(changed), is_partial]).map(drop)
    })
}

pub(super) fn remove_orphans(connection: &Connection, store: i64) -> rusqlite::Result<()> {
    let sql =
        "DELETE FROM turns WHERE store = ?1 AND NOT EXISTS (SELECT 1 FROM snapshots WHERE store = ?1 AND key = before)";
    connection.prepare_cached(sql)?.execute([store]).map(drop)
}

impl Index {
    /// Every store's, each with the records of its snapshots that are on show.
    pub fn turns(&self, prompt: &str) -> Result<Vec<IndexedTurn>> {
        let from = "snapshots named CROSS JOIN snapshots s ON s.id = named.id AND s.project = named.project";
        let shown =
            format!("{} WHERE named.store = ?1 AND named.key = ?2 AND NOT s.shadowed", select_snapshots("", from));
        self.read(|connection| {
            let sql = "SELECT store, text, before, after, changed, partial FROM turns WHERE prompt = ?1
                       ORDER BY (SELECT kind = 'vault' FROM stores WHERE id = store)";
            let rows = collect(connection, sql, [prompt], |row| {
                let (store, text, before, after, Json(changed), is_partial): (i64, _, _, _, _, _) = row.try_into()?;
                Ok((store, Turn { prompt: prompt.into(), text, before, after, changed, is_partial }))
            })?;
            let mut turns = Vec::new();
            for (store, turn) in rows {
                let find = |key: Option<&String>| {
                    collect(connection, &shown, params![store, key], snapshot_from).map(|mut found| found.pop())
                };
                let after = find(turn.after.as_ref())?;
                turns.extend(find(Some(&turn.before))?.map(|before| IndexedTurn { before, after, turn }));
            }
            Ok(turns)
        })
    }

    /// Other stores' turns in and around `project`, each with its own project. They name snapshots by id.
    pub fn turns_around(&self, project: &AbsPath) -> Result<Vec<(AbsPath, Turn)>> {
        let sql = format!(
            "SELECT projects.path, t.prompt, text, s.id, (SELECT id FROM snapshots WHERE store = t.store AND key = after), changed, partial
             FROM turns t CROSS JOIN snapshots s ON s.store = t.store AND s.key = before CROSS JOIN projects ON projects.id = s.project
             WHERE NOT s.is_copy AND ({} OR {})",
            beneath("projects.path", "?1"),
            beneath("?1", "projects.path")
        );
        self.read(|connection| {
            collect(connection, &sql, [project], |row| {
                let (project, prompt, text, before, after, Json(changed), is_partial) = row.try_into()?;
                Ok((project, Turn { prompt, text, before, after, changed, is_partial }))
            })
        })
    }

    /// The folders that agents have said they worked in.
    pub fn named_projects(&self) -> Result<Vec<AbsPath>> {
        let sql = "SELECT path FROM projects
                   WHERE EXISTS (SELECT 1 FROM snapshots WHERE project = projects.id AND prompt IS NOT NULL) ORDER BY path";
        self.read(|connection| collect(connection, sql, [], |row| row.get(0)))
    }
}
