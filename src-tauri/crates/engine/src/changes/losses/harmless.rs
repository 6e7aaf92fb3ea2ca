//! Remembers which changes lost nothing. Finding that out can mean reading every file of a switch of branch, and the
//! window asks for the losses whenever a file is saved.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use crate::index::Suspect;

/// A change is judged again after this, since the stash or the branch that held its files may have been dropped.
const TRUSTED_FOR: SignedDuration = SignedDuration::from_mins(5);

/// By a change's id, how many links it had, and when it was judged.
#[derive(Default)]
pub(crate) struct Harmless(Mutex<HashMap<String, (usize, Timestamp)>>);

impl Harmless {
    /// Drops the suspects that have lately been found harmless, and have not grown since.
    pub(super) fn acquit(&self, suspects: &mut Vec<Suspect>, now: Timestamp) {
        let mut known = self.0.lock();
        known.retain(|_, (_, judged)| now.duration_since(*judged).abs() < TRUSTED_FOR);
        suspects.retain(|suspect| {
            suspect.is_open
                || known
                    .get(&suspect.id)
                    .is_none_or(|(links, _)| *links != suspect.links)
        });
    }

    pub(super) fn note(&self, id: &str, links: usize, now: Timestamp) {
        self.0.lock().insert(id.into(), (links, now));
    }
}
