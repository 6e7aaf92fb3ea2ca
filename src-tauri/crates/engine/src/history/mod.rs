//! Read-only queries: the timeline, a file's versions, and how they compare with the disk. They read the index as it
//! is; the api layer refreshes it first where that is needed.

mod alterations;
mod compare;
mod comparison;
mod contents;
mod coverage;
mod databases;
mod errors;
mod files;
mod grep;
mod guard;
mod notes;
mod pair;
mod past;
mod prompts;
mod reading;
mod recent;
mod recipe;
mod secrets;
mod settings_changes;
mod sightings;
mod stores;
mod timeline;
mod versions;
mod view;

pub(crate) use alterations::{Alteration, alterations_after, alterations_for_prompt};
pub(crate) use compare::{compare_snapshot, refused_entries};
pub use comparison::{ComparedFile, Comparison, Detail, FilePatch, PatchStyle};
pub(crate) use contents::{ContentRef, Contents, Side};
pub(crate) use coverage::{Covered, is_named};
pub(crate) use databases::{
    Flaw, StoredDatabase, captures_in, compare_copies_by_table, compare_tables,
    database_with_its_log, empty_database, ensure_tables, flaw_in_database, is_stored_companion,
    live_database, meant_by, named_with, open_database, stored_database,
};
pub(crate) use errors::{ensure_available, not_in_snapshot};
pub use files::{FileSummary, Lookup};
pub(crate) use files::{Gap, list_files};
pub(crate) use grep::search_versions;
pub use grep::{GrepReport, Match};
pub(crate) use guard::{SaveFilter, WriteGuard};
pub(crate) use notes::note_of;
pub use notes::{Note, NoteLink};
pub(crate) use pair::{Pair, differs_from_disk, disk_side};
pub(crate) use past::{Doubt, FileAtTime, files_at};
pub(crate) use prompts::{PromptChanges, prompt_changes};
pub(crate) use reading::History;
pub(crate) use recent::recent_changes;
pub use recent::{Recent, RecentFile, RecentVersion};
pub(crate) use recipe::{Base, Rebuilder, Recipe, Step, lines_of};
pub(crate) use secrets::{selection_of, withheld_from_agents};
pub(crate) use settings_changes::{is_settings_change, is_settings_subject, settings_subject};
pub use stores::StoreDetail;
pub(crate) use stores::store_details;
pub use timeline::{Activity, Bar, Day, Overview, StoreKind, TimelineRow};
pub(crate) use timeline::{activity_of, overview_of, store_problems, timeline_days, timeline_rows};
pub use versions::Version;
pub(crate) use versions::{key_of_version, versions_of, write_stored};
pub use view::{FileDiff, Pane};
pub(crate) use view::{diff_of_pair, file_diff};
