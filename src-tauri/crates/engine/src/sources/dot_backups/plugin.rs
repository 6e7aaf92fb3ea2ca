//! The plugin's own settings: where it starts searching, and any fixed destination.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{FOLDER, KIND};
use crate::context::Context;
use crate::disk;
use crate::error::cause;
use crate::model::{AbsPath, Problem, ProblemKind, Store};
use crate::settings::Settings;
use crate::sources::Places;

const PACKAGE: &str = "opencode-local-backup";

pub(super) fn add_places(context: &Context, settings: &Settings, places: &mut Places) {
    let config_dir =
        context.env_path("OPENCODE_CONFIG_DIR").unwrap_or_else(|| context.xdg_config_dir().join("opencode"));
    let own = read_json(&config_dir.join("auto-backup.json"), places);
    // The user's own OpenCode settings only: a project's could have come with a clone.
    let configs = ["opencode.jsonc", "opencode.json"].map(|name| read_json(&config_dir.join(name), places));
    let path_in = |options: &Value, key: &str| {
        options[key].as_str().map(str::trim).filter(|path| !path.is_empty()).map(|path| context.expand(path))
    };
    let option = |key| configs.iter().filter_map(options).find_map(|options| path_in(options, key));

    let root_dirs = [context.env_path("OPENCODE_BACKUP_ROOT_DIR"), path_in(&own, "rootDir"), option("rootDir")];
    places.roots.extend(root_dirs.into_iter().flatten().find(|root| root.is_dir()).map(|root| disk::real_path(&root)));

    let ours = settings.backup_roots.iter().map(|root| context.expand(root));
    let destinations: Vec<PathBuf> =
        option("backupRoot").into_iter().chain(context.env_path("OPENCODE_BACKUP_ROOT")).chain(ours).collect();
    for destination in destinations {
        let path = AbsPath::new(&disk::real_path(&destination).to_path().join(FOLDER));
        places.stores.push(Store { kind: KIND, path, project: None, trusted: true });
    }
}

/// OpenCode lists a plugin as `[name, options]` under `plugin`, or as `{package, options}` under `plugins`.
fn options(config: &Value) -> Option<&Value> {
    let plugins = ["plugin", "plugins"].into_iter().filter_map(|key| config[key].as_array()).flatten();
    let mut pairs = plugins.flat_map(|plugin| [(&plugin[0], &plugin[1]), (&plugin["package"], &plugin["options"])]);
    pairs.find(|(name, _)| name.as_str().is_some_and(|name| name.contains(PACKAGE))).map(|(_, options)| options)
}

/// Null if the file is missing or, after saying so, unreadable.
fn read_json(path: &Path, places: &mut Places) -> Value {
    let parsed = disk::read_text_file(path).map_err(|error| cause(&error)).and_then(|text| match text {
        Some(text) if !text.trim().is_empty() => json5::from_str(&text).map_err(|error| error.to_string()),
        _ => Ok(Value::Null),
    });
    parsed.unwrap_or_else(|why| {
        let message = format!("These settings cannot be read: {why}. Any folder that they name is not searched.");
        places.problems.push(Problem::new(ProblemKind::Unreadable, &AbsPath::new(path), message));
        Value::Null
    })
}
