//! Whether this desktop can show a tray icon. Only on Linux may it not.

#[cfg(target_os = "linux")]
pub fn has_library() -> bool {
    // Tauri loads one of these on first use, and panics if it cannot.
    let names = ["libayatana-appindicator3.so.1", "libappindicator3.so.1"];
    // It stays loaded: a GObject library cannot be unloaded safely.
    names.iter().any(|name| {
        dlopen2::raw::Library::open(name)
            .map(std::mem::forget)
            .is_ok()
    })
}

/// Making an icon succeeds even when nothing will draw it, as on stock GNOME.
#[cfg(target_os = "linux")]
pub fn has_host() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = || -> zbus::Result<bool> {
        let bus = zbus::blocking::connection::Builder::session()?
            .method_timeout(std::time::Duration::from_secs(2))
            .build()?;
        let properties = Some("org.freedesktop.DBus.Properties");
        let wanted = (WATCHER, "IsStatusNotifierHostRegistered");
        let reply = bus.call_method(
            Some(WATCHER),
            "/StatusNotifierWatcher",
            properties,
            "Get",
            &wanted,
        )?;
        Ok(reply
            .body()
            .deserialize::<zbus::zvariant::OwnedValue>()?
            .try_into()?)
    };
    ask().unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
pub fn has_library() -> bool {
    true
}

#[cfg(not(target_os = "linux"))]
pub fn has_host() -> bool {
    true
}
