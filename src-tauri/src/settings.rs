//! Commands for the settings, and starting at login.

use backtrail_engine::{AbsPath, Code, Error, Preferences, Result};
use tauri::{AppHandle, Manager, command};
use tauri_plugin_autostart::ManagerExt;

use crate::host::{Host, off_thread};
use crate::messages::SettingsView;
use crate::tray;

fn set_start_at_login(app: &AppHandle, is_wanted: bool) -> Result<()> {
    let login = app.autolaunch();
    let changed = match login.is_enabled() {
        Ok(is_enabled) if is_enabled == is_wanted => Ok(()),
        _ if is_wanted => login.enable(),
        _ => login.disable(),
    };
    changed.map_err(|error| {
        Error::new(
            Code::Settings,
            format!("Cannot change what starts at login: {error}. Use your desktop's own settings."),
        )
    })
}

/// The file may have been edited by hand. A failure is reported when the switch is next used.
pub fn follow_file(app: &AppHandle) {
    if let Ok(Preferences { start_at_login: Some(is_wanted), .. }) = app.state::<Host>().engine.preferences() {
        let _ = set_start_at_login(app, is_wanted);
    }
}

#[command]
pub async fn settings(app: AppHandle) -> Result<SettingsView> {
    off_thread(app.clone(), move |host| {
        follow_file(&app);
        Ok(SettingsView {
            file: AbsPath::new(&host.engine.context().config_dir().join("settings.json")),
            preferences: host.engine.preferences()?,
            starts_at_login: app.autolaunch().is_enabled().unwrap_or(false),
            has_tray: tray::is_showing(&app),
        })
    })
    .await
}

#[command]
pub async fn set_preferences(app: AppHandle, preferences: Preferences) -> Result<()> {
    off_thread(app.clone(), move |host| {
        preferences.start_at_login.map_or(Ok(()), |is_wanted| set_start_at_login(&app, is_wanted))?;
        host.engine.set_preferences(preferences)
    })
    .await
}

#[command]
pub async fn edit_settings(app: AppHandle) -> Result<()> {
    off_thread(app, |host| host.engine.edit_settings()).await
}
