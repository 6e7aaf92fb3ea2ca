//! The long part of the migration from format 3, which kept each blob whole, as one zstd frame for each MiB.

use std::io::{self, Write};

use rusqlite::params;

use super::blobs::BlobStore;
use super::database::Vault;
use super::staging::Staging;
use super::transaction::Transaction;
use crate::error::{Error, Result};

const OLD_FRAME: usize = 1 << 20;
const BLOBS_AT_ONCE: usize = 2000;
const BYTES_AT_ONCE: u64 = 32 << 20;

/// Stores every blob as chunks. The old frames go batch by batch, so that the new ones take their pages.
///
/// `progress` is given the bytes that are done, and their total.
pub(super) fn rechunk(transaction: &Transaction<'_>, progress: &dyn Fn(u64, u64)) -> Result<()> {
    let total: f64 = transaction.run(|connection| {
        connection.execute_batch(
            "ALTER TABLE chunks RENAME TO frames;
             ALTER TABLE blobs ADD COLUMN chunks TEXT NOT NULL DEFAULT '[]';
             ALTER TABLE blobs ADD COLUMN depth INTEGER NOT NULL DEFAULT 0;
             CREATE TABLE chunk_lists (id INTEGER PRIMARY KEY, runs TEXT NOT NULL UNIQUE) STRICT;
             CREATE TABLE chunks (
                 id    INTEGER PRIMARY KEY,
                 mark  INTEGER NOT NULL,
                 pack  INTEGER,
                 start INTEGER NOT NULL,
                 size  INTEGER NOT NULL
             ) STRICT;
             CREATE INDEX chunks_by_mark ON chunks (mark);
             CREATE INDEX chunks_by_pack ON chunks (pack);
             CREATE TABLE packs (
                 id       INTEGER PRIMARY KEY AUTOINCREMENT,
                 size     INTEGER NOT NULL,
                 is_loose INTEGER NOT NULL,
                 data     BLOB NOT NULL
             ) STRICT;
             CREATE INDEX loose_packs ON packs (id, size) WHERE is_loose;",
        )?;
        connection.query_row("SELECT total(size) FROM blobs", [], |row| row.get(0))
    })?;
    let mut done = 0;
    loop {
        // An empty blob has no frames, and needs no chunks.
        let sql = format!(
            "SELECT blob, hash FROM (SELECT DISTINCT blob FROM frames ORDER BY blob LIMIT {BLOBS_AT_ONCE})
             LEFT JOIN blobs ON id = blob ORDER BY blob"
        );
        let batch = transaction.rows::<(i64, Option<Vec<u8>>)>(&sql)?;
        if batch.is_empty() {
            break;
        }
        let staging = Staging::new(&transaction.path, Some(transaction));
        let mut damaged = Vec::new();
        let start = done;
        for (blob, hash) in batch {
            let content = staging.add(|out| {
                read_frames(transaction, blob, out, &mut |bytes| {
                    done += bytes as u64;
                    progress(done, total as u64);
                })
            })??;
            if hash.is_some_and(|hash| hash != content.hash.as_bytes()) {
                damaged.push((blob, content.hash));
            }
            let sql = "DELETE FROM frames WHERE blob = ?1";
            transaction.run(|connection| connection.prepare_cached(sql)?.execute([blob]))?;
            if done - start >= BYTES_AT_ONCE {
                break;
            }
        }
        BlobStore::put_staged(transaction, &staging)?;
        // A damaged blob keeps what is left of it, and still fails its hash.
        for (blob, left) in damaged {
            let sql = "UPDATE blobs SET (chunks, depth) = (SELECT chunks, depth FROM blobs WHERE hash = ?2) WHERE id = ?1";
            transaction
                .run(|connection| connection.execute(sql, params![blob, left.as_bytes()]))?;
        }
    }
    transaction.run(|connection| connection.execute_batch("DROP TABLE frames"))
}

/// Passes over the frames that are damaged.
fn read_frames(
    vault: &Vault,
    blob: i64,
    out: &mut dyn Write,
    on_read: &mut dyn FnMut(usize),
) -> Result<()> {
    let written = vault.run(|connection| {
        let mut statement =
            connection.prepare_cached("SELECT data FROM frames WHERE blob = ?1 ORDER BY number")?;
        let mut frames = statement.query([blob])?;
        while let Some(row) = frames.next()? {
            let frame = row.get_ref(0)?.as_blob().unwrap_or_default();
            let bytes = zstd::bulk::decompress(frame, OLD_FRAME).unwrap_or_default();
            if let Err(error) = out.write_all(&bytes) {
                return Ok(Err(error));
            }
            on_read(bytes.len());
        }
        Ok(io::Result::Ok(()))
    })?;
    written.map_err(|error| Error::io("write", &vault.path, &error))
}
