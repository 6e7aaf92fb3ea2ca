//! Reading and writing files without following links: folder trees, staged writes, and our own private files.

mod cloud;
mod database_lock;
mod own_files;
mod platform;
mod project;
mod search;
mod since;
mod size;
mod small_files;
mod stat;
mod tree;
mod write;
mod writers;

pub(crate) use cloud::is_online_only;
pub(crate) use database_lock::{COMPANIONS, DatabaseLock};
pub(crate) use own_files::{ReadOnlyFile, create_private, open_private, save_json, sync_folder_of};
#[cfg(all(test, windows))]
pub(crate) use platform::HELD_UNTIL_RETRY;
pub(crate) use platform::{
    allow_many_open_files, create_private_folder, is_shared_with_host, remove_tree, sync_file,
    user_id,
};
pub(crate) use project::{
    in_real_folder, is_home_or_above, is_project, is_short_name, real_path, spellings,
};
pub(crate) use search::{is_unsearched, unsearched_places};
pub(crate) use since::{Since, arrival, last_disturbed, since, stat_of};
pub(crate) use size::size_in_words;
pub(crate) use small_files::{read_small_file, read_text, read_text_file};
pub(crate) use stat::{Kind, Stat, is_missing, is_racy, is_racy_at};
pub(crate) use tree::{HashCache, OnDisk, Tree};
#[cfg(test)]
pub(crate) use write::Faults;
pub(crate) use write::{Staged, Writer, is_temporary};
pub(crate) use writers::{is_open_to_write, is_write_locked, may_change_unseen};
