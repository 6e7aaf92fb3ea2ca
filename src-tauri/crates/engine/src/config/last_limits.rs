//! The retention limits that were last in force, kept beside the vault.
//!
//! A settings file can go missing: it is deleted, or a hook runs with another `XDG_CONFIG_HOME`. Pruning by the defaults
//! would then take history that the person had asked to keep.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{DEFAULT_CAP_BYTES, DEFAULT_RETENTION_DAYS, Settings};
use crate::config::Context;
use crate::disk;

/// Each is `None` unless it keeps more than its default would.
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
    /// If the record cannot be read there are no limits, since it may have said to keep everything.
    pub fn load(context: &Context) -> Self {
        let unlimited = Self { retention_days: Some(0), vault_cap_bytes: Some(0) };
        match disk::read_text_file(&path(context)) {
            Ok(None) => Self::default(),
            Ok(Some(text)) => serde_json::from_str(&text).unwrap_or(unlimited),
            Err(_) => unlimited,
        }
    }

    pub fn remember(settings: &Settings, context: &Context) -> io::Result<()> {
        let limits = Self {
            retention_days: settings.retention_days.filter(|days| *days == 0 || *days > DEFAULT_RETENTION_DAYS),
            vault_cap_bytes: settings.vault_cap_bytes.filter(|cap| *cap == 0 || *cap > DEFAULT_CAP_BYTES),
        };
        if limits == Self::load(context) {
            return Ok(());
        }
        disk::create_private_folder(&context.data_dir.to_path())?;
        disk::save_json(&path(context), &limits)
    }
}
