//! The window and the tray. They decode what the user asks, call the engine, and show the answer.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod allocator;
mod arguments;
mod calls;
mod dialogs;
mod events;
mod host;
mod messages;
mod next_steps;
mod open_requests;
mod settings;
mod state;
mod tray;
mod window;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::ExitCode;
use std::time::Duration;

use backtrail_engine::{Context, Event};
use clap::Parser;
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Emitter, Manager, Wry};

use arguments::Arguments;
use host::Host;

/// At login the desktop's panel may start after the app.
const SECONDS_TO_WAIT_FOR_TRAY: usize = 15;

fn main() -> ExitCode {
    allocator::return_memory_at_once();
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Backtrail cannot start: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<(), Box<dyn std::error::Error>> {
    if cfg!(target_os = "linux")
        && ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .all(|name| std::env::var_os(name).is_none())
    {
        return Err(
            "there is no display. In a terminal, use `backtrail log PATH` and `backtrail restore`."
                .into(),
        );
    }
    let context = Context::from_system()?;
    let mut bundle = tauri::generate_context!();
    // On macOS the one running app is known by this, and not by its home.
    if cfg!(target_os = "macos") && !context.home().starts_with("/Users") {
        bundle.config_mut().identifier = instance_name(&context);
    }
    let app = tauri::Builder::default()
        .manage(open_requests::OpenRequests::default())
        .plugin(single_instance(&context))
        .plugin(
            tauri_plugin_autostart::Builder::new()
                .arg(arguments::BACKGROUND_FLAG)
                .build(),
        )
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .setup(|app| {
            let handle = app.handle().clone();
            app.manage(Host::start(context, move |event| pass_on(&handle, event)));
            state::share(app.handle(), app.state::<Host>().engine.clone());
            Ok(start(app.handle(), arguments)?)
        })
        .on_window_event(|window, event| events::on_window_event(window.app_handle(), event))
        .on_page_load(|webview, load| events::on_page_load(webview.app_handle(), load.event()))
        .invoke_handler(tauri::generate_handler![calls::call])
        .build(bundle)?;
    app.run(events::on_app_event);
    Ok(())
}

/// Allows one running app for each home folder, so that a demo on a scratch home never hands its files to the real app.
fn instance_name(context: &Context) -> String {
    let mut home = DefaultHasher::new();
    context.config_dir().hash(&mut home);
    format!("app.backtrail.home{:x}", home.finish())
}

fn single_instance(context: &Context) -> TauriPlugin<Wry> {
    tauri_plugin_single_instance::Builder::new()
        .dbus_id(instance_name(context))
        .callback(|app, words, working_folder| {
            // The second instance has parsed these already, and would have exited if they were wrong.
            let Ok(arguments) = Arguments::try_parse_from(words) else {
                return;
            };
            let app = app.clone();
            // This call can arrive before setup has finished. The main thread runs the closure only after setup.
            let _ = app.clone().run_on_main_thread(move || {
                if arguments.wants_window() {
                    open_requests::show_history(
                        &app,
                        arguments.absolute_paths(working_folder.as_ref()),
                        None,
                    );
                }
            });
        })
        .build()
}

fn start(app: &AppHandle, arguments: Arguments) -> tauri::Result<()> {
    tray::start(app, arguments.wants_window());
    if arguments.wants_window() {
        window::open(app)?;
        open_requests::show_history(
            app,
            arguments.absolute_paths(&std::env::current_dir().unwrap_or_default()),
            None,
        );
    }
    let app = app.clone();
    std::thread::spawn(move || {
        settings::sync_start_at_login(&app);
        let is_in_tray = |_| {
            std::thread::sleep(Duration::from_secs(1));
            tray::is_showing(&app)
        };
        if arguments.is_background && !(0..SECONDS_TO_WAIT_FOR_TRAY).any(is_in_tray) {
            window::open_soon(&app);
        }
    });
    Ok(())
}

/// Tells the tray and the page of one of the engine's events.
fn pass_on(app: &AppHandle, event: Event) {
    if !matches!(event, Event::Progress(_)) {
        tray::redraw_soon(app);
    }
    if let Event::FilesLost {
        project,
        change,
        sentence,
        ..
    } = &event
    {
        tray::tell_of_loss(app, project, change.as_deref(), sentence);
    }
    // If no window is open, the event is dropped.
    let _ = app.emit("engine", event);
}
