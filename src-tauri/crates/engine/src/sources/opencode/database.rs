//! Sessions in SQLite, from 1.2 on. The same file holds credentials, so only the tables named here are ever read.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use rusqlite::{Connection, Row};
use serde_json::Value;

use super::config::APPS;
use super::session::{Heading, Session, prompt_in};
use crate::config::Context;
use crate::disk::{self};
use crate::model::{AbsPath, Problem, ProblemKind};
use crate::sources::plain;
use crate::sqlite;
use crate::text::{
    first_line, {self},
};

pub(in crate::sources) struct Database {
    pub path: AbsPath,
    connection: Connection,
    has_parts: bool,
    has_steps: bool,
}

/// Builds that are not releases use `<app>-<channel>.db`, and a variable can move it anywhere.
pub(in crate::sources) fn paths_in(data_dir: &AbsPath, context: &Context) -> Vec<AbsPath> {
    let is_one = |path: &AbsPath| path.name().ends_with(".db") && APPS.iter().any(|app| path.name().starts_with(app));
    let named = context.env_text(&format!("{}_DB", data_dir.name().to_uppercase())).filter(|name| !name.is_empty());
    let listed = plain::children(data_dir).into_iter().filter(is_one).map(|path| path.to_path());
    let all = listed.chain(named.map(|name| data_dir.to_path().join(name))).filter(|path| path.is_file());
    let mut paths: Vec<AbsPath> = all.map(|path| disk::real_path(&path)).collect();
    paths.sort();
    paths.dedup();
    paths
}

pub(super) fn failure(path: &AbsPath, error: &rusqlite::Error) -> Problem {
    let (kind, next_step) = match error {
        _ if sqlite::is_lock(error) => (ProblemKind::Unreadable, "It is tried again shortly"),
        _ if sqlite::is_damage(error) => (ProblemKind::Damaged, "The tool itself may be able to mend it"),
        _ => (ProblemKind::Unreadable, "Its layout may be newer than this Backtrail knows"),
    };
    Problem::new(
        kind,
        path,
        format!("The sessions here cannot be read: {error}. {next_step}; what was read before stays listed."),
    )
}

fn text(row: &Row<'_>, column: usize) -> String {
    row.get(column).unwrap_or_default()
}

fn time(row: &Row<'_>, column: usize) -> Option<Timestamp> {
    Timestamp::from_millisecond(row.get(column).ok()?).ok()
}

fn json(row: &Row<'_>, column: usize) -> Option<Value> {
    text::json::parse(row.get_ref(column).ok()?.as_bytes().ok()?).ok()
}

impl Database {
    /// All that is read through it is of one moment.
    pub fn open(path: &AbsPath) -> rusqlite::Result<Self> {
        let connection = sqlite::open_foreign(path)?;
        connection.execute_batch("BEGIN")?;
        let has = |table| connection.table_exists(None, table);
        let (has_parts, has_steps) = (has("part")? && has("message")?, has("session_message")?);
        Ok(Self { path: path.clone(), connection, has_parts, has_steps })
    }

