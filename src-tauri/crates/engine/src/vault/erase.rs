//! Erasing a path's contents or a label. The transaction deletes the rows, and marks the file as one that
//! [`wipe_free_space`] has still to rewrite.

use std::collections::{BTreeSet, HashSet};

use rusqlite::params;

use super::blobs::BlobStore;
use super::database::Vault;
use super::forgotten::{content_mark, label_mark, path_mark};
use super::repositories::shown_path;
use super::rows::entry_path;
use super::transaction::Transaction;
use crate::error::{Code, Error, Result};
use crate::model::Unavailability;
use crate::model::{AbsPath, Hash};
use crate::sqlite;
use crate::text::{MASK, has_secret_name};

/// Each path that has a blob: which table, the row's owner, the path as stored, what that is relative to, and the hash.
const USES: &str = "
    SELECT 'entries', series, e.path, p.path, hash FROM (SELECT DISTINCT series, project FROM snapshots)
        JOIN entries e USING (series) JOIN blobs ON blobs.id = blob JOIN projects p ON p.id = project
    UNION SELECT 'steps', restore, steps.path, p.path, hash FROM steps JOIN blobs ON blobs.id IN (before_blob, after_blob)
        JOIN restores r ON r.number = restore JOIN projects p ON p.id = r.anchor
    UNION SELECT 'captured_rows', snapshot, c.path, p.path, hash FROM captured_rows c JOIN blobs ON blobs.id = blob
        JOIN snapshots s ON s.number = snapshot JOIN projects p ON p.id = s.project";

/// SQL for a snapshot's `hook` without the paths that its command named.
const WITHOUT_TARGETS: &str = "iif(json_valid(hook), json_remove(hook, '$.targets'), NULL)";

/// What the vault holds at or beneath one path.
#[derive(Default)]
pub(crate) struct Traces {
    pub contents: HashSet<(AbsPath, Hash)>,
    /// The restores that wrote or replaced any of it.
    pub restores: BTreeSet<i64>,
    /// Other paths that have the very same bytes, and so keep them here.
    pub twins: BTreeSet<AbsPath>,
    rows: BTreeSet<(String, i64, String)>,
    marks: BTreeSet<i64>,
}

impl Traces {
    /// What the vault holds at or beneath any of `targets`.
    pub fn find(vault: &Vault, targets: &[AbsPath]) -> Result<Self> {
        let mut traces = Traces::default();
        let mut others = Vec::new();
        for (table, owner, stored, base, hash) in
            vault.rows::<(String, i64, String, AbsPath, [u8; 32])>(USES)?
        {
            let path = match table.as_str() {
                // A capture's path is as its tool gave it, and may lead out of the project.
                "captured_rows" => AbsPath::new(&base.to_path().join(&stored)),
                _ => entry_path(&base, stored.clone()),
            };
            let hash = Hash::from_bytes(hash);
            let path = shown_path(&base, path);
            // A repository is saved whole or not at all, so no part of one is kept out of later checkpoints.
            let is_git = path == base.child(".git");
            if targets.iter().any(|target| target.contains(&path)) {
                if table == "steps" {
                    traces.restores.insert(owner);
                }
                let marks = [path_mark(&path, hash), path_mark(&base, hash)];
                traces.marks.extend(marks.into_iter().filter(|_| !is_git));
                if has_secret_name(&path.shown_from(&base)) {
                    traces.marks.insert(content_mark(hash));
                }
                traces.contents.insert((path, hash));
                traces.rows.insert((table, owner, stored));
            } else {
                others.push((path, hash));
            }
        }
        let hashes: HashSet<Hash> = traces
            .contents
            .iter()
            .map(|(_, hash)| *hash)
            .filter(|hash| *hash != blake3::hash(b""))
            .collect();
        traces.twins = others
            .into_iter()
            .filter(|(_, hash)| hashes.contains(hash))
            .map(|(path, _)| path)
            .collect();
        Ok(traces)
    }
}

