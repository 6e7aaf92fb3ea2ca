//! The engine's one error type.

use std::io;

use serde::Serialize;

use crate::model::{AbsPath, NextStep};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Programs switch on `code`; `message` names the cause and the next step.
#[derive(Debug, Clone, Serialize, thiserror::Error)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Failure"))]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub path: Option<AbsPath>,
    /// A next step that `message` lacks, because each host has its own words for it. See [`Self::worded`].
    #[serde(skip)]
    pub next_step: Option<Box<NextStep>>,
    /// A repair of the vault would mend it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub is_vault_damage: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Usage,
    NotFound,
    Ambiguous,
    /// The store cannot give the bytes.
    Unavailable,
    Refused,
    NotConfirmed,
    /// The disk is no longer what the plan showed. Nothing was written.
    Changed,
    /// What would be replaced could not be saved first. Nothing was written.
    NotSaved,
    /// A restore stopped part way, and must be finished or undone.
    Interrupted,
    /// A revert would undo later edits too, and no side has been chosen. Nothing was written.
    Conflict,
    NothingToDo,
    Settings,
    Vault,
    Index,
    IndexDamaged,
    Io,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            path: None,
            next_step: None,
            is_vault_damage: false,
        }
    }

    pub(crate) fn at(code: Code, path: &AbsPath, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            path: Some(path.clone()),
            next_step: None,
            is_vault_damage: false,
        }
    }

    pub(crate) fn then(mut self, step: NextStep) -> Self {
        self.next_step = Some(Box::new(step));
        self
    }

    /// Moves the next step into the message, in a host's words. A host calls this before it shows an error.
    #[must_use]
    pub fn worded(mut self, words: impl FnOnce(&NextStep) -> Option<String>) -> Self {
        if let Some(sentence) = self.next_step.take().and_then(|step| words(&step)) {
            self.message = format!("{} {sentence}", self.message);
        }
        self
    }

    /// `action` completes "Cannot …", as in "read".
    pub(crate) fn io(action: &str, path: &AbsPath, error: &io::Error) -> Self {
        Self::at(
            Code::Io,
            path,
            format!(
                "Cannot {action} {path}: {}. {}",
                cause(error),
                next_step(error)
            ),
        )
    }
}

/// The system's words for a failure, fit to stand inside a sentence.
pub(crate) fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    let text = text
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .trim_end_matches('.');
    // An acronym such as "EOF" or "I/O" keeps its capitals.
    if text
        .chars()
        .nth(1)
        .is_some_and(|second| second.is_uppercase() || second == '/')
    {
        return text.into();
    }
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_lowercase)
        .chain(letters)
        .collect()
}

pub(crate) fn next_step(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::PermissionDenied => "Check its owner and permissions, then try again.",
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "Free some disk space, then try again."
        }
        io::ErrorKind::ReadOnlyFilesystem => "Make the disk writable, or choose another folder.",
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "Check the path.",
        // A sharing violation, or a lock on part of the file.
        _ if cfg!(windows) && matches!(error.raw_os_error(), Some(32 | 33)) => {
            "Close the program that has it open, then try again."
        }
        _ => "Check the disk, then try again.",
    }
}

#[cfg(test)]
#[test]
fn a_cause_fits_into_a_sentence_and_keeps_its_acronyms() {
    let causes = ["Permission denied (os error 13)", "EOF while parsing."]
        .map(|text| cause(&io::Error::other(text)));
    assert_eq!(causes, ["permission denied", "EOF while parsing"]);
}
