//! Reads sessions from SQLite, where they are kept from version 1.2 on.

use std::collections::{BTreeMap, HashMap};

use super::session::{Heading, Session};
use crate::model::{AbsPath, Problem, ProblemKind};
use crate::sources::kit::opencode::{Database, json_at, text_at, time_at};
use crate::sqlite;
use crate::text::first_line;

pub(super) fn failure(path: &AbsPath, error: &rusqlite::Error) -> Problem {
    let (kind, next_step) = if sqlite::is_lock(error) {
        (ProblemKind::Unreadable, "It is tried again shortly")
    } else if sqlite::is_damage(error) {
        (
            ProblemKind::Damaged,
            "The tool itself may be able to mend it",
        )
    } else {
        (
            ProblemKind::Unreadable,
            "Its layout may be newer than this Backtrail knows",
        )
    };
    Problem::new(
        kind,
        path,
        format!(
            "The sessions here cannot be read: {error}. {next_step}; what was read before stays listed."
        ),
    )
}

/// Lists the sessions. 2.x copies the older sessions into a table of its own, under the same ids.
pub(super) fn headings(database: &Database) -> rusqlite::Result<Vec<Heading>> {
    let mut tables = Vec::new();
    for table in ["session", "session_v2"] {
        if database.connection.table_exists(None, table)? {
            tables.push(table);
        }
    }
    if tables.is_empty() || !(database.has_parts || database.has_steps) {
        // Unless the tool has only just made the file, this names the table that is missing.
        let is_new = !database
            .connection
            .prepare("SELECT 1 FROM sqlite_schema")?
            .exists([])?;
        return if is_new {
            Ok(Vec::new())
        } else {
            database
                .connection
                .prepare("SELECT 1 FROM session, part")
                .map(|_| Vec::new())
        };
    }
    let mut headings = BTreeMap::new();
    for table in tables {
        let has = |column| database.connection.column_exists(None, table, column);
        let undo = if has("revert")? && has("time_updated")? {
            "revert, time_updated"
        } else {
            "NULL, NULL"
        };
        database.each(
            &format!("SELECT id, project_id, directory, {undo} FROM {table}"),
            None,
            |row| {
                let tree = json_at(row, 3)
                    .and_then(|revert| Some(revert["snapshot"].as_str()?.to_owned()));
                let id = text_at(row, 0);
                let project_id = text_at(row, 1);
                let directory = AbsPath::recorded(&text_at(row, 2));
                headings.insert(
                    id.clone(),
                    Heading {
                        id,
                        project_id,
                        directory,
                        undone: tree.zip(time_at(row, 4)),
                    },
                );
            },
        )?;
    }
    Ok(headings.into_values().collect())
}

/// A text that changes when the session does. Making it reads no message's text.
pub(super) fn stamp(database: &Database, heading: &Heading) -> rusqlite::Result<String> {
    let mut stamp = format!("{:?}{:?}", heading.directory, heading.undone);
    let queries = [
        (
            database.has_parts,
            "SELECT count || (SELECT id FROM part WHERE rowid = last)
                 FROM (SELECT count(*) AS count, max(rowid) AS last FROM part WHERE session_id = ?1)",
        ),
        // A step's row is written again when it ends.
        (
            database.has_steps,
            "SELECT count(*) || ' ' || total(time_updated % 1e9) FROM session_message WHERE session_id = ?1",
        ),
    ];
    for (_, sql) in queries.into_iter().filter(|(is_there, _)| *is_there) {
        database.each(sql, Some(&heading.id), |row| {
            stamp += &format!("/{}", text_at(row, 0))
        })?;
    }
    Ok(stamp)
}

pub(super) fn session(database: &Database, heading: &Heading) -> rusqlite::Result<Session> {
    let mut session = Session::new(heading);
    let id = Some(heading.id.as_str());
    if database.has_parts {
        let mut parts = HashMap::<String, Vec<_>>::new();
        database.each(
            "SELECT message_id, time_created, data FROM part WHERE session_id = ?1 ORDER BY id",
            id,
            |row| match json_at(row, 2) {
                Some(part) if part["type"] == "tool" => {}
                Some(part) => parts
                    .entry(text_at(row, 0))
                    .or_default()
                    .push((time_at(row, 1), part)),
                None => session.damaged += 1,
            },
        )?;
        database.each(
            "SELECT id, data FROM message WHERE session_id = ?1 ORDER BY time_created, id",
            id,
            |row| {
                let id = text_at(row, 0);
                let message = json_at(row, 1);
                session.damaged += usize::from(message.is_none());
                session.add_message(
                    &id,
                    &message.unwrap_or_default(),
                    &parts.remove(&id).unwrap_or_default(),
                );
            },
        )?;
    }
    if database.has_steps {
        let mut prompt = None;
        let sql = "SELECT id, type, time_created, data FROM session_message
                       WHERE session_id = ?1 AND type IN ('user', 'assistant') ORDER BY seq";
        database.each(sql, id, |row| {
            let id = text_at(row, 0);
            let data = json_at(row, 3);
            session.damaged += usize::from(data.is_none());
            let data = data.unwrap_or_default();
            if text_at(row, 1) == "user" {
                session.prompts.extend(
                    data["text"]
                        .as_str()
                        .and_then(first_line)
                        .map(|line| (id.clone(), line)),
                );
                prompt = Some(id);
            } else {
                session.add_step(&id, prompt.as_deref(), time_at(row, 2), &data);
            }
        })?;
    }
    Ok(session)
}
