//! What a file has besides its bytes and its mode. The restore log keeps it, so that an undo can give it back.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::path::RelPath;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attributes {
    /// The numbers of its user and its group.
    pub owner: (u32, u32),
    /// Each extended attribute's name and value, in hex.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extended: Vec<(String, String)>,
    /// If it is a hard link, its names. They are relative to the restore's project, unless they lie outside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
}

/// The attributes of a step's two sides.
#[derive(Debug, Clone, Default)]
pub(crate) struct StepAttributes {
    pub before: Option<Attributes>,
    /// Known only if the step puts back what an earlier one replaced.
    pub after: Option<Attributes>,
}

pub(crate) type AttributesByPath = HashMap<RelPath, StepAttributes>;
