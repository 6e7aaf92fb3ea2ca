//! Why a store has no bytes for an entry.

use std::fmt;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Unavailability {
    /// The user had it erased, so no other copy may stand in for it.
    Forgotten,
    /// Any other cause, in words that complete "It is unavailable: …".
    Other(String),
}

impl Unavailability {
    /// How [`Self::Forgotten`] is stored. Released vaults hold these words, so they must not change.
    pub const FORGOTTEN: &str = "it was forgotten on request";

    pub fn as_str(&self) -> &str {
        match self {
            Self::Forgotten => Self::FORGOTTEN,
            Self::Other(words) => words,
        }
    }
}

impl From<String> for Unavailability {
    fn from(words: String) -> Self {
        if words == Self::FORGOTTEN {
            Self::Forgotten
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
        self.as_str().to_sql(column)
    }
}

impl FromSql for Unavailability {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::from)
    }
}
