//! What a transcript says happened, with each text given by where it lies. The index keeps these as JSON.

use serde::{Deserialize, Serialize};

use super::content::Content;
use super::fidelity::Method;
use super::path::AbsPath;
use super::target::Target;

/// One prompt, or one call of a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fact {
    /// The agent's id for the prompt or the call.
    pub id: String,
    /// In Unix milliseconds. Only a command ends later than it starts.
    pub time: i64,
    pub ended: i64,
    pub session: String,
    pub session_started: i64,
    pub project: AbsPath,
    pub deed: Deed,
    /// A prompt's or a command's first line, masked.
    pub label: Option<String>,
    /// In the order in which they happened.
    pub files: Vec<(AbsPath, FileFact)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Deed {
    Prompt,
    /// It only shows what some files held.
    Look,
    Edit,
    ReadOnlyCommand,
    Command(Box<Reach>),
}

/// What a command may have done, going by its text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reach {
    pub has_failed: bool,
    /// What it plainly removes, and what it plainly writes.
    pub removed: Vec<Target>,
    pub written: Vec<Target>,
    /// Whatever else it may have changed.
    pub suspected: Vec<Target>,
    /// It is of a kind that throws work away without naming it, such as `git reset --hard`.
    pub discards: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum FileFact {
    Had(Text),
    HadLines(Page),
    /// It was there, and the record does not have it whole.
    Existed,
    WasMissing,
    /// It has the SHA-256 that is given in hexadecimal.
    HadHash(String),
    /// It may have been changed, in a way that the record does not have.
    Doubted,
    Wrote(Text),
    /// The tool keeps a file's line endings and BOM, and its record does not.
    Rewrote(Text),
    /// With no edits, what it became is not known.
    Edited(Vec<Edit>),
    /// The edit makes it out of nothing.
    Created(Edit),
    /// The edit, if there is one, takes the whole text out.
    Deleted(Option<Edit>),
    MovedFrom(AbsPath),
    /// A patch that led to the blob `after` from the blob `before`. Its path is relative, and its folder unknown.
    Patched {
        edit: Edit,
        name: String,
        before: String,
        after: String,
    },
}

/// Where a text lies in another tool's files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub file: AbsPath,
    pub within: Within,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub way: Vec<Hop>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Within {
    /// The file's own bytes.
    Bytes,
    /// The file is one JSON value.
    Document,
    /// The line of JSON at this offset.
    Row(u64),
    /// The text in a database's `[table, column, key column, key]`.
    Cell([String; 4]),
}

/// One step from a row to a text within it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Hop {
    /// A JSON pointer.
    To(String),
    /// These bytes of a string.
    Cut(usize, usize),
    /// The string is JSON itself.
    Parse,
    /// Each line starts with a number and this separator.
    Unnumber(String),
    Base64,
    /// The record has trimmed the text. Nearly every text file ends its last line, so that is the best guess.
    EndLine,
}

/// What a record may have dropped from a file's bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Dropped {
    Nothing,
    /// The CR of each CRLF, and a BOM.
    Endings,
    /// Those, and the white space at both ends.
    Ends,
}

/// Hashes of a text that leave out what records drop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub middle: u64,
    /// Of the white space at both ends.
    pub ends: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Text {
    pub spot: Spot,
    pub content: Content,
    pub shape: Shape,
    pub dropped: Dropped,
    pub method: Method,
}

/// Some lines of a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Page {
    pub spot: Spot,
    /// Counted from 1.
    pub first: usize,
    pub count: usize,
    /// How many lines the file has, if this page shows that.
    pub total: Option<usize>,
    /// The lines are the file's own bytes, each with its ending. Otherwise LF only stands between them, and the empty
    /// piece after a last newline counts as a line.
    pub is_verbatim: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub spot: Spot,
    pub form: EditForm,
}

/// The strings are the names of fields of the object at the edit's spot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum EditForm {
    /// One literal replacement. In a CRLF file, both texts get CRLF first.
    Replace { old: String, new: String },
    /// A replacement in the text with LF endings, where an empty new text takes the next newline too. If the object
    /// has `hunks`, they are right where the two disagree.
    CheckedReplace {
        old: String,
        new: String,
        everywhere: bool,
        hunks: Option<String>,
    },
    /// Whole lines go in before this one, counted from 1.
    Insert { line: usize, new: String },
    /// A byte-exact unified diff.
    Unified,
    /// Hunks as JSON, which may have lost their CRs.
    Hunks,
    /// One file's part of a patch that has context and no line numbers.
    Context,
    /// An editor's edits, by line and UTF-16 column.
    Ranges,
}
