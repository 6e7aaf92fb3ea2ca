//! Getting contents ready for the vault, with no lock: cutting them, and compressing the chunks that the vault lacks.
//! [`add_staged`](super::staged::add_staged) then has little to do but copy.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;

use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::chunks::{Found, cut, find_chunk, mark_of, read_chunk};
use super::database::{Vault, View};
use super::packs::{PACK_SIZE, compress};
use super::staged::{Staged, StagedChunk, StagedPack, has_changed};
use crate::disk;
use crate::error::{Error, Result};
use crate::model::{AbsPath, Content, Hash};

/// How much of a long content is cut at once, and how much is compressed at once.
const BATCH_BYTES: usize = 4 << 20;
/// Less than this is not worth starting threads for.
const SMALLEST_SHARED: usize = 512 << 10;

/// A content that is hashed and cut already. Any thread can make one, so that work can be spread over the cores.
pub(crate) struct CutBlob {
    pub content: Content,
    bytes: Vec<u8>,
    chunks: Vec<(Range<usize>, Hash)>,
}

impl CutBlob {
    /// A larger content should be streamed, and not held in memory.
    pub const LARGEST: u64 = 1 << 20;

    pub fn new(bytes: Vec<u8>) -> Self {
        let content = Content::of(&bytes);
        let hashed = |range: Range<usize>| {
            if range.len() == bytes.len() {
                (range, content.hash)
            } else {
                (range.clone(), blake3::hash(&bytes[range]))
            }
        };
        Self {
            content,
            chunks: cut(&bytes, true).into_iter().map(hashed).collect(),
            bytes,
        }
    }
}

pub(crate) struct Staging<'a> {
    /// `None` if there is none that can be read. Then every chunk is new.
    vault: Option<&'a Vault>,
    path: AbsPath,
    work: RefCell<Work>,
}

struct Work {
    staged: Staged,
    /// Each chunk's place in `staged`, by half of its hash.
    places: HashMap<[u8; 16], u32, foldhash::fast::RandomState>,
    /// The packs that are still to be compressed: their bytes, and their chunks' places.
    plain: Vec<(Vec<u8>, Vec<u32>)>,
    /// Past a few megabytes this is a file with no name, so a kill leaves nothing behind.
    frames: SpooledTempFile,
    folder: std::path::PathBuf,
}

impl Work {
    fn pack(&mut self, place: u32, bytes: &[u8]) -> io::Result<()> {
        if (self.plain.last()).is_none_or(|(plain, _)| plain.len() >= PACK_SIZE) {
            if self.plain.len() * PACK_SIZE >= BATCH_BYTES {
                self.compress_all()?;
            }
            self.plain.push(Default::default());
        }
        if let Some((plain, places)) = self.plain.last_mut() {
            plain.extend_from_slice(bytes);
            places.push(place);
        }
        Ok(())
    }

    fn compress_all(&mut self) -> io::Result<()> {
        let packs = std::mem::take(&mut self.plain);
        let frames: Vec<_> = if packs.len() * PACK_SIZE > SMALLEST_SHARED {
            packs.par_iter().map(|(plain, _)| compress(plain)).collect()
        } else {
            packs.iter().map(|(plain, _)| compress(plain)).collect()
        };
        if !packs.is_empty() && !self.folder.exists() {
            disk::create_private_folder(&self.folder)?;
        }
        for ((_, chunks), frame) in packs.into_iter().zip(frames) {
            let frame = frame?;
            self.frames.seek(io::SeekFrom::End(0))?;
            self.frames.write_all(&frame)?;
            let length = frame.len() as u32;
            self.staged.packs.push(StagedPack { chunks, length });
        }
        Ok(())
    }
}

impl<'a> Staging<'a> {
    /// `path` is the vault's, whether or not it is there.
    pub fn new(path: &AbsPath, vault: Option<&'a Vault>) -> Self {
        let folder = path.to_path().with_file_name("");
        let work = Work {
            staged: Staged::default(),
            places: HashMap::default(),
            plain: Vec::new(),
            frames: tempfile::spooled_tempfile_in(BATCH_BYTES, &folder),
            folder,
        };
        Self {
            vault,
            path: path.clone(),
            work: work.into(),
        }
    }

    fn unwritable(&self, error: &io::Error) -> Error {
        Error::io("write", &self.path, error)
    }

