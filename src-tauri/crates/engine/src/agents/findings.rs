//! What a hook has found out so far. The thread that waits for it answers from this if the saving takes too long.

use std::time::Duration;

use parking_lot::Mutex;

use super::question::Question;

/// A slow disk saves at least this much in a second.
const BYTES_PER_SECOND: u64 = 10 << 20;
const FILES_PER_SECOND: u64 = 500;

#[derive(Default)]
pub(crate) struct Findings(Mutex<Found>);

#[derive(Default)]
struct Found {
    question: Option<Question>,
    question_if_late: Option<Question>,
    extra_time: Duration,
}

impl Findings {
    pub fn ask(&self, question: Question) {
        self.0.lock().question = Some(question);
    }

    /// The command removes so much that the person must be asked if it is not saved in time.
    pub fn ask_if_late(&self, question: Question) {
        self.0.lock().question_if_late = Some(question);
    }

    pub fn question(&self, is_late: bool) -> Option<Question> {
        let found = self.0.lock();
        let if_late = found.question_if_late.as_ref().filter(|_| is_late);
        found.question.as_ref().or(if_late).cloned()
    }

    /// Gives the hook the time to save this much, on top of a project's ordinary files.
    pub fn allow_for(&self, files: usize, bytes: u64) {
        let seconds = bytes / BYTES_PER_SECOND + files as u64 / FILES_PER_SECOND;
        self.0.lock().extra_time += Duration::from_secs(seconds);
    }

    pub fn extra_time(&self) -> Duration {
        self.0.lock().extra_time
    }
}
