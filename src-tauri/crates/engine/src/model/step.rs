//! The steps of a restore. A plan is a list of them, and the restore log stores them.

use super::content::{Content, State};
use super::path::{AbsPath, RelPath};

/// One change that a restore makes. Its path is relative to the plan's anchor folder.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    File(FileStep),
    Rows(RowsStep),
    Git(GitStep),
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

/// Changes a ref, the index, an object or any other part of a git directory, or a `.git` file that leads to one. It is
/// taken under git's own locks, and it is undone by what the refs mean, however git has packed them since.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct GitStep {
    pub file: FileStep,
    /// Its path within the git directory. It is "" for that directory itself, and for a `.git` file.
    pub name: String,
}

impl GitStep {
    /// The git directory, and the step's name in it.
    pub fn place(&self, anchor: &AbsPath) -> Option<(AbsPath, &str)> {
        let folder = self.file.path.without_suffix(&format!("/{}", self.name))?;
        Some((anchor.join(&folder), &self.name))
    }
}

impl Step {
    pub fn path(&self) -> &RelPath {
        match self {
            Self::File(FileStep { path, .. }) | Self::Rows(RowsStep { path, .. }) => path,
            Self::Git(step) => &step.file.path,
        }
    }

    pub fn with_path(self, path: RelPath) -> Self {
        match self {
            Self::File(step) => Self::File(FileStep { path, ..step }),
            Self::Rows(step) => Self::Rows(RowsStep { path, ..step }),
            Self::Git(step) => Self::Git(GitStep {
                file: FileStep { path, ..step.file },
                ..step
            }),
        }
    }

    /// The step that undoes this one.
    pub fn reversed(&self) -> Self {
        match self.clone() {
            Self::File(step) => Self::File(step.reversed()),
            Self::Git(step) => Self::Git(GitStep {
                file: step.file.reversed(),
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
            Self::Rows(_) | Self::Git(_) => None,
        }
    }

    pub fn as_git(&self) -> Option<&GitStep> {
        match self {
            Self::Git(step) => Some(step),
            Self::File(_) | Self::Rows(_) => None,
        }
    }
}

impl FileStep {
    fn reversed(self) -> Self {
        Self {
            before: self.after,
            after: self.before,
            ..self
        }
    }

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
