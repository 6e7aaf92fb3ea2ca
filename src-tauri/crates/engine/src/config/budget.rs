//! How much of each project's ignored and large files a checkpoint saves.

use super::context::Context;
use super::settings::Settings;
use crate::error::Result;

const DEFAULT_BUDGET_BYTES: u64 = 1 << 30;

/// In bytes; 0 saves none. Settings that cannot be read are among the problems already, and leave the default.
pub(crate) fn project_budget(context: &Context) -> u64 {
    let settings = Settings::load(context).unwrap_or_default();
    settings
        .project_budget_bytes
        .unwrap_or(DEFAULT_BUDGET_BYTES)
}

pub(crate) fn set_project_budget(context: &Context, bytes: u64) -> Result<()> {
    Settings::update(context, |settings| {
        settings.project_budget_bytes = Some(bytes);
        Ok(())
    })
}
