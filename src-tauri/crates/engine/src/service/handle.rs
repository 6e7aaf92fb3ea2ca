//! Starting the service, asking it for work, and stopping it.

use std::sync::Arc;
use std::thread::JoinHandle;

use tokio::sync::mpsc::unbounded_channel;

use super::dispatcher::Dispatcher;
use super::follower::Follower;
use super::job::supervise;
use super::loss_alarm::LossAlarm;
use super::monitor::Monitor;
use super::parts::EngineParts;
use super::recorder::Recorder;
use super::searcher::Searcher;
use super::shared::{Inboxes, Shared, ToFollower, ToSearcher};
use super::status::JobName;
use super::upkeep::Upkeep;
use crate::error::{Code, Error, cause};
use crate::sources::Recheck;

/// The background service. Dropping it waits for any checkpoint in progress, and then frees the lease.
pub struct Service {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Service {
    /// The service has a runtime and a thread of its own, so its host may or may not use tokio.
    pub(crate) fn start(parts: EngineParts) -> Self {
        crate::disk::allow_many_open_files();
        // The monitor tries again each second, and reports any failure.
        let _ = parts.status.claim_lease();
        let (shared, inboxes) = Shared::new(parts);
        shared.awaited_search.lock().requested = Some(Recheck::None);
        let for_thread = shared.clone();
        let thread = std::thread::spawn(move || run(&for_thread, inboxes));
        Self {
            shared,
            thread: Some(thread),
        }
    }

    /// Searches the roots and reads every snapshot again, in the background.
    pub fn search(&self) {
        self.shared.awaited_search.lock().requested = Some(Recheck::All);
        self.shared.searcher.send(ToSearcher::Awaited);
    }

    /// Looks for changes and for new projects without waiting for a hint or a timer, as when the user comes back.
    pub fn review(&self) {
        self.shared.follower.send(ToFollower::Review);
        self.shared.searcher.send(ToSearcher::Routine);
    }

    /// Whether the first search, or one that [`search`](Self::search) asked for, has yet to finish.
    pub fn is_searching(&self) -> bool {
        let search = self.shared.awaited_search.lock();
        search.is_running || search.requested.is_some()
    }

    /// Whether this is the service that records, imports and prunes. If not, it takes over when the lease is free.
    pub fn holds_lease(&self) -> bool {
        self.shared.parts.status.holds_lease()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.shared.stop.send_replace(true);
        if let Some(thread) = self.thread.take() {
            // A panic on that thread has been printed already.
            let _ = thread.join();
        }
        self.shared.parts.status.clear();
    }
}

fn run(shared: &Arc<Shared>, inboxes: Inboxes) {
    let jobs = async {
        tokio::join!(
            // No job sends messages to the monitor.
            supervise::<Monitor>(shared.clone(), unbounded_channel().1),
            supervise::<Dispatcher>(shared.clone(), inboxes.dispatcher),
            supervise::<Follower>(shared.clone(), inboxes.follower),
            supervise::<Searcher>(shared.clone(), inboxes.searcher),
            supervise::<LossAlarm>(shared.clone(), inboxes.loss_alarm),
            supervise::<Recorder>(shared.clone(), inboxes.recorder),
            supervise::<Upkeep>(shared.clone(), inboxes.upkeep),
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_name("service")
        .build();
    let outcome = runtime
        .map(|runtime| runtime.block_on(jobs))
        .map_err(|error| {
            shared.parts.status.clear();
            Error::new(
                Code::Io,
                format!(
                    "Cannot start the background service: {}. Restart Backtrail.",
                    cause(&error)
                ),
            )
        });
    shared.parts.report(JobName::Monitor, "start", outcome);
}
