//! The tray icon, and keeping its menu in step with the disk.

mod changes;
mod clicks;
mod items;
mod notices;
mod system;

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use backtrail_engine::words::visible;
use parking_lot::Mutex;
use tauri::menu::{IsMenuItem, Menu, MenuItem, PredefinedMenuItem, Submenu};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Manager, Wry};

pub use clicks::tell_of_loss;

use crate::host::Host;
use crate::state;
use clicks::Click;
use items::Item;

/// The menu shows ages in minutes, so it is redrawn this often.
const REDRAW_INTERVAL: Duration = Duration::from_secs(60);
/// Recent changes are reread unasked, to catch those in a folder that is not watched. The wait is this many times as
/// long as the reading took, within the two limits below, so that a large history costs an idle machine little.
const REREAD_FACTOR: u32 = 10_000;
const SOONEST_REREAD: Duration = Duration::from_secs(10 * 60);
const LATEST_REREAD: Duration = Duration::from_secs(60 * 60);
/// If a window opens with the app, the tray waits this long so that the window has the processor to itself.
const HEAD_START: Duration = Duration::from_secs(1);
/// The longest pause between two readings of the recent changes, when events keep coming.
const LONGEST_REST: Duration = Duration::from_secs(10);

pub struct Tray {
    redraw_sender: SyncSender<()>,
    /// What each item does, by its id, for the current menu and the one before. No id is used twice, so a click on
    /// a menu that has just been replaced does what that menu said.
    clicks: Mutex<[HashMap<String, Click>; 2]>,
}

/// Shows the tray icon. Does nothing where there can be no tray.
pub fn start(app: &AppHandle, is_beside_window: bool) {
    if !system::has_library() {
        return;
    }
    let (redraw_sender, redraw_requests) = mpsc::sync_channel(1);
    let mut builder = TrayIconBuilder::new()
        .tooltip("Backtrail")
        .on_menu_event(|app, event| {
            let tray = app.state::<Tray>();
            let click = tray
                .clicks
                .lock()
                .iter()
                .find_map(|clicks| clicks.get(event.id().as_ref()).cloned());
            let app = app.clone();
            std::thread::spawn(move || click.map(|click| click.carry_out(&app)));
        });
    if let Some(icon) = app.default_window_icon() {
        builder = builder.icon(icon.clone());
    }
    // Linux shows no icon without a menu.
    match Menu::new(app).and_then(|menu| builder.menu(&menu).build(app)) {
        Ok(icon) => {
            app.manage(Tray {
                redraw_sender,
                clicks: Mutex::default(),
            });
            let app = app.clone();
            std::thread::spawn(move || {
                keep_menu_current(&app, &icon, &redraw_requests, is_beside_window)
            });
        }
        Err(error) => eprintln!("Backtrail runs without a tray icon: {error}"),
    }
}

/// Whether the user can reach the app without its window.
pub fn is_showing(app: &AppHandle) -> bool {
    app.try_state::<Tray>().is_some() && system::has_host()
}

pub fn redraw_soon(app: &AppHandle) {
    if let Some(tray) = app.try_state::<Tray>() {
        // If the channel is full, a redraw is due already.
        let _ = tray.redraw_sender.try_send(());
    }
}

fn keep_menu_current(
    app: &AppHandle,
    icon: &TrayIcon,
    redraw_requests: &Receiver<()>,
    is_beside_window: bool,
) {
    let mut drawn = Vec::new();
    let mut builder = MenuBuilder {
        app,
        last_id: 0,
        clicks: HashMap::new(),
    };
    let mut draw = |items: Vec<Item>| {
        if items != drawn && builder.install(icon, &items).is_ok() {
            drawn = items;
        }
    };
    draw(items::while_loading());
    if is_beside_window {
        std::thread::sleep(HEAD_START);
    }
    let engine = state::engine(app);
    let holds_lease = || {
        app.try_state::<Host>()
            .is_some_and(|host| host.service.holds_lease())
    };
    loop {
        let started = Instant::now();
        let reading = items::read(engine);
        let reread = (started.elapsed() * REREAD_FACTOR).clamp(SOONEST_REREAD, LATEST_REREAD);
        draw(items::current(engine, &reading, holds_lease()));
        // A build that writes files without pause must not keep a core busy here.
        std::thread::sleep((started.elapsed() * 8).min(LONGEST_REST));
        while redraw_requests.recv_timeout(REDRAW_INTERVAL).is_err()
            && reading.files.is_ok()
            && started.elapsed() < reread
        {
            draw(items::current(engine, &reading, holds_lease()));
        }
    }
}

struct MenuBuilder<'a> {
    app: &'a AppHandle,
    last_id: u64,
    clicks: HashMap<String, Click>,
}

impl MenuBuilder<'_> {
    fn install(&mut self, icon: &TrayIcon, items: &[Item]) -> tauri::Result<()> {
        let menu = Menu::new(self.app)?;
        items
            .iter()
            .try_for_each(|item| menu.append(&*self.build(item)?))?;
        let tray = self.app.state::<Tray>();
        let mut clicks = tray.clicks.lock();
        clicks.swap(0, 1);
        clicks[0] = std::mem::take(&mut self.clicks);
        drop(clicks);
        icon.set_menu(Some(menu))
    }

    fn build(&mut self, item: &Item) -> tauri::Result<Box<dyn IsMenuItem<Wry>>> {
        Ok(match item {
            Item::Separator => Box::new(PredefinedMenuItem::separator(self.app)?),
            Item::Label(text) => {
                Box::new(MenuItem::new(self.app, literal(text), false, None::<&str>)?)
            }
            Item::Button(text, click) => {
                self.last_id += 1;
                let id = format!("click-{}", self.last_id);
                self.clicks.insert(id.clone(), click.clone());
                Box::new(MenuItem::with_id(
                    self.app,
                    id,
                    literal(text),
                    true,
                    None::<&str>,
                )?)
            }
            Item::Submenu(text, items) => {
                let submenu = Submenu::new(self.app, literal(text), true)?;
                items
                    .iter()
                    .try_for_each(|item| submenu.append(&*self.build(item)?))?;
                Box::new(submenu)
            }
        })
    }
}

/// Makes untrusted text safe for a menu item. A lone `&` would mark a shortcut letter, and vanish.
fn literal(text: &str) -> String {
    visible(text).replace('&', "&&")
}
