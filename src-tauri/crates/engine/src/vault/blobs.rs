//! Contents, by their hashes. Every way of adding one mends a damaged blob of the same hash.

use std::cell::RefCell;
use std::io::{
    Write, {self},
};

use rusqlite::{OptionalExtension, params};
use zstd::bulk::{Compressor, Decompressor};

use super::Vault;
use crate::error::{Code, Error, Result, cause};
use crate::model::{Content, Hash, Hashing};

pub(crate) const CHUNK_SIZE: usize = 1 << 20;
const COMPRESSION_LEVEL: i32 = 1;

/// One frame for each chunk.
pub(crate) fn compress(bytes: &[u8]) -> io::Result<Vec<Vec<u8>>> {
    thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
    COMPRESSOR.with_borrow_mut(|slot| {
        let compressor = match slot {
            Some(compressor) => compressor,
            None => slot.insert(Compressor::new(COMPRESSION_LEVEL)?),
        };
        bytes.chunks(CHUNK_SIZE).map(|chunk| compressor.compress(chunk)).collect()
    })
}

fn decompress(frame: &[u8], most_bytes: usize) -> io::Result<Vec<u8>> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(frame, most_bytes))
}

impl Vault {
    fn add_blob(&self, content: Content) -> Result<i64> {
        let sql = "INSERT INTO blobs (hash, size) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET size = ?2 RETURNING id";
        self.run(|connection| {
            connection.prepare_cached(sql)?.query_row(params![content.hash.as_bytes(), content.size], |row| row.get(0))
        })
    }

    fn add_chunks(&self, blob: i64, first: i64, chunks: io::Result<Vec<Vec<u8>>>) -> Result<()> {
        let chunks = chunks.map_err(|error| Error::io("write", &self.path, &error))?;
        self.run(|connection| {
            let mut insert =
                connection.prepare_cached("INSERT INTO chunks (blob, number, data) VALUES (?1, ?2, ?3)")?;
            (first..).zip(chunks).try_for_each(|(number, data)| insert.execute(params![blob, number, data]).map(drop))
        })
    }

    /// Empties the blob of this content, or adds an empty one, for its chunks to be written afresh.
    fn blank_blob(&self, content: Content) -> Result<i64> {
        let blob = self.add_blob(content)?;
        self.run(|connection| connection.prepare_cached("DELETE FROM chunks WHERE blob = ?1")?.execute([blob]))?;
        Ok(blob)
    }

    /// Adds a blob from what [`compress`] gave. Call within [`Vault::durably`].
    pub fn put_compressed(&self, content: Content, chunks: io::Result<Vec<Vec<u8>>>) -> Result<()> {
        let sql = "INSERT INTO blobs (hash, size) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        let values = params![content.hash.as_bytes(), content.size];
        match self.run(|connection| connection.prepare_cached(sql)?.execute(values))? {
            0 if self.holds(content) => Ok(()),
            0 => self.add_chunks(self.blank_blob(content)?, 0, chunks),
            _ => self.add_chunks(self.connection.last_insert_rowid(), 0, chunks),
        }
    }

    /// Adds whatever `fill` writes. The inner error is its own. Call within [`Vault::durably`].
    pub fn put_streamed(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<io::Result<Content>> {
        let blob = self.add_blob(Content { hash: Hash::from_bytes([0xff; 32]), size: 0 })?;
        let mut chunks = ChunkWriter { vault: self, blob, number: 0, pending: Vec::new(), failure: None };
        let mut out = Hashing::new(&mut chunks);
        let filled = fill(&mut out).and_then(|()| out.flush()).map(|()| out.content());
        chunks.failure.map_or(Ok(()), Err)?;
        if let Some(content) = filled.as_ref().ok().filter(|content| !self.holds(**content)) {
            if self.find_blob(content.hash).is_err() {
                let sql = "UPDATE blobs SET hash = ?2, size = ?3 WHERE id = ?1";
                self.run(|connection| connection.execute(sql, params![blob, content.hash.as_bytes(), content.size]))?;
                return Ok(filled);
            }
            let damaged = self.blank_blob(*content)?;
            self.run(|connection| connection.execute("UPDATE chunks SET blob = ?2 WHERE blob = ?1", [blob, damaged]))?;
        }
        self.run(|connection| connection.execute("DELETE FROM blobs WHERE id = ?1", [blob]))?;
        Ok(filled)
    }

    /// Whether the blob is here and reads back whole.
    pub fn holds(&self, content: Content) -> bool {
        self.read_blob(content.hash, &mut io::sink()).is_ok()
    }

    /// Adds `content`, which `fill` must write in full. Call within [`Vault::durably`].
    pub fn put_blob(&self, content: Content, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        if self.holds(content) {
            return fill(&mut io::sink());
        }
        let blob = self.blank_blob(content)?;
        let mut chunks = ChunkWriter { vault: self, blob, number: 0, pending: Vec::new(), failure: None };
        let filled = fill(&mut chunks);
        if filled.is_ok() {
            // A failure is kept in `chunks`.
            let _ = chunks.flush();
        }
        // When the vault is what failed, `fill` knows only that a write did.
        chunks.failure.map_or(filled, Err)?;
        self.read_blob(content.hash, &mut io::sink()).map_err(|error| {
            let message =
                format!("What was saved in {} does not read back: {}. Check the disk.", self.path, cause(&error));
            Error::at(Code::Vault, &self.path, message)
        })
    }

    /// Its id and size.
    pub fn find_blob(&self, hash: Hash) -> io::Result<(i64, u64)> {
        let find = self.connection.prepare_cached("SELECT id, size FROM blobs WHERE hash = ?1");
        let found = find.and_then(|mut find| find.query_row([hash.as_bytes()], |row| row.try_into()).optional());
        found.map_err(io::Error::other)?.ok_or_else(|| io::Error::other("its copy is missing from the vault"))
    }

    /// Writes a blob to `out`, and fails at the end if it does not match its hash.
    pub fn read_blob(&self, hash: Hash, out: &mut dyn Write) -> io::Result<()> {
        let (blob, size) = self.find_blob(hash)?;
        let damaged = || io::Error::other("its copy in the vault is damaged");
        let sql = "SELECT data FROM chunks WHERE blob = ?1 ORDER BY number";
        let mut statement = self.connection.prepare_cached(sql).map_err(io::Error::other)?;
        let mut out = Hashing::new(out);
        for data in statement.query_map([blob], |row| row.get::<_, Vec<u8>>(0)).map_err(io::Error::other)? {
            let chunk = decompress(&data.map_err(io::Error::other)?, size.min(CHUNK_SIZE as u64) as usize);
            out.write_all(&chunk.map_err(|_| damaged())?)?;
        }
        if out.content() == (Content { hash, size }) { Ok(()) } else { Err(damaged()) }
    }
}

struct ChunkWriter<'a> {
    vault: &'a Vault,
    blob: i64,
    number: i64,
    pending: Vec<u8>,
    failure: Option<Error>,
}

impl Write for ChunkWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == CHUNK_SIZE {
            self.flush()?;
        }
        let taken = bytes.len().min(CHUNK_SIZE - self.pending.len());
        self.pending.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            self.vault
                .add_chunks(self.blob, self.number, compress(&self.pending))
                .map_err(|error| io::Error::other(self.failure.insert(error).clone()))?;
            self.pending.clear();
            self.number += 1;
        }
        Ok(())
    }
}
