//! Works out the files' versions from the facts of all transcripts, and grades each.
//!
//! 1. `steps` takes the facts in the order of their times, whichever agent they are from.
//! 2. `files` follows each file through them, and through what the other stores and git say of it.
//! 3. `versions` makes and compares the contents, each as a recipe.
//! 4. `records` makes the snapshots: one from before each step, and one from after it.
//!
//! All that a replay needs of earlier facts is in the snapshots that were made of them, so only new facts are replayed.

mod commands;
mod elsewhere;
mod files;
mod pages;
mod proofs;
mod records;
mod steps;
mod versions;

use crate::error::Result;
use crate::history::History;
use crate::index::Indexer;

/// This bounds the memory. An edit is not taken back across the end of such a stretch.
const MOST_FACTS_AT_ONCE: usize = 10_000;

/// Brings the index's replayed snapshots up to date with its facts.
pub(crate) fn refresh(history: &History, indexer: &Indexer) -> Result<()> {
    if history.index.unreplayed()?.is_none() {
        return Ok(());
    }
    indexer.in_turn_to_replay(|| {
        // The loop repeats only if another thread or process added facts meanwhile.
        while let Some(work) = history.index.unreplayed()? {
            let mut next = Some(work.since.unwrap_or(i64::MAX));
            while let Some(since) = next {
                let facts;
                (facts, next) = history.index.facts_from(since, MOST_FACTS_AT_ONCE)?;
                let records = steps::replay(history, &facts, since, next.is_none())?;
                if !indexer.replace_replayed(&work, since, next, &records)? {
                    break;
                } else if next.is_none() {
                    return Ok(());
                }
            }
            // While stores are being read, there will be more facts again.
            if indexer.is_reading() {
                break;
            }
        }
        Ok(())
    })
}
