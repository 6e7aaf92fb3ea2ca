//! The calls that take checkpoints, protect projects and install hooks.

use std::path::PathBuf;

use backtrail_engine::{
    AbsPath, CheckpointReport, CheckpointRequest, Code, Engine, Error, ProtectReport, Result,
    SetupReport, lasting_path,
};
use tauri::AppHandle;

use super::folders;
use crate::messages::CheckpointDetails;
use crate::{dialogs, settings, state, tray};

/// The page may name only a project that has history. The user picks any other folder in a dialog.
fn ensure_known(engine: &Engine, project: AbsPath) -> Result<AbsPath> {
    if engine
        .overview()?
        .projects
        .iter()
        .any(|known| known.path == project)
    {
        return Ok(project);
    }
    Err(Error::new(
        Code::NotFound,
        format!("{project} is not among the projects. Choose it again."),
    ))
}

pub fn checkpoint(
    engine: &Engine,
    project: AbsPath,
    details: CheckpointDetails,
) -> Result<CheckpointReport> {
    let mut request = CheckpointRequest::new(ensure_known(engine, project)?);
    request.paths = details
        .paths
        .iter()
        .map(|path| request.project.to_path().join(path))
        .collect();
    request.label = details.label;
    request.tags = details.tags;
    engine.checkpoint(&request)
}

pub fn protect(app: &AppHandle, project: Option<AbsPath>) -> Result<Option<ProtectReport>> {
    let engine = state::engine(app);
    let folder = match project {
        Some(project) => Some(ensure_known(engine, project)?.to_path()),
        None => dialogs::pick_folder(app, "Choose a project to protect"),
    };
    let Some(folder) = folder else {
        return Ok(None);
    };
    engine
        .protect(&folder)
        .inspect(|_| folders::update_watches(app))
        .map(Some)
}

pub fn protect_all(app: &AppHandle, plan: &str, starts_at_login: bool) -> Result<SetupReport> {
    // In the tray the app records, and can also tell of a loss. With no tray it would open its window.
    let starts_in_tray = starts_at_login && tray::is_showing(app);
    let mut report = state::plans(app).protect_all(plan, starts_at_login && !starts_in_tray)?;
    folders::update_watches(app);
    if starts_in_tray {
        let changed = state::engine(app)
            .preferences()
            .and_then(|mut preferences| {
                preferences.start_at_login = Some(true);
                settings::set_preferences(app, preferences)
            });
        report
            .failures
            .extend(changed.err().map(|error| error.message));
    }
    Ok(report)
}

/// The `backtrail` command that is installed beside the app.
pub fn hook_program(engine: &Engine) -> Result<PathBuf> {
    let name = format!("backtrail{}", std::env::consts::EXE_SUFFIX);
    let program = std::env::current_exe()
        .ok()
        .map(|app| app.with_file_name(name));
    let program = program.filter(|program| program.is_file()).ok_or_else(|| {
        let message = "The hook runs the `backtrail` command, which is not beside the app. Install both programs.";
        Error::new(Code::NotFound, message)
    })?;
    lasting_path(engine.context(), &program, None)
}
