//! A blob's list of chunks. New chunks get consecutive ids, so a list is kept as runs of ids. One with many runs is cut
//! into pieces that versions share, as they share chunks, and becomes the list of those.

use rusqlite::{OptionalExtension, Row};

use super::database::Vault;
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::Json;

const MOST_RUNS: usize = 16;
const SHORTEST_PIECE: usize = 8;
const LONGEST_PIECE: usize = 256;

/// Each run's first id and length.
type Runs = Vec<(i64, u32)>;

pub(super) struct ChunkList {
    pub runs: Runs,
    /// At 0 the ids are of chunks. Otherwise they are of pieces, whose depth is one less.
    pub depth: u8,
}

fn runs_of(ids: &[i64]) -> Runs {
    ids.chunk_by(|id, next| id + 1 == *next)
        .map(|run| (run[0], run.len() as u32))
        .collect()
}

/// True for about one id in 64.
fn ends_piece(id: i64) -> bool {
    id.cast_unsigned().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58 == 0
}

fn add_piece(transaction: &Transaction<'_>, ids: &[i64]) -> Result<i64> {
    let runs = Json(runs_of(ids));
    transaction.run(|connection| {
        let known = connection
            .prepare_cached("SELECT id FROM chunk_lists WHERE runs = ?1")?
            .query_row([&runs], |row| row.get(0))
            .optional()?;
        match known {
            Some(id) => Ok(id),
            None => connection
                .prepare_cached("INSERT INTO chunk_lists (runs) VALUES (?1)")?
                .insert([&runs]),
        }
    })
}

impl ChunkList {
    /// Adds the pieces that the list needs.
    pub fn of(transaction: &Transaction<'_>, mut ids: Vec<i64>) -> Result<Self> {
        let mut depth = 0;
        loop {
            let runs = runs_of(&ids);
            if runs.len() <= MOST_RUNS {
                return Ok(Self { runs, depth });
            }
            let mut pieces = Vec::new();
            let mut rest = &ids[..];
            while !rest.is_empty() {
                let longest = rest.len().min(LONGEST_PIECE);
                let length = (SHORTEST_PIECE..longest).find(|length| ends_piece(rest[length - 1]));
                let (piece, after) = rest.split_at(length.unwrap_or(longest));
                pieces.push(add_piece(transaction, piece)?);
                rest = after;
            }
            ids = pieces;
            depth += 1;
        }
    }

    /// Reads the columns `chunks` and `depth`, which start at `first`. A damaged list is empty.
    pub fn from_row(row: &Row<'_>, first: usize) -> Self {
        let (Json(runs), depth) =
            (row.get(first).ok().zip(row.get(first + 1).ok())).unwrap_or((Json(Runs::new()), 0));
        Self { runs, depth }
    }

    /// The piece that this list has under `id`. One that is missing or damaged is empty.
    pub fn piece(&self, vault: &Vault, id: i64) -> rusqlite::Result<Self> {
        let runs = vault
            .connection
            .prepare_cached("SELECT runs FROM chunk_lists WHERE id = ?1")?
            .query_row([id], |row| Ok(row.get(0).ok()))
            .optional()?;
        Ok(Self {
            runs: runs.flatten().map_or_else(Runs::new, |Json(runs)| runs),
            depth: self.depth - 1,
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = i64> {
        (self.runs.iter()).flat_map(|&(first, length)| first..first.saturating_add(length.into()))
    }
}
