//! The app's command-line arguments: its own, or those that a second instance handed over before it exited.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use backtrail_engine::AbsPath;
use clap::Parser;
use tauri::Url;

pub const BACKGROUND_FLAG: &str = "--background";

/// Opens Backtrail's window, at the history of these files and folders.
#[derive(Parser)]
#[command(
    name = "backtrail-app",
    version,
    after_help = "For the command line, see `backtrail --help`."
)]
pub struct Arguments {
    /// Start in the tray, with no window
    #[arg(long = "background", overrides_with = "is_background")]
    pub is_background: bool,
    /// Files and folders, as paths or file:// URLs
    #[arg(value_name = "PATH")]
    paths: Vec<OsString>,
}

impl Arguments {
    pub fn wants_window(&self) -> bool {
        !self.is_background || !self.paths.is_empty()
    }

    pub fn absolute_paths(&self, working_folder: &Path) -> Vec<PathBuf> {
        self.paths
            .iter()
            .map(|word| path_from(word, working_folder))
            .collect()
    }
}

/// Some file managers pass a URL, and `backtrail open` passes a path in the engine's text form.
fn path_from(word: &OsString, working_folder: &Path) -> PathBuf {
    let url = word
        .to_str()
        .filter(|word| word.starts_with("file://"))
        .and_then(|word| Url::parse(word).ok());
    let path = url
        .and_then(|url| url.to_file_path().ok())
        .unwrap_or_else(|| working_folder.join(word));
    path.to_str()
        .map(|text| AbsPath::from(text.to_owned()).to_path())
        .unwrap_or(path)
}
