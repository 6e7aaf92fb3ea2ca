//! A SQLite cache of what every store holds. Deleting it loses nothing. [`Index`] answers queries, and [`Indexer`]
//! keeps it up to date.

mod change_rows;
mod changes;
mod database;
pub(crate) mod discover;
mod entries;
mod facts;
mod filter;
mod indexer;
mod ledger;
mod names;
mod projects;
mod roots;
mod rows;
mod snapshots;
mod sql;
mod store_view;
mod stores;
mod stretch;
mod suspects;
mod writing;

pub(crate) use change_rows::{Awaits, ChangeRow, GitSpan, Held, Link, OpenState, VersionRef};
pub use changes::ChangeFilter;
pub(crate) use database::Index;
pub(crate) use entries::IndexedFile;
pub(crate) use facts::{IndexedFact, Sighting};
pub use filter::Filter;
pub(crate) use indexer::Indexer;
pub(crate) use ledger::{Holder, Ledger, Run, Scope};
pub(crate) use projects::{is_project, project_of, repository_or_project_of};
pub(crate) use roots::known_places;
pub use roots::{Root, RootOrigin};
pub(crate) use rows::{EntryKey, IndexedEntry, IndexedSnapshot};
pub(crate) use snapshots::IndexedTurn;
pub use snapshots::ProjectSummary;
pub use stores::StoreSummary;
pub(crate) use stretch::{Stretch, StretchRun, StretchTurn};
pub(crate) use suspects::Suspect;
pub(crate) use writing::facts::replayed_key;
