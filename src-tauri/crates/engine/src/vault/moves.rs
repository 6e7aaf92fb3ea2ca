//! Following a project that has moved, and taking that back.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::pruned::move_pruned;
use super::rows::project_id;
use super::rules::move_rules;
use super::snapshots::SnapshotRow;
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Json, Target};

/// The rows that a relink moved. The new place may have had rows of its own, which taking it back must leave there.
#[derive(Default, Serialize, Deserialize)]
struct Moved {
    snapshots: Vec<i64>,
    restores: Vec<i64>,
}

/// Everything at or beneath `from` is at `to` from now on.
pub(crate) fn relink(transaction: &Transaction<'_>, from: &AbsPath, to: &AbsPath) -> Result<()> {
    let moved = move_rows(transaction, from, to, None)?;
    transaction.run(|connection| {
        connection
            .execute("INSERT INTO relinks (moved) VALUES (?1)", [Json(moved)])
            .map(drop)
    })
}

/// The reverse of the last [`relink`], whose `to` is this `from`.
pub(crate) fn take_back_relink(
    transaction: &Transaction<'_>,
    from: &AbsPath,
    to: &AbsPath,
) -> Result<()> {
    let last =
        "DELETE FROM relinks WHERE number = (SELECT max(number) FROM relinks) RETURNING moved";
    let (Json(moved),) = transaction
        .rows(last)?
        .pop()
        .unwrap_or((Json(Moved::default()),));
    move_rows(transaction, from, to, Some(&moved)).map(drop)
}

fn move_rows(
    transaction: &Transaction<'_>,
    from: &AbsPath,
    to: &AbsPath,
    only: Option<&Moved>,
) -> Result<Moved> {
    move_rules(transaction, from, to)?;
    move_pruned(transaction, from, to)?;
    let mut moved = Moved::default();
    let place = |path: &AbsPath| path.rebased(from, to).unwrap_or_else(|| path.clone());
    for row in transaction
        .snapshots()?
        .iter()
        .filter(|row| only.is_none_or(|only| only.snapshots.binary_search(&row.number).is_ok()))
    {
        if transaction.run(|_| move_snapshot(transaction, row, from, to))? {
            moved.snapshots.push(row.number);
        }
    }
    for logged in transaction
        .restores()?
        .iter()
        .filter(|logged| only.is_none_or(|only| only.restores.contains(&logged.number)))
    {
        let restore = &logged.restore;
        // If a restore also wrote outside its project, its steps are relative to a folder above the project.
        let paths: Vec<_> = transaction
            .steps(logged.number)?
            .into_iter()
            .map(|step| {
                (
                    place(&restore.anchor.join(step.path())),
                    step.path().clone(),
                )
            })
            .collect();
        let anchor = place(&restore.anchor).common_folder(paths.iter().map(|(path, _)| path));
        if !from.contains(&restore.origin)
            && paths
                .iter()
                .all(|(path, old)| *path == restore.anchor.join(old))
        {
            continue;
        }
        moved.restores.push(logged.number);
        transaction.run(|connection| {
            for (path, old) in &paths {
                let sql = "UPDATE OR IGNORE steps SET path = ?3 WHERE restore = ?1 AND path = ?2";
                connection.execute(sql, params![logged.number, old, path.relative_to(&anchor)])?;
            }
            let id = |path: &AbsPath| project_id(connection, path);
            let row = [
                logged.number,
                id(&anchor)?,
                id(&place(&restore.project))?,
                id(&place(&restore.origin))?,
            ];
            connection.execute(
                "UPDATE restores SET anchor = ?2, project = ?3, origin = ?4 WHERE number = ?1",
                row,
            )
        })?;
    }
    Ok(moved)
}

/// Whether anything of it lay beneath `from`.
fn move_snapshot(
    transaction: &Transaction<'_>,
    row: &SnapshotRow,
    from: &AbsPath,
    to: &AbsPath,
) -> rusqlite::Result<bool> {
    // Paths outside a snapshot's project are kept whole.
    let sql = "UPDATE OR IGNORE entries SET path = ?3 || substr(path, length(?2) + 1)
               WHERE series = ?1 AND path > ?2 AND path < ?2 || char(1114111) AND since = ?4";
    let outside = transaction
        .connection
        .prepare_cached(sql)?
        .execute(params![
            row.series,
            from.as_prefix(),
            to.as_prefix(),
            row.number
        ])?;
    let has_moved_targets = move_targets(transaction, row, from, to)?;
    let Some(project) = row.snapshot.project.rebased(from, to) else {
        return Ok(outside > 0 || has_moved_targets);
    };
    let id = project_id(&transaction.connection, &project)?;
    transaction.connection.execute(
        "UPDATE snapshots SET project = ?2 WHERE number = ?1",
        [row.number, id],
    )?;
    if row.copied.is_some() {
        transaction.connection.execute(
            "INSERT OR IGNORE INTO kept VALUES (?1, ?2)",
            params![id, row.snapshot.id],
        )?;
        let name = SnapshotRow::id_of_copy(&row.snapshot.id, &project);
        transaction.connection.execute(
            "UPDATE OR IGNORE snapshots SET id = ?2 WHERE number = ?1",
            params![row.number, name],
        )?;
    }
    Ok(true)
}

/// A command's targets outside its project are kept whole too. Returns whether any lay beneath `from`.
fn move_targets(
    transaction: &Transaction<'_>,
    row: &SnapshotRow,
    from: &AbsPath,
    to: &AbsPath,
) -> rusqlite::Result<bool> {
    let mut hook = row.hook.clone();
    for target in hook.iter_mut().flat_map(|hook| &mut hook.targets) {
        if let Some(moved) = AbsPath::recorded(&target.path).and_then(|path| path.rebased(from, to))
        {
            target.path = Target::spelling_of(&moved);
        }
    }
    let has_moved = hook != row.hook;
    if has_moved {
        let sql = "UPDATE snapshots SET hook = ?2 WHERE number = ?1";
        transaction
            .connection
            .execute(sql, params![row.number, hook.map(Json)])?;
    }
    Ok(has_moved)
}
