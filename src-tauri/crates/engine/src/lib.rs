//! Finds the snapshots that other tools have left on a machine, compares them with the disk, and restores them
//! without losing what is there now. [`Engine`] is the one way in; `docs/architecture.md` explains the layers.

// From the top layer to the bottom. A module imports only from those below it.
mod engine;

mod record;
mod watch;

mod protect;

mod forget;
mod hooks;
mod keeping;
mod outside;
mod pins;
mod restore;
mod retention;

mod capture;
mod history;

mod diff;
mod index;
mod tables;

mod discover;

mod sources;

mod vault;

mod git;
mod sqlite;

mod disk;
mod settings;

mod shell;
mod text;

mod context;
mod error;
mod model;

#[cfg(test)]
extern crate self as backtrail_engine;
#[cfg(test)]
mod tests;

pub use capture::{CheckpointReport, CheckpointRequest};
pub use context::Context;
pub use diff::{Hunk, Status};
pub use engine::Engine;
pub use error::{Code, Error, Result};
pub use forget::{ForgetPlan, LabelPlan};
pub use history::{
    Activity, Bar, Change, Comparison, Day, Detail, FileDiff, FilePatch, FileSummary, GrepReport, Lookup, Loss, Match,
    Note, NoteLink, Overview, Pane, PatchStyle, Recent, RecentFile, RecentVersion, Root, RootOrigin, StoreDetail,
    StoreKind, TimelineRow, Version,
};
pub use hooks::{Agent, HookPlan, HookStatus};
pub use index::{Filter, ProjectSummary, StoreSummary};
pub use model::{
    AbsPath, Action, Event, Phase, Presence, Problem, ProblemKind, Progress, Remark, Snapshot, SnapshotRef,
};
pub use pins::PinReport;
pub use protect::{ProtectReport, Protection};
pub use record::Recorder;
pub use restore::{
    Basis, Choice, Conflict, DatabaseRequest, Destination, FileOrigin, HunkRequest, LoggedRestore, Plan, PlanPatch,
    Preview, Report, Request, RestoreRequest, RevertRequest, TimeRequest, UndoState,
};
pub use retention::{Limits, PrunePlan, PruneReport, StorePrune, ToolRetention, VaultUse, Verdict};
pub use settings::Preferences;
pub use tables::{
    CellDiff, ColumnDiff, DatabaseDiff, RowDiff, RowStatus, TableAction, TableChange, TableDiff, TablePage, TableScope,
    TableStatus,
};
pub use vault::CheckReport;
pub use watch::Watch;
