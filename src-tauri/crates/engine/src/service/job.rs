//! What a job is, and the supervisor that runs one and restarts it if it panics.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::{sleep, sleep_until};

use super::shared::Shared;
use super::status::JobName;
use crate::model::{Problem, ProblemKind};

/// The pause before a restart doubles with each crash, so a job that always crashes costs little.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const CRASH_SHOWN_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// A job is ordinary blocking code. The supervisor does its waiting, and runs each step on tokio's blocking pool.
pub(super) trait Job: Send + 'static {
    type Message: Send + 'static;

    const NAME: JobName;
    /// Completes "The background job that …".
    const PURPOSE: &'static str;
    /// How long to let more messages arrive after the first, and the most to take in one step.
    const BATCH_DELAY: Duration = Duration::ZERO;
    const BATCH_SIZE: usize = 1000;

    /// Also called after a crash, which loses the job's state and the messages of that step.
    fn start(shared: Arc<Shared>) -> Self;

    /// Handles the messages and does whatever is due. Returns when to run again if no message comes first.
    fn step(&mut self, messages: Vec<Self::Message>) -> Option<Instant>;
}

/// Runs a job until the service stops. It never returns while a step is running.
pub(super) async fn supervise<J: Job>(
    shared: Arc<Shared>,
    mut inbox: UnboundedReceiver<J::Message>,
) {
    let mut pause = FIRST_PAUSE;
    let mut last_crash: Option<Instant> = None;
    let mut job: Option<J> = None;
    let mut messages = Vec::new();
    loop {
        let is_crash_old = last_crash
            .take_if(|time| time.elapsed() > CRASH_SHOWN_FOR)
            .is_some();
        let for_step = shared.clone();
        let step = spawn_blocking(move || {
            if is_crash_old {
                for_step
                    .parts
                    .status
                    .set_problems(J::NAME, "crash", Vec::new());
            }
            let mut job = job.unwrap_or_else(|| J::start(for_step));
            let deadline = job.step(messages);
            (job, deadline)
        });
        let outcome = step.await;
        let wait = async {
            match outcome {
                Ok((job, deadline)) => (Some(job), next_batch::<J>(&mut inbox, deadline).await),
                Err(crash) => {
                    let is_repeat =
                        last_crash.is_some_and(|time| time.elapsed() < LONGEST_PAUSE * 2);
                    pause = if is_repeat {
                        LONGEST_PAUSE.min(pause * 2)
                    } else {
                        FIRST_PAUSE
                    };
                    last_crash = Some(Instant::now());
                    let shared = shared.clone();
                    // Reporting calls the host's listener, which may be what panicked.
                    let _ = spawn_blocking(move || report_crash::<J>(&shared, crash)).await;
                    sleep(pause).await;
                    (None, Vec::new())
                }
            }
        };
        let mut stop = shared.stop.subscribe();
        (job, messages) = tokio::select! {
            biased;
            _ = stop.wait_for(|is_stopping| *is_stopping) => return,
            next = wait => next,
        };
    }
}

/// Waits for messages. Returns none if the deadline comes first.
async fn next_batch<J: Job>(
    inbox: &mut UnboundedReceiver<J::Message>,
    deadline: Option<Instant>,
) -> Vec<J::Message> {
    let timer = async {
        match deadline {
            Some(deadline) => sleep_until(deadline.into()).await,
            None => std::future::pending().await,
        }
    };
    tokio::pin!(timer);
    let first = tokio::select! {
        biased;
        Some(first) = inbox.recv() => first,
        () = &mut timer => return Vec::new(),
    };
    if !J::BATCH_DELAY.is_zero() {
        let _ = tokio::time::timeout(J::BATCH_DELAY, timer).await;
    }
    let rest = std::iter::from_fn(|| inbox.try_recv().ok());
    std::iter::once(first)
        .chain(rest)
        .take(J::BATCH_SIZE)
        .collect()
}

fn report_crash<J: Job>(shared: &Shared, crash: JoinError) {
    let panic = crash.try_into_panic().ok();
    let cause = panic.as_ref().and_then(|panic| {
        panic
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| panic.downcast_ref::<String>().map(String::as_str))
    });
    let context = shared.parts.context();
    let when = context
        .time_zone
        .to_datetime(context.now())
        .strftime("%Y-%m-%d %H:%M");
    let message = format!(
        "The background job that {} crashed at {when} ({}), and was restarted. Please report this.",
        J::PURPOSE,
        cause.unwrap_or("no cause was given"),
    );
    let problem = Problem::new(ProblemKind::Crashed, &context.data_dir, message);
    shared
        .parts
        .status
        .set_problems(J::NAME, "crash", vec![problem]);
}
