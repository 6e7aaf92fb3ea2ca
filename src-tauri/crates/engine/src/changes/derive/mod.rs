//! Works out the changes from what the stores have recorded.
//!
//! 1. `moments` puts the snapshots of all stores in one order.
//! 2. `transitions` finds, for each file, every time that it went from one version to another.
//! 3. `claims` finds the steps, prompts and restores, and what each could have changed.
//! 4. `owners` gives each transition to the claim that made it. What nobody claims is the person's.
//! 5. `rows` makes the index's rows of that.
//!
//! A transition has one owner however many stores saw it, which is why each event is listed once.

mod claims;
mod git_spans;
mod moments;
mod named;
mod owners;
mod rows;
mod steps;
mod transcripts;
mod transitions;
mod turns;

pub(super) use owners::{LONG_RUN, LONGEST_UNSEEN_RUN, is_ticked};
pub(super) use steps::unsaved_if_gone;

use crate::error::Result;
use crate::history::{Contents, History, WriteGuard};
use crate::index::{ChangeRow, Indexer};
use moments::Moments;

/// Brings the index's changes up to date with its snapshots. Only those that new records can alter are derived again.
pub(crate) fn refresh(history: &History, indexer: &Indexer) -> Result<()> {
    crate::replay::refresh(history, indexer)?;
    indexer.in_turn_to_derive(|| {
        // The loop repeats only if another thread or process removed snapshots meanwhile.
        while let Some(outdated) = history.index.outdated_changes()? {
            if indexer.replace_changes(&outdated, &derive(history, outdated.start)?)? {
                break;
            }
        }
        Ok(())
    })
}

/// The changes from the Unix millisecond `start` on, oldest first.
fn derive(history: &History, start: i64) -> Result<Vec<ChangeRow>> {
    let stretch = history.index.stretch(start)?;
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let moments = Moments::new(history, &stretch, &guard);
    let mut claims = claims::Claims::default();
    steps::add(&mut claims, &moments, &stretch);
    transcripts::add(&mut claims, &moments, &stretch);
    turns::add(&mut claims, &moments, &stretch);

    let mut found = Vec::new();
    for (path, runs) in &stretch.files {
        let is_claimed = claims.by_file.contains_key(path);
        found.extend(transitions::of_file(
            &moments,
            path,
            runs,
            is_claimed,
            &mut contents,
        ));
    }
    found.retain(|transition| transition.seen.time >= start);
    found.sort_by(|a, b| (a.seen, &a.path).cmp(&(b.seen, &b.path)));
    owners::assign(&mut claims, &moments, found);
    rows::build(history, claims, &moments, &mut contents)
}
