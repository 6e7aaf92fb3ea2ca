//! Keys as people type them. One that was passed over would leave its default in force, and that may prune.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::{Map, Value};

/// Every field of [`Settings`](super::Settings).
const KEYS: [&str; 13] = [
    "roots",
    "backupRoots",
    "stores",
    "moves",
    "protected",
    "vaultCapBytes",
    "hookDebounceSeconds",
    "retentionDays",
    "keepVersions",
    "editor",
    "diffCommand",
    "terminal",
    "startAtLogin",
];

/// Those whose defaults prune.
const LIMITS: [&str; 2] = ["retentionDays", "vaultCapBytes"];
/// Of the letters in two keys, the share that they have in common if one is a slip for the other.
const LIKENESS: f32 = 0.7;

/// Without regard to letter case, `_` or `-`.
pub(crate) fn is_same_key(one: &str, other: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

fn is_slip_for(key: &str, typed: &str) -> bool {
    !similar::get_close_matches(key.to_lowercase().as_str(), &[&typed.to_lowercase()], 1, LIKENESS).is_empty()
}

/// The file's object, with our own keys in their usual spelling.
#[derive(Default)]
pub(super) struct Respelled(pub Map<String, Value>);

impl<'de> Deserialize<'de> for Respelled {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Respelled {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object in braces")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut pairs: A) -> Result<Self, A::Error> {
        while let Some((typed, value)) = pairs.next_entry::<String, Value>()? {
            let known = KEYS.into_iter().find(|key| is_same_key(key, &typed));
            if let Some(key) = known {
                if self.0.contains_key(key) {
                    return Err(A::Error::custom(format!("{key} is set twice")));
                }
                // People write null for "no limit", and would get the default one.
                if value.is_null() && LIMITS.contains(&key) {
                    return Err(A::Error::custom(format!("{key} is null (0 means no limit)")));
                }
                // By itself, so that the message can name it.
                super::Settings::deserialize(Value::from_iter([(key, value.clone())]))
                    .map_err(|error| A::Error::custom(format!("{key}: {error}")))?;
            }
            self.0.insert(known.map_or(typed, String::from), value);
        }
        for limit in LIMITS.into_iter().filter(|limit| !self.0.contains_key(*limit)) {
            if let Some(typed) = self.0.keys().find(|typed| is_slip_for(limit, typed)) {
                return Err(A::Error::custom(format!("{typed} is not a setting, but {limit} is")));
            }
        }
        Ok(self)
    }
}
