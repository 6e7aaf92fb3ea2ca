//! The benchmark's baseline: a Tauri app with a tray icon, an empty window, and nothing else.

use tauri::{RunEvent, WebviewUrl, WebviewWindowBuilder};

fn main() -> tauri::Result<()> {
    let builder = tauri::Builder::default().setup(|app| {
        let menu = tauri::menu::MenuBuilder::new(app).quit().build()?;
        let icon = app
            .default_window_icon()
            .cloned()
            .ok_or("there is no icon")?;
        tauri::tray::TrayIconBuilder::new()
            .menu(&menu)
            .icon(icon)
            .build(app)?;
        if std::env::args().all(|word| word != "--background") {
            WebviewWindowBuilder::new(app, "main", WebviewUrl::default())
                .title("Backtrail")
                .inner_size(1440.0, 860.0)
                .build()?;
        }
        Ok(())
    });
    builder
        .build(tauri::generate_context!("examples/empty/tauri.conf.json"))?
        .run(|_, event| {
            if let RunEvent::ExitRequested {
                code: None, api, ..
            } = event
            {
                api.prevent_exit();
            }
        });
    Ok(())
}
