//! Where OpenCode and Kilo keep their files, and the options that their settings give to plugins.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseError;
use serde_json::Value;

use crate::config::Context;
use crate::disk;
use crate::error::cause;
use crate::model::{AbsPath, Problem, ProblemKind};
use crate::sources::Places;

/// Kilo is a fork, with the same layout under its own name.
pub(crate) const APPS: [&str; 2] = ["opencode", "kilo"];

/// Both apps follow the XDG rules on every system.
pub(crate) fn data_dir(context: &Context, app: &str) -> AbsPath {
    disk::real_path(&context.xdg_data_dir().join(app))
}

pub(crate) fn config_dir(context: &Context, app: &str) -> PathBuf {
    let named = context.env_path(&format!("{}_CONFIG_DIR", app.to_uppercase()));
    named.unwrap_or_else(|| context.xdg_config_dir().join(app))
}

/// A plugin's options, strongest first. Only the user's own settings count, since a project's could have come with a
/// clone. A plugin is listed as
/// `[name, options]` under `plugin`, or as `{package, options}` under `plugins`.
pub(crate) fn plugin_options(
    context: &Context,
    app: &str,
    package: &str,
    places: &mut Places,
) -> Vec<Value> {
    let options = |config: Value| {
        let plugins = ["plugin", "plugins"]
            .into_iter()
            .filter_map(|key| config[key].as_array())
            .flatten();
        let mut pairs = plugins.flat_map(|plugin| {
            [
                (&plugin[0], &plugin[1]),
                (&plugin["package"], &plugin["options"]),
            ]
        });
        pairs
            .find(|(name, _)| name.as_str().is_some_and(|name| name.contains(package)))
            .map(|(_, options)| options.clone())
    };
    let files =
        ["jsonc", "json"].map(|ending| config_dir(context, app).join(format!("{app}.{ending}")));
    files
        .iter()
        .filter_map(|file| options(read_settings(file, places)))
        .collect()
}

/// Parses JSON with comments. The syntax tree has a limited depth, so no file can overflow the stack.
fn parse(text: &str) -> Result<Value, ParseError> {
    let options = ParseOptions {
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    Ok(
        jsonc_parser::parse_to_ast(text, &Default::default(), &options)?
            .value
            .map_or(Value::Null, Value::from),
    )
}

/// Null if the file is missing or unreadable. The latter is added to the problems of `places`.
pub(crate) fn read_settings(path: &Path, places: &mut Places) -> Value {
    let parsed = disk::read_text_file(path)
        .map_err(|error| cause(&error))
        .and_then(|text| match text {
            Some(text) => parse(&text).map_err(|error| error.to_string()),
            None => Ok(Value::Null),
        });
    parsed.unwrap_or_else(|why| {
        let message = format!(
            "These settings cannot be read: {why}. Any folder that they name is not searched."
        );
        let problem = Problem::new(ProblemKind::Unreadable, &AbsPath::new(path), message);
        if !places.problems.contains(&problem) {
            places.problems.push(problem);
        }
        Value::Null
    })
}
