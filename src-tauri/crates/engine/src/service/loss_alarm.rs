//! The job that announces a mass deletion in a protected project.
//!
//! It reads the vault and does not listen to the recorder, because the checkpoint that shows the deletion may have been
//! taken by a hook, or by the service of another process.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::job::Job;
use super::shared::{Shared, Tick, VaultStamp};
use super::status::JobName;
use crate::error::Result;
use crate::history::loss_in;
use crate::model::{AbsPath, Event};

/// An older loss is still offered in the window and the tray, but no longer announced.
const NEWS_FOR: Duration = Duration::from_secs(5 * 60);
/// A project's folder counts as deleted once it has been missing for this many ticks, since a tool may be replacing it.
const TICKS_UNTIL_DELETED: u32 = 2;

pub(super) struct LossAlarm {
    shared: Arc<Shared>,
    projects: HashMap<AbsPath, LastCheck>,
}

#[derive(Default)]
struct LastCheck {
    /// The vault's stamp, and whether the folder was deleted. No loss can appear until one of them changes.
    inputs: Option<(VaultStamp, bool)>,
    ticks_missing: u32,
    /// The checkpoint from before the last loss that was announced.
    announced: Option<String>,
}

impl Job for LossAlarm {
    type Message = Tick;

    const NAME: JobName = JobName::LossAlarm;
    const PURPOSE: &'static str = "looks for mass deletions";

    fn start(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            projects: HashMap::new(),
        }
    }

    fn step(&mut self, ticks: Vec<Tick>) -> Option<Instant> {
        let tick = ticks.last()?;
        self.projects
            .retain(|project, _| tick.protected.contains(project));
        let mut outcome = Ok(());
        for project in tick.protected.iter() {
            outcome = outcome.and(self.check(project, tick));
        }
        self.shared.parts.report(Self::NAME, "check", outcome);
        None
    }
}

impl LossAlarm {
    fn check(&mut self, project: &AbsPath, tick: &Tick) -> Result<()> {
        let parts = &self.shared.parts;
        let last = self.projects.entry(project.clone()).or_default();
        last.ticks_missing = if project.to_path().is_dir() {
            0
        } else {
            last.ticks_missing.saturating_add(1)
        };
        let is_deleted = last.ticks_missing >= TICKS_UNTIL_DELETED;
        let inputs = Some((tick.vault.clone(), is_deleted));
        if inputs == last.inputs || (last.ticks_missing > 0 && !is_deleted) {
            return Ok(());
        }
        let loss = loss_in(&parts.history, project)?;
        last.inputs = inputs;
        if let Some(loss) = loss
            && parts
                .context()
                .now()
                .duration_since(loss.time)
                .unsigned_abs()
                < NEWS_FOR
            && last.announced.as_ref() != Some(&loss.snapshot)
        {
            last.announced = Some(loss.snapshot.clone());
            parts.announce(Event::FilesLost {
                project: loss.project,
                files: loss.files,
                snapshot: loss.snapshot,
            });
        }
        Ok(())
    }
}
