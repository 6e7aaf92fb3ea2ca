//! The job that protects agents' new projects, imports other tools' snapshots of protected projects, and prunes the vault. It needs the lease.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::agent_projects;
use super::job::Job;
use super::shared::{Shared, Tick, ToUpkeep, VaultStamp};
use super::status::JobName;
use crate::model::AbsPath;
use crate::retention;

/// Looking for new projects reads the whole list of them. Until it is done, the hooks cover a new one.
const ADOPTION_GAP: Duration = Duration::from_secs(5);

pub(super) struct Upkeep {
    shared: Arc<Shared>,
    /// The indexer's count of changes to other tools' stores, and the protected projects, as of the last import.
    imported_at: Option<(u64, Arc<[AbsPath]>)>,
    /// The vault's stamp as of the last tick.
    vault: Option<VaultStamp>,
    /// When it last looked for agents' new projects, with the count of changes and the vault's stamp as of then.
    adopted_at: Option<(Instant, (u64, VaultStamp))>,
}

impl Job for Upkeep {
    type Message = ToUpkeep;

    const NAME: JobName = JobName::Upkeep;
    const PURPOSE: &'static str = "imports and prunes snapshots";

    fn start(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            imported_at: None,
            vault: None,
            adopted_at: None,
        }
    }

    fn step(&mut self, messages: Vec<ToUpkeep>) -> Option<Instant> {
        let mut latest_tick = None;
        let mut should_prune = false;
        for message in messages {
            match message {
                ToUpkeep::Tick(tick) => latest_tick = Some(tick),
                ToUpkeep::SearchEnded => should_prune = true,
            }
        }
        if !self.shared.parts.status.holds_lease() {
            return None;
        }
        if let Some(tick) = latest_tick {
            self.adopt_if_needed(&tick);
            self.import_if_needed(&tick);
            // Whatever wrote to the vault may have taken it over its cap.
            let earlier = self.vault.replace(tick.vault.clone());
            should_prune |= earlier.is_some_and(|earlier| earlier != tick.vault);
        }
        if should_prune && !self.shared.is_stopping() {
            let parts = &self.shared.parts;
            parts.report(
                Self::NAME,
                "prune",
                retention::prune_if_due(&parts.history, &parts.indexer),
            );
        }
        None
    }
}

impl Upkeep {
    fn adopt_if_needed(&mut self, tick: &Tick) {
        let parts = &self.shared.parts;
        let state = (parts.indexer.foreign_changes(), tick.vault.clone());
        let last = self.adopted_at.as_ref();
        if last.is_none_or(|(time, seen)| *seen != state && time.elapsed() > ADOPTION_GAP) {
            self.adopted_at = Some((Instant::now(), state));
            parts.report(Self::NAME, "adopt", agent_projects::adopt(parts));
        }
    }

    /// An import frees the vault's lock several times a second, so even a long one holds up no checkpoint.
    fn import_if_needed(&mut self, tick: &Tick) {
        let parts = &self.shared.parts;
        let state = Some((parts.indexer.foreign_changes(), tick.protected.clone()));
        if state != self.imported_at && !tick.protected.is_empty() {
            self.imported_at = state;
            parts.report(
                Self::NAME,
                "import",
                parts.import(&|| !self.shared.is_stopping()),
            );
        }
    }
}
