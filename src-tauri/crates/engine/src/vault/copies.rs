//! What the vault knows of the snapshots that it has copied from other stores.

use std::collections::HashSet;

use rusqlite::params;

use super::{SnapshotRow, Vault, entry_path, key_of, project_id};
use crate::error::Result;
use crate::model::{AbsPath, Json, Snapshot, Turn};

impl Vault {
    /// Each as its project and id. Those that have been pruned since are among them.
    pub fn ever_kept(&self) -> Result<HashSet<(AbsPath, String)>> {
        Ok(self.rows("SELECT path, origin FROM kept JOIN projects ON id = project")?.into_iter().collect())
    }

    pub fn mark_kept(&self, Snapshot { project, id, .. }: &Snapshot) -> Result<()> {
        self.run(|connection| {
            connection
                .execute("INSERT OR IGNORE INTO kept VALUES (?1, ?2)", params![project_id(connection, project)?, id])
                .map(drop)
        })
    }

    /// The last copy from the same kind of store and the same project.
    pub fn last_copy_like(&self, Snapshot { project, store, .. }: &Snapshot) -> Result<Option<SnapshotRow>> {
        Ok(self.select("WHERE p.path = ?1 AND store = ?2 ORDER BY number DESC LIMIT 1", params![project, store])?.pop())
    }

    /// Copies of the same moment under other ids, as when a tool went on adding to a snapshot.
    pub fn drafts_of(
        &self,
        Snapshot { project, store, native_id, time, id, .. }: &Snapshot,
    ) -> Result<Vec<SnapshotRow>> {
        let ending =
            "WHERE p.path = ?1 AND store = ?2 AND native_id = ?3 AND time = ?4 AND origin != ?5 AND NOT pinned";
        self.select(ending, params![project, store, native_id, time.as_millisecond(), id])
    }

    /// The turn names its snapshots by their ids. It is left out unless the first of them has a copy.
    pub fn keep_turn(&self, project: &AbsPath, turn: &Turn) -> Result<()> {
        let copy = |id: &String| SnapshotRow::id_of_copy(id, project);
        let changed: Vec<String> = turn.changed.iter().map(|path| path.shown_from(project)).collect();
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
        self.run(|connection| connection.prepare_cached(sql)?.execute(row).map(drop))
    }

    pub fn turns(&self) -> Result<Vec<Turn>> {
        let sql = "SELECT path, t.prompt, text, before, after, changed, partial
                   FROM turns t JOIN snapshots ON number = before JOIN projects ON projects.id = project";
        let rows = self.readable_rows::<(AbsPath, _, _, _, Option<_>, Json<Vec<String>>, _)>(sql)?.into_iter();
        let turns = rows.map(|(project, prompt, text, before, after, Json(changed), is_partial)| {
            let changed = changed.into_iter().map(|path| entry_path(&project, path)).collect();
            Turn { prompt, text, before: key_of(before), after: after.map(key_of), changed, is_partial }
        });
        Ok(turns.collect())
    }
}
