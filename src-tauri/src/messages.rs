//! What passes between the app and the page, beyond the engine's own types. The engine's `wire` test reads this file.

use backtrail_engine::{AbsPath, Error, FileSummary, Limits, Match, Preferences, Preview, SnapshotRef, ToolRetention};
use serde::{Deserialize, Serialize};

/// What the window has been asked to show, by a drop, another program or the tray.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Visit {
    /// Of the paths that were last brought. A version is named if the tray declined to restore it unseen.
    History {
        version: Option<SnapshotRef>,
    },
    /// One that the tray would not apply unseen.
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
    VisitWaiting,
    Dragging {
        is_over: bool,
    },
    /// One file's, for the search with this number.
    Matches {
        search: u32,
        matches: Vec<Match>,
    },
}

/// In CSS pixels. A pane with no width follows the window's.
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

/// A plan to prune, without its lists.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Outlook {
    pub limits: Limits,
    pub snapshots: usize,
    pub bytes: u64,
    pub tools: Vec<ToolRetention>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SettingsView {
    pub file: AbsPath,
    pub preferences: Preferences,
    pub starts_at_login: bool,
    /// Closing the window leaves the app in the tray.
    pub has_tray: bool,
}
