//! A person's SQLite database and its `-wal`, `-shm` and `-journal`, as one thing.

mod companions;
mod copy;

pub(crate) use companions::{database_named_by, is_companion, is_database};
pub(crate) use copy::{CopyFailure, consistent_copy};
