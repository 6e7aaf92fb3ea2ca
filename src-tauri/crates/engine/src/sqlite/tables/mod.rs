//! Comparing SQLite databases by table and row, and changing one to match another.
//!
//! Both sides are read in the order of their keys and merged, so memory does not grow with a table. What is to change
//! becomes an [`Edit`], which holds the rows before and after. It is tried on a copy, and only then on the database.

mod apply;
mod compare;
mod database;
mod definition;
mod edit;
mod foreign_keys;
mod from_rows;
mod layout;
mod merge;
mod plan;
mod row;
mod schema;
mod shape;

use std::io;

pub(crate) use apply::apply;
pub(crate) use compare::compare;
pub use compare::{CellDiff, ColumnDiff, DatabaseDiff, RowDiff, RowStatus, TableDiff, TablePage, TableStatus};
pub(crate) use database::Database;
pub(crate) use edit::Edit;
pub(crate) use from_rows::FromRows;
pub(crate) use plan::{Planned, plan_again, plan_restore};
pub use plan::{TableAction, TableChange, TableScope};

use crate::error::{Code, Error};
use crate::model::AbsPath;
use crate::sqlite;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it changed after the plan was made")]
    Changed,
    /// Completes "Cannot restore …:", and ends with the next step.
    #[error("{0}")]
    Refused(String),
}

type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub fn at(self, path: &AbsPath) -> Error {
        match self {
            Self::Sql(error) => sqlite::failure(path, &error),
            Self::Io(error) => Error::io("make a working copy of", path, &error),
            Self::Changed => {
                let message =
                    format!("Rows of {path} changed after the plan was made. Look at the new plan, then try again.");
                Error::at(Code::Changed, path, message)
            }
            Self::Refused(why) => Error::at(Code::Refused, path, format!("Cannot restore {path}: {why}.")),
        }
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
