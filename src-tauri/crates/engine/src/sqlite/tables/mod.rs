//! Compares SQLite databases by table and row, and changes one to match another.
//!
//! The *old* side is the version from a snapshot, and the *live* side is the user's database now. Both are read in key
//! order and merged, so memory use does not grow with a table. The changes become an [`Edit`], which holds the affected
//! rows before and after. An edit is tried on a copy first, and only then applied to the live database.

mod apply;
mod builder;
mod compare;
mod database;
mod definition;
mod edit;
mod fault;
mod foreign_keys;
mod from_rows;
mod layout;
mod merge;
mod plan;
mod replay;
mod row;
mod schema;
mod shape;
mod sql;

pub(crate) use apply::apply;
pub(crate) use builder::EditSummary;
pub use builder::{TableAction, TableChange};
pub(crate) use compare::compare;
pub use compare::{
    CellDiff, ColumnDiff, DatabaseDiff, RowDiff, RowStatus, TableDiff, TablePage, TableStatus,
};
pub(crate) use database::WorkingCopy;
pub(crate) use edit::Edit;
pub(crate) use fault::TableError;
pub(crate) use from_rows::FromRows;
pub use plan::TableScope;
pub(crate) use plan::plan_restore;
pub(crate) use replay::{Replay, plan_replay};
