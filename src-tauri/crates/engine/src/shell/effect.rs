//! What a command does to the paths that it names.

use super::argument::Certainty;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    /// It names the path, and may write there or only read.
    Mentions,
    /// It adds to the file, or edits it in place.
    Changes,
    Moves,
    Overwrites,
    /// It removes what git does not track.
    Cleans,
    Removes,
    /// It is meant to leave no copy.
    Shreds,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Effect {
    /// With `/` between its names, and no `.` among them.
    pub path: String,
    pub harm: Harm,
    pub certainty: Certainty,
    /// If the path is a folder, the files in it are affected too.
    pub is_recursive: bool,
    /// If the path is a link, what it points to is affected.
    pub follows_link: bool,
    /// What is copied or moved to the path. Only the files that it has are overwritten, and only the others are removed.
    pub source: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Effects {
    /// In the order in which they happen.
    pub on_paths: Vec<Effect>,
    /// The folders in which git changes something, or a program runs that may change anything.
    pub busy_folders: Vec<String>,
    /// The git directories in which git changes something, each with the folder of its working files.
    pub checkouts: Vec<(String, String)>,
    /// How many of the effects come before anything that may write into an existing file. `None` if nothing does.
    pub before_first_write: Option<usize>,
}
