//! Contents that are cut and compressed, and adding them to the vault. This is the one way that a blob gets there.

use std::io::{self, Read};
use std::ops::Range;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::chunk_lists::ChunkList;
use super::chunks::{Found, chunks_marked, find_chunk, mark_of};
use super::database::Vault;
use super::packs::{Repacker, add_frame, decompress, gather_loose};
use super::transaction::Transaction;
use crate::error::{Code, Error, Result};
use crate::model::{Content, Hash, Json};

/// No chunk has this id.
const LOST: i64 = 0;

/// All but the packs' frames. A chunk is named by its place in `chunks`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Staged {
    pub chunks: Vec<StagedChunk>,
    pub packs: Vec<StagedPack>,
    /// Each has a part of `order`.
    blobs: Vec<(Content, Range<u32>)>,
    order: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StagedChunk {
    pub mark: i64,
    pub size: u32,
    /// Its id, if the vault had it. Otherwise it is in one of the packs.
    pub held: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StagedPack {
    pub chunks: Vec<u32>,
    /// Of its frame.
    pub length: u32,
}

impl Staged {
    pub fn push(&mut self, content: Content, chunks: &[u32]) {
        let start = self.order.len() as u32;
        self.order.extend(chunks);
        self.blobs.push((content, start..self.order.len() as u32));
    }

    /// Each content, with its chunks.
    pub fn blobs(&self) -> impl Iterator<Item = (Content, &[u32])> {
        let chunks = |part: &Range<u32>| &self.order[part.start as usize..part.end as usize];
        (self.blobs.iter()).map(move |(content, part)| (*content, chunks(part)))
    }

    /// Each of a pack's chunks, with where it lies in the pack's plain bytes.
    pub fn layout(&self, pack: &StagedPack) -> impl Iterator<Item = (usize, Range<usize>)> {
        pack.chunks.iter().scan(0, |end, &place| {
            let start = *end;
            *end += self.chunks[place as usize].size as usize;
            Some((place as usize, start..*end))
        })
    }
}

/// What was read from the vault with no lock is no longer so. Whoever gets this starts again.
pub(super) fn has_changed(vault: &Vault) -> Error {
    let message = "The vault kept changing while the files were being read. Try again.";
    Error::at(Code::Changed, &vault.path, message)
}

/// Where the frames come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Frames {
    Fresh,
    /// They have lain on the disk, so each chunk is verified. A damaged one costs only the blobs that need it.
    Spooled,
}

/// Adds the wanted contents, and no byte of any other. No chunk is stored twice, and a damaged one is mended.
pub(super) fn add_staged(
    transaction: &Transaction<'_>,
    staged: &Staged,
    (frames, origin): (&mut dyn Read, Frames),
    is_wanted: impl Fn(Hash) -> bool,
) -> Result<()> {
    let wanted = || {
        staged
            .blobs()
            .filter(|(content, _)| is_wanted(content.hash))
    };
    // `None` for a chunk that no wanted content has.
    let mut ids = vec![None; staged.chunks.len()];
    for &place in wanted().flat_map(|(_, chunks)| chunks) {
        ids[place as usize] = Some(LOST);
    }
    for (chunk, id) in staged.chunks.iter().zip(&mut ids) {
        if let Some((held, id)) = chunk.held.zip(id.as_mut()) {
            let sql = "SELECT 1 FROM chunks WHERE id = ?1 AND mark = ?2 AND pack IS NOT NULL";
            if !transaction.run(|vault| vault.prepare_cached(sql)?.exists([held, chunk.mark]))? {
                return Err(has_changed(transaction));
            }
            *id = held;
        }
    }
    add_packs(transaction, staged, (frames, origin), &mut ids)?;
    for (content, chunks) in wanted() {
        let ids = Vec::from_iter(chunks.iter().filter_map(|&place| ids[place as usize]));
        let is_whole = !ids.contains(&LOST);
        let list = ChunkList::of(transaction, ids)?;
        // Snapshots refer to a row by its id, so a damaged one is given the new list.
        let sql = "INSERT INTO blobs (hash, size, chunks, depth) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET (size, chunks, depth) = (?2, ?3, ?4)
                   WHERE ?5 AND (size, chunks, depth) != (?2, ?3, ?4)";
        let (hash, runs) = (content.hash.as_bytes(), Json(&list.runs));
        let values = params![hash, content.size, runs, list.depth, is_whole];
        transaction.run(|connection| connection.prepare_cached(sql)?.execute(values))?;
    }
    if staged.packs.is_empty() {
        return Ok(());
    }
    gather_loose(transaction)
}

/// Sets the ids of the packs' wanted chunks.
fn add_packs(
    transaction: &Transaction<'_>,
    staged: &Staged,
    (frames, origin): (&mut dyn Read, Frames),
    ids: &mut [Option<i64>],
) -> Result<()> {
    let add_row = |place: usize, pack: Option<i64>, start: usize| {
        let StagedChunk { mark, size, .. } = &staged.chunks[place];
        let sql = "INSERT INTO chunks (mark, pack, start, size) VALUES (?1, ?2, ?3, ?4)";
        let values = params![mark, pack, start, size];
        transaction.run(|connection| connection.prepare_cached(sql)?.insert(values))
    };
    let mut repacker = Repacker::default();
    let mut frame = Vec::new();
    for pack in &staged.packs {
        frame.resize(pack.length as usize, 0);
        match frames.read_exact(&mut frame) {
            Ok(()) => {}
            Err(error)
                if origin == Frames::Spooled && error.kind() == io::ErrorKind::UnexpectedEof =>
            {
                break;
            }
            Err(error) => return Err(Error::io("write", &transaction.path, &error)),
        }
        let mut is_all_new = origin == Frames::Fresh;
        for (place, _) in staged.layout(pack) {
            let marked = |_: &_| chunks_marked(transaction, staged.chunks[place].mark);
            is_all_new = is_all_new && ids[place].is_some() && transaction.run(marked)?.is_empty();
        }
        if is_all_new {
            let size = staged.layout(pack).map(|(_, range)| range.len()).sum();
            let id = add_frame(transaction, size, &frame)?;
            for (place, range) in staged.layout(pack) {
                ids[place] = Some(add_row(place, Some(id), range.start)?);
            }
            continue;
        }
        let plain = decompress(&frame).unwrap_or_default();
        for (place, range) in staged.layout(pack) {
            let (Some(id), mark) = (&mut ids[place], staged.chunks[place].mark) else {
                continue;
            };
            let Some(bytes) =
                (plain.get(range)).filter(|bytes| mark_of(&blake3::hash(bytes)) == mark)
            else {
                if origin == Frames::Spooled {
                    continue;
                }
                let fault = io::Error::other("what was written does not read back");
                return Err(Error::io("write", &transaction.path, &fault));
            };
            let found = transaction.run(|_| find_chunk(transaction, mark, bytes))?;
            *id = match found {
                Found::Sound(id) | Found::Damaged(id) => id,
                Found::Missing => add_row(place, None, 0)?,
            };
            if !matches!(found, Found::Sound(_)) {
                repacker.add(transaction, *id, bytes)?;
            }
        }
    }
    repacker.finish(transaction)
}
