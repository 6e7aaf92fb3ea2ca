//! The retention limits that were last in force, kept beside the vault.
//!
//! A settings file can go missing: it is deleted, or a hook runs with another `XDG_CONFIG_HOME`. Pruning by the defaults
//! would then take history that the person had asked to keep.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::context::Context;
use crate::disk;

/// A limit is `None` unless it keeps more history than its default would.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct LastLimits {
    pub retention_days: Option<u32>,
    pub vault_cap_bytes: Option<u64>,
}

fn path(context: &Context) -> PathBuf {
    context.data_dir.to_path().join("last-limits.json")
}

impl LastLimits {
    /// Returns "no limits" if the record cannot be read, since it may have said to keep everything.
    pub fn load(context: &Context) -> Self {
        let unlimited = Self {
            retention_days: Some(0),
            vault_cap_bytes: Some(0),
        };
        match disk::read_text_file(&path(context)) {
            Ok(None) => Self::default(),
            Ok(Some(text)) => serde_json::from_str(&text).unwrap_or(unlimited),
            Err(_) => unlimited,
        }
    }

    pub fn save(&self, context: &Context) -> io::Result<()> {
        if *self == Self::load(context) {
            return Ok(());
        }
        disk::create_private_folder(&context.data_dir.to_path())?;
        disk::save_json(&path(context), self)
    }
}
