use serde::Serialize;

use super::AbsPath;

/// What the engine tells its host while it works and watches.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EngineEvent"))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    Progress(Progress),
    SearchFinished,
    /// Snapshots, stores or problems came or went.
    HistoryChanged,
    /// Files in these projects changed.
    DiskChanged {
        projects: Vec<AbsPath>,
    },
    /// Many files of a protected project went at once. `snapshot` is the checkpoint from just before.
    FilesLost {
        project: AbsPath,
        files: usize,
        snapshot: String,
    },
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Progress {
    pub phase: Phase,
    pub done: usize,
    /// Unknown while searching.
    pub total: Option<usize>,
    pub path: Option<AbsPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    Searching,
    Comparing,
    Saving,
    Writing,
    Checking,
}
