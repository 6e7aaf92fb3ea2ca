//! The engine's parts, wired together.

use std::sync::Arc;
use std::time::Duration;

use crate::changes::Harmless;
use crate::config::Context;
use crate::error::Result;
use crate::history::History;
use crate::index::{Index, Indexer};
use crate::model::{Event, Events, Phase, Progress, SnapshotRef};
use crate::replay;
use crate::service::StatusBoard;
use crate::vault::upgrade_progress;

/// The only entry point for the window and the command line. Any number of threads and processes may use the same
/// folders at once. Every path given to it must be absolute.
#[derive(Clone)]
pub struct Engine {
    pub(super) history: Arc<History>,
    pub(super) indexer: Arc<Indexer>,
    pub(super) status: Arc<StatusBoard>,
    pub(super) harmless: Arc<Harmless>,
}

impl Engine {
    /// Opening reads and writes nothing. `listener` may be called from any thread.
    pub fn open(context: Context, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        let index = Arc::new(Index::new(&context.cache_dir));
        let context = Arc::new(context);
        let events = Arc::new(Events::new(listener));
        Self {
            history: Arc::new(History::new(context.clone(), index.clone(), events.clone())),
            indexer: Arc::new(Indexer::new(context.clone(), index, events.clone())),
            status: Arc::new(StatusBoard::new(context, events)),
            harmless: Arc::default(),
        }
    }

    /// Runs work that reads the index. If the index is corrupt, it is rebuilt and the work runs again.
    pub(super) fn query<T>(&self, mut work: impl FnMut(&History) -> Result<T>) -> Result<T> {
        self.indexer.retry_after_rebuild(|| {
            replay::refresh(&self.history, &self.indexer)?;
            work(&self.history)
        })
    }

    /// Like [`query`](Self::query), having first reread these snapshots from their stores.
    pub(super) fn query_fresh<T>(
        &self,
        snapshots: &[Option<&SnapshotRef>],
        mut work: impl FnMut(&History) -> Result<T>,
    ) -> Result<T> {
        self.query(|history| {
            for snapshot in snapshots.iter().flatten() {
                self.indexer.refresh_snapshot(snapshot)?;
            }
            replay::refresh(history, &self.indexer)?;
            work(history)
        })
    }

    /// Runs work that updates the index, and again after a rebuild if the index is corrupt.
    pub(super) fn update_index<T>(&self, mut work: impl FnMut(&Indexer) -> Result<T>) -> Result<T> {
        self.indexer.retry_after_rebuild(|| work(&self.indexer))
    }

    /// Indexes what was just written to the vault. A failure is ignored, because the next refresh catches up.
    pub(super) fn note_vault_changed(&self) {
        let _ = self.update_index(Indexer::refresh_vault);
    }

    /// Announces the progress of a migration of the vault, by this process or another, that starts in the next few seconds.
    /// Whatever needs the vault waits for it.
    pub fn report_upgrade(&self) {
        let (path, events) = (self.context().vault_path(), self.history.events.clone());
        let announce = move |done| {
            events.announce(Event::Progress(Progress {
                phase: Phase::Upgrading,
                done,
                total: Some(100),
                path: None,
            }));
        };
        std::thread::spawn(move || {
            let pauses = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(200)));
            let mut looks = pauses.map(|()| upgrade_progress(&path));
            if looks.by_ref().take(50).any(|look| look.is_some()) {
                looks.map_while(|look| look).chain([100]).for_each(announce);
            }
        });
    }

    pub fn context(&self) -> &Context {
        &self.history.context
    }
}
