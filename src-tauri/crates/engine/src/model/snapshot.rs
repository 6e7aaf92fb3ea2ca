use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::fidelity::Provenance;
use super::trigger::Trigger;
use super::unavailability::Unavailability;
use super::{AbsPath, Hash};

/// The kind of store of the snapshots that Backtrail takes itself.
pub(crate) const VAULT_KIND: &str = "vault";

/// The `tool` of the snapshots that were replayed from a transcript.
pub(crate) const REPLAYED_TOOL: &str = "transcript";

/// One tool's snapshots on disk.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Store {
    pub kind: &'static str,
    pub path: AbsPath,
    /// The project that the store lies in, if it belongs to one.
    pub project: Option<AbsPath>,
    /// It was found through the user's own settings or data folders, so the absolute paths in it may be written to. A store
    /// inside a project could have come with a clone, and is not trusted.
    pub trusted: bool,
}

/// One moment in a store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Snapshot {
    pub id: String,
    /// The kind of store.
    pub store: String,
    /// The tool's own name for the snapshot.
    pub native_id: String,
    pub project: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    /// The label as the tool recorded it.
    pub label: Option<String>,
    /// A line for people: the label, or a description where the label is missing or made by a machine.
    pub title: String,
    pub agent: Option<String>,
    pub tool: Option<String>,
    pub session: Option<String>,
    /// It was taken because an edit was about to be made.
    pub before_edit: bool,
    pub files: usize,
    /// Kept in the vault, and never pruned.
    pub pinned: bool,
    pub tags: Vec<String>,
    /// The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
    pub prompt: Option<String>,
    /// A note on where a session stood. Its one entry is the note itself, and not a version of any file.
    pub note: bool,
    /// Why nothing of it can be read.
    pub unavailable: Option<String>,
}

impl Snapshot {
    /// A snapshot with every optional field empty.
    pub(crate) fn new(
        id: String,
        kind: &str,
        native_id: String,
        project: AbsPath,
        time: Timestamp,
    ) -> Self {
        Self {
            id,
            store: kind.into(),
            title: native_id.clone(),
            native_id,
            project,
            time,
            label: None,
            agent: None,
            tool: None,
            session: None,
            before_edit: false,
            files: 0,
            pinned: false,
            tags: Vec::new(),
            prompt: None,
            note: false,
            unavailable: None,
        }
    }

    /// `None` for another tool's snapshot, whose `tool` is whatever that tool recorded.
    pub fn trigger(&self) -> Option<Trigger> {
        Trigger::named(self.tool.as_deref().filter(|_| self.store == VAULT_KIND)?)
    }

    pub(crate) fn is_replayed(&self) -> bool {
        self.tool.as_deref() == Some(REPLAYED_TOOL) && self.store != VAULT_KIND
    }

    /// Changes the label, and the title where it quotes the label.
    pub(crate) fn relabel(&mut self, new: &str) {
        let quoted = self
            .label
            .as_ref()
            .and_then(|label| self.title.rsplit_once(label.as_str()));
        if let Some((before, after)) = quoted {
            self.title = format!("{before}{new}{after}");
        }
        self.label = Some(new.into());
    }
}

/// What one store knows of the changes that an agent made for one prompt. Snapshots are named by their keys.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Turn {
    pub prompt: String,
    /// The prompt's first line.
    pub text: Option<String>,
    pub before: String,
    /// The snapshot from the prompt's end. Whatever differs between `before` and this was changed by the prompt.
    pub after: Option<String>,
    /// Other files that it is known to have changed.
    pub changed: Vec<AbsPath>,
    /// It may have changed more than the store can show.
    pub is_partial: bool,
    /// When the prompt began, if that is later than `before` was taken.
    pub started: Option<Timestamp>,
    /// When it last changed a file, if there is no `after`.
    pub ended: Option<Timestamp>,
}

/// How a caller names a snapshot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SnapshotRef {
    /// Our id or a unique prefix of it, the tool's own id, or `latest`.
    pub id: String,
    /// The current project, which settles a name that several snapshots answer to.
    pub project: AbsPath,
}

impl SnapshotRef {
    pub const LATEST: &str = "latest";

    pub fn new(id: impl Into<String>, project: AbsPath) -> Self {
        Self {
            id: id.into(),
            project,
        }
    }
}

