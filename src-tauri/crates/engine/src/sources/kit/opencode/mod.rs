//! The folders, settings and session database of OpenCode and of its fork Kilo. The readers of their plugins' stores
//! need these too.

mod config;
mod database;

pub(crate) use config::{APPS, config_dir, data_dir, plugin_options, read_settings};
pub(crate) use database::{Database, database_paths, json_at, prompt_in, text_at, time_at};
