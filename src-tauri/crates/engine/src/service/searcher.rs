//! The job that searches the roots for new projects and stores.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::job::Job;
use super::shared::{Shared, ToFollower, ToSearcher, ToUpkeep};
use super::status::JobName;
use crate::external_tools;
use crate::model::Event;
use crate::sources::Recheck;

const SHORTEST_INTERVAL: Duration = Duration::from_secs(15);
const LONGEST_INTERVAL: Duration = Duration::from_secs(15 * 60);
const LONGEST_REST: Duration = Duration::from_secs(60);

/// Each wait is a multiple of how long the last search took, so a large home is searched seldom and a small one often.
pub(super) struct Searcher {
    shared: Arc<Shared>,
    /// No routine search starts before this, even on request.
    rest_until: Instant,
    next_search: Instant,
}

impl Job for Searcher {
    type Message = ToSearcher;

    const NAME: JobName = JobName::Searcher;
    const PURPOSE: &'static str = "searches for projects";

    fn start(shared: Arc<Shared>) -> Self {
        let searcher = Self {
            shared,
            rest_until: Instant::now(),
            next_search: Instant::now() + SHORTEST_INTERVAL,
        };
        // The user must not be left waiting for a search that crashed.
        searcher.finish_awaited_search();
        searcher
    }

    fn step(&mut self, messages: Vec<ToSearcher>) -> Option<Instant> {
        if messages
            .iter()
            .any(|message| matches!(message, ToSearcher::Routine))
        {
            self.next_search = self.next_search.min(self.rest_until);
        }
        let awaited = {
            let mut search = self.shared.awaited_search.lock();
            search.is_running = search.requested.is_some();
            search.requested.take()
        };
        if awaited.is_some() || self.next_search <= Instant::now() {
            self.search(awaited);
        }
        Some(self.next_search)
    }
}

impl Searcher {
    fn search(&mut self, awaited: Option<Recheck<'static>>) {
        let shared = &self.shared;
        let indexer = &shared.parts.indexer;
        // A routine search gives way to one that the user asks for.
        let go_on = || {
            !shared.is_stopping()
                && (awaited.is_some() || shared.awaited_search.lock().requested.is_none())
        };
        let started = Instant::now();
        let outcome =
            indexer.retry_after_rebuild(|| indexer.scan(awaited.unwrap_or(Recheck::None), &go_on));
        let took = started.elapsed();
        self.rest_until = Instant::now() + (took * 10).min(LONGEST_REST);
        self.next_search =
            Instant::now() + (took * 4000).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);

        shared.parts.report(Self::NAME, "search", outcome);
        shared.follower.send(ToFollower::Review);
        shared.upkeep.send(ToUpkeep::SearchEnded);
        self.finish_awaited_search();
        external_tools::remove_old_copies(&shared.parts.history);
    }

    fn finish_awaited_search(&self) {
        let was_running = std::mem::take(&mut self.shared.awaited_search.lock().is_running);
        if was_running {
            self.shared.parts.announce(Event::SearchFinished);
        }
    }
}
