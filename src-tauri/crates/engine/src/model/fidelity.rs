//! How far a version can be trusted to be what the file held, and how it was got.

use serde::{Deserialize, Serialize};

/// How the title of a snapshot that is a lost stash begins.
pub(crate) const DROPPED_STASH: &str = "Dropped stash";

/// The best comes first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fidelity {
    /// A stored copy, or proved by a hash.
    Exact,
    /// Edits were replayed on an exact copy.
    Rebuilt,
    /// It may well be right, and nothing proves it.
    Approximate,
}

/// The vault stores this by name, so the names must not change.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Method {
    Copy,
    Written,
    Read,
    Printed,
    Script,
    Pages,
    Edited,
    Reversed,
    Moved,
    Proved,
    Editor,
    Untested,
    Git,
    LostCommit,
    GuessedPath,
    Unnamed,
    Trash,
    Unsaved,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub fidelity: Fidelity,
    pub method: Method,
}

/// What is shown beside a version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Grade {
    pub fidelity: Fidelity,
    /// How it was got, as a phrase. `None` for a plain copy in a store.
    pub how: Option<&'static str>,
}

impl Grade {
    pub(crate) fn of(provenance: Option<Provenance>) -> Self {
        Self {
            fidelity: provenance.map_or(Fidelity::Exact, |known| known.fidelity),
            how: provenance.and_then(Provenance::how),
        }
    }
}

impl Provenance {
    pub const fn new(fidelity: Fidelity, method: Method) -> Self {
        Self { fidelity, method }
    }

    pub fn is_approximate(self) -> bool {
        self.fidelity == Fidelity::Approximate
    }

    /// It does not say when the file was so on the disk.
    pub fn is_leftover(self) -> bool {
        use Method::{GuessedPath, LostCommit, Trash, Unnamed, Unsaved};
        matches!(
            self.method,
            LostCommit | GuessedPath | Unnamed | Trash | Unsaved
        )
    }

    /// Whether a restore may choose it when nobody has asked for this very version.
    pub fn is_safe_choice(provenance: Option<Self>) -> bool {
        provenance.is_none_or(|known| !known.is_approximate() && known.method != Method::Unsaved)
    }

    fn how(self) -> Option<&'static str> {
        Some(match (self.method, self.is_approximate()) {
            (Method::Copy, false) => return None,
            (Method::Copy, true) => {
                "from an agent's record, which may have dropped line endings or a BOM"
            }
            (Method::Written, false) => "as an agent wrote it",
            (Method::Written, true) => "as an agent wrote it; line endings or a BOM may differ",
            (Method::Read, false) => "as an agent read it",
            (Method::Read, true) => {
                "as an agent read it; line endings, a BOM or blank ends may differ"
            }
            (Method::Printed, false) => "as a command printed it",
            (Method::Printed, true) => "as a command printed it; white space may differ",
            (Method::Script, _) => {
                "as a command spelled it out; the rest of that command may have changed it"
            }
            (Method::Pages, false) => "joined from parts that an agent read",
            (Method::Pages, true) => {
                "joined from parts that an agent read; line endings may differ"
            }
            (Method::Edited, false) => "an agent's edits, replayed on an exact copy",
            (Method::Edited, true) => {
                "an agent's edits, replayed on a copy that may be out of date or inexact"
            }
            (Method::Reversed, false) => "an agent's edits, taken back from a later copy",
            (Method::Reversed, true) => {
                "later changes, taken back from a copy that may differ in other places"
            }
            (Method::Moved, _) => "as it was under its earlier name",
            (Method::Proved, _) => "rebuilt from an agent's record, and proved by a hash",
            (Method::Editor, false) => "as the editor had it, which is without a BOM",
            (Method::Editor, true) => "as the editor had it; its encoding or a BOM may differ",
            (Method::Untested, _) => "from a tool whose records Backtrail has not been tested on",
            (Method::Git, false) => "as git last saw it",
            (Method::Git, true) => "as git last saw it; line endings may differ",
            (Method::LostCommit, false) => "from a commit or stash that git no longer lists",
            (Method::LostCommit, true) => {
                "from a commit or stash that git no longer lists; line endings may differ"
            }
            (Method::GuessedPath, _) => {
                "staged in git and then dropped; which file it was is a guess"
            }
            (Method::Unnamed, _) => {
                "staged in git and then dropped; which file it was is not known"
            }
            (Method::Trash, _) => "from the Trash",
            (Method::Unsaved, _) => "typed in an editor, and never saved",
        })
    }

    /// The text for a database.
    pub fn stored(self) -> String {
        format!(
            "{} {}",
            <&str>::from(self.fidelity),
            <&str>::from(self.method)
        )
    }

    /// Words that this release does not know must not pass for exact.
    pub fn from_stored(words: &str) -> Self {
        let (fidelity, method) = words.split_once(' ').unwrap_or_default();
        Self::new(
            fidelity.parse().unwrap_or(Fidelity::Approximate),
            method.parse().unwrap_or(Method::Copy),
        )
    }
}
