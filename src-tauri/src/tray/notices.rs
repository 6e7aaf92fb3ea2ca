//! The desktop's notifications. If they are off, the menu and the window still say the same.
//!
//! Names go in the title, because some desktops read a notification's body as markup.

use backtrail_engine::words::visible;
use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;

pub fn notify(app: &AppHandle, title: &str, advice: &str) {
    let notice = app.notification().builder().title(visible(title));
    let _ = notice.body(advice).show();
}

/// Tauri's plugin reports no clicks on a desktop, so this asks the library beneath it.
#[cfg(target_os = "linux")]
pub fn notify_with_action(
    _: &AppHandle,
    title: &str,
    advice: &str,
    on_click: impl FnOnce() + Send + 'static,
) {
    let mut notice = notify_rust::Notification::new();
    notice.summary(&visible(title)).body(advice).auto_icon();
    notice.action("default", "Show what happened");
    // The thread ends when the notification is clicked or closed.
    std::thread::spawn(move || {
        let mut is_clicked = false;
        if let Ok(shown) = notice.show() {
            shown.wait_for_action(|action| is_clicked = action == "default");
        }
        if is_clicked {
            on_click();
        }
    });
}

#[cfg(not(target_os = "linux"))]
pub fn notify_with_action(
    app: &AppHandle,
    title: &str,
    advice: &str,
    _: impl FnOnce() + Send + 'static,
) {
    notify(app, title, advice);
}
