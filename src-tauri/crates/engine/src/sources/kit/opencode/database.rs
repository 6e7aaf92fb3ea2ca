//! Opens the session database of OpenCode or Kilo. The same file holds credentials, so only the tables of sessions and
//! messages may ever be read.

use jiff::Timestamp;
use rusqlite::{Connection, Row};
use serde_json::Value;

use super::config::APPS;
use crate::config::Context;
use crate::model::AbsPath;
use crate::sources::kit::{self, Fields};
use crate::text::{self, first_line};
use crate::{disk, sqlite};

pub(crate) struct Database {
    pub path: AbsPath,
    pub connection: Connection,
    /// Whether it has the `message` and `part` tables of 1.x.
    pub has_parts: bool,
    /// Whether it has the `session_message` table of 2.x.
    pub has_steps: bool,
}

/// Builds that are not releases use `<app>-<channel>.db`, and a variable can move it anywhere.
pub(crate) fn database_paths(data_dir: &AbsPath, context: &Context) -> Vec<AbsPath> {
    let is_one = |path: &AbsPath| {
        path.name().ends_with(".db") && APPS.iter().any(|app| path.name().starts_with(app))
    };
    let named = context
        .env_text(&format!("{}_DB", data_dir.name().to_uppercase()))
        .filter(|name| !name.is_empty());
    let listed = kit::children(data_dir)
        .into_iter()
        .filter(is_one)
        .map(|path| path.to_path());
    let all = listed
        .chain(named.map(|name| data_dir.to_path().join(name)))
        .filter(|path| path.is_file());
    let mut paths: Vec<AbsPath> = all.map(|path| disk::real_path(&path)).collect();
    paths.sort();
    paths.dedup();
    paths
}

pub(crate) fn text_at(row: &Row<'_>, column: usize) -> String {
    row.get(column).unwrap_or_default()
}

pub(crate) fn time_at(row: &Row<'_>, column: usize) -> Option<Timestamp> {
    Timestamp::from_millisecond(row.get(column).ok()?).ok()
}

pub(crate) fn json_at(row: &Row<'_>, column: usize) -> Option<Value> {
    text::json::parse(row.get_ref(column).ok()?.as_bytes().ok()?).ok()
}

impl Database {
    /// Opens it in one read transaction, so that everything is read as of one moment.
    pub fn open(path: &AbsPath) -> rusqlite::Result<Self> {
        let connection = sqlite::open_foreign(path)?;
        connection.execute_batch("BEGIN")?;
        let has = |table| connection.table_exists(None, table);
        let has_parts = has("part")? && has("message")?;
        let has_steps = has("session_message")?;
        Ok(Self {
            path: path.clone(),
            connection,
            has_parts,
            has_steps,
        })
    }

    /// Runs a query with at most one parameter, and passes each row to `take`.
    pub fn each(
        &self,
        sql: &str,
        key: Option<&str>,
        mut take: impl FnMut(&Row<'_>),
    ) -> rusqlite::Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(rusqlite::params_from_iter(key))?;
        while let Some(row) = rows.next()? {
            take(row);
        }
        Ok(())
    }

    /// The first line of one of the user's messages.
    pub fn prompt(&self, message: &str) -> Option<String> {
        let mut parts = Vec::new();
        let mut line = None;
        // A table that is not there only leaves the prompt unnamed.
        let _ = self.each(
            "SELECT data FROM part WHERE message_id = ?1 ORDER BY id",
            Some(message),
            |row| parts.extend(json_at(row, 0)),
        );
        let _ = self.each(
            "SELECT data FROM session_message WHERE id = ?1 AND type = 'user'",
            Some(message),
            |row| {
                line = json_at(row, 0).and_then(|data| first_line(data["text"].as_str()?));
            },
        );
        prompt_in(parts.iter()).or(line)
    }
}

/// The first line that the user typed, among a message's parts.
pub(crate) fn prompt_in<'a>(parts: impl Iterator<Item = &'a Value>) -> Option<String> {
    let mut typed =
        parts.filter(|part| part.field("type") == "text" && part.field("synthetic") != true);
    typed.find_map(|part| first_line(part.field("text").as_str()?))
}
