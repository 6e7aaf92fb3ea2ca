//! The job that turns the file watcher's events into hints for the follower and the recorder.

use std::sync::Arc;
use std::time::Instant;

use notify::EventKind;
use notify::event::ModifyKind;

use super::job::Job;
use super::shared::{Hint, Shared};
use super::status::JobName;
use super::system_watcher::WatcherEvent;
use crate::model::AbsPath;

pub(super) struct Dispatcher {
    shared: Arc<Shared>,
}

impl Job for Dispatcher {
    type Message = WatcherEvent;

    const NAME: JobName = JobName::Dispatcher;
    const PURPOSE: &'static str = "watches folders";

    fn start(shared: Arc<Shared>) -> Self {
        Self { shared }
    }

    fn step(&mut self, events: Vec<WatcherEvent>) -> Option<Instant> {
        for event in events {
            match event {
                Ok(event) if !event.need_rescan() => self.dispatch(&event),
                _ => self.shared.broadcast(Hint::Missed),
            }
        }
        None
    }
}

impl Dispatcher {
    fn dispatch(&self, event: &notify::Event) {
        let is_name_change = matches!(
            event.kind,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        for path in event.paths.iter().map(|path| AbsPath::new(path)) {
            // This is done here, once, before either job hears of the change. If each job did it, the slower one
            // would remove the watch that the faster one had just renewed.
            if is_name_change {
                self.shared.watcher.forget_beneath(&path);
            }
            self.shared.broadcast(Hint::Changed {
                path,
                is_name_change,
            });
        }
    }
}

/// A crash loses the events of that step.
impl Drop for Dispatcher {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.shared.broadcast(Hint::Missed);
        }
    }
}
