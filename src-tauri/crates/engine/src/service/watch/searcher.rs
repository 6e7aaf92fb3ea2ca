//! Searches the roots for new projects, on a thread of its own so that a long search never delays a new snapshot.
//! The housekeeping follows each search.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::{Message, Shared, problem_from};
use crate::external_tools;
use crate::model::Event;
use crate::service::jobs::Jobs;
use crate::sources::Recheck;

const SHORTEST_INTERVAL: Duration = Duration::from_secs(15);
const LONGEST_INTERVAL: Duration = Duration::from_secs(15 * 60);
const LONGEST_REST: Duration = Duration::from_secs(60);

pub(super) enum Search {
    /// The user is waiting for it, and is shown its progress.
    Awaited(Recheck<'static>),
    /// Soon, and quietly.
    Routine,
}

/// Each wait is a multiple of how long the last search took, so a large home is searched seldom and a small one often.
pub(super) fn run(jobs: &Jobs, requests: &Receiver<Search>, keeper: &Sender<Message>, shared: &Shared) {
    let (mut rested, mut due) = (Instant::now(), Instant::now() + LONGEST_INTERVAL);
    loop {
        let awaited = match requests.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(Search::Awaited(recheck)) => Some(recheck),
            Ok(Search::Routine) => {
                due = due.min(rested);
                continue;
            }
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let (started, recheck) = (Instant::now(), awaited.unwrap_or(Recheck::None));
        // A routine search gives way to one that the user asks for.
        let go_on = || {
            !shared.is_stopped.load(Ordering::SeqCst)
                && (awaited.is_some() || shared.awaited.load(Ordering::SeqCst) == 0)
        };
        let searched = jobs.indexer.retry_after_rebuild(|| jobs.indexer.scan(recheck, &go_on));
        let took = started.elapsed();
        rested = Instant::now() + (took * 10).min(LONGEST_REST);
        due = Instant::now() + (took * 4000).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);

        jobs.problems.set("search", Vec::from_iter(searched.err().map(|error| problem_from(jobs, &error))));
        let _ = keeper.send(Message::Review);
        if awaited.is_some() {
            shared.awaited.fetch_sub(1, Ordering::SeqCst);
            jobs.history.events.announce(Event::SearchFinished);
        }
        jobs.prune_if_due();
        external_tools::remove_old_copies(&jobs.history);
    }
}