    /// While this is kept, many contents are looked up faster.
    pub fn view(&self) -> Option<View<'a>> {
        self.vault?.view().ok()
    }

    /// Appends the chunks' places to `order`.
    fn add_chunks(
        &self,
        bytes: &[u8],
        chunks: Vec<(Range<usize>, Hash)>,
        order: &mut Vec<u32>,
    ) -> Result<()> {
        let _view = self.view();
        let work = &mut *self.work.borrow_mut();
        for (range, hash) in chunks {
            let bytes = &bytes[range];
            let next = work.staged.chunks.len() as u32;
            let key = std::array::from_fn(|place| hash.as_bytes()[place]);
            let place = *work.places.entry(key).or_insert(next);
            order.push(place);
            if place != next {
                continue;
            }
            let mark = mark_of(&hash);
            // A vault that fails here fails again, and is reported, when this is added to it.
            let held = match self.vault.map(|vault| find_chunk(vault, mark, bytes)) {
                Some(Ok(Found::Sound(id))) => Some(id),
                _ => None,
            };
            let size = bytes.len() as u32;
            work.staged.chunks.push(StagedChunk { mark, size, held });
            if held.is_none() {
                (work.pack(place, bytes)).map_err(|error| self.unwritable(&error))?;
            }
        }
        Ok(())
    }

    pub fn add_cut(&self, blob: CutBlob) -> Result<()> {
        let mut order = Vec::new();
        self.add_chunks(&blob.bytes, blob.chunks, &mut order)?;
        self.work.borrow_mut().staged.push(blob.content, &order);
        Ok(())
    }

    /// Stages whatever `fill` writes. The outer error is the vault's. The inner error is `fill`'s own, and then nothing
    /// of it will be added.
    pub fn add<E>(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<Result<Content, E>> {
        let mut sink = Sink {
            staging: self,
            hasher: blake3::Hasher::new(),
            uncut: Vec::new(),
            order: Vec::new(),
            failure: None,
        };
        let filled = fill(&mut sink);
        // If the vault is what failed, `fill` knows only that a write did.
        if let Some(failure) = sink.failure {
            return Err(failure);
        } else if let Err(error) = filled {
            return Ok(Err(error));
        }
        sink.cut(true)?;
        let content = Content {
            hash: sink.hasher.finalize(),
            size: sink.hasher.count(),
        };
        self.work.borrow_mut().staged.push(content, &sink.order);
        Ok(Ok(content))
    }

    /// Compresses what is left. Call it before taking the write lock.
    pub fn finish(&self) -> Result<()> {
        let mut work = self.work.borrow_mut();
        work.places = HashMap::default();
        work.compress_all().map_err(|error| self.unwritable(&error))
    }

    /// Copies the chunks that were found in the vault, which may be pruned before what is staged gets there.
    pub(super) fn stand_alone(&self) -> Result<()> {
        let Some(vault) = self.vault else {
            return Ok(());
        };
        let _view = vault.view()?;
        let work = &mut *self.work.borrow_mut();
        for place in 0..work.staged.chunks.len() {
            let chunk = &mut work.staged.chunks[place];
            let Some(id) = chunk.held.take() else {
                continue;
            };
            let bytes = (read_chunk(vault, id).ok().flatten())
                .filter(|bytes| mark_of(&blake3::hash(bytes)) == chunk.mark)
                .ok_or_else(|| has_changed(vault))?;
            (work.pack(place as u32, &bytes)).map_err(|error| self.unwritable(&error))?;
        }
        Ok(())
    }

    /// Gives `take` what is staged, and its packs' frames one after another.
    pub(super) fn hand_over<T>(
        &self,
        take: impl FnOnce(&Staged, &mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        self.finish()?;
        let Work { staged, frames, .. } = &mut *self.work.borrow_mut();
        frames.rewind().map_err(|error| self.unwritable(&error))?;
        take(staged, frames)
    }
}

/// Receives one content of any length.
struct Sink<'a> {
    staging: &'a Staging<'a>,
    hasher: blake3::Hasher,
    uncut: Vec<u8>,
    order: Vec<u32>,
    failure: Option<Error>,
}

impl Sink<'_> {
    fn cut(&mut self, is_end: bool) -> Result<()> {
        let (bytes, hasher) = (&self.uncut, &mut self.hasher);
        let ranges = cut(bytes, is_end);
        let end = ranges.last().map_or(0, |range| range.end);
        let hashed = |range: Range<usize>| (range.clone(), blake3::hash(&bytes[range]));
        let mut hash_whole = || _ = hasher.update(&bytes[..end]);
        let chunks = if end > SMALLEST_SHARED {
            rayon::join(hash_whole, || ranges.into_par_iter().map(hashed).collect()).1
        } else {
            hash_whole();
            ranges.into_iter().map(hashed).collect()
        };
        self.staging.add_chunks(bytes, chunks, &mut self.order)?;
        self.uncut.drain(..end);
        Ok(())
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.uncut.len() == BATCH_BYTES {
            self.cut(false)
                .map_err(|error| io::Error::other(self.failure.insert(error).clone()))?;
        }
        let taken = bytes.len().min(BATCH_BYTES - self.uncut.len());
        self.uncut.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
