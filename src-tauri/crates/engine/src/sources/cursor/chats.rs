//! The chats in Cursor's database. It can be many gigabytes, so only ranges of keys are read, and never `ItemTable`, which
//! has account data.

use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use crate::model::{AbsPath, Dropped, FileFact, Method, Text, Within};
use crate::sources::Input;
use crate::sources::kit::transcripts::{Facts, Found, millis};
use crate::sqlite;
use crate::text::json;

const TABLE: &str = "cursorDiskKV";
/// SQL for "the key starts with the first parameter and a colon".
const IN_RANGE: &str = "key > ?1 || ':' AND key < ?1 || ';'";

/// Each chat, with a stamp. A row that is written again gets a new rowid.
pub(super) fn list(file: &AbsPath) -> rusqlite::Result<Vec<(String, String)>> {
    let database = sqlite::open_foreign(file)?;
    if !database.table_exists(None::<&str>, TABLE)? {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT substr(key, 10, instr(substr(key, 10), ':') - 1), count(*) || ' ' || max(rowid) FROM {TABLE} WHERE {IN_RANGE} GROUP BY 1"
    );
    database
        .prepare(&sql)?
        .query_map(["bubbleId"], |row| row.try_into())?
        .collect()
}

fn text(database: &Connection, file: &AbsPath, key: &Value) -> Option<Text> {
    let key = key
        .as_str()
        .filter(|key| key.starts_with("composer.content."))?;
    let sql = format!("SELECT CAST(value AS TEXT) FROM {TABLE} WHERE key = ?1");
    let value: String = database
        .query_row(&sql, [key], |row| row.get(0))
        .optional()
        .ok()??;
    let cell = Within::Cell([TABLE, "value", "key", key].map(String::from));
    Found::new(file, cell, "", value.into())
        .piece("")?
        .whole(Dropped::Endings, Method::Untested)
}

pub(super) fn read<'a>(input: &'a Input<'_>, chat: &str) -> rusqlite::Result<Facts<'a>> {
    let file = &input.store.path;
    let database = sqlite::open_foreign(file)?;
    let mut statement = database.prepare(&format!(
        "SELECT key, CAST(value AS BLOB) FROM {TABLE} WHERE {IN_RANGE}"
    ))?;
    let mut prompts = Vec::new();
    let mut edits = Vec::new();
    for row in statement.query_map([format!("bubbleId:{chat}")], |row| row.try_into())? {
        let (key, bytes): (String, Option<Vec<u8>>) = row?;
        let message: Value = json::parse(&bytes.unwrap_or_default()).unwrap_or_default();
        let Some(time) = message["createdAt"].as_str().and_then(millis) else {
            continue;
        };
        let tool = &message["toolFormerData"];
        let inner = |name: &str| {
            json::parse::<Value>(tool[name].as_str().unwrap_or_default().as_bytes())
                .unwrap_or_default()
        };
        if message["type"] == 1 {
            prompts.push((
                time,
                key,
                message["text"].as_str().unwrap_or_default().to_owned(),
            ));
        } else if tool["name"] == "edit_file_v2"
            && let Some(path) = inner("params")["relativeWorkspacePath"].as_str()
            && let Some(after) = text(&database, file, &inner("result")["afterContentId"])
        {
            // A new file cannot be told from an empty one.
            let before = text(&database, file, &inner("result")["beforeContentId"])
                .filter(|text| text.content.size > 0);
            edits.push((time, key, path.to_owned(), before, after));
        }
    }
    edits.sort_by_key(|(time, ..)| *time);
    let mut facts = Facts::new(&input.placer, chat);
    for (time, _, path, ..) in &edits {
        facts.work_around(path, *time);
    }
    for (time, key, text) in prompts {
        facts.prompt(&key, time, &text);
    }
    for (time, key, path, before, after) in edits {
        let both = before
            .map(FileFact::Had)
            .into_iter()
            .chain([FileFact::Wrote(after)]);
        facts.edit(&key, time, both.map(|fact| (path.as_str(), fact)).collect());
    }
    Ok(facts)
}
