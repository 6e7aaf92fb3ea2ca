//! The window and the tray. They decode what the user asks, call the engine, and show the answer.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod arguments;
mod browsing;
mod host;
mod keeping;
mod messages;
mod opening;
mod protecting;
mod restoring;
mod roots;
mod searching;
mod settings;
mod tray;
mod visits;
mod window;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::ExitCode;
use std::time::Duration;

use backtrail_engine::Context;
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, RunEvent, Wry};

use arguments::{Answer, Arguments};
use host::Host;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// At login the desktop's panel may start after us.
const SECONDS_TO_WAIT_FOR_TRAY: usize = 15;

fn main() -> ExitCode {
    let (complaint, status) =
        match Arguments::parse(std::env::args_os(), &std::env::current_dir().unwrap_or_default()).map(run) {
            Ok(Ok(())) => return ExitCode::SUCCESS,
            Err(Answer(text, 0)) => {
                println!("{text}");
                return ExitCode::SUCCESS;
            }
            Err(Answer(text, status)) => (text, status),
            Ok(Err(error)) => (format!("Backtrail cannot start: {error}"), 1),
        };
    eprintln!("{complaint}");
    ExitCode::from(status)
}

fn run(arguments: Arguments) -> Result<(), Box<dyn std::error::Error>> {
    if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none()) {
        return Err("there is no display. In a terminal, use `backtrail log PATH` and `backtrail restore`.".into());
    }
    let context = Context::from_system()?;
    let app = tauri::Builder::default()
        .manage(visits::Visits::default())
        .plugin(single_instance(&context))
        .plugin(tauri_plugin_autostart::Builder::new().arg(arguments::BACKGROUND).build())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .setup(|app| {
            app.manage(Host::start(context, app.handle().clone()));
            Ok(start(app.handle(), arguments)?)
        })
        .on_window_event(|window, event| window::on_event(window.app_handle(), event))
        .invoke_handler(tauri::generate_handler![
            browsing::overview,
            browsing::stores,
            browsing::note,
            browsing::days,
            browsing::activity,
            browsing::snapshots,
            browsing::files,
            browsing::compare,
            browsing::versions,
            browsing::file_diff,
            browsing::compare_tables,
            searching::grep,
            searching::stop_grep,
            keeping::set_pinned,
            keeping::limits,
            keeping::outlook,
            keeping::plan_prune,
            keeping::prune,
            opening::open_in_editor,
            opening::open_in_diff_tool,
            opening::reveal,
            restoring::plan_restore,
            restoring::plan_at,
            restoring::plan_before_prompt,
            restoring::plan_hunk,
            restoring::plan_revert,
            restoring::plan_tables,
            restoring::plan_undelete,
            restoring::plan_reverse,
            restoring::plan_finish,
            restoring::plan_again,
            restoring::apply,
            restoring::undo_state,
            restoring::restores,
            protecting::checkpoint,
            protecting::protect,
            protecting::unprotect,
            protecting::protection,
            protecting::losses,
            protecting::plan_bring_back,
            protecting::plan_hook,
            protecting::apply_hook,
            protecting::plan_forget,
            protecting::forget,
            protecting::vault_use,
            roots::add_home,
            roots::choose_roots,
            roots::remove_root,
            roots::choose_store,
            roots::remove_store,
            roots::locate,
            roots::search_again,
            roots::is_searching,
            settings::settings,
            settings::set_preferences,
            settings::edit_settings,
            visits::take_visit,
            visits::look_for_brought,
            visits::choose_files,
            window::geometry,
            window::save_geometry,
        ])
        .build(tauri::generate_context!())?;
    app.run(on_event);
    Ok(())
}

/// One for each home, so that a demo on a scratch home never hands its files to the real app.
fn single_instance(context: &Context) -> TauriPlugin<Wry> {
    let mut home = DefaultHasher::new();
    context.config_dir().hash(&mut home);
    let builder =
        tauri_plugin_single_instance::Builder::new().dbus_id(format!("app.backtrail.home{:x}", home.finish()));
    builder
        .callback(|app, words, working_folder| {
            let arguments =
                Arguments::parse(words.into_iter().map(Into::into), working_folder.as_ref()).unwrap_or_default();
            let app = app.clone();
            // This can come before our own start is over, and the main thread takes it only afterwards.
            let _ = app.clone().run_on_main_thread(move || {
                if !arguments.is_background || !arguments.paths.is_empty() {
                    visits::bring(&app, arguments.paths, None);
                }
            });
        })
        .build()
}

fn start(app: &AppHandle, Arguments { paths, is_background }: Arguments) -> tauri::Result<()> {
    let has_window = !is_background || !paths.is_empty();
    tray::start(app, has_window);
    if has_window {
        window::open(app)?;
        visits::bring(app, paths, None);
    }
    let app = app.clone();
    std::thread::spawn(move || {
        settings::follow_file(&app);
        let is_in_tray = |_| {
            std::thread::sleep(Duration::from_secs(1));
            tray::is_showing(&app)
        };
        if is_background && !(0..SECONDS_TO_WAIT_FOR_TRAY).any(is_in_tray) {
            window::open_soon(&app);
        }
    });
    Ok(())
}

fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        // With no code, it is the last window closing.
        RunEvent::ExitRequested { code: None, api, .. } if tray::is_showing(app) => api.prevent_exit(),
        RunEvent::Exit if let Some(host) = app.try_state::<Host>() => host.uninterrupted(|_| ()),
        #[cfg(target_os = "macos")]
        RunEvent::Opened { urls } => {
            visits::bring(app, urls.iter().filter_map(|url| url.to_file_path().ok()).collect(), None)
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::open_soon(app),
        _ => {}
    }
}
