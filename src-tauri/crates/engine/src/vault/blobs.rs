//! The blob store: file contents by their BLAKE3 hash, as one zstd frame for each MiB. No other code knows how bytes
//! are kept.

use std::cell::RefCell;
use std::io::{self, Write};

use rusqlite::{OptionalExtension, params};
use zstd::bulk::{Compressor, Decompressor};

use super::database::Vault;
use super::transaction::Transaction;
use crate::error::{Code, Error, Result, cause};
use crate::model::{Content, Hash, Hashing};

const CHUNK_SIZE: usize = 1 << 20;
const COMPRESSION_LEVEL: i32 = 1;
/// The hash in a blob's row while its content is still being streamed in.
const PROVISIONAL_HASH: [u8; 32] = [0xff; 32];

type Frames = Vec<Vec<u8>>;

fn compress(bytes: &[u8]) -> io::Result<Frames> {
    thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
    COMPRESSOR.with_borrow_mut(|slot| {
        let compressor = match slot {
            Some(compressor) => compressor,
            None => slot.insert(Compressor::new(COMPRESSION_LEVEL)?),
        };
        bytes
            .chunks(CHUNK_SIZE)
            .map(|chunk| compressor.compress(chunk))
            .collect()
    })
}

fn decompress(frame: &[u8], most_bytes: usize) -> io::Result<Vec<u8>> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(frame, most_bytes))
}

/// A content that is hashed and compressed already. Any thread can make one, so that work can be spread over the cores.
pub(crate) struct PackedBlob {
    pub content: Content,
    frames: io::Result<Frames>,
}

impl PackedBlob {
    /// A larger content should be streamed, and not held in memory.
    pub const LARGEST: u64 = CHUNK_SIZE as u64;

    pub fn new(bytes: &[u8]) -> Self {
        Self {
            content: Content::of(bytes),
            frames: compress(bytes),
        }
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
        found
            .map_err(io::Error::other)?
            .ok_or_else(|| io::Error::other("its copy is missing from the vault"))
    }

    /// Writes a blob to `out`, and fails at the end if it does not match its hash.
    pub fn read(self, hash: Hash, out: &mut dyn Write) -> io::Result<()> {
        let (blob, size) = self.find(hash)?;
        let damaged = || io::Error::other("its copy in the vault is damaged");
        let sql = "SELECT data FROM chunks WHERE blob = ?1 ORDER BY number";
        let mut statement = self
            .0
            .connection
            .prepare_cached(sql)
            .map_err(io::Error::other)?;
        let mut out = Hashing::new(out);
        for data in statement
            .query_map([blob], |row| row.get::<_, Vec<u8>>(0))
            .map_err(io::Error::other)?
        {
            let chunk = decompress(
                &data.map_err(io::Error::other)?,
                size.min(CHUNK_SIZE as u64) as usize,
            );
            out.write_all(&chunk.map_err(|_| damaged())?)?;
        }
        if out.content() == (Content { hash, size }) {
            Ok(())
        } else {
            Err(damaged())
        }
    }

    /// Whether the blob is here and reads back whole.
    pub fn holds(self, content: Content) -> bool {
        self.read(content.hash, &mut io::sink()).is_ok()
    }

    /// Every blob's row id and content.
    pub(super) fn list(self) -> Result<Vec<(i64, Content)>> {
        let rows = self
            .0
            .rows::<(i64, [u8; 32], u64)>("SELECT id, hash, size FROM blobs")?;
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

    /// The room on disk that is taken by all blobs except those whose ids `staying`, a query, selects.
    pub(super) fn size_except(self, staying: &str, parameter: &str) -> Result<u64> {
        let sql = format!(
            "SELECT coalesce(sum(length(data)), 0) FROM chunks WHERE blob NOT IN ({staying})"
        );
        self.0
            .run(|connection| connection.query_row(&sql, [parameter], |row| row.get(0)))
    }

    /// The one way to add a blob: it holds whatever `fill` gives to the sink. A content that is here already is not
    /// stored twice, and a damaged blob of the same hash is mended.
    ///
    /// The outer error is the vault's. The inner error is `fill`'s own, and then nothing was added.
    pub fn put<E>(
        transaction: &Transaction<'_>,
        fill: impl FnOnce(&mut BlobSink<'_>) -> Result<(), E>,
    ) -> Result<Result<Content, E>> {
        let mut sink = BlobSink {
            transaction,
            hashing: Hashing::new(io::sink()),
            pending: Vec::new(),
            spilled: None,
            packed: None,
            failure: None,
        };
        let filled = fill(&mut sink);
        // If the vault is what failed, `fill` knows only that a write did.
        if let Some(failure) = sink.failure {
            return Err(failure);
        }
        match (filled, sink.spilled) {
            (Ok(()), _) => sink.finish().map(Ok),
            (Err(error), Some(spilled)) => delete(transaction, spilled.blob).map(|()| Err(error)),
            (Err(error), None) => Ok(Err(error)),
        }
    }

    /// Like [`Self::put`], for a content that is compressed already.
    pub fn put_packed(transaction: &Transaction<'_>, packed: PackedBlob) -> Result<()> {
        let fill = |sink: &mut BlobSink<'_>| {
            sink.packed = Some(packed);
            Ok(())
        };
        Self::put(transaction, fill)?.map(drop)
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

    /// Deletes the blobs that no snapshot and no restore refers to, and frees their pages.
    pub(super) fn remove_unused(transaction: &Transaction<'_>) -> Result<()> {
        transaction.run(|connection| {
            connection.execute_batch(
                "DELETE FROM blobs
                 WHERE NOT EXISTS (SELECT 1 FROM entries WHERE blob = blobs.id)
                   AND NOT EXISTS (SELECT 1 FROM steps WHERE before_blob = blobs.id)
                   AND NOT EXISTS (SELECT 1 FROM steps WHERE after_blob = blobs.id)
                   AND NOT EXISTS (SELECT 1 FROM captured_rows WHERE blob = blobs.id)",
            )?;
            // This pragma frees one page for each row that is read from it.
            connection
                .prepare("PRAGMA incremental_vacuum")?
                .query_map([], |_| Ok(()))?
                .collect()
        })
    }
}

/// Receives the content of one new blob: either as bytes that are written to it, or whole as a [`PackedBlob`].
pub(crate) struct BlobSink<'a> {
    transaction: &'a Transaction<'a>,
    hashing: Hashing<io::Sink>,
    /// The bytes of the last chunk, which is not yet compressed.
    pending: Vec<u8>,
    spilled: Option<Spilled>,
    packed: Option<PackedBlob>,
    failure: Option<Error>,
}

/// The full chunks of a long content. They are stored under a provisional row, because the hash is not yet known.
#[derive(Clone, Copy)]
struct Spilled {
    blob: i64,
    chunks: i64,
}

impl BlobSink<'_> {
    fn spill(&mut self) -> Result<()> {
        let Spilled { blob, chunks } = match self.spilled {
            Some(spilled) => spilled,
            None => {
                let provisional = Content {
                    hash: Hash::from_bytes(PROVISIONAL_HASH),
                    size: 0,
                };
                Spilled {
                    blob: empty_row(self.transaction, provisional)?,
                    chunks: 0,
                }
            }
        };
        self.spilled = Some(Spilled {
            blob,
            chunks: chunks + 1,
        });
        add_chunks(self.transaction, blob, chunks, compress(&self.pending))?;
        self.pending.clear();
        Ok(())
    }

