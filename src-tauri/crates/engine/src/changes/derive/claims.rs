//! Who may have changed what: each step, prompt and restore, with the files and the times that it could have touched.

use std::collections::HashMap;

use super::moments::Key;
use crate::index::{Awaits, GitSpan, Link, OpenState};
use crate::model::{AbsPath, ChangeKind, Outcome};

/// A change in the making.
pub(super) struct Claim {
    pub kind: ChangeKind,
    /// The moment that it starts from or, for the person's own change, the one that shows it.
    pub anchor: usize,
    /// `None` describes its files.
    pub title: Option<String>,
    pub agent: Option<String>,
    /// The place of its prompt among the claims.
    pub prompt: Option<usize>,
    /// The agent's id for the call or the prompt.
    pub joins: Option<String>,
    pub started: i64,
    pub ended: Option<i64>,
    /// The last millisecond at which a new record could still belong to it.
    pub reaches: i64,
    pub outcome: Option<Outcome>,
    pub is_complete: bool,
    /// The files that it names were to be saved in a snapshot of their own, and that never came.
    pub lacks_named: bool,
    pub unsaved: Vec<AbsPath>,
    pub awaits: Awaits,
    /// The whole states that it starts from, if there is none after them.
    pub open_states: Vec<OpenState>,
    pub git_spans: Vec<GitSpan>,
    pub links: Vec<Link>,
    /// Another tool's store suggests it. If it turns out to own nothing, it is not listed.
    pub is_tentative: bool,
}

impl Claim {
    pub fn new(kind: ChangeKind, anchor: usize, started: i64) -> Self {
        Self {
            kind,
            anchor,
            title: None,
            agent: None,
            prompt: None,
            joins: None,
            started,
            ended: None,
            reaches: started,
            outcome: None,
            is_complete: true,
            lacks_named: false,
            unsaved: Vec::new(),
            awaits: Awaits::Nothing,
            open_states: Vec::new(),
            git_spans: Vec::new(),
            links: Vec::new(),
            is_tentative: false,
        }
    }

    pub fn end_at(&mut self, time: i64) {
        self.ended = self.ended.max(Some(time));
        self.reaches = self.reaches.max(time);
    }
}

/// Of several claims on one transition, the one of the first rank here wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// An edit or a restore that our own records show from start to end.
    OwnEdit,
    OwnEditWithNoEnd,
    OwnCommand,
    /// A step that an agent's transcript shows from start to end.
    Transcript,
    /// Another tool copied the file just before it was written.
    ToolsEdit,
    OwnCommandWithNoEnd,
    /// An agent's store says that a prompt changed the file.
    PromptsFile,
    /// Another tool's snapshots of the whole tree lie on either side.
    ToolsStep,
    BackgroundCommand,
}

/// A claim on one file that was named.
pub(super) struct FileClaim {
    pub claim: usize,
    pub rank: Rank,
    /// When the file was copied.
    pub from: Key,
    pub reach: Reach,
}

#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// Whatever happened up to `end`, unless it was seen before the tool began to run at `ran_from`.
    Until { end: Key, ran_from: i64 },
    /// The file's next version, unless the copied one was still there at `limit`.
    NextVersion { limit: Key },
    /// The next version, and every other that can have been written by this millisecond.
    WrittenBy(i64),
}

/// A claim on whatever changed in a project for some time.
pub(super) struct Window {
    pub claim: usize,
    pub rank: Rank,
    /// The moment that it starts from, whose record says which files it named.
    pub before: usize,
    pub start: Key,
    pub end: Key,
    pub timing: Timing,
}

/// What is known of when a command ran. It decides whether a file that the command did not name is surely its own.
#[derive(Clone, Copy)]
pub(super) enum Timing {
    /// Another tool's store is taken at its word.
    Trusted,
    /// It ended at the window's end, having run for this many milliseconds if the agent said so.
    Finished { duration: Option<i64> },
    /// It was stopped at this millisecond, and the window ends at the next state after that.
    Stopped(i64),
    /// The hook reports no ends. It most likely ran at once.
    NeverReported,
    /// Its end should have been reported, so it may have been refused, and the person may have taken over.
    Missing,
    /// It ran on while other things happened. Files that it did not name count only if it was seen to finish.
    Background { has_finished: bool },
}

#[derive(Default)]
pub(super) struct Claims {
    pub all: Vec<Claim>,
    pub by_file: HashMap<AbsPath, Vec<FileClaim>>,
    pub windows: Vec<Window>,
}

impl Claims {
    /// Returns its place.
    pub fn add(&mut self, claim: Claim) -> usize {
        self.all.push(claim);
        self.all.len() - 1
    }

    pub fn claim_file(&mut self, path: &AbsPath, claim: FileClaim) {
        self.by_file.entry(path.clone()).or_default().push(claim);
    }
}
