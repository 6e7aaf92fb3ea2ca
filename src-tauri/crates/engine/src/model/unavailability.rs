//! Why a store has no bytes for an entry.

use std::borrow::Cow;
use std::fmt;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};

use super::content::Hash;

/// Why a replay has no content for a file that a transcript shows to have been there.
pub(crate) const NOT_RECORDED: &str = "the agent's record does not have all of it";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Unavailability {
    /// The user had it erased, so no other copy may stand in for it.
    Forgotten,
    /// The version was pruned, and its snapshot stayed.
    Pruned(VersionMark),
    /// A repair could not save it from a damaged vault.
    Lost(VersionMark),
    /// Git ignores it, and the project's budget had no room for it. That matters only once the file is gone.
    OverBudget,
    /// The spool holds the file itself, and the vault has yet to read it.
    Held,
    /// Any other cause, in words that complete "It is unavailable: …".
    Other(String),
}

/// 64 bits of a content's hash: enough to know another copy of it by, once its bytes have gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct VersionMark(pub i64);

impl VersionMark {
    /// For a content whose hash is not known. No copy has it.
    pub const UNKNOWN: Self = Self(0);

    pub fn of(hash: Option<Hash>) -> Self {
        hash.map_or(Self::UNKNOWN, |hash| {
            Self(i64::from_le_bytes(std::array::from_fn(|place| {
                hash.as_bytes()[place]
            })))
        })
    }
}

impl Unavailability {
    /// How [`Self::Forgotten`] is stored. Released vaults hold these words, so they must not change.
    pub const FORGOTTEN: &str = "it was forgotten on request";
    /// What [`Self::Pruned`] is stored as, before its mark.
    pub const PRUNED: &str = "pruned:";
    const LOST: &str = "lost:";
    const OVER_BUDGET: &str = "it is ignored, and did not fit in the project's budget";
    pub const LARGE_AND_OVER_BUDGET: &str =
        "it is larger than the limit of 50 MiB, and did not fit in the project's budget";

    pub fn as_str(&self) -> &str {
        match self {
            Self::Forgotten => Self::FORGOTTEN,
            Self::Pruned(_) => "this version has been pruned",
            Self::Lost(_) => "this version was lost when the vault was damaged",
            Self::OverBudget => Self::OVER_BUDGET,
            Self::Held => "it is still being saved",
            Self::Other(words) => words,
        }
    }

    /// The text for a database. `From<String>` reads it back.
    pub fn stored(&self) -> Cow<'_, str> {
        match self {
            Self::Pruned(mark) => format!("{}{}", Self::PRUNED, mark.0).into(),
            Self::Lost(mark) => format!("{}{}", Self::LOST, mark.0).into(),
            Self::Forgotten | Self::OverBudget | Self::Held | Self::Other(_) => {
                self.as_str().into()
            }
        }
    }

    /// Which content the entry had, if it once had one and that is known.
    pub fn mark(&self) -> Option<VersionMark> {
        match self {
            Self::Pruned(mark) | Self::Lost(mark) => {
                Some(*mark).filter(|mark| *mark != VersionMark::UNKNOWN)
            }
            Self::Forgotten | Self::OverBudget | Self::Held | Self::Other(_) => None,
        }
    }
}

impl From<String> for Unavailability {
    fn from(words: String) -> Self {
        let mark_after = |prefix| words.strip_prefix(prefix)?.parse().ok().map(VersionMark);
        if words == Self::FORGOTTEN {
            Self::Forgotten
        } else if words == Self::OVER_BUDGET {
            Self::OverBudget
        } else if let Some(mark) = mark_after(Self::PRUNED) {
            Self::Pruned(mark)
        } else if let Some(mark) = mark_after(Self::LOST) {
            Self::Lost(mark)
        } else {
            Self::Other(words)
        }
    }
}

impl From<&str> for Unavailability {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl fmt::Display for Unavailability {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl ToSql for Unavailability {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.stored().into_owned().into_sql(column)
    }
}

impl FromSql for Unavailability {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::from)
    }
}
