//! What passes between the app and the page, beyond the engine's own types. The engine's `wire` test reads this file.

use backtrail_engine::{
    AbsPath, Error, FileSummary, Limits, Match, Preferences, Preview, PrunePlan, SnapshotRef,
    ToolRetention,
};
use serde::{Deserialize, Serialize};

/// What the window has been asked to show, by a drop, another program or the tray.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum OpenRequest {
    /// The history of the paths that the user last dropped or opened. `version` is set if the tray did not restore it
    /// because the file had changed.
    History {
        version: Option<SnapshotRef>,
        /// The id of a change whose review is to open instead.
        change: Option<String>,
    },
    /// A plan from the tray that needs review.
    Plan {
        preview: Box<Preview>,
    },
    Failure {
        failure: Error,
    },
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum AppEvent {
    OpenRequestWaiting,
    Dragging {
        is_over: bool,
    },
    /// The matches in one file, for the search with this number.
    Matches {
        search: u32,
        matches: Vec<Match>,
    },
}

/// The sizes of the window and its panes, in CSS pixels. A pane with no width follows the window's width.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Geometry {
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub maximized: bool,
    pub sidebar: Option<f64>,
    pub list: Option<f64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FilePage {
    pub total: usize,
    pub files: Vec<FileSummary>,
}

impl FilePage {
    pub fn first(mut files: Vec<FileSummary>, limit: usize) -> Self {
        let total = files.len();
        files.truncate(limit);
        Self { total, files }
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CheckpointDetails {
    pub label: Option<String>,
    pub tags: Vec<String>,
    /// Relative to the project. An empty list means the whole project.
    pub paths: Vec<String>,
}

/// What some retention limits would remove: the totals of a prune plan, without its lists.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outlook {
    pub limits: Limits,
    /// What applying them removes from the vault, and how many snapshots there are past them and kept anyway.
    pub snapshots: usize,
    pub bytes: u64,
    pub spared: usize,
    /// What other tools' stores would lose, each only if it is ticked.
    pub other_snapshots: usize,
    pub other_bytes: u64,
    pub tools: Vec<ToolRetention>,
}

impl Outlook {
    pub fn of(plan: &PrunePlan, tools: Vec<ToolRetention>) -> Self {
        let own = || plan.stores.iter().filter(|store| store.own);
        let snapshots = own().map(|store| store.remove.len()).sum();
        let bytes = own().map(|store| store.bytes).sum();
        Self {
            limits: plan.limits,
            snapshots,
            bytes,
            spared: own().map(|store| store.spared.len()).sum(),
            other_snapshots: plan.snapshots - snapshots,
            other_bytes: plan.bytes.saturating_sub(bytes),
            tools,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SettingsView {
    pub file: AbsPath,
    pub preferences: Preferences,
    pub starts_at_login: bool,
    /// Closing the window leaves the app in the tray.
    pub has_tray: bool,
    /// Null if the `backtrail` command is not installed for a terminal.
    pub command: Option<backtrail_engine::CommandPlace>,
}
