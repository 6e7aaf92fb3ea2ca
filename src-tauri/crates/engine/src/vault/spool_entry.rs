//! One file of the spool: a pending checkpoint, with its own copy of every chunk that it staged.
//!
//! The file is a head and a body, each of which is its length and one zstd frame of JSON, and then the packs' frames.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::packs::decompress;
use super::pending::Pending;
use super::snapshots::SnapshotRow;
use super::staged::Staged;
use crate::model::{AbsPath, Content, Hashing};

/// What every later hook call reads.
#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    pub row: SnapshotRow,
    /// Why the vault did not take it, unless it was only busy.
    pub fault: Option<String>,
    pub held: Vec<HeldFile>,
}

/// A large file that is kept beside the entry as a copy or a hard link, and is not read until the entry is taken in.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HeldFile {
    pub path: AbsPath,
    /// Its name in the spool.
    pub name: String,
    pub mode: u32,
    pub size: u64,
    pub modified: SystemTime,
}

#[derive(Clone)]
pub(crate) struct SpoolEntry(pub AbsPath);

pub(super) struct Body {
    pub pending: Pending,
    pub staged: Staged,
    /// It is at the first frame.
    pub frames: File,
}

fn write_part(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
    encoder.include_checksum(true)?;
    let mut json = BufWriter::new(encoder);
    serde_json::to_writer(&mut json, value)?;
    let frame = json.into_inner()?.finish()?;
    out.write_all(&(frame.len() as u64).to_le_bytes())?;
    out.write_all(&frame)
}

/// Damage is `InvalidData`. Any other error may pass.
fn read_part<T: DeserializeOwned>(file: &mut File) -> io::Result<T> {
    let mut next = |length| {
        let mut bytes = Vec::new();
        Read::take(&mut *file, length)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    };
    let length = next(8)?.try_into().map_or(0, u64::from_le_bytes);
    let frame = next(length)?;
    serde_json::from_reader(BufReader::new(zstd::Decoder::new(&frame[..])?))
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

pub(super) fn write_entry(
    mut file: &File,
    head: &Head,
    body: (&Pending, &Staged),
    frames: &mut dyn Read,
) -> io::Result<()> {
    write_part(&mut file, head)?;
    write_part(&mut file, &body)?;
    io::copy(&mut BufReader::with_capacity(256 << 10, frames), &mut file)?;
    crate::disk::sync_file(file)
}

impl SpoolEntry {
    pub fn head(&self) -> io::Result<Head> {
        read_part(&mut File::open(self.0.to_path())?)
    }

    pub(super) fn open(&self) -> io::Result<(Head, Body)> {
        let mut frames = File::open(self.0.to_path())?;
        let head = read_part(&mut frames)?;
        let (pending, staged) = read_part(&mut frames)?;
        Ok((
            head,
            Body {
                pending,
                staged,
                frames,
            },
        ))
    }

    pub fn pending(&self) -> io::Result<Pending> {
        self.open().map(|(_, body)| body.pending)
    }

    pub(super) fn contents(&self) -> io::Result<SpooledContents> {
        let (
            _,
            Body {
                staged, mut frames, ..
            },
        ) = self.open()?;
        let mut offset = frames.stream_position()?;
        let mut places = vec![Default::default(); staged.chunks.len()];
        for pack in &staged.packs {
            for (chunk, range) in staged.layout(pack) {
                places[chunk] = (offset, pack.length, range);
            }
            offset += u64::from(pack.length);
        }
        Ok(SpooledContents {
            entry: self.clone(),
            blobs: (staged.blobs())
                .map(|(content, chunks)| (content, chunks.to_vec()))
                .collect(),
            places,
        })
    }
}

/// Where in an entry each of its contents lies.
pub(super) struct SpooledContents {
    pub entry: SpoolEntry,
    pub blobs: std::collections::HashMap<Content, Vec<u32>>,
    /// For each chunk, its frame's offset and length, and its place in the frame's plain bytes.
    places: Vec<(u64, u32, std::ops::Range<usize>)>,
}

impl SpooledContents {
    /// Writes a content to `out` from the entry's `file`, and fails at the end if it does not match its hash.
    pub fn read(&self, mut file: File, content: Content, out: &mut dyn Write) -> io::Result<()> {
        let damaged = || io::Error::other("its copy in the spool is damaged");
        let mut out = Hashing::new(out);
        let (mut unpacked, mut plain) = (None, Vec::new());
        for &chunk in self.blobs.get(&content).into_iter().flatten() {
            let (offset, length, range) = self.places[chunk as usize].clone();
            if unpacked.replace(offset) != Some(offset) {
                let mut frame = vec![0; length as usize];
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut frame)?;
                plain = decompress(&frame).ok_or_else(damaged)?;
            }
            out.write_all(plain.get(range).ok_or_else(damaged)?)?;
        }
        if out.content() == content {
            Ok(())
        } else {
            Err(damaged())
        }
    }
}
