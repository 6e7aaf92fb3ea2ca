//! Describes each store: its size, its span of time, its expiry and its problems.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::History;
use crate::config::{Moves, Settings};
use crate::error::Result;
use crate::index::discover;
use crate::model::{AbsPath, Problem};
use crate::sources::{self, SOURCES};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StoreDetail {
    pub kind: String,
    /// The program that writes it.
    pub tool: String,
    pub path: AbsPath,
    pub project: Option<AbsPath>,
    pub snapshots: usize,
    pub bytes: u64,
    /// The time of the oldest snapshot that can still be read.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub oldest: Option<Timestamp>,
    #[cfg_attr(test, ts(type = "string | null"))]
    pub newest: Option<Timestamp>,
    /// When its tool deletes snapshots, as a sentence.
    pub lifetime: String,
    /// The time from which its tool may delete the oldest snapshot.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub expires: Option<Timestamp>,
    /// The place that the user added, if that is how it was found.
    pub added_as: Option<AbsPath>,
    pub problems: Vec<Problem>,
}

/// The stores that hold anything or were added by hand, ordered by kind.
pub(crate) fn store_details(history: &History) -> Result<Vec<StoreDetail>> {
    let settings = Settings::load(&history.context).unwrap_or_default();
    let places = settings
        .stores
        .iter()
        .map(|written| history.context.real_folder(written));
    let added: Vec<_> = places
        .map(|place| (discover::stores_at(&place, &Moves::of(&settings)), place))
        .collect();
    let mut details = Vec::new();
    let stores = history.index.stores()?;
    for summary in history.index.store_summaries()? {
        let store = stores.iter().find(|store| store.path == summary.path);
        let Some((store, source)) = store.zip(sources::by_kind(&summary.kind)) else {
            continue;
        };
        let span = history.index.span(&store.path)?;
        let problems = history.index.problems_in(&store.path)?;
        let added_as = added
            .iter()
            .find(|(stores, _)| stores.iter().any(|added| added.path == store.path));
        if summary.snapshots == 0 && problems.is_empty() && added_as.is_none() {
            continue;
        }
        let lifetime = source.lifetime(store, &history.context);
        let lasts = lifetime
            .days
            .map(|days| SignedDuration::from_hours(24 * i64::from(days)));
        details.push(StoreDetail {
            tool: source.tool(store),
            kind: summary.kind,
            path: summary.path,
            project: history
                .index
                .only_project_in(&store.path)?
                .or(summary.project),
            snapshots: summary.snapshots,
            bytes: summary.bytes,
            oldest: span.map(|(oldest, _)| oldest),
            newest: span.map(|(_, newest)| newest),
            lifetime: lifetime.rule,
            expires: span
                .zip(lasts)
                .and_then(|((oldest, _), lasts)| oldest.checked_add(lasts).ok()),
            added_as: added_as.map(|(_, place)| place.clone()),
            problems,
        });
    }
    details.sort_by_key(|detail| {
        SOURCES
            .iter()
            .position(|source| source.kind() == detail.kind)
    });
    Ok(details)
}
