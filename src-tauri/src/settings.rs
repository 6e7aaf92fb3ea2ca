//! The settings that the window shows, and the desktop's start-at-login entry.

use backtrail_engine::{AbsPath, Code, Error, Preferences, Result};
use tauri::AppHandle;
use tauri_plugin_autostart::ManagerExt;

use crate::messages::SettingsView;
use crate::{state, tray};

fn set_start_at_login(app: &AppHandle, is_wanted: bool) -> Result<()> {
    let login = app.autolaunch();
    if login
        .is_enabled()
        .is_ok_and(|is_enabled| is_enabled == is_wanted)
    {
        return Ok(());
    }
    let changed = if is_wanted {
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

/// Makes the start-at-login entry match `settings.json`, which may have been edited by hand.
pub fn sync_start_at_login(app: &AppHandle) {
    if let Ok(Preferences {
        start_at_login: Some(is_wanted),
        ..
    }) = state::engine(app).preferences()
    {
        // A failure is reported when the user next uses the switch.
        let _ = set_start_at_login(app, is_wanted);
    }
}

pub fn view(app: &AppHandle) -> Result<SettingsView> {
    sync_start_at_login(app);
    let engine = state::engine(app);
    Ok(SettingsView {
        file: AbsPath::new(&engine.context().config_dir().join("settings.json")),
        preferences: engine.preferences()?,
        starts_at_login: app.autolaunch().is_enabled().unwrap_or(false),
        has_tray: tray::is_showing(app),
    })
}

pub fn set_preferences(app: &AppHandle, preferences: Preferences) -> Result<()> {
    if let Some(is_wanted) = preferences.start_at_login {
        set_start_at_login(app, is_wanted)?;
    }
    state::engine(app).set_preferences(preferences)
}
