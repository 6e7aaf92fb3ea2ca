//! Following a project that has moved, and taking that back.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{SnapshotRow, Vault, project_id};
use crate::error::Result;
use crate::model::{AbsPath, Json};

/// The rows that a relink moved. The new place may have had rows of its own, which taking it back must leave there.
#[derive(Default, Serialize, Deserialize)]
struct Moved {
    snapshots: Vec<i64>,
    restores: Vec<i64>,
}

impl Vault {
    /// Everything at or beneath `from` is at `to` from now on. Call within [`Vault::durably`].
    pub fn relink(&self, from: &AbsPath, to: &AbsPath) -> Result<()> {
        let moved = self.move_rows(from, to, None)?;
        self.run(|connection| connection.execute("INSERT INTO relinks (moved) VALUES (?1)", [Json(moved)]).map(drop))
    }

    /// The reverse of the last [`relink`](Self::relink), whose `to` is this `from`.
    pub fn take_back_relink(&self, from: &AbsPath, to: &AbsPath) -> Result<()> {
        let last = "DELETE FROM relinks WHERE number = (SELECT max(number) FROM relinks) RETURNING moved";
        let (Json(moved),) = self.rows(last)?.pop().unwrap_or((Json(Moved::default()),));
        self.move_rows(from, to, Some(&moved)).map(drop)
    }

    fn move_rows(&self, from: &AbsPath, to: &AbsPath, only: Option<&Moved>) -> Result<Moved> {
        self.move_rules(from, to)?;
        let mut moved = Moved::default();
        let place = |path: &AbsPath| path.rebased(from, to).unwrap_or_else(|| path.clone());
        for row in self
            .snapshots()?
            .iter()
            .filter(|row| only.is_none_or(|only| only.snapshots.binary_search(&row.number).is_ok()))
        {
            if self.run(|_| self.move_snapshot(row, from, to))? {
                moved.snapshots.push(row.number);
            }
        }
        for logged in
            self.restores()?.iter().filter(|logged| only.is_none_or(|only| only.restores.contains(&logged.number)))
        {
            let restore = &logged.restore;
            // One that also wrote outside its project has its steps start at a folder above.
            let paths: Vec<_> = self
                .steps(logged.number)?
                .into_iter()
                .map(|step| (place(&restore.anchor.join(&step.path)), step.path))
                .collect();
            let anchor = place(&restore.anchor).common_folder(paths.iter().map(|(path, _)| path));
            if !from.contains(&restore.origin) && paths.iter().all(|(path, old)| *path == restore.anchor.join(old)) {
                continue;
            }
            moved.restores.push(logged.number);
            self.run(|connection| {
                for (path, old) in &paths {
                    let sql = "UPDATE OR IGNORE steps SET path = ?3 WHERE restore = ?1 AND path = ?2";
                    connection.execute(sql, params![logged.number, old, path.relative_to(&anchor)])?;
                }
                let id = |path: &AbsPath| project_id(connection, path);
                let row = [logged.number, id(&anchor)?, id(&place(&restore.project))?, id(&place(&restore.origin))?];
                connection.execute("UPDATE restores SET anchor = ?2, project = ?3, origin = ?4 WHERE number = ?1", row)
            })?;
        }
        Ok(moved)
    }

    /// Whether anything of it lay beneath `from`.
    fn move_snapshot(&self, row: &SnapshotRow, from: &AbsPath, to: &AbsPath) -> rusqlite::Result<bool> {
        // Paths outside a snapshot's project are kept whole.
        let sql = "UPDATE OR IGNORE entries SET path = ?3 || substr(path, length(?2) + 1)
                   WHERE series = ?1 AND path > ?2 AND path < ?2 || char(1114111) AND since = ?4";
        let outside = self.connection.prepare_cached(sql)?.execute(params![
            row.series,
            from.as_prefix(),
            to.as_prefix(),
            row.number
        ])?;
        let Some(project) = row.snapshot.project.rebased(from, to) else { return Ok(outside > 0) };
        let id = project_id(&self.connection, &project)?;
        self.connection.execute("UPDATE snapshots SET project = ?2 WHERE number = ?1", [row.number, id])?;
        if row.copied.is_some() {
            self.connection.execute("INSERT OR IGNORE INTO kept VALUES (?1, ?2)", params![id, row.snapshot.id])?;
            let name = SnapshotRow::id_of_copy(&row.snapshot.id, &project);
            self.connection
                .execute("UPDATE OR IGNORE snapshots SET id = ?2 WHERE number = ?1", params![row.number, name])?;
        }
        Ok(true)
    }
}
