//! Parses settings whose keys may be spelled in any letter case, with or without `_` and `-`.
//!
//! Serde's aliases cannot do this, as they list exact spellings. A key that went unrecognised would leave its default
//! in force, and a default may prune history.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::{DeserializeOwned, Deserializer, Error, MapAccess, Visitor};
use serde_json::{Map, Value};

/// The settings whose defaults prune history.
const LIMITS: [&str; 2] = ["retentionDays", "vaultCapBytes"];
/// An unknown key counts as a typo for a limit if the two have this share of their letters in common.
const TYPO_SIMILARITY: f32 = 0.7;

/// Compares two keys without regard to letter case, `_` or `-`.
pub(crate) fn is_same_key(one: &str, other: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes()
            .filter(|byte| !b"_-".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

fn is_typo_for(key: &str, typed: &str) -> bool {
    !similar::get_close_matches(
        key.to_lowercase().as_str(),
        &[&typed.to_lowercase()],
        1,
        TYPO_SIMILARITY,
    )
    .is_empty()
}

/// The JSON object that a struct serializes to.
pub(super) fn to_object(value: &impl Serialize) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_value(serde_json::to_value(value)?)
}

/// Parses a JSON object into `T`. The known keys are those that `T::default()` serializes.
pub(super) fn parse<T: Default + Serialize + DeserializeOwned>(
    text: &str,
) -> serde_json::Result<T> {
    let visitor = KeyNormalizer {
        defaults: to_object(&T::default())?,
        target: PhantomData,
    };
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let parsed = deserializer.deserialize_map(visitor)?;
    deserializer.end()?;
    Ok(parsed)
}

/// Gives each known key its usual spelling. It visits the entries one by one, since a parsed map hides a repeated key.
struct KeyNormalizer<T> {
    defaults: Map<String, Value>,
    target: PhantomData<T>,
}

impl<'de, T: DeserializeOwned> Visitor<'de> for KeyNormalizer<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object in braces")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<T, A::Error> {
        let mut object = Map::new();
        while let Some((typed, value)) = entries.next_entry::<String, Value>()? {
            let Some(key) = self.defaults.keys().find(|key| is_same_key(key, &typed)) else {
                object.insert(typed, value);
                continue;
            };
            if object.contains_key(key) {
                return Err(A::Error::custom(format!("{key} is set twice")));
            }
            // People write null to mean "no limit", and would get the default limit.
            if value.is_null() && LIMITS.contains(&key.as_str()) {
                return Err(A::Error::custom(format!(
                    "{key} is null (0 means no limit)"
                )));
            }
            // Each value is checked alone, so that the error can name its key.
            T::deserialize(Value::from_iter([(key, value.clone())]))
                .map_err(|error| A::Error::custom(format!("{key}: {error}")))?;
            object.insert(key.clone(), value);
        }
        for limit in LIMITS
            .into_iter()
            .filter(|limit| !object.contains_key(*limit))
        {
            if let Some(typed) = object.keys().find(|typed| is_typo_for(limit, typed)) {
                return Err(A::Error::custom(format!(
                    "{typed} is not a setting, but {limit} is"
                )));
            }
        }
        T::deserialize(Value::Object(object)).map_err(A::Error::custom)
    }
}
