//! Conversions between the vault's columns and the model's types.

use rusqlite::{Connection, Row, Rows};

use crate::model::{AbsPath, RelPath};

/// Converts the rows that can be converted, so that one damaged row hides no other. `check` counts those left out.
pub(super) fn readable<T>(
    mut rows: Rows<'_>,
    convert: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    let mut found = Vec::new();
    while let Some(row) = rows.next()? {
        found.extend(convert(row).ok());
    }
    Ok(found)
}

/// The id of a folder's row in `projects`, which is added if it is new.
pub(super) fn project_id(connection: &Connection, path: &AbsPath) -> rusqlite::Result<i64> {
    let sql = "INSERT INTO projects (path) VALUES (?1) ON CONFLICT DO UPDATE SET path = path RETURNING id";
    connection.query_row(sql, [path], |row| row.get(0))
}

/// An entry's path is relative to its project, unless it lies outside.
pub(super) fn entry_path(project: &AbsPath, stored: String) -> AbsPath {
    RelPath::from_stored(&stored)
        .map_or_else(|| AbsPath::from_stored(&stored), |path| project.join(&path))
}