/// A short hash of some facts, for the ids of snapshots, plans and restores. A snapshot's id is made from what its store
/// says of it, never from where the store is, so that it survives a move.
pub(crate) struct Digest(blake3::Hasher);

impl Digest {
    pub fn new(kind: &str, native_id: &str) -> Self {
        let mut id = Self(blake3::Hasher::new());
        id.add(kind).add(native_id);
        id
    }

    pub fn add(&mut self, fact: impl AsRef<[u8]>) -> &mut Self {
        let fact = fact.as_ref();
        self.0
            .update(&(fact.len() as u64).to_le_bytes())
            .update(fact);
        self
    }

    pub fn finish(&self) -> String {
        self.0.finalize().to_hex()[..12].into()
    }
}

/// Which paths a snapshot covers: for those, not being listed means not existing. The vault keeps it as JSON, so the names here are part of its format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Coverage {
    /// Only its own entries.
    Files,
    /// The whole project, less what these gitignore patterns match.
    Tree { skip: Vec<String> },
    /// What git would add from these folders of the project, where "" is all of it: not what the ignore rules or these
    /// patterns match, and no file above the size limit.
    Repositories {
        folders: Vec<String>,
        skip: Vec<String>,
        size_limit: Option<u64>,
    },
    /// What a checkpoint takes from these folders. It left out these paths, among which a folder ends in "/".
    Checkpoint {
        folders: Vec<String>,
        left_out: Vec<String>,
    },
}

impl Coverage {
    pub fn is_whole_checkpoint(&self) -> bool {
        matches!(self, Self::Checkpoint { folders, .. } if *folders == [""])
    }
}

/// One path in a snapshot. One outside the snapshot's project is restored in place only if the snapshot is trusted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub path: AbsPath,
    pub held: EntryState,
    /// When the path had come to hold this content, where the store says. It may be the file's own time, which a move
    /// leaves as it was.
    pub modified: Option<Timestamp>,
    /// Set where the store looked at this very file because it was about to be written. It may be after the
    /// snapshot's own time. In a replayed snapshot it is when the file was last seen so, which may be earlier.
    pub touched: Option<Timestamp>,
    /// `None` for a plain copy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
}

impl Entry {
    pub fn new(path: AbsPath, held: EntryState) -> Self {
        Self {
            path,
            held,
            modified: None,
            touched: None,
            provenance: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum EntryState {
    Present(Stored),
    Absent,
    Unavailable {
        reason: Unavailability,
        size: Option<u64>,
    },
}

/// A copy in a store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub is_link: bool,
    /// Permission bits, where the store records them.
    pub mode: Option<u32>,
    pub size: u64,
    /// Whatever the store's source needs to find the bytes.
    pub locator: String,
    /// Unknown until the bytes are first read, unless the store has it.
    pub hash: Option<Hash>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Present,
    Absent,
    Unavailable,
    /// Not mentioned, which is not the same as absent.
    Unknown,
}

/// Something that was skipped, unreadable or unwatched.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Problem {
    pub kind: ProblemKind,
    pub path: AbsPath,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    Unreadable,
    Damaged,
    /// An entry was left out because its path is not safe to use.
    UnsafePath,
    Unfinished,
    Unwatched,
    /// Takes up room and is not read. It costs no history, so only its store's own details show it.
    Unused,
    HookFailed,
    /// A background job panicked, and was restarted.
    Crashed,
    OverCap,
    /// The cap took history that the limit of days would have kept.
    CutShort,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind, path: &AbsPath, message: impl Into<String>) -> Self {
        Self {
            kind,
            path: path.clone(),
            message: message.into(),
        }
    }

    pub(crate) fn unreadable(path: &AbsPath, error: &std::io::Error) -> Self {
        let message = format!(
            "Cannot be read: {}. {}",
            crate::error::cause(error),
            crate::error::next_step(error)
        );
        Self::new(ProblemKind::Unreadable, path, message)
    }

    pub(crate) fn unsafe_path(record: &AbsPath, path: &str, fault: &str) -> Self {
        Self::new(
            ProblemKind::UnsafePath,
            record,
            format!("The path \"{path}\" {fault}, so it is left out."),
        )
    }
}

/// The kind of a restore. Undo and redo are restores too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Restore,
    Undo,
    Redo,
}

/// "1 file", "1,500 files".
pub(crate) fn count_of(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    format!(
        "{} {noun}{}",
        groups.join(","),
        if count == 1 { "" } else { "s" }
    )
}
