//! Following a project that has moved.

use rusqlite::params;

use super::{Vault, project_id};
use crate::error::Result;
use crate::model::AbsPath;

const REFERENCES: [(&str, &str); 4] =
    [("snapshots", "project"), ("restores", "anchor"), ("restores", "project"), ("restores", "origin")];

impl Vault {
    /// Everything at or beneath `from` is at `to` from now on. Call within [`Vault::durably`].
    pub fn relink(&self, from: &AbsPath, to: &AbsPath) -> Result<()> {
        self.run(|connection| {
            let mut projects = connection.prepare("SELECT id, path FROM projects")?;
            let projects: Vec<(i64, AbsPath)> =
                projects.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
            let mut moves = serde_json::Map::new();
            for (id, path) in &projects {
                if let Some(moved) = path.rebased(from, to) {
                    moves.insert(id.to_string(), project_id(connection, &moved)?.into());
                }
                // A restore that also wrote outside its project has its steps start at a folder above.
                if let Some(old) = from.relative_to(path) {
                    self.relink_steps(*id, &format!("{old}/"), path, to)?;
                }
            }
            // All at once, as one project's new place may be another's old one.
            for (table, column) in REFERENCES {
                let sql =
                    format!("UPDATE {table} SET {column} = coalesce(?1 ->> ('$.\"' || {column} || '\"'), {column})");
                connection.execute(&sql, [serde_json::Value::from(moves.clone()).to_string()])?;
            }
            let outside =
                "UPDATE OR IGNORE entries SET path = ?2 || substr(path, length(?1) + 1) WHERE instr(path, ?1) = 1";
            connection.execute(outside, [from.as_prefix(), to.as_prefix()]).map(drop)
        })
    }

    /// Starts the restores that have steps beneath `old` from a folder that holds the new place too.
    fn relink_steps(&self, anchor: i64, old: &str, anchor_path: &AbsPath, to: &AbsPath) -> rusqlite::Result<()> {
        let Some((top, new)) = anchor_path.ancestors().find_map(|top| Some((top.clone(), to.relative_to(&top)?)))
        else {
            return Ok(());
        };
        let lift = anchor_path.relative_to(&top).map(|path| format!("{path}/")).unwrap_or_default();
        let sql = "SELECT DISTINCT number FROM restores JOIN steps ON restore = number WHERE anchor = ?1 AND instr(path, ?2) = 1";
        let mut restores = self.connection.prepare(sql)?;
        for number in restores.query_map(params![anchor, old], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()? {
            self.connection.execute(
                "UPDATE OR IGNORE steps
                 SET path = iif(instr(path, ?2) = 1, ?3 || '/' || substr(path, length(?2) + 1), ?4 || path) WHERE restore = ?1",
                params![number, old, new, lift],
            )?;
            let top = project_id(&self.connection, &top)?;
            self.connection.execute("UPDATE restores SET anchor = ?2 WHERE number = ?1", [number, top])?;
        }
        Ok(())
    }
}
