//! Erasing a path's contents or a label, down to the free pages and the log.

use std::collections::{BTreeSet, HashSet};

use rusqlite::params;

use super::forgotten::{FORGOTTEN, content_mark, label_mark, path_mark};
use super::prune::remove_unused_blobs;
use super::{Vault, entry_path};
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Hash};
use crate::sqlite;
use crate::text::{MASK, has_secret_name};

/// Each path that has a blob: which table, the row's owner, the path as stored, what that is relative to, and the hash.
const USES: &str = "
    SELECT 'entries', series, e.path, p.path, hash FROM (SELECT DISTINCT series, project FROM snapshots)
        JOIN entries e USING (series) JOIN blobs ON blobs.id = blob JOIN projects p ON p.id = project
    UNION SELECT 'steps', restore, steps.path, p.path, hash FROM steps JOIN blobs ON blobs.id IN (before_blob, after_blob)
        JOIN restores r ON r.number = restore JOIN projects p ON p.id = r.anchor";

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

impl Vault {
    /// At or beneath any of `targets`.
    pub fn traces(&self, targets: &[AbsPath]) -> Result<Traces> {
        let (mut traces, mut others) = (Traces::default(), Vec::new());
        for (table, owner, stored, base, hash) in self.rows::<(String, i64, String, AbsPath, [u8; 32])>(USES)? {
            let (path, hash) = (entry_path(&base, stored.clone()), Hash::from_bytes(hash));
            if targets.iter().any(|target| target.contains(&path)) {
                traces.restores.extend((table == "steps").then_some(owner));
                traces.marks.extend([path_mark(&path, hash), path_mark(&base, hash)]);
                if has_secret_name(&path.shown_from(&base)) {
                    traces.marks.insert(content_mark(hash));
                }
                traces.contents.insert((path, hash));
                traces.rows.insert((table, owner, stored));
            } else {
                others.push((path, hash));
            }
        }
        let hashes: HashSet<Hash> =
            traces.contents.iter().map(|(_, hash)| *hash).filter(|hash| *hash != blake3::hash(b"")).collect();
        traces.twins = others.into_iter().filter(|(_, hash)| hashes.contains(hash)).map(|(path, _)| path).collect();
        Ok(traces)
    }

    /// Entries stay, as unavailable, so that no purge takes the file for one that was added since. Hold the restore lock.
    pub fn erase(&self, traces: &Traces) -> Result<()> {
        self.run(|connection| connection.pragma_update(None, "secure_delete", true))?;
        self.durably(|| {
            self.run(|connection| {
                let blank =
                    "UPDATE entries SET kind = 'unavailable', mode = NULL, blob = NULL, reason = ?3, stat = NULL
                             WHERE series = ?1 AND path = ?2 AND blob IS NOT NULL";
                for (table, owner, path) in &traces.rows {
                    match table.as_str() {
                        "steps" => connection
                            .execute("DELETE FROM steps WHERE restore = ?1 AND path = ?2", params![owner, path])?,
                        _ => connection.execute(blank, params![owner, path, FORGOTTEN])?,
                    };
                }
                for mark in &traces.marks {
                    connection.execute("INSERT OR IGNORE INTO forgotten VALUES (?1)", [mark])?;
                }
                // The command that wrote the file may spell out what it wrote.
                let unlabel = "UPDATE snapshots SET label = NULL, title = 'Before a command'
                               WHERE tool = 'shell' AND origin IS NULL AND instr(label, ?2)
                                 AND project IN (SELECT id FROM projects WHERE instr(?1, path) = 1)";
                for path in traces.contents.iter().map(|(path, _)| path).collect::<BTreeSet<_>>() {
                    connection.execute(unlabel, params![path, path.name()])?;
                }
                connection.execute_batch(
                    "UPDATE erasures SET count = count + 1, is_pending = 1; UPDATE snapshots SET fingerprint = NULL",
                )?;
                remove_unused_blobs(connection)
            })
        })?;
        self.finish_erasing()
    }

    /// From every snapshot and prompt that has it, now and from now on. Hold the restore lock.
    pub fn erase_label(&self, label: &str) -> Result<()> {
        self.durably(|| {
            self.run(|connection| {
                connection.execute("INSERT OR IGNORE INTO forgotten VALUES (?1)", [label_mark(label)])
            })?;
            self.replace_label(label, MASK)
        })?;
        self.finish_erasing()
    }

    /// Call within [`Vault::durably`], and then [`Vault::finish_erasing`].
    pub(super) fn replace_label(&self, label: &str, new: &str) -> Result<()> {
        let rows = self.select("WHERE label = ?1", [label])?;
        self.run(|connection| {
            connection.pragma_update(None, "secure_delete", true)?;
            for mut row in rows {
                row.snapshot.relabel(new);
                let sql = "UPDATE snapshots SET label = ?2, title = ?3 WHERE number = ?1";
                connection.execute(sql, params![row.number, new, row.snapshot.title])?;
            }
            connection.execute("UPDATE turns SET text = ?2 WHERE text = ?1", [label, new])?;
            connection.execute_batch("UPDATE erasures SET count = count + 1, is_pending = 1")
        })
    }

    /// Rewrites the file if anything erased may still linger in its free space or its log.
    pub fn finish_erasing(&self) -> Result<()> {
        let Some((count,)) = self.rows::<(i64,)>("SELECT count FROM erasures WHERE is_pending")?.pop() else {
            return Ok(());
        };
        if !self.run(sqlite::scrub)? {
            let message =
                "It is erased, but another program is reading the vault, so its log could not be wiped. Try again.";
            return Err(Error::at(Code::Vault, &self.path, message));
        }
        self.run(|connection| {
            connection.execute("UPDATE erasures SET is_pending = 0 WHERE count = ?1", [count]).map(drop)
        })
    }

    /// Changes whenever entries that were listed before have been altered.
    pub fn erasures(&self) -> Result<i64> {
        self.run(|connection| connection.query_row("SELECT count FROM erasures", [], |row| row.get(0)))
    }
}
