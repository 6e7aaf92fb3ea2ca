//! What the agents' adapters share.

pub(super) mod json_hooks;
pub(super) mod switches;
pub(super) mod tools;

use crate::config::Context;

/// Whether VS Code has an extension whose folder's name starts with `start`.
pub(super) fn has_extension(context: &Context, start: &str) -> bool {
    let editors = [".vscode", ".vscode-insiders", ".vscode-server"];
    let listed = editors
        .iter()
        .filter_map(|editor| context.home.join(editor).join("extensions").read_dir().ok());
    listed
        .flatten()
        .flatten()
        .any(|folder| folder.file_name().to_string_lossy().starts_with(start))
}
