//! How long other tools keep their own snapshots.

use serde::Serialize;

use super::limits::cutoff;
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::Filter;
use crate::model::AbsPath;
use crate::sources::{self, SOURCES};

/// A tool that deletes its own snapshots, compared with the number of days for which Backtrail would keep them.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ToolRetention {
    pub kind: String,
    pub title: String,
    /// The tool's own limit. 0 keeps everything.
    pub days: u32,
    /// It would delete sooner than Backtrail.
    pub sooner: bool,
    /// The settings file that would be written.
    pub file: AbsPath,
    /// What takes precedence over that file, so that writing it would change nothing.
    pub overridden_by: Option<String>,
    /// How many of the snapshots that Backtrail knows the tool would delete, given Backtrail's limit.
    pub would_delete: usize,
}

/// The retention of each tool that is in use and deletes its own snapshots.
pub(crate) fn tool_retention(history: &History, days: u32) -> Result<Vec<ToolRetention>> {
    let stores = history.index.store_summaries()?;
    let mut tools = Vec::new();
    for source in SOURCES {
        let Some(expiry) = source.expiry(&history.context) else {
            continue;
        };
        if !expiry.file.to_path().exists()
            && !stores.iter().any(|store| store.kind == source.kind())
        {
            continue;
        }
        let mut would_delete = 0;
        if let Some(cutoff) = cutoff(days, &history.context) {
            let filter = Filter {
                store: Some(source.kind().into()),
                until: Some(cutoff),
                ..Filter::default()
            };
            history
                .index
                .for_each_time(&filter, |_, _, _| would_delete += 1)?;
        }
        tools.push(ToolRetention {
            kind: source.kind().into(),
            title: source.title().into(),
            days: expiry.days,
            sooner: expiry.days > 0 && (days == 0 || expiry.days < days),
            file: expiry.file,
            overridden_by: expiry.overridden_by.map(String::from),
            would_delete,
        });
    }
    Ok(tools)
}

pub(crate) fn set_tool_retention(history: &History, kind: &str, days: u32) -> Result<()> {
    let written =
        sources::by_kind(kind).and_then(|source| source.set_expiry(&history.context, days));
    written.unwrap_or_else(|| {
        Err(Error::new(
            Code::Usage,
            format!("Backtrail cannot set the retention of {kind}."),
        ))
    })
}
