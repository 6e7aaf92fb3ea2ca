//! The product's words, as types.

mod agent_titles;
mod attributes;
mod change;
mod content;
mod event;
mod fact;
mod fidelity;
mod hook_record;
mod next_step;
mod path;
mod reason;
mod ref_change;
mod snapshot;
mod sql;
mod step;
mod target;
mod trigger;
mod unavailability;
mod words;

pub(crate) use agent_titles::{AGENT_TITLES, agent_title};
pub(crate) use attributes::{Attributes, AttributesByPath, StepAttributes};
pub use change::{Change, ChangeKind, ChangedFile, FileChange, FileCounts, Ownership};
pub(crate) use content::{Content, Hash, Hashing, State, hex};
pub(crate) use event::Events;
pub use event::{Event, Phase, Progress};
pub(crate) use fact::{
    Deed, Dropped, Edit, EditForm, Fact, FileFact, Hop, Page, Reach, Shape, Spot, Text, Within,
};
pub(crate) use fidelity::{DROPPED_STASH, Method, Provenance};
pub use fidelity::{Fidelity, Grade};
pub use hook_record::Outcome;
pub(crate) use hook_record::{Ending, HookEvent, HookRecord};
pub use next_step::NextStep;
pub use path::AbsPath;
pub(crate) use path::{RelPath, fold, text_to_bytes};
pub use reason::{Among, Reason, Remark};
pub use ref_change::{RefChange, RefKind};
pub use snapshot::{Action, Presence, Problem, ProblemKind, Snapshot, SnapshotRef};
pub(crate) use snapshot::{
    Coverage, Digest, Entry, EntryState, REPLAYED_TOOL, Store, Stored, Turn, VAULT_KIND, count_of,
};
pub(crate) use sql::{Json, Millis};
pub(crate) use step::{FileStep, GitStep, RowsStep, Step};
pub(crate) use target::Target;
pub use trigger::Trigger;
pub(crate) use unavailability::{NOT_RECORDED, Unavailability, VersionMark};
pub(crate) use words::is_among;
