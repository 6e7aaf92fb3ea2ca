//! Reading other tools' JSON files leniently.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::config::is_same_key;
use crate::disk;
use crate::error::cause;
use crate::text::json;

/// Null if there is no such file. The error completes "It cannot be read: …".
pub(crate) fn read_json(path: &Path) -> Result<Value, String> {
    match disk::read_text_file(path).map_err(|error| cause(&error))? {
        Some(text) => json::parse(text.as_bytes()).map_err(|error| error.to_string()),
        None => Ok(Value::Null),
    }
}

pub(crate) trait Fields {
    /// Null if the field is missing. A script that rewrote the file may have spelled its keys another way.
    fn field(&self, key: &str) -> &Value;
}

impl Fields for Value {
    fn field(&self, key: &str) -> &Value {
        let respelled = || {
            self.as_object()?
                .iter()
                .find(|(typed, _)| is_same_key(typed, key))
                .map(|(_, value)| value)
        };
        self.get(key).or_else(respelled).unwrap_or(&Value::Null)
    }
}

/// Reads a time that is given in Unix milliseconds.
pub(crate) fn time_from(millis: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(millis.as_f64()? as i64).ok()
}