/// Erases the contents. Their entries stay, as unavailable, so that no purge mistakes the file for one that was added later.
pub(crate) fn erase(transaction: &Transaction<'_>, traces: &Traces) -> Result<()> {
    transaction.run(|connection| connection.pragma_update(None, "secure_delete", true))?;
    transaction.run(|connection| {
        let blank = "UPDATE entries SET kind = 'unavailable', mode = NULL, blob = NULL, reason = ?3, stat = NULL
                         WHERE series = ?1 AND path = ?2 AND blob IS NOT NULL";
        for (table, owner, path) in &traces.rows {
            match table.as_str() {
                "steps" => {
                    connection.execute("DELETE FROM steps WHERE restore = ?1 AND path = ?2", params![owner, path])?
                }
                "captured_rows" => connection
                    .execute("DELETE FROM captured_rows WHERE snapshot = ?1 AND path = ?2", params![owner, path])?,
                _ => connection.execute(blank, params![owner, path, Unavailability::Forgotten])?,
            };
        }
        for mark in &traces.marks {
            connection.execute("INSERT OR IGNORE INTO forgotten VALUES (?1)", [mark])?;
        }
        // The command that wrote the file, or the prompt that asked for it, may spell out what it wrote.
        let unlabel = format!(
            "UPDATE snapshots SET label = NULL, hook = {WITHOUT_TARGETS},
                 title = CASE tool WHEN 'shell' THEN 'Before a command' WHEN 'prompt' THEN 'Before a prompt'
                                   ELSE 'After a command' END
             WHERE tool IN ('shell', 'prompt', 'after') AND origin IS NULL
               AND (instr(label, ?2) OR EXISTS (SELECT 1 FROM json_each(iif(json_valid(hook), hook, NULL), '$.targets')
                                                WHERE instr(value ->> 'path', ?2)))
               AND project IN (SELECT id FROM projects WHERE instr(?1, path) = 1)"
        );
        for path in traces.contents.iter().map(|(path, _)| path).collect::<BTreeSet<_>>() {
            connection.execute(&unlabel, params![path, path.name()])?;
        }
        connection.execute_batch(
            "UPDATE erasures SET count = count + 1, is_pending = 1; UPDATE snapshots SET fingerprint = NULL",
        )?;
        Ok(())
    })?;
    BlobStore::remove_unused(transaction)
}

/// Erases the label from every snapshot and prompt that has it, and keeps it out of future ones.
pub(crate) fn erase_label(transaction: &Transaction<'_>, label: &str) -> Result<()> {
    transaction.run(|connection| {
        connection.execute(
            "INSERT OR IGNORE INTO forgotten VALUES (?1)",
            [label_mark(label)],
        )
    })?;
    replace_label(transaction, label, MASK)
}

pub(super) fn replace_label(transaction: &Transaction<'_>, label: &str, new: &str) -> Result<()> {
    let rows = transaction.select("WHERE label = ?1", [label])?;
    transaction.run(|connection| {
        connection.pragma_update(None, "secure_delete", true)?;
        for mut row in rows {
            row.snapshot.relabel(new);
            let sql = format!("UPDATE snapshots SET label = ?2, title = ?3, hook = {WITHOUT_TARGETS} WHERE number = ?1");
            connection.execute(&sql, params![row.number, new, row.snapshot.title])?;
        }
        connection.execute("UPDATE turns SET text = ?2 WHERE text = ?1", [label, new])?;
        connection.execute_batch("UPDATE erasures SET count = count + 1, is_pending = 1")
    })
}

/// Rewrites the file if anything erased may still linger in its free space or its log.
pub(super) fn wipe_free_space(vault: &Vault) -> Result<()> {
    let Some(count) = vault.unwiped_erasure()? else {
        return Ok(());
    };
    if !vault.run(sqlite::scrub)? {
        let message = "It is erased, but another program is reading the vault, so its log could not be wiped. Try again.";
        return Err(Error::at(Code::Vault, &vault.path, message));
    }
    vault.run(|connection| {
        connection
            .execute(
                "UPDATE erasures SET is_pending = 0 WHERE count = ?1",
                [count],
            )
            .map(drop)
    })
}
