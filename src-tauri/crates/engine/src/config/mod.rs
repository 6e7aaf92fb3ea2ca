//! The engine's configuration: its folders, environment and clock, and the user's settings.

mod budget;
mod context;
mod keys;
mod last_limits;
mod moves;
mod own_folders;
mod places;
mod projects;
mod sandbox;
mod settings;

pub(crate) use budget::{project_budget, set_project_budget};
pub use context::Context;
pub(crate) use keys::is_same_key;
pub(crate) use moves::Moves;
pub(crate) use own_folders::{SPOOL_FOLDER, VAULT_FILE};
pub(crate) use places::{is_cache, is_temporary};
pub(crate) use projects::{protected_or_none, protected_projects, protector_of, repository_of};
pub use settings::Preferences;
pub(crate) use settings::{DEFAULT_CAP_BYTES, DEFAULT_RETENTION_DAYS, Move, Settings};
