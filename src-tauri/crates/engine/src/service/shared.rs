//! What the service's jobs share, and the messages that they send each other.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::watch;

use super::parts::EngineParts;
use super::system_watcher::WatcherEvent;
use super::watcher::FolderWatcher;
use crate::model::AbsPath;
use crate::sources::Recheck;

/// A sign that something on disk has changed. A hint only says when to look: the job then reads the disk itself.
#[derive(Clone)]
pub(super) enum Hint {
    Changed {
        path: AbsPath,
        /// The path was created, removed or renamed, and not merely written to.
        is_name_change: bool,
    },
    /// Events or watches were lost, so anything may have changed.
    Missed,
}

/// What the monitor saw in its latest look, which it takes once a second.
#[derive(Clone, PartialEq)]
pub(super) struct Tick {
    pub protected: Arc<[AbsPath]>,
    pub holds_lease: bool,
    pub vault: VaultStamp,
}

/// A value that changes whenever any process writes to the vault. It holds the size and the time of the database and
/// of its write-ahead log, and whether that time is recent. So it changes once more just after a write, by when a
/// commit that was still in progress can be read.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct VaultStamp([Option<(u64, SystemTime, bool)>; 2]);

impl VaultStamp {
    pub fn read(vault: &AbsPath) -> Self {
        Self(["", "-wal"].map(|suffix| {
            // Merely reading the vault creates an empty log.
            let file = vault
                .with_suffix(suffix)
                .to_path()
                .metadata()
                .ok()
                .filter(|file| file.len() > 0)?;
            let modified = file.modified().ok()?;
            Some((
                file.len(),
                modified,
                modified
                    .elapsed()
                    .is_ok_and(|age| age < Duration::from_secs(2)),
            ))
        }))
    }
}

pub(super) enum ToFollower {
    Hint(Hint),
    /// Look at every known store and project, and watch any that is new.
    Review,
}

pub(super) enum ToRecorder {
    Hint(Hint),
    Tick(Tick),
}

pub(super) enum ToSearcher {
    /// There is a request in [`Shared::awaited_search`].
    Awaited,
    /// Search soon, without the user waiting for it.
    Routine,
}

pub(super) enum ToUpkeep {
    Tick(Tick),
    /// A search has ended, which is the time to prune even if nothing was saved.
    SearchEnded,
}

/// The search that the user is waiting for.
#[derive(Default)]
pub(super) struct AwaitedSearch {
    pub requested: Option<Recheck<'static>>,
    pub is_running: bool,
}

pub(super) struct Mailbox<M>(UnboundedSender<M>);

impl<M> Mailbox<M> {
    fn new() -> (Self, UnboundedReceiver<M>) {
        let (sender, receiver) = unbounded_channel();
        (Self(sender), receiver)
    }

    /// A message to a job that has stopped is dropped.
    pub fn send(&self, message: M) {
        let _ = self.0.send(message);
    }
}

/// The receiving end of each mailbox.
pub(super) struct Inboxes {
    pub dispatcher: UnboundedReceiver<WatcherEvent>,
    pub follower: UnboundedReceiver<ToFollower>,
    pub searcher: UnboundedReceiver<ToSearcher>,
    pub loss_alarm: UnboundedReceiver<Tick>,
    pub recorder: UnboundedReceiver<ToRecorder>,
    pub upkeep: UnboundedReceiver<ToUpkeep>,
}

pub(super) struct Shared {
    pub parts: EngineParts,
    pub watcher: FolderWatcher,
    pub awaited_search: Mutex<AwaitedSearch>,
    /// Set to true to stop every job.
    pub stop: watch::Sender<bool>,
    pub follower: Mailbox<ToFollower>,
    pub searcher: Mailbox<ToSearcher>,
    pub loss_alarm: Mailbox<Tick>,
    pub recorder: Mailbox<ToRecorder>,
    pub upkeep: Mailbox<ToUpkeep>,
}

impl Shared {
    pub fn new(parts: EngineParts) -> (Arc<Self>, Inboxes) {
        let (dispatcher, dispatcher_inbox) = Mailbox::new();
        let (follower, follower_inbox) = Mailbox::new();
        let (searcher, searcher_inbox) = Mailbox::new();
        let (loss_alarm, loss_alarm_inbox) = Mailbox::new();
        let (recorder, recorder_inbox) = Mailbox::new();
        let (upkeep, upkeep_inbox) = Mailbox::new();
        let shared = Self {
            watcher: FolderWatcher::new(parts.context(), move |event| dispatcher.send(event)),
            parts,
            awaited_search: Mutex::default(),
            stop: watch::Sender::new(false),
            follower,
            searcher,
            loss_alarm,
            recorder,
            upkeep,
        };
        let inboxes = Inboxes {
            dispatcher: dispatcher_inbox,
            follower: follower_inbox,
            searcher: searcher_inbox,
            loss_alarm: loss_alarm_inbox,
            recorder: recorder_inbox,
            upkeep: upkeep_inbox,
        };
        (Arc::new(shared), inboxes)
    }

    pub fn is_stopping(&self) -> bool {
        *self.stop.borrow()
    }

    /// Sends a hint to both jobs that use the watcher.
    pub fn broadcast(&self, hint: Hint) {
        self.follower.send(ToFollower::Hint(hint.clone()));
        self.recorder.send(ToRecorder::Hint(hint));
    }
}
