//! What the window remembers between starts: that it has started before, and which cards were dismissed.

use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::engine::Engine;
use crate::config::Settings;
use crate::disk;
use crate::error::{Error, Result};
use crate::model::AbsPath;

/// A card is shown for a week, so the oldest dismissals are of no use.
const MOST_DISMISSED: usize = 500;

static WRITING: Mutex<()> = Mutex::new(());

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Remembered {
    has_started: bool,
    /// Newest first.
    dismissed: Vec<String>,
}

impl Engine {
    /// Not in the settings, which people keep in version control.
    fn home_file(&self) -> PathBuf {
        self.context().config_dir.join("home.json")
    }

    fn remembered(&self) -> Remembered {
        let json = std::fs::read(self.home_file()).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    fn remember(&self, change: impl FnOnce(&mut Remembered)) -> Result<()> {
        let _writing = WRITING.lock();
        let mut remembered = self.remembered();
        change(&mut remembered);
        let file = self.home_file();
        disk::save_json(&file, &remembered)
            .map_err(|error| Error::io("save", &AbsPath::new(&file), &error))
    }

    /// At the first start only, and unless folders have been chosen, makes the home folder a root. Says if it did.
    pub fn add_home_at_first_start(&self) -> Result<bool> {
        if self.remembered().has_started {
            return Ok(false);
        }
        let has_no_roots = Settings::load(self.context())?.roots.is_empty();
        if has_no_roots {
            self.add_root(self.context().home())?;
        }
        self.remember(|remembered| remembered.has_started = true)?;
        Ok(has_no_roots)
    }

    /// The names of the cards that were dismissed.
    pub fn dismissed(&self) -> Vec<String> {
        self.remembered().dismissed
    }

    pub fn set_dismissed(&self, card: String, is_dismissed: bool) -> Result<()> {
        self.remember(|remembered| {
            remembered.dismissed.retain(|other| *other != card);
            if is_dismissed {
                remembered.dismissed.insert(0, card);
                remembered.dismissed.truncate(MOST_DISMISSED);
            }
        })
    }
}
