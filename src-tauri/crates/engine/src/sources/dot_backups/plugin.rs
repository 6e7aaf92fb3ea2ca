//! The plugin's own settings: where it starts searching, any fixed destination, and how long it keeps snapshots.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::name::{FOLDER, KIND};
use crate::config::{Context, Settings};
use crate::disk;
use crate::error::{Code, Error, Result, cause};
use crate::model::{AbsPath, Store};
use crate::sources::kit::Fields;
use crate::sources::kit::opencode::{config_dir, plugin_options, read_settings};
use crate::sources::{Expiry, ExpirySetting, Places};

const HOST: &str = "opencode";
const PACKAGE: &str = "opencode-local-backup";
const DEFAULT_DAYS: u32 = 30;

/// The plugin's `retentionDays` setting.
pub(super) struct RetentionDays;

impl ExpirySetting for RetentionDays {
    fn read(&self, context: &Context) -> Expiry {
        expiry(context)
    }

    fn write(&self, context: &Context, days: u32) -> Result<()> {
        set_expiry(context, days)
    }
}

fn own_file(context: &Context) -> PathBuf {
    config_dir(context, HOST).join("auto-backup.json")
}

pub(super) fn add_places(context: &Context, settings: &Settings, places: &mut Places) {
    let own = read_settings(&own_file(context), places);
    let configs = plugin_options(context, HOST, PACKAGE, places);
    let path_in = |options: &Value, key: &str| {
        options
            .field(key)
            .as_str()
            .map(str::trim)
            .filter(|path| !path.is_empty())
            .map(|path| context.expand(path))
    };
    let option = |key| configs.iter().find_map(|options| path_in(options, key));

    let root_dirs = [
        context.env_path("OPENCODE_BACKUP_ROOT_DIR"),
        path_in(&own, "rootDir"),
        option("rootDir"),
    ];
    places.roots.extend(
        root_dirs
            .into_iter()
            .flatten()
            .find(|root| root.is_dir())
            .map(|root| disk::real_path(&root)),
    );

    let ours = settings
        .backup_roots
        .iter()
        .map(|root| context.expand(root));
    let destinations: Vec<PathBuf> = option("backupRoot")
        .into_iter()
        .chain(context.env_path("OPENCODE_BACKUP_ROOT"))
        .chain(ours)
        .collect();
    for destination in destinations {
        let path = AbsPath::new(&disk::real_path(&destination).to_path().join(FOLDER));
        places.stores.push(Store {
            kind: KIND,
            path,
            project: None,
            trusted: true,
        });
    }
}

/// Reads the file as the plugin itself does: it must be strict JSON, and an object.
fn own_settings(file: &Path) -> Result<serde_json::Map<String, Value>, String> {
    match disk::read_text_file(file).map_err(|error| cause(&error))? {
        Some(text) if !text.trim().is_empty() => {
            // The bytes are parsed, and not the decoded text: a BOM, or UTF-16, makes the plugin ignore the file.
            let bytes = std::fs::read(file).map_err(|error| cause(&error))?;
            serde_json::from_slice(&bytes).map_err(|error| error.to_string())
        }
        _ => Ok(serde_json::Map::new()),
    }
}

pub(super) fn expiry(context: &Context) -> Expiry {
    let from_text = |text: &str| {
        text.trim()
            .parse::<f64>()
            .ok()
            .filter(|days| days.is_finite())
    };
    let days_in = |value: &Value| value.as_f64().or_else(|| from_text(value.as_str()?));
    let file = own_file(context);
    let configs = plugin_options(context, HOST, PACKAGE, &mut Places::default());
    let (days, overridden_by) = [
        (
            configs
                .iter()
                .find_map(|options| days_in(&options["retentionDays"])),
            Some("the plugin's options in opencode.json"),
        ),
        (
            context
                .env_text("OPENCODE_BACKUP_RETENTION_DAYS")
                .and_then(from_text),
            Some("OPENCODE_BACKUP_RETENTION_DAYS"),
        ),
        (
            own_settings(&file)
                .ok()
                .and_then(|own| days_in(own.get("retentionDays")?)),
            None,
        ),
    ]
    .into_iter()
    // The cast floors, and makes 0 of anything below it, as the plugin does.
    .find_map(|(days, setter)| Some((days? as u32, setter)))
    .unwrap_or((DEFAULT_DAYS, None));
    Expiry {
        days,
        file: AbsPath::new(&file),
        overridden_by,
    }
}

fn set_expiry(context: &Context, days: u32) -> Result<()> {
    let file = own_file(context);
    let path = AbsPath::new(&file);
    let mut settings = own_settings(&file).map_err(|why| {
        let message =
            format!("The plugin cannot read {path} ({why}), so it is left as it is. Mend it, then try again.");
        Error::at(Code::Settings, &path, message)
    })?;
    settings.insert("retentionDays".into(), days.into());
    disk::save_json(&file, &settings).map_err(|error| Error::io("save", &path, &error))
}
