//! `settings.json`, which people may also edit by hand.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::keys::Respelled;
use super::last_limits::LastLimits;
use super::moves::Move;

use crate::config::Context;
use crate::disk;
use crate::error::{Code, Error, Result, cause};
use crate::model::AbsPath;

pub(crate) const DEFAULT_RETENTION_DAYS: u32 = 30;
pub(crate) const DEFAULT_CAP_BYTES: u64 = 2 << 30;

/// A new field is also named in [`keys`].
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    /// Folders to search.
    pub roots: Vec<String>,
    /// Fixed destinations of the `.backups` plugin, for when its variable does not reach us.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub backup_roots: Vec<String>,
    /// Tools' data folders that are not in their usual places.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stores: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
    /// The projects that are recorded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vault_cap_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook_debounce_seconds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention_days: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_versions: Option<u32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub editor: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff_command: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub terminal: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_at_login: Option<bool>,
    /// The file is there and empty, as an editor leaves it on a full disk. What it said is not known.
    #[serde(skip)]
    pub is_blank: bool,
    /// Keys from a newer release, or the user's own, are kept as they are.
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

impl Settings {
    pub fn path(context: &Context) -> PathBuf {
        context.config_dir.join("settings.json")
    }

    /// With no limits, since it may have said to keep everything. Saving any other setting then says so too.
    fn blank() -> Self {
        Self { is_blank: true, retention_days: Some(0), vault_cap_bytes: Some(0), ..Self::default() }
    }

    /// The defaults, except that they never prune more than the limits that were last in force.
    fn missing(context: &Context) -> Self {
        let LastLimits { retention_days, vault_cap_bytes } = LastLimits::load(context);
        Self { retention_days, vault_cap_bytes, ..Self::default() }
    }

    /// Call before pruning by these settings.
    pub fn remember_limits(&self, context: &Context) -> Result<()> {
        LastLimits::remember(self, context).map_err(|error| Error::io("write in", &context.data_dir, &error))
    }

    pub fn load(context: &Context) -> Result<Self> {
        let path = AbsPath::new(&Self::path(context));
        let unusable = |why: String| {
            Error::at(
                Code::Settings,
                &path,
                format!("Cannot use the settings in {path}: {why}. Mend that file, or remove it to start again."),
            )
        };
        match disk::read_text_file(&path.to_path()).map_err(|error| unusable(cause(&error)))? {
            Some(text) if text.trim().is_empty() => Ok(Self::blank()),
            Some(text) => serde_json::from_str(&text)
                .and_then(|Respelled(keys)| serde_json::from_value(keys.into()))
                .map_err(|error| unusable(error.to_string())),
            None => match path.to_path().ancestors().take(2).find(|place| place.is_symlink() && !place.exists()) {
                Some(link) => Err(unusable(format!("{} is a link to something that is not there", link.display()))),
                None => Ok(Self::missing(context)),
            },
        }
    }

    /// Settings that cannot be read are never overwritten.
    pub fn update(context: &Context, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let path = AbsPath::new(&Self::path(context));
        let failed = |error: io::Error| Error::io("save", &path, &error);
        let lock = disk::open_private(&context.cache_dir.to_path().join("settings.lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut settings = Self::load(context)?;
        change(&mut settings)?;
        disk::save_json(&path.to_path(), &settings).map_err(failed)?;
        settings.remember_limits(context)
    }
}

/// The settings that concern the desktop. An empty command leaves the choice to the environment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Preferences {
    pub editor: String,
    pub diff_command: String,
    pub terminal: String,
    /// `None` leaves it as the desktop has it.
    pub start_at_login: Option<bool>,
}

impl Preferences {
    pub(crate) fn load(context: &Context) -> Result<Self> {
        let Settings { editor, diff_command, terminal, start_at_login, .. } = Settings::load(context)?;
        Ok(Self { editor, diff_command, terminal, start_at_login })
    }

    pub(crate) fn save(self, context: &Context) -> Result<()> {
        Settings::update(context, |settings| {
            let Self { editor, diff_command, terminal, start_at_login } = self;
            *settings = Settings { editor, diff_command, terminal, start_at_login, ..std::mem::take(settings) };
            Ok(())
        })
    }
}
