//! Guesses which file a lost blob was, by the lines that it shares with a tracked one.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use gix::ObjectId;
use jiff::Timestamp;

use crate::git::{Commits, Repository, Staged};
use crate::model::AbsPath;

const LARGEST_COMPARED: u64 = 1 << 20;
/// How many files one blob is compared with.
const MOST_COMPARED: usize = 300;

pub(super) struct Namer<'a> {
    commits: &'a Commits,
    /// Oldest first.
    tracked: Vec<(AbsPath, Staged)>,
    lines: HashMap<ObjectId, HashSet<u64>>,
    hasher: RandomState,
}

impl<'a> Namer<'a> {
    pub fn new(repository: &Repository, commits: &'a Commits) -> Self {
        let mut tracked = repository.staged_beneath(&repository.top);
        tracked.sort_by_key(|(_, staged)| staged.time);
        Self {
            commits,
            tracked,
            lines: HashMap::new(),
            hasher: RandomState::new(),
        }
    }

    fn lines_of(&self, id: ObjectId) -> HashSet<u64> {
        let is_small = self
            .commits
            .size_of(id)
            .is_some_and(|size| size <= LARGEST_COMPARED);
        let bytes = is_small
            .then(|| self.commits.blob(id))
            .flatten()
            .unwrap_or_default();
        let lines = bytes
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty());
        lines.map(|line| self.hasher.hash_one(line)).collect()
    }

    /// Whatever dropped the blob wrote its file again, so only the files that were written since are likely.
    pub fn name(&mut self, blob: ObjectId, staged: Timestamp) -> Option<AbsPath> {
        let own = self.lines_of(blob);
        let first = self
            .tracked
            .partition_point(|(_, file)| file.time.as_second() < staged.as_second());
        let mut scores = Vec::new();
        for (path, file) in self.tracked[first..].iter().take(MOST_COMPARED) {
            if !self.lines.contains_key(&file.id) {
                self.lines.insert(file.id, self.lines_of(file.id));
            }
            scores.push((own.intersection(&self.lines[&file.id]).count(), path));
        }
        scores.sort_unstable();
        let (shared, path) = scores.pop()?;
        let is_clear = scores.last().is_none_or(|(next, _)| *next < shared);
        (shared > 0 && 2 * shared >= own.len() && is_clear).then(|| path.clone())
    }
}
