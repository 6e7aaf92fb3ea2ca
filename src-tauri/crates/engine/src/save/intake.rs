//! Reading files and staging them for the vault: small ones many at a time on every core, large ones as a stream.

use std::io::{self, Write};

use super::progress::Ticking;
use crate::disk::{self, DatabaseLock, Kind, OnDisk, Stat, Tree};
use crate::error::{Result, cause};
use crate::history::History;
use crate::model::{AbsPath, Content, EntryState, Hashing, Phase, State};
use crate::vault::{CutBlob, ForgottenContents, Staging, held_blob};

const BATCH_BYTES: u64 = 4 << 20;
/// A file that changes while it is read is read again, but one that never stops is better sampled than missed.
const ATTEMPTS: usize = 3;
/// A small file that has grown by more than this since it was listed is streamed, and not held in memory.
const MOST_GROWTH: u64 = 32 << 10;

pub(crate) struct Intake<'a> {
    pub history: &'a History,
    pub staging: &'a Staging<'a>,
    pub tree: &'a Tree,
    /// `None` saves even what was forgotten.
    pub forgotten: Option<&'a ForgottenContents<'a>>,
    pub max_bytes: u64,
}

type Listed<'a> = (&'a AbsPath, &'a Stat);

/// What a file turned out to hold. `None` if it has gone.
type Outcome = Option<(EntryState, Stat)>;

/// Fails with `FileTooLarge` once it is given more than it has room for.
struct Bounded<W> {
    out: W,
    room: u64,
}

impl<W: Write> Write for Bounded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self
            .room
            .checked_sub(bytes.len() as u64)
            .ok_or(io::ErrorKind::FileTooLarge)?;
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Reads a file into a new `out`, and again if it changed meanwhile. The stat is from just before the last reading.
fn read<W: Write>(
    tree: &Tree,
    path: &AbsPath,
    room: u64,
    out: fn() -> W,
) -> io::Result<Option<(State, Stat, W)>> {
    let name = path
        .relative_to(tree.path())
        .ok_or(io::ErrorKind::InvalidFilename)?;
    for attempt in 1.. {
        let (Some(stat), mut out) = (tree.stat(&name)?, Bounded { out: out(), room }) else {
            break;
        };
        match tree.read(&name, &mut out) {
            Ok(OnDisk::Is(state)) if state.content().is_some() => {
                if attempt == ATTEMPTS || tree.stat(&name)? == Some(stat) {
                    return Ok(Some((state, stat, out.out)));
                }
            }
            Err(error) if !disk::is_missing(&error) => return Err(error),
            _ => break,
        }
    }
    Ok(None)
}

fn held(state: State, content: Content) -> EntryState {
    let mode = if let State::File { mode, .. } = state {
        Some(mode)
    } else {
        None
    };
    held_blob(content, mode.is_none(), mode)
}

/// The entry has no size, so that an oversize file which keeps growing does not count as a change each time.
pub(super) fn too_large(max_bytes: u64) -> EntryState {
    EntryState::Unavailable {
        reason: format!(
            "it is larger than the limit of {}",
            disk::size_in_words(max_bytes)
        )
        .into(),
        size: None,
    }
}

fn unreadable(error: &io::Error, stat: Stat) -> Outcome {
    Some((
        EntryState::Unavailable {
            reason: format!("it could not be read: {}", cause(error)).into(),
            size: Some(stat.size),
        },
        stat,
    ))
}

/// A small file, ready for the vault.
struct Packed {
    state: State,
    stat: Stat,
    blob: CutBlob,
}

/// `None` if it has gone.
fn pack(tree: &Tree, (path, listed): &Listed<'_>, max_bytes: u64) -> io::Result<Option<Packed>> {
    if let Some(bytes) = path
        .relative_to(tree.path())
        .and_then(|name| tree.read_as_listed(&name, listed))
    {
        let blob = CutBlob::new(bytes);
        return Ok(Some(Packed {
            state: State::File {
                content: blob.content,
                mode: listed.mode,
            },
            stat: **listed,
            blob,
        }));
    }
    let reading = read(
        tree,
        path,
        max_bytes.min(listed.size + MOST_GROWTH),
        Vec::new,
    )?;
    Ok(reading.map(|(state, stat, bytes)| Packed {
        state,
        stat,
        blob: CutBlob::new(bytes),
    }))
}

/// The small files at the start of `files`, as many as are held in memory at once.
fn batch<'a, 'b>(files: &'a [Listed<'b>]) -> &'a [Listed<'b>] {
    let mut bytes = 0;
    let small = files.iter().take_while(|(_, stat)| {
        bytes += stat.size + 4096;
        stat.size <= CutBlob::LARGEST && bytes <= BATCH_BYTES
    });
    &files[..small.count()]
}

