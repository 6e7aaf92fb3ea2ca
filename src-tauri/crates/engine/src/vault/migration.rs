//! From format 3, the first that was released, to format 4. It runs in one transaction, so a migration that is killed or
//! runs out of room leaves the old vault whole.

use jiff::SignedDuration;

use super::blobs::BlobStore;
use super::entries::files_of;
use super::erase::replace_label;
use super::rechunking::rechunk;
use super::rows::entry_path;
use super::rules::save_rules;
use super::snapshots::SnapshotRow;
use super::transaction::Transaction;
use crate::error::Result;
use crate::git::OWN_RULES;
use crate::model::{AbsPath, Digest, Entry, EntryState, Hash, Trigger};
use crate::text::mask;

pub(super) fn migrate_from_3(
    transaction: &Transaction<'_>,
    progress: &dyn Fn(u64, u64),
) -> Result<()> {
    transaction.run(|connection| {
        connection.execute_batch(
            "ALTER TABLE erasures ADD COLUMN is_pending INTEGER NOT NULL DEFAULT 0;
             CREATE TABLE saved_rules (folder TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
             ALTER TABLE steps ADD COLUMN before_attributes TEXT;
             ALTER TABLE steps ADD COLUMN after_attributes TEXT;
             ALTER TABLE steps ADD COLUMN git_name TEXT;
             CREATE TABLE captured_rows (
                 snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
                 path     TEXT NOT NULL,
                 name     TEXT NOT NULL,
                 ddl      TEXT,
                 blob     INTEGER NOT NULL REFERENCES blobs,
                 PRIMARY KEY (snapshot, path, name)
             ) STRICT, WITHOUT ROWID;
             CREATE INDEX captured_rows_by_blob ON captured_rows (blob);
             CREATE TABLE reverted (
                 restore  INTEGER NOT NULL REFERENCES restores ON DELETE CASCADE,
                 position INTEGER NOT NULL,
                 change   TEXT NOT NULL,
                 PRIMARY KEY (restore, position)
             ) STRICT, WITHOUT ROWID;
             CREATE TABLE folders (
                 series INTEGER NOT NULL,
                 path   TEXT NOT NULL,
                 since  INTEGER NOT NULL,
                 until  INTEGER,
                 mode   INTEGER NOT NULL,
                 PRIMARY KEY (series, path, since)
             ) STRICT, WITHOUT ROWID;
             CREATE TABLE passed_over (change TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
             CREATE TABLE gaps (snapshot INTEGER PRIMARY KEY REFERENCES snapshots ON DELETE CASCADE) STRICT;
             CREATE TABLE pruned (
                 path     TEXT NOT NULL,
                 time     INTEGER NOT NULL,
                 modified INTEGER,
                 mark     INTEGER,
                 until    INTEGER,
                 PRIMARY KEY (path, time)
             ) STRICT, WITHOUT ROWID;
             CREATE TABLE cap_cuts (
                 project INTEGER PRIMARY KEY REFERENCES projects,
                 time    INTEGER NOT NULL,
                 until   INTEGER NOT NULL
             ) STRICT;
             CREATE TABLE coverages (id INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
             ALTER TABLE snapshots ADD COLUMN shared_coverage INTEGER REFERENCES coverages;
             ALTER TABLE snapshots ADD COLUMN hook TEXT;
             CREATE INDEX pins ON snapshots (number) WHERE pinned;
             CREATE INDEX hook_calls ON snapshots (session) WHERE hook IS NOT NULL;",
        )
    })?;
    rechunk(transaction, progress)?;
    copy_rules_out_of_entries(transaction)?;
    record_unchanged_edits(transaction)?;
    mask_labels(transaction)?;
    // Format 3 copied a live database as plain files. With no stats to go by, the next checkpoint reads it again.
    transaction.run(|connection| {
        connection.execute_batch(
            "UPDATE entries SET stat = NULL
             WHERE until IS NULL AND stat IS NOT NULL AND blob IN (SELECT id FROM blobs WHERE size % 512 = 0);
             UPDATE snapshots SET fingerprint = NULL WHERE fingerprint IS NOT NULL;
             DROP INDEX own_rules;
             DROP TABLE untouched;",
        )
    })?;
    BlobStore::remove_unused(transaction)
}

/// Format 3 looked for the last `.backtrailignore` among the saved files.
fn copy_rules_out_of_entries(transaction: &Transaction<'_>) -> Result<()> {
    let sql = "SELECT p.path, e.path, hash FROM entries e JOIN blobs ON blobs.id = blob
               JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series AND copied IS NULL)
               WHERE e.path GLOB '*.backtrailignore' AND e.kind = 'file' ORDER BY since";
    for (project, path, hash) in transaction.readable_rows::<(AbsPath, String, [u8; 32])>(sql)? {
        let file = entry_path(&project, path);
        let mut bytes = Vec::new();
        if let Some(folder) = file.parent().filter(|_| file.name() == OWN_RULES)
            && BlobStore::of(transaction)
                .read(Hash::from_bytes(hash), &mut bytes)
                .is_ok()
        {
            save_rules(transaction, &folder, &bytes)?;
        }
    }
    Ok(())
}

/// Where a hook found a file unchanged before an edit, format 3 noted only that it was after some checkpoint. Each
/// such note becomes the snapshot that the hook would leave today, dated just after that checkpoint.
fn record_unchanged_edits(transaction: &Transaction<'_>) -> Result<()> {
    let sql = "SELECT snapshot, path, EXISTS (SELECT 1 FROM entries e WHERE e.path = u.path AND kind = 'absent')
               FROM untouched u";
    for (number, name, was_seen_absent) in transaction.readable_rows::<(i64, String, bool)>(sql)? {
        let Some(checkpoint) = transaction.snapshot(number)? else {
            continue;
        };
        let project = &checkpoint.snapshot.project;
        let path = entry_path(project, name);
        let found = transaction.entry(&checkpoint, &path)?;
        let Some(entry) =
            found.or_else(|| was_seen_absent.then(|| Entry::new(path.clone(), EntryState::Absent)))
        else {
            continue;
        };
        let time = checkpoint
            .snapshot
            .time
            .checked_add(SignedDuration::from_millis(1))
            .unwrap_or_default();
        let id = Digest::new("edit", &checkpoint.snapshot.id)
            .add(path.as_str())
            .finish();
        let mut row = SnapshotRow::own(
            id,
            project,
            time,
            format!("Before edit of {}", path.name()),
            Trigger::Edit,
        );
        row.snapshot.agent = checkpoint.snapshot.agent.clone();
        row.snapshot.before_edit = true;
        transaction.add_snapshot(
            &mut row,
            &files_of([Entry {
                touched: Some(time),
                ..entry
            }]),
            None,
        )?;
    }
    Ok(())
}

/// Format 3 masked commands less well, and prompts not at all. What a person typed with `-m` stays as it is.
fn mask_labels(transaction: &Transaction<'_>) -> Result<()> {
    let sql =
        "SELECT label FROM snapshots WHERE label IS NOT NULL AND (origin IS NOT NULL OR tool IN ('shell', 'prompt'))
               UNION SELECT text FROM turns WHERE text IS NOT NULL";
    for (label,) in transaction.readable_rows::<(String,)>(sql)? {
        let masked = mask(&label);
        if masked != label {
            replace_label(transaction, &label, &masked)?;
        }
    }
    Ok(())
}
