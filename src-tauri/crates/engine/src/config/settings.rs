//! Loads and saves `settings.json`, which people may also edit by hand.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::keys;
use super::last_limits::LastLimits;
use crate::disk;
use crate::error::{Code, Error, Result, cause};
use crate::model::AbsPath;

pub(crate) const DEFAULT_RETENTION_DAYS: u32 = 30;
pub(crate) const DEFAULT_CAP_BYTES: u64 = 2 << 30;

/// A folder that the user has moved.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Move {
    pub from: AbsPath,
    pub to: AbsPath,
    /// When Backtrail was told of the move. Anything recorded later belongs to whatever is at `from` now.
    pub time: Timestamp,
}

/// The contents of `settings.json`. Do not skip a setting when serializing: that is how [`keys`] learns its name.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    /// Folders to search.
    pub roots: Vec<String>,
    /// Fixed destinations of the `.backups` plugin, for when its variable does not reach us.
    pub backup_roots: Vec<String>,
    /// Tools' data folders that are not in their usual places.
    pub stores: Vec<String>,
    pub moves: Vec<Move>,
    /// The projects that are recorded.
    pub protected: Vec<String>,
    /// Whether each project that an agent works in joins them.
    pub protect_agent_projects: Option<bool>,
    /// The projects that do not join them, because the person took them out.
    pub unprotected: Vec<String>,
    pub vault_cap_bytes: Option<u64>,
    pub project_budget_bytes: Option<u64>,
    /// False keeps a hook from ever asking the person.
    pub hook_asks: Option<bool>,
    pub hook_debounce_seconds: Option<u32>,
    pub retention_days: Option<u32>,
    pub keep_versions: Option<u32>,
    pub editor: String,
    pub diff_command: String,
    pub terminal: String,
    pub start_at_login: Option<bool>,
    /// True if the file exists but is empty, as an editor leaves it on a full disk. Its former settings are unknown.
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

    /// The settings for an empty file. They have no limits, since the file may have said to keep everything. Saving any
    /// other setting then writes that down too.
    fn blank() -> Self {
        Self {
            is_blank: true,
            retention_days: Some(0),
            vault_cap_bytes: Some(0),
            ..Self::default()
        }
    }

    /// The settings for a missing file: the defaults, except that they never prune more than the limits that were last
    /// in force.
    fn missing(context: &Context) -> Self {
        let LastLimits {
            retention_days,
            vault_cap_bytes,
        } = LastLimits::load(context);
        Self {
            retention_days,
            vault_cap_bytes,
            ..Self::default()
        }
    }

    /// Records the limits in case the settings file goes missing. Call this before pruning by them.
    pub fn remember_limits(&self, context: &Context) -> Result<()> {
        let limits = LastLimits {
            retention_days: self
                .retention_days
                .filter(|days| *days == 0 || *days > DEFAULT_RETENTION_DAYS),
            vault_cap_bytes: self
                .vault_cap_bytes
                .filter(|cap| *cap == 0 || *cap > DEFAULT_CAP_BYTES),
        };
        limits
            .save(context)
            .map_err(|error| Error::io("write in", &context.data_dir, &error))
    }

    pub fn load(context: &Context) -> Result<Self> {
        let path = AbsPath::new(&Self::path(context));
        let unusable = |why: String| {
            Error::at(
                Code::Settings,
                &path,
                format!(
                    "Cannot use the settings in {path}: {why}. Mend that file, or remove it to start again."
                ),
            )
        };
        match disk::read_text_file(&path.to_path()).map_err(|error| unusable(cause(&error)))? {
            Some(text) if text.trim().is_empty() => Ok(Self::blank()),
            Some(text) => keys::parse(&text).map_err(|error| unusable(error.to_string())),
            None => match path
                .to_path()
                .ancestors()
                .take(2)
                .find(|place| place.is_symlink() && !place.exists())
            {
                Some(link) => Err(unusable(format!(
                    "{} is a link to something that is not there",
                    link.display()
                ))),
                None => Ok(Self::missing(context)),
            },
        }
    }

    /// Loads, changes and saves the settings under a lock. A file that cannot be read is never overwritten.
    pub fn update(context: &Context, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let path = AbsPath::new(&Self::path(context));
        let failed = |error: io::Error| Error::io("save", &path, &error);
        let lock = disk::open_private(&context.cache_dir.to_path().join("settings.lock"))
            .map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut settings = Self::load(context)?;
        change(&mut settings)?;
        settings.save(&path).map_err(failed)?;
        settings.remember_limits(context)
    }

    /// Leaves out the settings that are unset, except `roots`, which the file always has.
    fn save(&self, path: &AbsPath) -> io::Result<()> {
        let defaults = keys::to_object(&Self::default())?;
        let mut object = keys::to_object(self)?;
        object.retain(|key, value| key == "roots" || defaults.get(key) != Some(value));
        disk::save_json(&path.to_path(), &object)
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
        let Settings {
            editor,
            diff_command,
            terminal,
            start_at_login,
            ..
        } = Settings::load(context)?;
        Ok(Self {
            editor,
            diff_command,
            terminal,
            start_at_login,
        })
    }

    pub(crate) fn save(self, context: &Context) -> Result<()> {
        Settings::update(context, |settings| {
            let Self {
                editor,
                diff_command,
                terminal,
                start_at_login,
            } = self;
            *settings = Settings {
                editor,
                diff_command,
                terminal,
                start_at_login,
                ..std::mem::take(settings)
            };
            Ok(())
        })
    }
}
