//! The stores one by one, and the places that the user adds by hand.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::History;
use crate::discover;
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Event, Problem};
use crate::settings::{Moves, Settings};
use crate::sources::{self, SOURCES};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct StoreDetail {
    pub kind: String,
    /// The program that writes it.
    pub tool: String,
    pub path: AbsPath,
    pub project: Option<AbsPath>,
    pub snapshots: usize,
    pub bytes: u64,
    /// Among the snapshots that can still be read.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub oldest: Option<Timestamp>,
    #[cfg_attr(test, ts(type = "string | null"))]
    pub newest: Option<Timestamp>,
    /// When its tool deletes snapshots, as a sentence.
    pub lifetime: String,
    /// From when its tool may delete the oldest.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub expires: Option<Timestamp>,
    /// The place that the user added, if that is how it was found.
    pub added_as: Option<AbsPath>,
    pub problems: Vec<Problem>,
}

impl History {
    /// Those that hold anything or were added by hand, by kind.
    pub fn store_details(&self) -> Result<Vec<StoreDetail>> {
        let settings = Settings::load(&self.context).unwrap_or_default();
        let places = settings.stores.iter().map(|written| self.root_path(written));
        let added: Vec<_> = places.map(|place| (discover::stores_at(&place, &Moves::of(&settings)), place)).collect();
        let mut details = Vec::new();
        let stores = self.index.stores()?;
        for summary in self.index.store_summaries()? {
            let store = stores.iter().find(|store| store.path == summary.path);
            let Some((store, source)) = store.zip(sources::by_kind(&summary.kind)) else { continue };
            let (span, problems) = (self.index.span(&store.path)?, self.index.problems_in(&store.path)?);
            let added_as = added.iter().find(|(stores, _)| stores.iter().any(|added| added.path == store.path));
            if summary.snapshots == 0 && problems.is_empty() && added_as.is_none() {
                continue;
            }
            let lifetime = source.lifetime(store, &self.context);
            let lasts = lifetime.days.map(|days| SignedDuration::from_hours(24 * i64::from(days)));
            details.push(StoreDetail {
                tool: source.tool(store),
                kind: summary.kind,
                path: summary.path,
                project: self.index.only_project_in(&store.path)?.or(summary.project),
                snapshots: summary.snapshots,
                bytes: summary.bytes,
                oldest: span.map(|(oldest, _)| oldest),
                newest: span.map(|(_, newest)| newest),
                lifetime: lifetime.rule,
                expires: span.zip(lasts).and_then(|((oldest, _), lasts)| oldest.checked_add(lasts).ok()),
                added_as: added_as.map(|(_, place)| place.clone()),
                problems,
            });
        }
        details.sort_by_key(|detail| SOURCES.iter().position(|source| source.kind() == detail.kind));
        Ok(details)
    }

    pub fn add_store(&self, folder: &Path) -> Result<()> {
        let place = disk::real_path(folder);
        std::fs::read_dir(place.to_path()).map_err(|error| Error::io("read the folder", &place, &error))?;
        let stores = discover::stores_at(&place, &Moves::load(&self.context));
        if stores.is_empty() {
            let message = format!(
                "{place} does not look like a tool's data folder. Choose one that holds file-history (Claude Code), \
                 snapshot or nested-snapshot (OpenCode, Kilo), or User/History (an editor). For a folder of projects, add a root."
            );
            return Err(Error::at(Code::NotFound, &place, message));
        }
        Settings::update(&self.context, |settings| {
            if settings.stores.iter().all(|known| self.root_path(known) != place) {
                settings.stores.push(place.to_string());
            }
            Ok(())
        })?;
        self.refresh_stores(&stores)
    }

    /// Its stores leave the timeline, unless they are in a usual place too. They stay on disk.
    pub fn remove_store(&self, folder: &Path) -> Result<()> {
        let place = disk::real_path(folder);
        Settings::update(&self.context, |settings| {
            match settings.stores.extract_if(.., |known| self.root_path(known) == place).count() {
                0 => Err(Error::at(
                    Code::NotFound,
                    &place,
                    format!("{place} was not added by hand. `backtrail stores` shows which were."),
                )),
                _ => Ok(()),
            }
        })?;
        self.forget_stores_at(&place)?;
        self.announce(Event::HistoryChanged);
        Ok(())
    }

    /// Those that were known only because the user had named this folder.
    pub(super) fn forget_stores_at(&self, place: &AbsPath) -> Result<()> {
        let still_known = self.places().1.stores;
        let stores = discover::stores_at(place, &Moves::load(&self.context));
        stores.iter().filter(|store| !still_known.contains(store)).try_for_each(|store| self.forget_store(&store.path))
    }
}