fn pack_all(tree: &Tree, files: &[Listed<'_>], max_bytes: u64) -> Vec<io::Result<Option<Packed>>> {
    match files {
        // A hook's one file is not worth starting threads for.
        [] | [_] => files
            .iter()
            .map(|file| pack(tree, file, max_bytes))
            .collect(),
        _ => tree.map_by_folder(
            files,
            |(path, _)| path,
            |tree, file| pack(tree, file, max_bytes),
        ),
    }
}

impl Intake<'_> {
    /// Gives `take` each file's place in `files` and its outcome, in order.
    pub fn save(
        &self,
        files: &[Listed<'_>],
        mut take: impl FnMut(usize, Outcome) -> Result<()>,
    ) -> Result<()> {
        let tree = self.tree;
        let max_bytes = self.max_bytes;
        let mut done = 0;
        let mut packed = pack_all(tree, batch(files), max_bytes);
        while let rest @ [(path, stat), ..] = &files[done..] {
            let tick = || {
                self.history
                    .events
                    .progress(Phase::Saving, done, Some(files.len()), || {
                        Some((*path).clone())
                    })
            };
            tick();
            let ready = std::mem::take(&mut packed);
            let next = &mut packed;
            let coming = batch(&rest[ready.len().max(1)..]);
            let put = || -> Result<Vec<Outcome>> {
                if ready.is_empty() {
                    Ok(vec![self.save_large(path, **stat, &tick)?])
                } else {
                    let _view = self.staging.view();
                    rest.iter()
                        .zip(ready)
                        .map(|(file, packed)| self.save_small(file, packed))
                        .collect()
                }
            };
            // While these are compressed, the next are read.
            let outcomes = if coming.is_empty() {
                put()?
            } else {
                rayon::in_place_scope(|threads| {
                    threads.spawn(|_| *next = pack_all(tree, coming, max_bytes));
                    put()
                })?
            };
            for outcome in outcomes {
                take(done, outcome)?;
                done += 1;
            }
        }
        Ok(())
    }

    pub fn if_forgotten(&self, path: &AbsPath, content: Content) -> Option<EntryState> {
        self.forgotten?.instead_of(path, content.hash)
    }

    /// The same for a content that is not hashed yet. No byte of a forgotten one may be staged, so it is read once more.
    pub fn if_forgotten_once_hashed(
        &self,
        path: &AbsPath,
        hash: impl FnOnce() -> io::Result<Content>,
    ) -> io::Result<Option<EntryState>> {
        if self.forgotten.is_none_or(ForgottenContents::is_empty) {
            return Ok(None);
        }
        Ok(self.if_forgotten(path, hash()?))
    }

    fn save_small(
        &self,
        (path, listed): &Listed<'_>,
        packed: io::Result<Option<Packed>>,
    ) -> Result<Outcome> {
        let Packed { state, stat, blob } = match packed {
            Ok(Some(packed)) => packed,
            Ok(None) => return Ok(None),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                return self.save_large(path, **listed, &|| ());
            }
            Err(error) => return Ok(unreadable(&error, **listed)),
        };
        let content = blob.content;
        let instead = self.if_forgotten(path, content);
        if instead.is_none() {
            self.staging.add_cut(blob)?;
        }
        Ok(Some((
            instead.unwrap_or_else(|| held(state, content)),
            stat,
        )))
    }

    fn save_large(&self, path: &AbsPath, listed: Stat, tick: &dyn Fn()) -> Result<Outcome> {
        let Some(name) = path.relative_to(self.tree.path()) else {
            return Ok(unreadable(&io::ErrorKind::InvalidFilename.into(), listed));
        };
        let mut attempt = 0;
        loop {
            attempt += 1;
            let stat = match self.tree.stat(&name) {
                Ok(Some(stat)) if stat.kind == Kind::File => stat,
                Ok(_) => return Ok(None),
                Err(error) => return Ok(unreadable(&error, listed)),
            };
            if stat.size > self.max_bytes {
                return Ok(Some((too_large(self.max_bytes), listed)));
            }
            // It is read only as far as it reached at the start, however fast it grows.
            let copy = |out: &mut dyn Write| {
                let file = self.tree.open_file(&name)?;
                let mut bytes =
                    io::BufReader::with_capacity(256 << 10, io::Read::take(file, stat.size));
                let copied = io::copy(&mut bytes, &mut Ticking(out, tick));
                // Only closing it needs the lock. Staging waits for other threads, which may be waiting for that.
                drop((bytes, DatabaseLock::take(path)));
                copied?;
                if attempt < ATTEMPTS && self.tree.stat(&name)? != Some(stat) {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                io::Result::Ok(())
            };
            let hash = || {
                let mut hashing = Hashing::new(io::sink());
                copy(&mut hashing).map(|()| hashing.content())
            };
            let saved = match self.if_forgotten_once_hashed(path, hash) {
                Ok(None) => (self.staging.add(copy)?)
                    .map(|content| held_blob(content, false, Some(stat.mode))),
                Ok(Some(instead)) => Ok(instead),
                Err(error) => Err(error),
            };
            match saved {
                Ok(held) => return Ok(Some((held, stat))),
                Err(error) if error.kind() == io::ErrorKind::Interrupted && attempt < ATTEMPTS => {}
                Err(error) if disk::is_missing(&error) => return Ok(None),
                Err(error) => return Ok(unreadable(&error, stat)),
            }
        }
    }
}
