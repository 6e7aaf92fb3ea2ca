//! SQLite databases that belong to the user or to another tool. A database and its `-wal`, `-shm` and `-journal`, which
//! are called its companions, count as one thing.

mod companions;
mod copy;
mod files;
mod live;
pub(crate) mod tables;
mod temporary;
mod unlocked;

pub(crate) use crate::disk::COMPANIONS;
pub(crate) use companions::{could_be_encrypted, database_named_by, is_companion, is_database};
pub(crate) use copy::{CopyFailure, consistent_copy};
pub(crate) use files::{
    HEADER, Header, SMALLEST_PAGE, cursor, differ_only_in_stamps, is_being_written, is_damage,
    is_lock, open_foreign, open_foreign_to_write, parts, scrub, size, use_wal,
};
pub(crate) use live::{Live, failure};
pub use tables::{
    CellDiff, ColumnDiff, DatabaseDiff, RowDiff, RowStatus, TableAction, TableChange, TableDiff,
    TablePage, TableScope, TableStatus,
};
pub(crate) use temporary::TempDatabase;
