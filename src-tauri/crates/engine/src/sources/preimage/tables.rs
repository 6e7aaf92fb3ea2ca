//! Reads what preimage's `--db` option captured: each table's statement, and its rows as JSON.

use base64::Engine as _;
use rusqlite::Connection;
use rusqlite::types::Value;
use serde_json::{Map, Value as Json};

use crate::sources::{Capture, CapturedRow, CapturedTable};

pub(super) fn captures(journal: &Connection, checkpoint: i64) -> rusqlite::Result<Vec<Capture>> {
    if !journal.table_exists(None, "db_tables")? {
        return Ok(Vec::new());
    }
    let mut statement = journal
        .prepare_cached("SELECT * FROM db_tables WHERE checkpoint_id = ?1 ORDER BY db_path, id")?;
    let mut rows = statement.query([checkpoint])?;
    let mut captures = Vec::<Capture>::new();
    while let Some(row) = rows.next()? {
        let (Ok(path), Ok(name)) = (row.get("db_path"), row.get("table_name")) else {
            continue;
        };
        // The tool's first version had no such column.
        let table = CapturedTable {
            name,
            ddl: row.get("ddl").ok(),
        };
        match captures.last_mut().filter(|capture| capture.path == path) {
            Some(capture) => capture.tables.push(table),
            None => captures.push(Capture {
                path,
                tables: vec![table],
                has_rows: true,
            }),
        }
    }
    Ok(captures)
}

pub(super) fn read_rows(
    journal: &Connection,
    checkpoint: i64,
    path: &str,
    table: &str,
    take: &mut dyn FnMut(Option<CapturedRow>) -> bool,
) -> rusqlite::Result<()> {
    let sql = "SELECT row_json FROM db_rows WHERE checkpoint_id = ?1 AND db_path = ?2 AND table_name = ?3";
    let mut statement = journal.prepare_cached(sql)?;
    let mut rows = statement.query((checkpoint, path, table))?;
    while let Some(row) = rows.next()?
        && take(row.get_ref(0)?.as_str().ok().and_then(decode))
    {}
    Ok(())
}

fn decode(text: &str) -> Option<CapturedRow> {
    let mut members: Map<String, Json> = serde_json::from_str(text).ok()?;
    let meta = members.remove("__meta").unwrap_or_default();
    let flags: Vec<&str> = meta["b64"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Json::as_str)
        .collect();
    let columns = members
        .into_iter()
        .filter(|(name, _)| !flags.contains(&name.as_str()));
    let cell = |(name, value): (String, Json)| {
        let value = match value {
            Json::Null => Value::Null,
            Json::Number(number) => number
                .as_i64()
                .map(Value::Integer)
                .or(number.as_f64().map(Value::Real))?,
            Json::String(text) if flags.contains(&format!("__b64_{name}").as_str()) => {
                Value::Blob(base64::prelude::BASE64_STANDARD.decode(text).ok()?)
            }
            Json::String(text) if meta["bigints"][&name] == true => {
                Value::Integer(text.parse().ok()?)
            }
            Json::String(text) => Value::Text(text),
            _ => return None,
        };
        Some((name, value))
    };
    columns.map(cell).collect()
}
