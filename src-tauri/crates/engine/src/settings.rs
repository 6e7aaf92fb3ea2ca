//! `settings.json`, which people may also edit by hand.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::disk;
use crate::error::{Code, Error, Result, cause};
use crate::model::AbsPath;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    /// Folders to search.
    pub roots: Vec<String>,
    /// Fixed destinations of the `.backups` plugin, for when its variable does not reach us.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub backup_roots: Vec<String>,
    /// Keys from a newer release, or the user's own, are kept as they are.
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

impl Settings {
    pub fn path(context: &Context) -> PathBuf {
        context.config_dir.join("settings.json")
    }

    pub fn load(context: &Context) -> Result<Self> {
        let path = AbsPath::new(&Self::path(context));
        let unusable = |why: String| {
            Error::at(
                Code::Settings,
                &path,
                format!("Cannot use the settings in {path}: {why}. Mend or remove that file."),
            )
        };
        match disk::read_text_file(&path.to_path()).map_err(|error| unusable(cause(&error)))? {
            Some(text) if !text.trim().is_empty() => {
                serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))
            }
            _ => Ok(Self::default()),
        }
    }

    /// Settings that cannot be read are never overwritten.
    pub fn update(context: &Context, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        // People link their settings into a dotfiles repository; the link must stay one.
        let path = disk::real_path(&Self::path(context));
        let failed = |error: io::Error| Error::io("save", &path, &error);
        let lock = disk::open_private(&context.cache_dir.join("settings.lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut settings = Self::load(context)?;
        change(&mut settings)?;
        settings.save(&path).map_err(failed)
    }

    fn save(&self, path: &AbsPath) -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::NotFound)?.to_path();
        std::fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", serde_json::to_string_pretty(self)?)?;
        file.as_file().sync_all()?;
        file.persist(path.to_path())?;
        Ok(())
    }
}
