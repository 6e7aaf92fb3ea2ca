//! What the vault remembers of ignore rules, so that losing a rule never gives a secret away.

use std::collections::HashSet;

use rusqlite::params;

use super::database::Vault;
use super::rows::{entry_path, readable};
use super::transaction::Transaction;
use crate::error::Result;
use crate::git::SavedRules;
use crate::model::{AbsPath, Hash};

pub(crate) fn mark_ignored(transaction: &Transaction<'_>, path: &AbsPath) -> Result<()> {
    transaction.run(|connection| {
        connection
            .execute("INSERT OR IGNORE INTO ignored VALUES (?1)", [path])
            .map(drop)
    })
}

/// The files that were ignored when they were saved, by the paths that they had then.
pub(crate) fn ignored_when_saved(vault: &Vault) -> Result<HashSet<AbsPath>> {
    Ok(vault
        .rows::<(AbsPath,)>("SELECT path FROM ignored")?
        .into_iter()
        .map(|(path,)| path)
        .collect())
}

/// The paths that have ever been saved with this hash, or with any content that `path` of `project` was saved with.
/// Empty files do not count.
pub(crate) fn paths_with_same_content(
    vault: &Vault,
    project: &AbsPath,
    path: &AbsPath,
    hash: Option<Hash>,
) -> Result<Vec<AbsPath>> {
    let sql = "SELECT DISTINCT p.path, e.path FROM blobs b CROSS JOIN entries e ON e.blob = b.id
               CROSS JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series)
               WHERE b.size > 0
                 AND b.id IN (SELECT id FROM blobs WHERE hash = ?2 UNION SELECT blob FROM entries WHERE path = ?1)";
    let values = params![path.shown_from(project), hash.map(<[u8; 32]>::from)];
    vault.run(|connection| {
        readable(connection.prepare_cached(sql)?.query(values)?, |row| {
            Ok(entry_path(&row.get(0)?, row.get(1)?))
        })
    })
}

pub(crate) fn save_rules(
    transaction: &Transaction<'_>,
    folder: &AbsPath,
    bytes: &[u8],
) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO saved_rules VALUES (?1, ?2)";
    transaction.run(|connection| connection.execute(sql, params![folder, bytes]).map(drop))
}

/// The saved `.backtrailignore` files in, above and beneath `project`.
pub(crate) fn saved_rules(vault: &Vault, project: &AbsPath) -> Result<SavedRules> {
    let rules = vault.rows::<(AbsPath, Vec<u8>)>("SELECT folder, bytes FROM saved_rules")?;
    Ok(rules
        .into_iter()
        .filter(|(folder, _)| folder.overlaps(project))
        .collect())
}

pub(super) fn move_rules(
    transaction: &Transaction<'_>,
    from: &AbsPath,
    to: &AbsPath,
) -> Result<()> {
    for folder in saved_rules(transaction, from)?.into_keys() {
        if let Some(moved) = folder.rebased(from, to) {
            let sql = "UPDATE OR IGNORE saved_rules SET folder = ?2 WHERE folder = ?1";
            transaction.run(|connection| connection.execute(sql, [&folder, &moved]))?;
        }
    }
    Ok(())
}
