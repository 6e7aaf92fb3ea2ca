//! What a git directory holds: its files, its refs and its objects. Nothing here writes to one.

mod image;
mod layout;
mod objects;
mod outline;
mod unpushed;

pub(crate) use image::{GitFile, Image, LogLine, STASH};
pub(crate) use layout::{
    Listing, Part, has_lost_objects, is_object, list_objects, loose_id, pointer_target,
    split_worktree,
};
pub(crate) use objects::{Objects, ids_in_pack};
pub(crate) use outline::{Outline, Summary, differences, short_name};
pub(crate) use unpushed::{loose_file, unpushed};
