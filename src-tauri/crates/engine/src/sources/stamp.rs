//! Stamps: cheap values that change whenever a part of a store does.

use crate::model::{AbsPath, Digest};
use crate::{disk, sqlite};

/// The text of [`Stamp::Constant`].
pub(crate) const CONSTANT_STAMP: &str = "constant";

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Stamp {
    /// The part is parsed again only when this text changes.
    Text(String),
    /// The part never changes once it is there.
    #[default]
    Constant,
    /// Only parsing the part can show whether it has changed.
    Unknown,
    /// The part was written so recently that another write could leave its time as it is. It is parsed now, and again
    /// shortly.
    Busy,
}

impl Stamp {
    /// A stamp that is made of the size, time and permissions of these files or folders. Some may be missing.
    pub(super) fn of_files(paths: impl IntoIterator<Item = AbsPath>) -> Self {
        let mut digest = Digest::new("stamp", "");
        for path in paths {
            let Ok(metadata) = path.to_path().metadata() else {
                continue;
            };
            let Some(modified) = metadata
                .modified()
                .ok()
                .filter(|time| !disk::is_racy(*time))
            else {
                return Self::Busy;
            };
            digest.add(path.as_str()).add(format!(
                "{} {modified:?} {:?}",
                metadata.len(),
                metadata.permissions()
            ));
        }
        Self::Text(digest.finish())
    }

    /// A stamp that changes with every commit to a SQLite database.
    pub(super) fn of_database(path: &AbsPath) -> Self {
        sqlite::cursor(path).map_or(Self::Unknown, Self::Text)
    }

    /// Adds one more fact to what the stamp is made of.
    pub(super) fn and(self, fact: &str) -> Self {
        match self.text() {
            Some(text) => Self::Text(format!("{text} {fact}")),
            None => self,
        }
    }

    /// `None` if the stamp cannot show that nothing has changed.
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Constant => Some(CONSTANT_STAMP),
            Self::Unknown | Self::Busy => None,
        }
    }
}
