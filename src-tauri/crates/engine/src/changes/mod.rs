//! Changes: who did what, derived from the snapshots of all stores and kept in the index. `derive` works them out, and
//! the rest of this layer only reads.

mod at_disk;
mod authors;
mod derive;
mod files;
mod list;
mod losses;
mod lost;
mod refs;
mod renames;
mod review;
mod sides;
mod undone;
mod versions;

pub(crate) use authors::name_versions;
pub(crate) use derive::refresh;
pub use list::{ChangeDay, ChangeGroup};
pub(crate) use list::{Loaded, change_days, list_changes, load_change, load_page};
pub(crate) use losses::{
    Harmless, LOSS_REMEMBERED_FOR, Wanted, drop_moved, looks_lost, losses, recorded_losses,
};
pub use losses::{Loss, quoted_command};
pub use lost::LostGroup;
pub(crate) use lost::{lost_files, lost_groups};
pub(crate) use refs::{GitEdit, logged_images, pointer_change};
pub(crate) use renames::was_renamed;
pub use review::{LineCounts, Review, ReviewedFile, Since};
pub(crate) use review::{
    change_diff, change_patches, change_tables, count_lines, not_in_change, review_of,
};
pub(crate) use sides::{FileSides, sides_of_file};
pub(crate) use undone::part_of;
pub(crate) use versions::Versions;
