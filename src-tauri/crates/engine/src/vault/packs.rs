//! Packs: chunks that are compressed together, as one zstd frame. A pack never changes; it is replaced by another.

use std::cell::RefCell;
use std::io;
use std::sync::Arc;

use rusqlite::{OptionalExtension, params};
use zstd::bulk::{Compressor, Decompressor};

use super::database::Vault;
use super::transaction::Transaction;
use crate::error::{Error, Result};

/// A pack is closed once it holds this much. A larger one would compress better, and lose more to one damaged page.
pub(super) const PACK_SIZE: usize = 128 << 10;
/// Its last chunk takes a pack past that size.
const LARGEST_PACK: usize = 2 * PACK_SIZE;
/// A smaller pack is loose: it waits to be compressed together with others.
const SMALLEST_KEPT: usize = PACK_SIZE / 2;
const MOST_LOOSE: usize = 32;
const PACKS_CACHED: usize = 16;

pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
    COMPRESSOR.with_borrow_mut(|slot| match slot {
        Some(compressor) => compressor.compress(bytes),
        None => slot.insert(Compressor::new(1)?).compress(bytes),
    })
}

/// `None` if the frame is damaged.
pub(super) fn decompress(frame: &[u8]) -> Option<Vec<u8>> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(frame, LARGEST_PACK).ok())
}

/// A pack's plain bytes. `None` if it is missing or damaged.
pub(super) fn unpack(vault: &Vault, pack: i64) -> rusqlite::Result<Option<Arc<Vec<u8>>>> {
    let mut cache = vault.recent_packs.borrow_mut();
    let place = cache.iter().position(|(id, _)| *id == pack);
    let plain = match place.and_then(|place| cache.remove(place)) {
        Some((_, plain)) => Some(plain),
        None => vault
            .connection
            .prepare_cached("SELECT data FROM packs WHERE id = ?1")?
            .query_row([pack], |row| {
                Ok(row.get_ref(0)?.as_blob().ok().and_then(decompress))
            })
            .optional()?
            .flatten()
            .map(Arc::new),
    };
    if let Some(plain) = &plain {
        cache.truncate(PACKS_CACHED - 1);
        cache.push_front((pack, plain.clone()));
    }
    Ok(plain)
}

/// Adds the frame of `size` plain bytes, and returns the pack's id.
pub(super) fn add_frame(transaction: &Transaction<'_>, size: usize, frame: &[u8]) -> Result<i64> {
    let sql = "INSERT INTO packs (size, is_loose, data) VALUES (?1, ?2, ?3)";
    let values = params![size, size < SMALLEST_KEPT, frame];
    transaction.run(|connection| connection.prepare_cached(sql)?.insert(values))
}

/// Puts chunks that have rows already into new packs.
#[derive(Default)]
pub(super) struct Repacker {
    plain: Vec<u8>,
    /// Each chunk's id, start and size.
    chunks: Vec<(i64, usize, usize)>,
}

impl Repacker {
    pub fn add(&mut self, transaction: &Transaction<'_>, chunk: i64, bytes: &[u8]) -> Result<()> {
        self.chunks.push((chunk, self.plain.len(), bytes.len()));
        self.plain.extend_from_slice(bytes);
        if self.plain.len() >= PACK_SIZE {
            std::mem::take(self).finish(transaction)?;
        }
        Ok(())
    }

    pub fn finish(self, transaction: &Transaction<'_>) -> Result<()> {
        if self.chunks.is_empty() {
            return Ok(());
        }
        let frame =
            compress(&self.plain).map_err(|error| Error::io("write", &transaction.path, &error))?;
        let pack = add_frame(transaction, self.plain.len(), &frame)?;
        transaction.run(|connection| {
            let mut update = connection.prepare_cached(
                "UPDATE chunks SET pack = ?2, start = ?3, size = ?4 WHERE id = ?1",
            )?;
            for (chunk, start, size) in self.chunks {
                update.execute(params![chunk, pack, start, size])?;
            }
            Ok(())
        })
    }
}

/// Moves the chunks that these packs still have into new ones, and deletes them. A pack that cannot be read stays as it
/// is, unless something is being erased that it may hold.
pub(super) fn repack(transaction: &Transaction<'_>, packs: &[i64], is_erasing: bool) -> Result<()> {
    let execute = |sql: &str, pack: i64| {
        transaction.run(|connection| connection.prepare_cached(sql)?.execute([pack]).map(drop))
    };
    let mut repacker = Repacker::default();
    for &pack in packs {
        let chunks: Vec<(i64, Option<u32>, Option<u32>)> = transaction.run(|connection| {
            connection
                .prepare_cached("SELECT id, start, size FROM chunks WHERE pack = ?1 ORDER BY id")?
                .query_map([pack], |row| {
                    Ok((row.get(0)?, row.get(1).ok(), row.get(2).ok()))
                })?
                .collect()
        })?;
        if !chunks.is_empty() {
            let plain = transaction.run(|_| unpack(transaction, pack))?;
            if plain.is_none() && !is_erasing {
                execute("UPDATE packs SET is_loose = 0 WHERE id = ?1", pack)?;
                continue;
            }
            for (chunk, start, size) in chunks {
                let bytes = || {
                    plain
                        .as_ref()?
                        .get(start? as usize..)?
                        .get(..size? as usize)
                };
                match bytes() {
                    Some(bytes) => repacker.add(transaction, chunk, bytes)?,
                    // The row stays, so that saving the chunk again mends every blob that needs it.
                    None => execute("UPDATE chunks SET pack = NULL WHERE id = ?1", chunk)?,
                }
            }
        }
        execute("DELETE FROM packs WHERE id = ?1", pack)?;
    }
    repacker.finish(transaction)
}

/// Compresses the loose packs together, once they are about enough for one pack. So the versions that hooks save one by
/// one shrink as if they had come at once, and there is never more than a moment's packing to do.
pub(super) fn gather_loose(transaction: &Transaction<'_>) -> Result<()> {
    let loose: Vec<(i64, i64)> = transaction.run(|connection| {
        connection
            .prepare_cached("SELECT id, size FROM packs INDEXED BY loose_packs WHERE is_loose")?
            .query_map([], |row| row.try_into())?
            .collect()
    })?;
    let (packs, sizes): (Vec<i64>, Vec<i64>) = loose.into_iter().unzip();
    if packs.len() < MOST_LOOSE && sizes.into_iter().fold(0, i64::saturating_add) < PACK_SIZE as i64
    {
        return Ok(());
    }
    repack(transaction, &packs, false)
}
