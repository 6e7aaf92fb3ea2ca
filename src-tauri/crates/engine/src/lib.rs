//! Finds the snapshots that other tools have left on a machine, compares them with the disk, and restores them
//! without losing what is there now. [`Engine`] is the one way in; `docs/architecture.md` explains the layers.

#![forbid(unsafe_code)]

// From the top layer to the bottom. A module imports only from those below it.
mod api;

mod service;

mod agents;

mod retention;

mod external_tools;

mod restore;

mod save;

mod changes;

mod replay;

mod history;

mod index;

mod sources;

mod vault;

mod sqlite;

mod git;

mod config;

mod disk;

mod shell;

mod text;

mod error;

mod model;

#[cfg(test)]
extern crate self as backtrail_engine;
#[cfg(test)]
mod tests;

// Whatever a layer marks `pub` is part of the engine's interface.
pub use agents::*;
pub use api::*;
pub use changes::*;
pub use config::*;
pub use error::*;
pub use external_tools::*;
pub use history::*;
pub use index::*;
pub use model::*;
pub use restore::*;
pub use retention::*;
pub use save::*;
pub use service::*;
pub use sqlite::*;
pub use text::*;
pub use vault::*;
