//! The settings with which an agent turns hooks off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::hook_file::{Checkup, HookTrouble, Obstacle};
use crate::disk;

/// Null if the file cannot be read.
pub(in crate::agents) fn read_json(file: &Path) -> Value {
    let text = disk::read_text_file(file)
        .ok()
        .flatten()
        .unwrap_or_default();
    let tree = jsonc_parser::cst::CstRootNode::parse(&text, &Default::default());
    tree.ok()
        .and_then(|tree| tree.to_serde_value())
        .unwrap_or_default()
}

pub(in crate::agents) fn disabled_by(setting: &str, file: &Path) -> Obstacle {
    Obstacle {
        trouble: HookTrouble::Disabled,
        message: format!(
            "The hook is disabled by {setting} in {}, so nothing is saved. Take that out, then restart the agent.",
            file.display()
        ),
    }
}

/// The obstacle, if the first of `files` that sets `key` sets it to `off`. A key may have dots, as in `a.b`.
pub(in crate::agents) fn first_setting(
    files: &[PathBuf],
    key: &str,
    off: bool,
) -> Option<Obstacle> {
    let pointer = format!("/{}", key.replace('.', "/"));
    let (file, value) = files
        .iter()
        .find_map(|file| Some((file, read_json(file).pointer(&pointer)?.as_bool()?)))?;
    (value == off).then(|| disabled_by(&format!("\"{key}\": {off}"), file))
}

/// The same for the file that has the hook, and for each project's own files, strongest first.
pub(in crate::agents) fn turned_off(
    checkup: &Checkup<'_>,
    in_projects: &[&str],
    key: &str,
    off: bool,
) -> Option<Obstacle> {
    let in_project = |project: &crate::model::AbsPath| {
        let files = Vec::from_iter(in_projects.iter().map(|name| project.to_path().join(name)));
        first_setting(&files, key, off)
    };
    first_setting(&[checkup.file.into()], key, off)
        .or_else(|| checkup.projects.iter().find_map(in_project))
}

/// For an agent that loads none of a file that has a comment or a trailing comma.
pub(in crate::agents) fn not_plain_json(checkup: &Checkup<'_>) -> Option<Obstacle> {
    let error = serde_json::from_str::<Value>(checkup.text.trim_start_matches('\u{feff}')).err()?;
    (!checkup.has_run_since).then(|| Obstacle {
        trouble: HookTrouble::Unreadable,
        message: format!(
            "The agent cannot load {}, so nothing is saved. Take out the comment or the extra comma at line {}, then restart the agent.",
            checkup.file.display(),
            error.line()
        ),
    })
}
