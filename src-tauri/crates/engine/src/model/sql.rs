//! How the model's types are kept in SQLite columns.

use jiff::Timestamp;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};

use super::{AbsPath, Action, ChangeKind, Coverage, Outcome, ProblemKind, RelPath};

impl ToSql for AbsPath {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.as_str().to_sql(column)
    }
}

impl FromSql for AbsPath {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::from_stored)
    }
}

impl ToSql for RelPath {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.as_str().to_sql(column)
    }
}

impl FromSql for RelPath {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::from_stored(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}

/// A time, as Unix milliseconds.
pub(crate) struct Millis(pub Timestamp);

impl Millis {
    pub fn of(time: Option<Timestamp>) -> Option<i64> {
        time.map(Timestamp::as_millisecond)
    }

    pub fn optional(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<Option<Timestamp>> {
        Ok(row.get::<_, Option<Self>>(column)?.map(|Self(time)| time))
    }
}

impl FromSql for Millis {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let millis = value.as_i64()?;
        Timestamp::from_millisecond(millis)
            .map(Self)
            .map_err(|_| FromSqlError::OutOfRange(millis))
    }
}

/// A list, as JSON.
pub(crate) struct Json<T>(pub T);

impl<T: serde::Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: serde::de::DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Self)
            .map_err(|error| FromSqlError::Other(error.into()))
    }
}

/// A plain variant is kept as its name, anything else as JSON.
macro_rules! kept_by_serde {
    ($($name:ty),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                match serde_json::to_value(self) {
                    Ok(serde_json::Value::String(name)) => name.into_sql(column),
                    Ok(value) => value.to_string().into_sql(column),
                    Err(error) => Err(rusqlite::Error::ToSqlConversionFailure(error.into())),
                }
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let text = value.as_str()?;
                let parsed = if text.starts_with('{') { serde_json::from_str(text) } else { serde_json::from_value(text.into()) };
                parsed.map_err(|error| FromSqlError::Other(error.into()))
            }
        }
    )*};
}

kept_by_serde!(Action, ChangeKind, Outcome, Coverage, ProblemKind);
