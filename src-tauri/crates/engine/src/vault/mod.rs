//! The vault: Backtrail's own store of file contents, snapshots and the restore log, in one SQLite database.
//!
//! It is user data. [`Vault`] reads it. To write, take the [`VaultWriteLock`], open a [`VaultWriter`] with it, and ask
//! that for a [`Transaction`]. `schema.sql` describes the tables.

mod blobs;
mod check;
mod chunk_lists;
mod chunks;
mod copies;
mod database;
mod entries;
mod erase;
mod folders;
mod forgotten;
mod hook_rows;
mod lock;
mod log;
mod migration;
mod moves;
mod open;
mod packs;
mod pending;
mod prune;
mod pruned;
mod rechunking;
mod repair;
mod repositories;
mod restoring;
mod reverted;
mod rows;
mod rules;
mod snapshots;
mod spool;
mod spool_entry;
mod staged;
mod staging;
mod steps;
mod take_in;
mod transaction;
mod unfinished;
mod upgrading;
mod usage;
mod writer;

pub(crate) use blobs::{BlobStore, DAMAGED_COPY};
pub use check::CheckReport;
pub(crate) use check::check;
pub(crate) use copies::{
    KeptTable, add_capture, add_kept_table, add_turn, copies_made, copies_without_rows, drafts_of,
    last_copy_like, mark_copied,
};
pub(crate) use database::{REPAIR, Vault};
pub(crate) use entries::{Files, by_path, files_of, held_blob, is_git_entry, join_by_path};
pub(crate) use erase::{Traces, erase, erase_label};
pub(crate) use folders::Folders;
pub(crate) use forgotten::{ForgottenContents, ForgottenLabels};
pub(crate) use hook_rows::HookRow;
pub(crate) use lock::VaultWriteLock;
pub(crate) use log::{Logged, RestoreRow};
pub(crate) use moves::{relink, take_back_relink};
pub(crate) use pending::{Arrival, Pending, Previous, add_pending};
pub(crate) use prune::{
    bytes_freed_by_removing, contents_in_other_use, drop_snapshot, project_sizes, remove_copy,
    remove_old,
};
pub(crate) use pruned::{
    PrunedVersion, cap_cuts, drop_pruned, merge_pruned, note_cap_cut, note_pruned,
    paths_pruned_before, pruned_within,
};
pub use repair::{IncompleteSnapshot, LostVersions, RepairReport};
pub(crate) use repair::{keep_damaged_entries, kept_by_repairs, repair};
pub(crate) use repositories::{SavedRepositories, repository_folder, state_held, summary_path};
pub(crate) use restoring::RestoreWatch;
pub(crate) use reverted::{gaps, mark_passed_over, mark_reverted, passed_over, reverted_changes};
pub(crate) use rules::{ignored_when_saved, paths_with_same_content, saved_rules};
pub(crate) use snapshots::{SnapshotRow, key_of, number_of};
pub(crate) use spool::{Hold, NewEntry, Spool, SpoolReader};
pub(crate) use staging::{CutBlob, Staging};
pub(crate) use transaction::Transaction;
pub(crate) use upgrading::upgrade_progress;
pub(crate) use writer::{VaultWriter, attend_to_spool, is_spool_unattended, take_in_spool_if_idle};
