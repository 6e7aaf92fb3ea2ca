//! The blob store: file contents by their BLAKE3 hash. A blob is a list of chunks, which it shares with other blobs, and
//! chunks are compressed together in packs. No code outside this folder knows how bytes are kept.

use std::io::{self, Write};

use rusqlite::OptionalExtension;

use super::chunk_lists::ChunkList;
use super::chunks::read_chunk;
use super::database::Vault;
use super::staged::{Frames, add_staged};
use super::staging::Staging;
use super::transaction::Transaction;
use super::usage::{Usage, remove_unused_chunks};
use crate::error::{Code, Error, Result, cause};
use crate::model::{Content, Hash, Hashing};

/// Why a version is unavailable.
pub(crate) const DAMAGED_COPY: &str =
    "its copy in the vault is damaged, and `backtrail repair` may mend it";

fn damaged() -> io::Error {
    io::Error::other(DAMAGED_COPY)
}

fn unreadable(error: rusqlite::Error) -> io::Error {
    if crate::sqlite::is_damage(&error) {
        damaged()
    } else {
        io::Error::other(error)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct BlobStore<'a>(&'a Vault);

impl<'a> BlobStore<'a> {
    pub fn of(vault: &'a Vault) -> Self {
        Self(vault)
    }

    /// The blob's row id and size.
    pub fn find(self, hash: Hash) -> io::Result<(i64, u64)> {
        let find = self
            .0
            .connection
            .prepare_cached("SELECT id, size FROM blobs WHERE hash = ?1");
        let found = find.and_then(|mut find| {
            find.query_row([hash.as_bytes()], |row| row.try_into())
                .optional()
        });
        found.map_err(unreadable)?.ok_or_else(damaged)
    }

    /// Writes a blob to `out`, and fails at the end if it does not match its hash.
    pub fn read(self, hash: Hash, out: &mut dyn Write) -> io::Result<()> {
        // Another process may move chunks to other packs meanwhile.
        let _view = self.0.view().map_err(io::Error::other)?;
        let (blob, size) = self.find(hash)?;
        let list = (self.0.connection)
            .prepare_cached("SELECT chunks, depth FROM blobs WHERE id = ?1")
            .and_then(|mut find| find.query_row([blob], |row| Ok(ChunkList::from_row(row, 0))));
        let mut out = Hashing::new(out);
        self.read_list(&list.map_err(unreadable)?, &mut out)?;
        if out.content() == (Content { hash, size }) {
            Ok(())
        } else {
            Err(damaged())
        }
    }

    fn read_list(self, list: &ChunkList, out: &mut dyn Write) -> io::Result<()> {
        for id in list.ids() {
            if list.depth > 0 {
                self.read_list(&list.piece(self.0, id).map_err(unreadable)?, out)?;
            } else {
                let chunk = read_chunk(self.0, id).map_err(unreadable)?;
                out.write_all(&chunk.ok_or_else(damaged)?)?;
            }
        }
        Ok(())
    }

    /// Whether the blob is here and reads back whole.
    pub fn holds(self, content: Content) -> bool {
        self.read(content.hash, &mut io::sink()).is_ok()
    }

    /// Every blob's row id and content.
    pub(super) fn list(self) -> Result<Vec<(i64, Content)>> {
        let rows = self
            .0
            .rows::<(i64, [u8; 32], u64)>("SELECT id, hash, size FROM blobs ORDER BY id")?;
        Ok(rows
            .into_iter()
            .map(|(id, hash, size)| {
                (
                    id,
                    Content {
                        hash: Hash::from_bytes(hash),
                        size,
                    },
                )
            })
            .collect())
    }

    /// The room on disk that is taken only by blobs other than those whose ids `staying`, a query, selects.
    pub(super) fn size_except(self, staying: &str, parameter: &str) -> Result<u64> {
        let _view = self.0.view()?;
        let going: Vec<i64> = self.0.run(|connection| {
            connection
                .prepare(&format!("SELECT id FROM blobs WHERE id NOT IN ({staying})"))?
                .query_map([parameter], |row| row.get(0))?
                .collect()
        })?;
        if going.is_empty() {
            return Ok(0);
        }
        let mut usage = Usage::load(self.0)?;
        going.into_iter().map(|blob| usage.release(blob)).sum()
    }

    /// Adds a blob that holds whatever `fill` writes. A content that is here already is not stored twice, and a damaged
    /// blob of the same hash is mended.
    ///
    /// The outer error is the vault's. The inner error is `fill`'s own, and then nothing was added.
    pub fn put<E>(
        transaction: &Transaction<'_>,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<Result<Content, E>> {
        let staging = Staging::new(&transaction.path, Some(transaction));
        let filled = staging.add(fill)?;
        Self::put_staged(transaction, &staging)?;
        Ok(filled)
    }

    /// Like [`Self::put`], for all that has been staged. It fails with [`Code::Changed`] if a chunk that was found in the
    /// vault has gone since.
    pub fn put_staged(transaction: &Transaction<'_>, staging: &Staging<'_>) -> Result<()> {
        staging.hand_over(|staged, frames| {
            add_staged(transaction, staged, (frames, Frames::Fresh), |_| true)
        })
    }

    /// Like [`Self::put`], for a content that must not be lost. It is read back, and anything else is an error.
    pub fn put_verified(
        transaction: &Transaction<'_>,
        content: Content,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let blobs = BlobStore::of(transaction);
        if blobs.holds(content) {
            // `fill` also checks that its source is still this content.
            return fill(&mut io::sink());
        }
        Self::put(transaction, |sink| fill(sink))??;
        blobs.read(content.hash, &mut io::sink()).map_err(|error| {
            let path = &transaction.path;
            let message = format!(
                "What was saved in {path} does not read back: {}. Check the disk.",
                cause(&error)
            );
            Error::at(Code::Vault, path, message)
        })
    }

    /// Deletes the blobs that no snapshot and no restore refers to, with the chunks that only they had, and frees their pages.
    pub(super) fn remove_unused(transaction: &Transaction<'_>) -> Result<()> {
        transaction.run(|connection| {
            connection.execute_batch(
                "DELETE FROM blobs
                 WHERE NOT EXISTS (SELECT 1 FROM entries WHERE blob = blobs.id)
                   AND NOT EXISTS (SELECT 1 FROM steps WHERE before_blob = blobs.id)
                   AND NOT EXISTS (SELECT 1 FROM steps WHERE after_blob = blobs.id)
                   AND NOT EXISTS (SELECT 1 FROM captured_rows WHERE blob = blobs.id)",
            )
        })?;
        remove_unused_chunks(transaction)?;
        transaction.run(|connection| {
            // This pragma frees one page for each row that is read from it.
            connection
                .prepare("PRAGMA incremental_vacuum")?
                .query_map([], |_| Ok(()))?
                .collect()
        })
    }
}
