//! The errors of comparing and restoring tables, before the path of the database is added.

use std::io;

use crate::error::{Code, Error};
use crate::model::AbsPath;
use crate::model::NextStep;
use crate::sqlite::live::failure;

#[derive(Debug, thiserror::Error)]
pub(crate) enum TableError {
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it changed after the plan was made")]
    Changed,
    /// Completes "Cannot restore …:", and ends with the next step.
    #[error("{0}")]
    Refused(String),
    /// As `Refused`, with a next step that the host words.
    #[error("{0}")]
    RefusedUntil(String, NextStep),
}

pub(super) type Result<T, E = TableError> = std::result::Result<T, E>;

impl TableError {
    /// Turns this into the engine's error about the database at `path`.
    pub fn at(self, path: &AbsPath) -> Error {
        match self {
            Self::Sql(error) => failure(path, &error),
            Self::Io(error) => Error::io("make a working copy of", path, &error),
            Self::Changed => {
                let message = format!(
                    "Rows of {path} changed after the plan was made. Look at the new plan, then try again."
                );
                Error::at(Code::Changed, path, message)
            }
            Self::RefusedUntil(why, step) => Self::Refused(why).at(path).then(step),
            Self::Refused(why) => Error::at(
                Code::Refused,
                path,
                format!("Cannot restore {path}: {why}."),
            ),
        }
    }
}
