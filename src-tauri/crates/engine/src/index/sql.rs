//! Pieces of SQL that several queries share.

use std::sync::LazyLock;

use rusqlite::Connection;

use crate::sources::SOURCES;

/// The `until` of an entry that no later snapshot has replaced.
pub(super) const OPEN_ENDED: i64 = i64::MAX;

/// SQL for the snapshots that are not shadowed, and that share the entry `e`.
pub(super) const IN_RUN: &str = "FROM snapshots WHERE series = e.series AND number >= e.since AND number < e.until AND NOT shadowed";

/// The kinds of store that this release reads, as a SQL list.
///
/// A newer release may have put other kinds in the same index. Queries skip their stores, and nothing removes them.
pub(super) static KNOWN_KINDS: LazyLock<String> = LazyLock::new(|| {
    let quoted: Vec<String> = SOURCES
        .iter()
        .map(|source| format!("'{}'", source.kind()))
        .collect();
    format!("({})", quoted.join(", "))
});

/// SQL for "the store whose id is in `column` is not of an unknown kind".
pub(super) fn in_known_store(column: &str) -> String {
    format!(
        "+{column} NOT IN (SELECT id FROM stores WHERE kind NOT IN {})",
        *KNOWN_KINDS
    )
}

/// SQL for "`column` is `path` or lies beneath it", in a form that can use the column's index.
pub(super) fn beneath(column: &str, path: &str) -> String {
    let separator = std::path::MAIN_SEPARATOR;
    let after_it = u32::from(std::path::MAIN_SEPARATOR) + 1;
    let folder = format!("rtrim({path}, '{separator}')");
    format!(
        "({column} = {path} OR ({column} > {folder} || '{separator}' AND {column} < {folder} || char({after_it})))"
    )
}

pub(super) fn collect<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    convert: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    connection
        .prepare_cached(sql)?
        .query_map(parameters, convert)?
        .collect()
}
