//! What a checkpoint is asked to save, and how.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use crate::model::{AbsPath, HookEvent, HookRecord, Trigger};

#[derive(Debug, Clone)]
pub struct CheckpointRequest {
    pub project: AbsPath,
    /// Files and folders, taken even if they are ignored. Empty means the whole project.
    pub paths: Vec<PathBuf>,
    /// SQLite databases to take as well, each as one consistent copy and whatever its size.
    pub databases: Vec<PathBuf>,
    /// The tables of those databases that a restore takes by default. Empty means all.
    pub tables: Vec<String>,
    pub label: Option<String>,
    pub tags: Vec<String>,
    /// A larger file is recorded as unavailable. With no limit, a whole project's large files count against its budget.
    pub max_bytes: Option<u64>,
    /// The program that asks, if it is not Backtrail itself.
    pub agent: Option<String>,
}

impl CheckpointRequest {
    pub fn new(project: AbsPath) -> Self {
        Self {
            project,
            paths: Vec::new(),
            databases: Vec::new(),
            tables: Vec::new(),
            label: None,
            tags: Vec::new(),
            max_bytes: None,
            agent: None,
        }
    }
}

/// The files that a command names. They are saved whatever the budget says.
#[derive(Default)]
pub(crate) struct NamedFiles {
    /// Each with whether the command only takes its name away, and nothing in the command may write to it.
    pub files: BTreeMap<AbsPath, bool>,
    /// The folders outside the project that it removes or changes. Only their modes are saved.
    pub folders: BTreeSet<AbsPath>,
    /// The command is meant to leave no copy of these.
    pub shredded: BTreeSet<AbsPath>,
    /// The files and folders that are too much to save, each with the reason.
    pub unsaved: BTreeMap<AbsPath, &'static str>,
}

/// How a checkpoint behaves. There is one constructor for each kind of caller.
pub(crate) struct CheckpointOptions<'a> {
    pub trigger: Trigger,
    /// `None` describes what has changed since the last checkpoint.
    pub title: Option<String>,
    pub session: Option<String>,
    /// Somebody named these paths and is waiting for the answer, so a path that cannot be saved is an error. Otherwise
    /// such a path is passed over, and one that does not exist is recorded as absent.
    pub is_strict: bool,
    /// An agent is about to act on these files.
    pub is_before_action: bool,
    /// A snapshot is added even if nothing has changed. It records that the disk was still in that state, which keeps
    /// that state from being pruned.
    pub is_always_recorded: bool,
    /// With more than this to read, the checkpoint is refused.
    pub max_total_bytes: u64,
    /// Files that change too often to be read each time. They keep the entries that they had.
    pub deferred: Option<&'a HashSet<AbsPath>>,
    /// What the hook that asks for it saw.
    pub hook: Option<HookRecord>,
    /// For the end of a step, the id of the snapshot from before it. That one names the step, so this one repeats its
    /// label and targets only if something has changed since.
    pub step_start: Option<String>,
    /// What the command that is about to run names.
    pub named: Option<&'a NamedFiles>,
    /// Told how many ignored, large or named files there are to save, and their bytes, before any is read.
    pub will_read: Option<&'a (dyn Fn(usize, u64) + Sync)>,
}

impl<'a> CheckpointOptions<'a> {
    /// For the checkpoint that is taken in the background after a hook ran out of time.
    pub fn catch_up(max_total_bytes: u64) -> Self {
        Self {
            trigger: Trigger::Recorder,
            title: None,
            session: None,
            is_strict: false,
            is_before_action: false,
            is_always_recorded: false,
            max_total_bytes,
            deferred: None,
            hook: None,
            step_start: None,
            named: None,
            will_read: None,
        }
    }

    pub fn recorder(deferred: &'a HashSet<AbsPath>) -> Self {
        Self {
            deferred: Some(deferred),
            ..Self::catch_up(u64::MAX)
        }
    }

    pub fn manual(request: &CheckpointRequest) -> Self {
        Self {
            trigger: Trigger::Manual,
            title: Some(request.label.clone().unwrap_or_else(|| "Checkpoint".into())),
            is_strict: true,
            is_always_recorded: true,
            ..Self::catch_up(u64::MAX)
        }
    }

    pub fn hook(
        trigger: Trigger,
        title: String,
        session: Option<String>,
        record: HookRecord,
        max_total_bytes: u64,
    ) -> Self {
        Self {
            trigger,
            title: Some(title),
            session,
            is_before_action: matches!(record.event, HookEvent::Prompt | HookEvent::BeforeTool),
            hook: Some(record),
            is_always_recorded: true,
            ..Self::catch_up(max_total_bytes)
        }
    }
}
