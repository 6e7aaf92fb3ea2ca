//! The job that looks once a second at what no file event reports: the lease, the settings, the clock and the status.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;

use super::job::Job;
use super::shared::{Hint, Shared, Tick, ToRecorder, ToSearcher, ToUpkeep, VaultStamp};
use super::status::JobName;
use crate::agents;
use crate::config::protected_projects;
use crate::model::{AbsPath, Event};

const TICK: Duration = Duration::from_secs(1);
/// Timers stand still while the machine sleeps, and the clock does not. A gap this long between ticks means it slept.
const SLEEP_GAP: Duration = Duration::from_secs(60);

/// The other jobs get every tick for this long after anything has changed, which lets them see it settle. After that they
/// get one only this often, as waking them is most of what an idle service costs.
const ALERT_FOR: Duration = Duration::from_secs(20);

/// Changes when another process reports something: the lease holder in its status, or a hook in its failures.
type ReportsStamp = ((bool, Option<SystemTime>), [Option<SystemTime>; 2]);

pub(super) struct Monitor {
    shared: Arc<Shared>,
    protected: Arc<[AbsPath]>,
    last_tick: Timestamp,
    reports: ReportsStamp,
    /// The last tick, the count of changes to other tools' stores, and which protected folders were there.
    seen: Option<(Tick, u64, Vec<bool>)>,
    last_change: Instant,
    last_sent: Instant,
}

fn reports_stamp(shared: &Shared) -> ReportsStamp {
    (
        shared.parts.status.stamp(),
        agents::failures_stamp(shared.parts.context()),
    )
}

impl Job for Monitor {
    type Message = Infallible;

    const NAME: JobName = JobName::Monitor;
    const PURPOSE: &'static str = "follows the settings";

    fn start(shared: Arc<Shared>) -> Self {
        Self {
            protected: Arc::new([]),
            last_tick: shared.parts.context().now(),
            reports: reports_stamp(&shared),
            seen: None,
            last_change: Instant::now(),
            last_sent: Instant::now(),
            shared,
        }
    }

    fn step(&mut self, _: Vec<Infallible>) -> Option<Instant> {
        let parts = &self.shared.parts;
        let context = parts.context();
        parts.report(Self::NAME, "lease", parts.status.claim_lease());

        // Settings that cannot be read just now must not stop the recording.
        if let Ok(protected) = protected_projects(context) {
            self.protected = protected.into();
        }

        let now = context.now();
        if now.duration_since(self.last_tick).unsigned_abs() > SLEEP_GAP {
            self.recover_from_sleep();
        }
        self.last_tick = now;

        let tick = Tick {
            protected: self.protected.clone(),
            holds_lease: parts.status.holds_lease(),
            vault: VaultStamp::read(&context.vault_path()),
        };
        let present = self
            .protected
            .iter()
            .map(|project| project.to_path().is_dir());
        let seen = Some((
            tick.clone(),
            parts.indexer.foreign_changes(),
            present.collect(),
        ));
        let reports = reports_stamp(&self.shared);
        if seen != self.seen || reports != self.reports {
            (self.seen, self.last_change) = (seen, Instant::now());
        }
        if self.last_change.elapsed() < ALERT_FOR || self.last_sent.elapsed() > ALERT_FOR {
            self.last_sent = Instant::now();
            self.shared.recorder.send(ToRecorder::Tick(tick.clone()));
            self.shared.upkeep.send(ToUpkeep::Tick(tick.clone()));
            self.shared.loss_alarm.send(tick);
        }

        if reports != self.reports {
            self.reports = reports;
            parts.announce(Event::HistoryChanged);
        }
        Some(Instant::now() + TICK)
    }
}

impl Monitor {
    fn recover_from_sleep(&self) {
        // A disk may have been mounted again, which ends its watches without an event.
        for project in self.protected.iter() {
            self.shared.watcher.forget_beneath(project);
        }
        self.shared.broadcast(Hint::Missed);
        self.shared.searcher.send(ToSearcher::Routine);
    }
}
