//! What the app was started with: by this process's caller, or by a second one that handed over to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use backtrail_engine::AbsPath;
use tauri::Url;

pub const BACKGROUND: &str = "--background";

const USAGE: &str = "\
Usage: backtrail-app [--background] [PATH...]

Opens Backtrail's window, at the history of those files and folders.
  --background  Start in the tray, with no window

For the command line, see `backtrail --help`.";

#[derive(Default)]
pub struct Arguments {
    pub paths: Vec<PathBuf>,
    pub is_background: bool,
}

/// There is nothing to open: print the text, and end with the status.
pub struct Answer(pub String, pub u8);

impl Arguments {
    pub fn parse(words: impl IntoIterator<Item = OsString>, working_folder: &Path) -> Result<Self, Answer> {
        let (mut arguments, mut takes_flags) = (Self::default(), true);
        for word in words.into_iter().skip(1) {
            match word.to_str().filter(|word| takes_flags && word.starts_with('-')) {
                None => arguments.paths.push(path_from(word, working_folder)),
                Some("--") => takes_flags = false,
                Some(BACKGROUND) => arguments.is_background = true,
                Some("-h" | "--help") => return Err(Answer(USAGE.into(), 0)),
                Some("-V" | "--version") => {
                    return Err(Answer(format!("backtrail-app {}", env!("CARGO_PKG_VERSION")), 0));
                }
                Some(flag) => return Err(Answer(format!("There is no option {flag}.\n\n{USAGE}"), 2)),
            }
        }
        Ok(arguments)
    }
}

/// Some file managers pass a URL, and `backtrail open` passes a path in the engine's text form.
fn path_from(word: OsString, working_folder: &Path) -> PathBuf {
    let url = word.to_str().filter(|word| word.starts_with("file://")).and_then(|word| Url::parse(word).ok());
    let path = url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| working_folder.join(word));
    path.to_str().map(|text| AbsPath::from(text.to_owned()).to_path()).unwrap_or(path)
}
