//! Reading files into the vault's blobs: small ones many at a time on every core, large ones as a stream.

use std::io::{self, Write};

use rayon::prelude::*;

use super::Ticking;
use crate::disk::{self, Found, Stat, Tree};
use crate::error::{Result, cause};
use crate::history::History;
use crate::model::{AbsPath, Content, Held, Phase, State};
use crate::vault::{CHUNK_SIZE, Forgotten, Vault, compress, held_blob};

const BATCH_BYTES: u64 = 16 << 20;
/// A file that changes while it is read is read again, but one that never stops is better sampled than missed.
const ATTEMPTS: usize = 3;

pub(super) struct Intake<'a> {
    pub history: &'a History,
    pub vault: &'a Vault,
    pub tree: &'a Tree,
    /// `None` saves even what was forgotten.
    pub forgotten: Option<&'a Forgotten>,
}

/// What a file turned out to hold. `None` if it has gone.
pub(super) type Outcome = Option<(Held, Stat)>;

/// Writes a file to a new `out` until it has held still. Its stat is from before the last reading.
fn read<W: Write>(tree: &Tree, path: &AbsPath, mut out: impl FnMut() -> W) -> io::Result<Option<(State, Stat, W)>> {
    let name = path.relative_to(tree.path()).ok_or(io::ErrorKind::InvalidFilename)?;
    for attempt in 1.. {
        let (Some(stat), mut out) = (tree.stat(&name)?, out()) else { break };
        match tree.read(&name, &mut out) {
            Ok(Found::Is(state)) if state.content().is_some() => {
                if attempt == ATTEMPTS || tree.stat(&name)? == Some(stat) {
                    return Ok(Some((state, stat, out)));
                }
            }
            Err(error) if !disk::is_missing(&error) => return Err(error),
            _ => break,
        }
    }
    Ok(None)
}

fn held(state: State, content: Content) -> Held {
    let mode = if let State::File { mode, .. } = state { Some(mode) } else { None };
    held_blob(content, mode.is_none(), mode)
}

fn unreadable(error: &io::Error, stat: Stat) -> Outcome {
    Some((Held::Unavailable { reason: format!("it could not be read: {}", cause(error)), size: Some(stat.size) }, stat))
}

impl Intake<'_> {
    /// One outcome for each file, in order. Call within [`Vault::durably`].
    pub fn save(&self, files: &[(&AbsPath, &Stat)]) -> Result<Vec<Outcome>> {
        let (mut outcomes, mut rest) = (Vec::with_capacity(files.len()), files);
        while let [(path, stat), ..] = rest {
            let done = outcomes.len();
            let tick = || self.history.progress(Phase::Saving, done, Some(files.len()), || Some((*path).clone()));
            tick();
            let mut bytes = 0;
            let small = rest.iter().take_while(|(_, stat)| {
                bytes += stat.size + 4096;
                stat.size <= CHUNK_SIZE as u64 && bytes <= BATCH_BYTES
            });
            match small.count() {
                0 => outcomes.push(self.save_large(path, **stat, &tick)?),
                count => outcomes.extend(self.save_small(&rest[..count])?),
            }
            rest = &files[outcomes.len()..];
        }
        Ok(outcomes)
    }

    fn if_forgotten(&self, path: &AbsPath, content: Content) -> Option<Held> {
        self.forgotten?.instead_of(path, content.hash)
    }

    fn save_small(&self, files: &[(&AbsPath, &Stat)]) -> Result<Vec<Outcome>> {
        let tree = self.tree;
        let readings: Vec<_> = match files {
            // A hook's one file is not worth starting threads for.
            [(path, _)] => vec![read(tree, path, Vec::new)],
            _ => files
                .par_iter()
                .map(|(path, stat)| read(tree, path, || Vec::with_capacity(stat.size as usize)))
                .collect(),
        };
        let (mut outcomes, mut new) = (Vec::new(), std::collections::HashMap::new());
        for ((path, listed), reading) in files.iter().zip(readings) {
            outcomes.push(match reading {
                Err(error) => unreadable(&error, **listed),
                Ok(reading) => reading.and_then(|(state, stat, bytes)| {
                    let content = state.content()?;
                    let instead = self.if_forgotten(path, content);
                    if instead.is_none() && self.vault.find_blob(content.hash).is_err() {
                        new.insert(content, bytes);
                    }
                    Some((instead.unwrap_or_else(|| held(state, content)), stat))
                }),
            });
        }
        let pack = |(content, bytes): (Content, Vec<u8>)| (content, compress(&bytes));
        let packed: Vec<_> =
            if new.len() > 1 { new.into_par_iter().map(pack).collect() } else { new.into_iter().map(pack).collect() };
        packed.into_iter().try_for_each(|(content, chunks)| self.vault.put_compressed(content, chunks))?;
        Ok(outcomes)
    }

    /// Hashed first, so that one which the vault has already is not compressed again.
    fn save_large(&self, path: &AbsPath, listed: Stat, tick: &dyn Fn()) -> Result<Outcome> {
        let (state, stat) = match read(self.tree, path, io::sink) {
            Ok(Some((state, stat, _))) => (state, stat),
            Ok(None) => return Ok(None),
            Err(error) => return Ok(unreadable(&error, listed)),
        };
        let Some((content, name)) = state.content().zip(path.relative_to(self.tree.path())) else { return Ok(None) };
        if let Some(instead) = self.if_forgotten(path, content) {
            return Ok(Some((instead, stat)));
        } else if self.vault.find_blob(content.hash).is_ok() {
            return Ok(Some((held(state, content), stat)));
        }
        let saved = self.vault.put_streamed(|out| {
            let file = self.tree.open_file(&name)?;
            // No further than it reached just now, however fast it grows.
            io::copy(
                &mut io::BufReader::with_capacity(64 << 10, io::Read::take(file, content.size)),
                &mut Ticking(out, tick),
            )
            .map(drop)
        })?;
        Ok(saved.map_or_else(|error| unreadable(&error, stat), |content| Some((held(state, content), stat))))
    }
}
