//! The window. It decodes what the page asks, calls the engine, and returns the answer.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod browsing;
mod host;
mod restoring;
mod roots;

use std::process::ExitCode;

use backtrail_engine::Context;
use tauri::{Manager, RunEvent, WindowEvent};

use host::Host;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Backtrail cannot start: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none()) {
        return Err("there is no display. In a terminal, use the `backtrail` command instead.".into());
    }
    let context = Context::from_system()?;
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .setup(|app| {
            app.manage(Host::start(context, app.handle().clone()));
            Ok(())
        })
        .on_window_event(|window, event| {
            if let (WindowEvent::Focused(true), Some(host)) = (event, window.try_state::<Host>()) {
                host.watch.review();
            }
        })
        .invoke_handler(tauri::generate_handler![
            browsing::overview,
            browsing::days,
            browsing::activity,
            browsing::snapshots,
            browsing::compare,
            browsing::versions,
            browsing::file_diff,
            restoring::plan_restore,
            restoring::plan_reverse,
            restoring::plan_finish,
            restoring::plan_again,
            restoring::apply,
            restoring::undo_state,
            roots::add_home,
            roots::choose_roots,
            roots::remove_root,
            roots::search_again,
            roots::is_searching,
        ])
        .build(tauri::generate_context!())?;
    app.run(|app, event| {
        if let (RunEvent::Exit, Some(host)) = (event, app.try_state::<Host>()) {
            host.wait_for_restore();
        }
    });
    Ok(())
}
