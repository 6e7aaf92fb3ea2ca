//! The rows of the `changes` and `change_links` tables, as Rust values.

use serde::{Deserialize, Serialize};

use crate::model::{AbsPath, Change, Ownership};

/// A change as the index keeps it. Its `files`, `counts` and `undone` are worked out when it is asked for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ChangeRow {
    pub change: Change,
    pub session: Option<String>,
    /// The agent's id for its call or prompt, by which later records refer to it.
    pub joins: Option<String>,
    /// The first and the last millisecond of the snapshots that it was derived from.
    pub span: [i64; 2],
    pub awaits: Awaits,
    /// The whole snapshots that a step started from, if it ends at the disk.
    pub open_states: Vec<OpenState>,
    /// The checkpoints between which a step may have changed a repository.
    pub git_spans: Vec<GitSpan>,
    /// Its title only describes its files, and so changes with them.
    pub is_described: bool,
    pub links: Vec<Link>,
    pub steps: Vec<ChangeRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenState {
    /// The index's number for the snapshot.
    pub snapshot: i64,
    /// The hook reports the ends of steps, so this one is still running, or was refused or interrupted.
    pub is_end_due: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct GitSpan {
    /// The vault's number for the checkpoint.
    pub before: i64,
    /// `None` is the disk.
    pub after: Option<i64>,
    /// The person had no time to use git, or else the command names git itself.
    pub is_certain: bool,
}

/// Which future snapshots of its project could still alter a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Awaits {
    Nothing = 0,
    WholeState = 1,
    AnySnapshot = 2,
}

/// One file going from one version to the next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub path: AbsPath,
    pub before: VersionRef,
    pub after: VersionRef,
    /// When the later version was first seen, as a millisecond and a number that orders equal ones.
    pub seen: [i64; 2],
    /// The same for the earlier version. It equals the `seen` of the link before, if nothing came between them.
    pub follows: [i64; 2],
    /// The last millisecond at which the earlier version was seen.
    pub last_before: i64,
    /// The step named the file, as an edit always does.
    pub is_named: bool,
    /// Set on the new path's link. The old path has a link of its own, as a deletion.
    pub renamed_from: Option<AbsPath>,
    pub ownership: Ownership,
    /// An undo includes it unless told otherwise.
    pub is_ticked: bool,
}

impl Link {
    /// Whether it deletes or empties its file.
    pub fn is_removal(&self) -> bool {
        self.after.held == Held::Absent
            || (self.after.held.size() == Some(0) && self.before.held != Held::Absent)
    }
}

/// Where to find one version of a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct VersionRef {
    /// The index's number for the snapshot that shows it.
    pub snapshot: i64,
    pub held: Held,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Held {
    Absent,
    Unavailable,
    /// The snapshot's entry has it. `hash` is in hexadecimal, where it is known.
    Stored {
        size: u64,
        hash: Option<String>,
    },
    /// A restore wrote it, so the vault has it although no snapshot may.
    Restored {
        size: u64,
        hash: String,
        mode: Option<u32>,
        is_link: bool,
    },
    /// No store has seen the file since, so only the disk can say. The size is known once that has been looked at.
    OnDisk {
        size: Option<u64>,
    },
}

impl Held {
    pub fn is_on_disk(&self) -> bool {
        matches!(self, Self::OnDisk { .. })
    }

    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Stored { size, .. } | Self::Restored { size, .. } => Some(*size),
            Self::OnDisk { size } => *size,
            Self::Absent | Self::Unavailable => None,
        }
    }

    pub fn hash(&self) -> Option<&str> {
        match self {
            Self::Stored { hash, .. } => hash.as_deref(),
            Self::Restored { hash, .. } => Some(hash),
            Self::Absent | Self::Unavailable | Self::OnDisk { .. } => None,
        }
    }
}
