//! Chunks: the pieces that contents are cut into. A cut depends only on the bytes just before it, so an edit changes
//! only the chunks that it touches, and the rest are shared with every other content that has them.

use std::ops::{Deref, Range};
use std::sync::Arc;

use fastcdc::v2020::FastCDC;
use rusqlite::OptionalExtension;

use super::database::Vault;
use super::packs::unpack;
use crate::model::Hash;

// A change costs about one chunk, and each chunk costs about 60 bytes of rows.
const SMALLEST_CHUNK: usize = 4 << 10;
const USUAL_CHUNK: usize = 16 << 10;
pub(super) const LARGEST_CHUNK: usize = 64 << 10;

/// Where to cut. Unless the bytes end their content, a tail is left over, whose cut depends on what follows.
pub(super) fn cut(bytes: &[u8], is_end: bool) -> Vec<Range<usize>> {
    FastCDC::new(bytes, SMALLEST_CHUNK, USUAL_CHUNK, LARGEST_CHUNK)
        .take_while(|chunk| is_end || chunk.offset + LARGEST_CHUNK <= bytes.len())
        .map(|chunk| chunk.offset..chunk.offset + chunk.length)
        .collect()
}

/// The first 64 bits of a chunk's hash. It only finds candidates: two chunks are the same if their bytes are.
pub(super) fn mark_of(hash: &Hash) -> i64 {
    i64::from_le_bytes(std::array::from_fn(|place| hash.as_bytes()[place]))
}

/// A chunk's bytes, within its pack's.
pub(super) struct ChunkBytes(Arc<Vec<u8>>, Range<usize>);

impl Deref for ChunkBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

/// `None` if it is missing or cannot be read. Bytes that were altered are noticed only by their hash.
pub(super) fn read_chunk(vault: &Vault, chunk: i64) -> rusqlite::Result<Option<ChunkBytes>> {
    let place: Option<Option<(i64, u32, u32)>> = vault
        .connection
        .prepare_cached("SELECT pack, start, size FROM chunks WHERE id = ?1")?
        .query_row([chunk], |row| Ok(row.try_into().ok()))
        .optional()?;
    let Some((pack, start, size)) = place.flatten() else {
        return Ok(None);
    };
    let range = start as usize..start.saturating_add(size) as usize;
    let plain = unpack(vault, pack)?.filter(|plain| range.end <= plain.len());
    Ok(plain.map(|plain| ChunkBytes(plain, range)))
}

pub(super) fn chunks_marked(vault: &Vault, mark: i64) -> rusqlite::Result<Vec<i64>> {
    vault
        .connection
        .prepare_cached("SELECT id FROM chunks WHERE mark = ?1")?
        .query_map([mark], |row| row.get(0))?
        .collect()
}

pub(super) enum Found {
    Sound(i64),
    /// This row is for those bytes, but no longer gives them.
    Damaged(i64),
    Missing,
}

/// Reads the vault's copy back, so that nothing new is ever built on a damaged chunk.
pub(super) fn find_chunk(vault: &Vault, mark: i64, bytes: &[u8]) -> rusqlite::Result<Found> {
    let mut found = Found::Missing;
    for chunk in chunks_marked(vault, mark)? {
        match read_chunk(vault, chunk)? {
            Some(held) if *held == *bytes => return Ok(Found::Sound(chunk)),
            Some(other) if mark_of(&blake3::hash(&other)) == mark => {}
            _ => found = Found::Damaged(chunk),
        }
    }
    Ok(found)
}
