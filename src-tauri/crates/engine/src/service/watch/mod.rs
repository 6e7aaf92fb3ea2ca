//! Keeps the index fresh while the app runs. Events from the system are only hints: each leads to a refresh,
//! and timers catch whatever they miss.

mod folders;
mod keeper;
mod searcher;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{
    Sender, {self},
};
use std::thread;

use crate::error::Error;
use crate::model::{Problem, ProblemKind};
use crate::service::jobs::Jobs;
use crate::sources::Recheck;
pub(crate) use folders::{Folders, WATCHES_EACH_FOLDER};
use searcher::Search;

enum Message {
    Hint(notify::Result<notify::Event>),
    /// Look at every known store, and watch any that is new.
    Review,
    Stop,
}

/// Watches for as long as it lives.
pub struct Watch {
    keeper: Sender<Message>,
    searcher: Sender<Search>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    is_stopped: AtomicBool,
    /// How many searches the user is waiting for.
    awaited: AtomicUsize,
}

impl Watch {
    pub(crate) fn start(jobs: Jobs) -> Self {
        let ((keeper, messages), (searcher, requests)) = (mpsc::channel(), mpsc::channel());
        let watch = Self { keeper, searcher, shared: Arc::default() };
        watch.request(Recheck::None);
        thread::spawn({
            let (jobs, keeper, searcher) = (jobs.clone(), watch.keeper.clone(), watch.searcher.clone());
            move || keeper::run(&jobs, keeper, &messages, &searcher)
        });
        thread::spawn({
            let (keeper, shared) = (watch.keeper.clone(), watch.shared.clone());
            move || searcher::run(&jobs, &requests, &keeper, &shared)
        });
        watch
    }

    fn request(&self, recheck: Recheck<'static>) {
        self.shared.awaited.fetch_add(1, Ordering::SeqCst);
        let _ = self.searcher.send(Search::Awaited(recheck));
    }

    /// Searches the roots and reads every snapshot again, in the background.
    pub fn search(&self) {
        self.request(Recheck::All);
    }

    /// Looks for changes and for new projects without waiting for a hint or a timer, as when the user comes back.
    pub fn review(&self) {
        let _ = self.keeper.send(Message::Review);
        let _ = self.searcher.send(Search::Routine);
    }

    pub fn is_searching(&self) -> bool {
        self.shared.awaited.load(Ordering::SeqCst) > 0
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::SeqCst);
        let _ = self.keeper.send(Message::Stop);
    }
}

/// A background job has no caller to fail to, so its failure is shown among the problems.
fn problem_from(jobs: &Jobs, error: &Error) -> Problem {
    Problem::new(
        ProblemKind::Unreadable,
        error.path.as_ref().unwrap_or(&jobs.history.context.vault_path()),
        &error.message,
    )
}
