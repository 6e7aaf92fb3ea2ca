//! A step of a restore, as the two sides that the `steps` table stores.

use rusqlite::Row;
use rusqlite::types::FromSqlError;

use crate::model::{Content, FileStep, GitStep, Hash, RelPath, RowsStep, State, Step};

/// The "before" or "after" columns of a step.
pub(super) enum LoggedSide {
    State(State),
    /// A database, once the edit with this content has been made to it.
    Edited(Content),
}

impl LoggedSide {
    /// Its kind, its mode, and the hash of its blob.
    pub fn columns(self) -> (&'static str, Option<u32>, Option<[u8; 32]>) {
        let (kind, mode, content) = match self {
            Self::State(State::Absent) => ("absent", None, None),
            Self::State(State::Folder { mode }) => ("folder", mode, None),
            Self::State(State::File { content, mode }) => ("file", Some(mode), Some(content)),
            Self::State(State::Link { content }) => ("link", None, Some(content)),
            Self::Edited(content) => ("edited", None, Some(content)),
        };
        (kind, mode, content.map(|content| *content.hash.as_bytes()))
    }

    /// Reads the four columns `kind`, `mode`, `hash` and `size` that start at `first`. If the blob's row is lost, the
    /// content is one that no blob has. That costs only this path, and is reported when its bytes are asked for.
    pub fn read(row: &Row<'_>, first: usize) -> rusqlite::Result<Self> {
        let mode: Option<u32> = row.get(first + 1)?;
        let content = Content {
            hash: Hash::from_bytes(
                row.get::<_, Option<[u8; 32]>>(first + 2)?
                    .unwrap_or_default(),
            ),
            size: row.get::<_, Option<u64>>(first + 3)?.unwrap_or_default(),
        };
        Ok(match row.get_ref(first)?.as_str()? {
            "absent" => Self::State(State::Absent),
            "folder" => Self::State(State::Folder { mode }),
            "file" => Self::State(State::File {
                content,
                mode: mode.unwrap_or(0o600),
            }),
            "link" => Self::State(State::Link { content }),
            "edited" => Self::Edited(content),
            _ => return Err(FromSqlError::InvalidType.into()),
        })
    }
}

/// Before, then after.
pub(super) fn sides_of(step: &Step) -> [LoggedSide; 2] {
    match step {
        Step::File(step) | Step::Git(GitStep { file: step, .. }) => [
            LoggedSide::State(step.before),
            LoggedSide::State(step.after),
        ],
        Step::Rows(step) => {
            let mut sides = [
                LoggedSide::State(step.copy.unwrap_or(State::Absent)),
                LoggedSide::Edited(step.edit),
            ];
            if step.is_reversed {
                sides.reverse();
            }
            sides
        }
    }
}

pub(super) fn step_from(
    path: RelPath,
    before: LoggedSide,
    after: LoggedSide,
    git_name: Option<String>,
) -> rusqlite::Result<Step> {
    use LoggedSide::{Edited, State};
    Ok(match (before, after) {
        (State(before), State(after)) => {
            let file = FileStep {
                path,
                before,
                after,
            };
            match git_name {
                Some(name) => Step::Git(GitStep { file, name }),
                None => Step::File(file),
            }
        }
        (State(copy), Edited(edit)) => Step::Rows(RowsStep {
            path,
            edit,
            is_reversed: false,
            copy: Some(copy),
        }),
        (Edited(edit), State(copy)) => Step::Rows(RowsStep {
            path,
            edit,
            is_reversed: true,
            copy: Some(copy),
        }),
        (Edited(_), Edited(_)) => return Err(FromSqlError::InvalidType.into()),
    })
}
