//! Keeps the index fresh while a window is open. Events from the system are only hints: each leads to a refresh,
//! and timers catch whatever they miss.

mod folders;
mod keeper;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crate::history::History;
use crate::model::{Event, Problem, ProblemKind};
use crate::sources::Recheck;

/// How often the roots are searched for projects that are new.
const SEARCH_INTERVAL: Duration = Duration::from_secs(15 * 60);

enum Message {
    Hint(notify::Result<notify::Event>),
    /// Look at every known store, and watch any that is new.
    Review,
    Stop,
}

/// Watches for as long as it lives.
pub struct Watch {
    keeper: Sender<Message>,
    searcher: Sender<Recheck<'static>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    is_stopped: AtomicBool,
    is_searching: AtomicBool,
}

impl Watch {
    pub(crate) fn start(history: Arc<History>) -> Self {
        let ((keeper, messages), (searcher, requests)) = (mpsc::channel(), mpsc::channel());
        let watch = Self { keeper, searcher, shared: Arc::default() };
        watch.request(Recheck::None);
        thread::spawn({
            let (history, keeper, searcher) = (history.clone(), watch.keeper.clone(), watch.searcher.clone());
            move || keeper::run(&history, keeper, &messages, &searcher)
        });
        thread::spawn({
            let (keeper, shared) = (watch.keeper.clone(), watch.shared.clone());
            move || search_when_asked(&history, &requests, &keeper, &shared)
        });
        watch
    }

    fn request(&self, recheck: Recheck<'static>) {
        self.shared.is_searching.store(true, Ordering::SeqCst);
        let _ = self.searcher.send(recheck);
    }

    /// Searches the roots and reads every snapshot again, in the background.
    pub fn search(&self) {
        self.request(Recheck::All);
    }

    /// Looks for changes in the stores that are known, without waiting for a hint or a timer.
    pub fn review(&self) {
        let _ = self.keeper.send(Message::Review);
    }

    pub fn is_searching(&self) -> bool {
        self.shared.is_searching.load(Ordering::SeqCst)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::SeqCst);
        let _ = self.keeper.send(Message::Stop);
    }
}

/// On a thread of its own, so that a long search never delays a new snapshot.
fn search_when_asked(
    history: &History,
    requests: &Receiver<Recheck<'static>>,
    keeper: &Sender<Message>,
    shared: &Shared,
) {
    loop {
        let mut recheck = match requests.recv_timeout(SEARCH_INTERVAL) {
            Ok(recheck) => recheck,
            Err(RecvTimeoutError::Timeout) => Recheck::None,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if requests.try_iter().filter(|waiting| *waiting == Recheck::All).count() > 0 {
            recheck = Recheck::All;
        }
        shared.is_searching.store(true, Ordering::SeqCst);
        let searched = history.healing(|| history.scan(recheck, &|| !shared.is_stopped.load(Ordering::SeqCst)));
        let failure = searched.err().map(|error| {
            Problem::new(ProblemKind::Unreadable, error.path.as_ref().unwrap_or(&history.vault_path), &error.message)
        });
        history.set_passing_problems("search", failure.into_iter().collect());
        let _ = keeper.send(Message::Review);
        shared.is_searching.store(false, Ordering::SeqCst);
        history.announce(Event::SearchFinished);
    }
}
