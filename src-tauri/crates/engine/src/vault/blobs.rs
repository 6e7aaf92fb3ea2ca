use std::io::{self, Write};

use rusqlite::{OptionalExtension, params};

use super::{Vault, failure};
use crate::error::{Code, Error, Result, cause};
use crate::model::{Content, Hash, Hashing};

const CHUNK_SIZE: usize = 1 << 20;
const COMPRESSION_LEVEL: i32 = 3;

impl Vault {
    /// Whether the blob is here and reads back whole.
    pub fn holds(&self, content: Content) -> bool {
        self.read_blob(content.hash, &mut io::sink()).is_ok()
    }

    /// Adds `content`, which `fill` must write in full. A damaged blob of the same hash is mended.
    /// Call within [`Vault::durably`].
    pub fn put_blob(&self, content: Content, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        if self.holds(content) {
            return fill(&mut io::sink());
        }
        let blob = self.run(|connection| {
            let sql = "INSERT INTO blobs (hash, size) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET size = ?2 RETURNING id";
            let blob: i64 = connection
                .prepare_cached(sql)?
                .query_row(params![content.hash.as_bytes(), content.size], |row| row.get(0))?;
            connection.prepare_cached("DELETE FROM chunks WHERE blob = ?1")?.execute([blob])?;
            Ok(blob)
        })?;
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
            let chunk = zstd::bulk::decompress(&data.map_err(io::Error::other)?, size.min(CHUNK_SIZE as u64) as usize);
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

impl ChunkWriter<'_> {
    fn store_pending(&self) -> Result<()> {
        let path = &self.vault.path;
        let data =
            zstd::bulk::compress(&self.pending, COMPRESSION_LEVEL).map_err(|error| Error::io("write", path, &error))?;
        let sql = "INSERT INTO chunks (blob, number, data) VALUES (?1, ?2, ?3)";
        let inserted = self
            .vault
            .connection
            .prepare_cached(sql)
            .and_then(|mut insert| insert.execute(params![self.blob, self.number, data]));
        inserted.map(drop).map_err(|error| failure(path, &error))
    }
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
            self.store_pending().map_err(|error| io::Error::other(self.failure.insert(error).clone()))?;
            self.pending.clear();
            self.number += 1;
        }
        Ok(())
    }
}