    fn each(&self, sql: &str, key: Option<&str>, mut take: impl FnMut(&Row<'_>)) -> rusqlite::Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(rusqlite::params_from_iter(key))?;
        while let Some(row) = rows.next()? {
            take(row);
        }
        Ok(())
    }

    /// 2.x copies the older sessions into a table of its own, under the same ids.
    pub(super) fn headings(&self) -> rusqlite::Result<Vec<Heading>> {
        let mut tables = Vec::new();
        for table in ["session", "session_v2"] {
            tables.extend(self.connection.table_exists(None, table)?.then_some(table));
        }
        if tables.is_empty() || !(self.has_parts || self.has_steps) {
            // Unless the tool has only just made the file, this names the table that is missing.
            let is_new = !self.connection.prepare("SELECT 1 FROM sqlite_schema")?.exists([])?;
            return if is_new {
                Ok(Vec::new())
            } else {
                self.connection.prepare("SELECT 1 FROM session, part").map(|_| Vec::new())
            };
        }
        let mut headings = BTreeMap::new();
        for table in tables {
            let has = |column| self.connection.column_exists(None, table, column);
            let undo = if has("revert")? && has("time_updated")? { "revert, time_updated" } else { "NULL, NULL" };
            self.each(&format!("SELECT id, project_id, directory, {undo} FROM {table}"), None, |row| {
                let tree = json(row, 3).and_then(|revert| Some(revert["snapshot"].as_str()?.to_owned()));
                let (id, project_id, directory) = (text(row, 0), text(row, 1), AbsPath::recorded(&text(row, 2)));
                headings.insert(id.clone(), Heading { id, project_id, directory, undone: tree.zip(time(row, 4)) });
            })?;
        }
        Ok(headings.into_values().collect())
    }

    /// Changes when the session does. It reads no message's text.
    pub(super) fn stamp(&self, heading: &Heading) -> rusqlite::Result<String> {
        let mut stamp = format!("{:?}{:?}", heading.directory, heading.undone);
        let queries = [
            (
                self.has_parts,
                "SELECT count || (SELECT id FROM part WHERE rowid = last)
                 FROM (SELECT count(*) AS count, max(rowid) AS last FROM part WHERE session_id = ?1)",
            ),
            // A step's row is written again when it ends.
            (
                self.has_steps,
                "SELECT count(*) || ' ' || total(time_updated % 1e9) FROM session_message WHERE session_id = ?1",
            ),
        ];
        for (_, sql) in queries.into_iter().filter(|(is_there, _)| *is_there) {
            self.each(sql, Some(&heading.id), |row| stamp += &format!("/{}", text(row, 0)))?;
        }
        Ok(stamp)
    }

    pub(super) fn session(&self, heading: &Heading) -> rusqlite::Result<Session> {
        let (mut session, id) = (Session::new(heading), Some(heading.id.as_str()));
        if self.has_parts {
            let mut parts = HashMap::<String, Vec<_>>::new();
            self.each(
                "SELECT message_id, time_created, data FROM part WHERE session_id = ?1 ORDER BY id",
                id,
                |row| match json(row, 2) {
                    Some(part) if part["type"] == "tool" => {}
                    Some(part) => parts.entry(text(row, 0)).or_default().push((time(row, 1), part)),
                    None => session.damaged += 1,
                },
            )?;
            self.each("SELECT id, data FROM message WHERE session_id = ?1 ORDER BY time_created, id", id, |row| {
                let (id, message) = (text(row, 0), json(row, 1));
                session.damaged += usize::from(message.is_none());
                session.add_message(&id, &message.unwrap_or_default(), &parts.remove(&id).unwrap_or_default());
            })?;
        }
        if self.has_steps {
            let mut prompt = None;
            let sql = "SELECT id, type, time_created, data FROM session_message
                       WHERE session_id = ?1 AND type IN ('user', 'assistant') ORDER BY seq";
            self.each(sql, id, |row| {
                let (id, data) = (text(row, 0), json(row, 3));
                session.damaged += usize::from(data.is_none());
                let data = data.unwrap_or_default();
                if text(row, 1) == "user" {
                    session.prompts.extend(data["text"].as_str().and_then(first_line).map(|line| (id.clone(), line)));
                    prompt = Some(id);
                } else {
                    session.add_step(&id, prompt.as_deref(), time(row, 2), &data);
                }
            })?;
        }
        Ok(session)
    }

    /// The first line of one of the user's messages.
    pub fn prompt(&self, message: &str) -> Option<String> {
        let (mut parts, mut line) = (Vec::new(), None);
        // A table that is not there only leaves the prompt unnamed.
        let _ = self.each("SELECT data FROM part WHERE message_id = ?1 ORDER BY id", Some(message), |row| {
            parts.extend(json(row, 0))
        });
        let _ = self.each("SELECT data FROM session_message WHERE id = ?1 AND type = 'user'", Some(message), |row| {
            line = json(row, 0).and_then(|data| first_line(data["text"].as_str()?));
        });
        prompt_in(parts.iter()).or(line)
    }
}