    fn finish(self) -> Result<Content> {
        let transaction = self.transaction;
        let PackedBlob { content, frames } = self.packed.unwrap_or_else(|| PackedBlob {
            content: self.hashing.content(),
            frames: compress(&self.pending),
        });
        let Some(spilled) = self.spilled else {
            if let Some(blob) = row_to_fill(transaction, content)? {
                add_chunks(transaction, blob, 0, frames)?;
            }
            return Ok(content);
        };
        add_chunks(transaction, spilled.blob, spilled.chunks, frames)?;
        if BlobStore::of(transaction).find(content.hash).is_err() {
            let sql = "UPDATE blobs SET hash = ?2, size = ?3 WHERE id = ?1";
            let values = params![spilled.blob, content.hash.as_bytes(), content.size];
            transaction.run(|connection| connection.execute(sql, values))?;
            return Ok(content);
        }
        // Snapshots refer to the existing row by its id, so a damaged one is given the new chunks.
        if let Some(damaged) = row_to_fill(transaction, content)? {
            let sql = "UPDATE chunks SET blob = ?2 WHERE blob = ?1";
            transaction.run(|connection| connection.execute(sql, [spilled.blob, damaged]))?;
        }
        delete(transaction, spilled.blob)?;
        Ok(content)
    }
}

impl Write for BlobSink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == CHUNK_SIZE {
            self.spill()
                .map_err(|error| io::Error::other(self.failure.insert(error).clone()))?;
        }
        let taken = &bytes[..bytes.len().min(CHUNK_SIZE - self.pending.len())];
        self.pending.extend_from_slice(taken);
        self.hashing.write_all(taken)?;
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The id of a row for `content` that has no chunks. `None` if the vault holds that content whole already.
fn row_to_fill(transaction: &Transaction<'_>, content: Content) -> Result<Option<i64>> {
    let sql = "INSERT INTO blobs (hash, size) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
    let values = params![content.hash.as_bytes(), content.size];
    let is_new = transaction.run(|connection| connection.prepare_cached(sql)?.execute(values))? > 0;
    if is_new {
        Ok(Some(transaction.connection.last_insert_rowid()))
    } else if BlobStore::of(transaction).holds(content) {
        Ok(None)
    } else {
        empty_row(transaction, content).map(Some)
    }
}

/// Adds a row for `content`, or deletes the chunks of the row that it has.
fn empty_row(transaction: &Transaction<'_>, content: Content) -> Result<i64> {
    let sql = "INSERT INTO blobs (hash, size) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET size = ?2 RETURNING id";
    transaction.run(|connection| {
        let values = params![content.hash.as_bytes(), content.size];
        let blob = connection
            .prepare_cached(sql)?
            .query_row(values, |row| row.get(0))?;
        connection
            .prepare_cached("DELETE FROM chunks WHERE blob = ?1")?
            .execute([blob])?;
        Ok(blob)
    })
}

fn add_chunks(
    transaction: &Transaction<'_>,
    blob: i64,
    first: i64,
    frames: io::Result<Frames>,
) -> Result<()> {
    let frames = frames.map_err(|error| Error::io("write", &transaction.path, &error))?;
    transaction.run(|connection| {
        let mut insert = connection
            .prepare_cached("INSERT INTO chunks (blob, number, data) VALUES (?1, ?2, ?3)")?;
        for (number, data) in (first..).zip(frames) {
            insert.execute(params![blob, number, data])?;
        }
        Ok(())
    })
}

fn delete(transaction: &Transaction<'_>, blob: i64) -> Result<()> {
    transaction.run(|connection| {
        connection
            .execute("DELETE FROM blobs WHERE id = ?1", [blob])
            .map(drop)
    })
}
