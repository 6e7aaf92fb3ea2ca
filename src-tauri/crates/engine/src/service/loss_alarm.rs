//! The job that announces a loss of many files, in any project.
//!
//! It reads the changes and does not listen to the recorder, because the snapshot that shows the loss may have been
//! taken by a hook, by another tool, or by the service of another process.

use std::sync::Arc;
use std::time::Instant;

use jiff::SignedDuration;

use super::job::Job;
use super::shared::{Shared, Tick, VaultStamp};
use super::status::JobName;
use crate::changes::{self, Harmless, Loss};
use crate::error::Result;
use crate::model::{AbsPath, Event};

/// An older loss is still offered in the window and the tray, but no longer announced.
const NEWS_FOR: SignedDuration = SignedDuration::from_mins(5);
/// A loss that keeps growing is announced after this many looks all the same.
const MOST_LOOKS: u32 = 5;

pub(super) struct LossAlarm {
    shared: Arc<Shared>,
    /// The vault's stamp, the index's newest snapshot, and the protected folders that are missing. No loss can appear
    /// until one of them changes.
    inputs: Option<(VaultStamp, i64, Vec<AbsPath>)>,
    known: Vec<Known>,
    harmless: Harmless,
}

struct Known {
    loss: Loss,
    looks: u32,
    is_announced: bool,
}

impl Job for LossAlarm {
    type Message = Tick;

    const NAME: JobName = JobName::LossAlarm;
    const PURPOSE: &'static str = "looks for lost files";

    fn start(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            inputs: None,
            known: Vec::new(),
            harmless: Harmless::default(),
        }
    }

    fn step(&mut self, ticks: Vec<Tick>) -> Option<Instant> {
        let tick = ticks.last()?;
        let indexer = self.shared.parts.indexer.clone();
        let outcome = indexer.retry_after_rebuild(|| self.check(tick));
        self.shared.parts.report(Self::NAME, "check", outcome);
        None
    }
}

impl LossAlarm {
    /// A loss is announced once two looks in a row agree on it. Git moves `HEAD` only after it has changed the files, a
    /// tool may be replacing a folder, and a long deletion should be told with its whole count.
    fn check(&mut self, tick: &Tick) -> Result<()> {
        let parts = &self.shared.parts;
        if self
            .inputs
            .as_ref()
            .is_none_or(|(vault, ..)| *vault != tick.vault)
        {
            parts.indexer.refresh_vault()?;
        }
        let missing = tick
            .protected
            .iter()
            .filter(|project| !project.to_path().is_dir());
        let newest = parts.history.index.highest_snapshot_number()?;
        let inputs = Some((tick.vault.clone(), newest, missing.cloned().collect()));
        if inputs == self.inputs && self.known.iter().all(|known| known.is_announced) {
            return Ok(());
        }
        changes::refresh(&parts.history, &parts.indexer)?;
        let mut losses = changes::losses(&parts.history, NEWS_FOR, None, &self.harmless)?;
        losses.retain(changes::Loss::is_alarming);
        self.inputs = inputs;

        let earlier = std::mem::take(&mut self.known);
        for loss in losses {
            let before = earlier.iter().find(|known| known.loss.overlaps(&loss));
            // A folder that is gone stays a loss for any length of time.
            let is_old = parts.context().now().duration_since(loss.time) > NEWS_FOR;
            let was_announced = is_old || before.is_some_and(|known| known.is_announced);
            let is_settled = before
                .is_some_and(|known| known.loss.files == loss.files || known.looks >= MOST_LOOKS);
            if is_settled && !was_announced {
                parts.announce(Event::FilesLost {
                    project: loss.project.clone(),
                    files: loss.files,
                    snapshot: loss.snapshot.clone(),
                    change: loss.change.clone(),
                    sentence: loss.sentence.clone(),
                });
            }
            self.known.push(Known {
                looks: before.map_or(1, |known| known.looks.saturating_add(1)),
                is_announced: was_announced || is_settled,
                loss,
            });
        }
        Ok(())
    }
}
