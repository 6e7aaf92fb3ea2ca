//! The settings that the window shows, and the desktop's start-at-login entry.

use backtrail_engine::{AbsPath, Code, Error, Preferences, Result, lasting_path};
use parking_lot::Mutex;
use tauri::AppHandle;
use tauri_plugin_autostart::ManagerExt;

use crate::calls::projects::hook_program;
use crate::messages::SettingsView;
use crate::{state, tray};

/// What `settings.json` said when it was last read.
static LAST_WANTED: Mutex<Option<bool>> = Mutex::new(None);

fn set_start_at_login(app: &AppHandle, is_wanted: bool) -> Result<()> {
    let login = app.autolaunch();
    // On macOS the entry is written again, as people move apps there.
    let may_be_stale = is_wanted && cfg!(target_os = "macos");
    if !may_be_stale
        && login
            .is_enabled()
            .is_ok_and(|is_enabled| is_enabled == is_wanted)
    {
        return Ok(());
    }
    let changed = if is_wanted {
        let program = std::env::current_exe().unwrap_or_default();
        lasting_path(state::engine(app).context(), &program, None)?;
        login.enable()
    } else {
        login.disable()
    };
    changed.map_err(|error| {
        Error::new(
            Code::Settings,
            format!(
                "Cannot change what starts at login: {error}. Use your desktop's own settings."
            ),
        )
    })
}

/// Task Manager switches an entry off, and leaves it listed.
#[cfg(windows)]
fn is_listed_in_registry(app: &AppHandle) -> bool {
    let entries =
        windows_registry::CURRENT_USER.open(r"Software\Microsoft\Windows\CurrentVersion\Run");
    entries.is_ok_and(|entries| entries.get_string(&app.package_info().name).is_ok())
}

#[cfg(not(windows))]
fn is_listed_in_registry(_: &AppHandle) -> bool {
    false
}

/// Follows `settings.json`, which may have been edited by hand. An entry that the user has switched off in the
/// system's own settings stays off until the setting itself changes.
pub fn sync_start_at_login(app: &AppHandle) {
    if let Ok(Preferences {
        start_at_login: Some(is_wanted),
        ..
    }) = state::engine(app).preferences()
    {
        let is_news = match LAST_WANTED.lock().replace(is_wanted) {
            Some(last) => last != is_wanted,
            None => !(is_wanted && is_listed_in_registry(app)),
        };
        if is_news {
            // A failure is reported when the user next uses the switch.
            let _ = set_start_at_login(app, is_wanted);
        }
    }
}

pub fn view(app: &AppHandle) -> Result<SettingsView> {
    sync_start_at_login(app);
    let engine = state::engine(app);
    let starts_at_login = app.autolaunch().is_enabled().unwrap_or(false);
    let mut preferences = engine.preferences()?;
    // The page sends all of them back with each change, which must not switch this on again.
    preferences.start_at_login = preferences.start_at_login.map(|_| starts_at_login);
    Ok(SettingsView {
        file: AbsPath::new(&engine.context().config_dir().join("settings.json")),
        preferences,
        starts_at_login,
        has_tray: tray::is_showing(app),
        command: hook_program(engine)
            .ok()
            .and_then(|program| engine.command_place(&program)),
    })
}

pub fn set_preferences(app: &AppHandle, preferences: Preferences) -> Result<()> {
    if let Some(is_wanted) = preferences.start_at_login {
        set_start_at_login(app, is_wanted)?;
    }
    state::engine(app).set_preferences(preferences)
}
