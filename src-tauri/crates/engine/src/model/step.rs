//! The steps of a restore. A plan is a list of them, and the restore log stores them.

use super::content::{Content, State};
use super::path::RelPath;

/// One change that a restore makes. Its path is relative to the plan's anchor folder.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    File(FileStep),
    Rows(RowsStep),
}

/// Creates, replaces or removes a file, link or folder, or changes a folder's mode.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FileStep {
    pub path: RelPath,
    pub before: State,
    pub after: State,
}

/// Changes a database's rows or schema through SQLite, so it works while another program has the database open.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RowsStep {
    pub path: RelPath,
    /// The blob that lists the rows before and after. `sqlite/tables/edit.rs` describes it.
    pub edit: Content,
    /// The edit is to be taken back, not made. Planning turns such a step into a new edit, so none is ever applied.
    pub is_reversed: bool,
    /// A copy of the whole database from before the edit. It is taken only when the plan is applied.
    pub copy: Option<State>,
}

impl Step {
    pub fn path(&self) -> &RelPath {
        match self {
            Self::File(FileStep { path, .. }) | Self::Rows(RowsStep { path, .. }) => path,
        }
    }

    pub fn with_path(self, path: RelPath) -> Self {
        match self {
            Self::File(step) => Self::File(FileStep { path, ..step }),
            Self::Rows(step) => Self::Rows(RowsStep { path, ..step }),
        }
    }

    /// The step that undoes this one.
    pub fn reversed(&self) -> Self {
        match self.clone() {
            Self::File(step) => Self::File(FileStep {
                before: step.after,
                after: step.before,
                ..step
            }),
            Self::Rows(step) => Self::Rows(RowsStep {
                is_reversed: !step.is_reversed,
                ..step
            }),
        }
    }

    pub fn as_file(&self) -> Option<&FileStep> {
        match self {
            Self::File(step) => Some(step),
            Self::Rows(_) => None,
        }
    }
}

impl FileStep {
    /// The mode that it gives a folder which is there already.
    pub fn new_folder_mode(&self) -> Option<u32> {
        match (self.before, self.after) {
            (State::Folder { mode: old }, State::Folder { mode }) if mode != old => mode,
            _ => None,
        }
    }

    /// An idle step changes nothing. It exists so that its path is saved and checked along with the rest of the
    /// database that it is a part of.
    pub fn is_idle(&self) -> bool {
        self.before == self.after
    }
}
