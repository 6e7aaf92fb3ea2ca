//! Git's own rules, by way of gix: its settings, what it ignores, and how it converts files. It never runs git.

mod checkout;
mod commit_files;
mod commits;
mod config;
mod ignore;
mod lost;
mod repository;
mod selection;
mod state;

pub(crate) use checkout::{
    Attributes, CheckoutRules, Conversion, LineEnding, converts_line_endings,
};
pub(crate) use commits::{Commits, blob_id};
pub(crate) use config::read_config_file;
pub(crate) use ignore::{IgnoreRules, Patterns};
pub(crate) use lost::Searched;
pub(crate) use repository::{Repository, Staged, tracked_files};
pub(crate) use selection::{
    Inclusion, OWN_RULES, SavedRules, Selection, SelectionRules, can_be_made_again, is_dependency,
    is_named_like_dependency, own_patterns,
};
pub(crate) use state::{
    GitFile, Image, Listing, LogLine, Objects, Outline, Part, STASH, Summary, differences,
    has_lost_objects, ids_in_pack, is_object, list_objects, loose_file, loose_id, pointer_target,
    short_name, split_worktree, unpushed,
};
