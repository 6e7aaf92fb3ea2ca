//! What the vault knows of changes, beyond its snapshots: which were undone, and where some have been pruned.

use std::collections::HashSet;

use rusqlite::params;

use super::database::Vault;
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Json};

/// Notes that this restore undid these changes, of which the first is the one that was asked for.
pub(crate) fn mark_reverted(
    transaction: &Transaction<'_>,
    restore: i64,
    changes: &[String],
) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO reverted SELECT ?1, key, value FROM json_each(?2)";
    transaction.run(|connection| {
        connection
            .execute(sql, params![restore, Json(changes)])
            .map(drop)
    })
}

/// Notes that undoing this change was asked for, and could do nothing.
pub(crate) fn mark_passed_over(transaction: &Transaction<'_>, change: &str) -> Result<()> {
    transaction.run(|connection| {
        connection
            .execute("INSERT OR IGNORE INTO passed_over VALUES (?1)", [change])
            .map(drop)
    })
}

pub(crate) fn passed_over(vault: &Vault) -> Result<HashSet<String>> {
    let rows = vault.readable_rows::<(String,)>("SELECT change FROM passed_over")?;
    Ok(rows.into_iter().map(|(change,)| change).collect())
}

/// Call before deleting the snapshots whose numbers are in the JSON list `going`. Where one of them was a step or a
/// restore, what it changed would otherwise look like the person's doing.
pub(super) fn mark_gaps(transaction: &Transaction<'_>, going: &str) -> Result<()> {
    let sql = "WITH going (number) AS (SELECT value FROM json_each(?1)),
                    rows AS (SELECT number IN going AS goes, before_edit OR number IN gaps AS matters,
                                    min(iif(number IN going, NULL, number)) OVER (PARTITION BY project ORDER BY number DESC) AS next
                             FROM snapshots WHERE copied IS NULL)
               INSERT OR IGNORE INTO gaps SELECT next FROM rows WHERE goes AND matters AND next IS NOT NULL";
    transaction.run(|connection| connection.execute(sql, [going]).map(drop))
}

/// Each restore's number, with each change that it undid.
pub(crate) fn reverted_changes(vault: &Vault) -> Result<Vec<(i64, String)>> {
    vault.readable_rows("SELECT restore, change FROM reverted ORDER BY restore, position")
}

/// The project and the Unix millisecond of each snapshot that follows pruned steps.
pub(crate) fn gaps(vault: &Vault) -> Result<Vec<(AbsPath, i64)>> {
    vault.readable_rows(
        "SELECT path, time FROM gaps JOIN snapshots ON number = snapshot JOIN projects ON projects.id = project",
    )
}
