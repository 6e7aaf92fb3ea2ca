//! The tray icon, and keeping its menu in step with the disk.

mod clicks;
mod items;
mod system;

use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::mpsc::{
    Receiver, SyncSender, {self},
};
use std::time::{Duration, Instant};

use tauri::menu::{IsMenuItem, Menu, MenuItem, PredefinedMenuItem, Submenu};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Manager, Wry};

pub use clicks::tell_of_loss;

use crate::host::Host;
use clicks::Click;
use items::Item;

/// The ages in the menu are in minutes.
const REDRAW_INTERVAL: Duration = Duration::from_secs(60);
/// For changes that no event tells of, as in a folder that cannot be watched.
const LONGEST_TRUST: Duration = Duration::from_secs(10 * 60);
/// For a window that opens with the app, which should have the processor to itself.
const HEAD_START: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(10);

pub struct Tray {
    nudges: SyncSender<()>,
    /// By item id, for the menu as it is and as it last was. No id is used twice, so a click on a menu that has just
    /// been replaced does what that menu said.
    clicks: Mutex<[HashMap<String, Click>; 2]>,
}

/// Does nothing where there can be no tray.
pub fn start(app: &AppHandle, is_beside_window: bool) {
    if !system::has_library() {
        return;
    }
    let (nudges, nudged) = mpsc::sync_channel(1);
    let mut builder = TrayIconBuilder::new().tooltip("Backtrail").on_menu_event(|app, event| {
        let tray = app.state::<Tray>();
        let click = tray.clicks.lock().iter().find_map(|clicks| clicks.get(event.id().as_ref()).cloned());
        let app = app.clone();
        std::thread::spawn(move || click.map(|click| click.carry_out(&app)));
    });
    if let Some(icon) = app.default_window_icon() {
        builder = builder.icon(icon.clone());
    }
    // Linux shows no icon without a menu.
    match Menu::new(app).and_then(|menu| builder.menu(&menu).build(app)) {
        Ok(icon) => {
            app.manage(Tray { nudges, clicks: Mutex::default() });
            let app = app.clone();
            std::thread::spawn(move || follow(&app, &icon, &nudged, is_beside_window));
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
        let _ = tray.nudges.try_send(());
    }
}

fn follow(app: &AppHandle, icon: &TrayIcon, nudged: &Receiver<()>, is_beside_window: bool) {
    let (mut drawn, mut painter) = (Vec::new(), Painter { app, last_id: 0, clicks: HashMap::new() });
    let mut draw = |items: Vec<Item>| {
        if items != drawn && painter.paint(icon, &items).is_ok() {
            drawn = items;
        }
    };
    draw(items::while_loading());
    if is_beside_window {
        std::thread::sleep(HEAD_START);
    }
    let engine = &app.state::<Host>().inner().engine;
    loop {
        let started = Instant::now();
        let recent = items::recent(engine);
        draw(items::current(engine, &recent));
        // A build that writes files without pause must not keep a core busy here.
        std::thread::sleep((started.elapsed() * 8).min(LONGEST_REST));
        while nudged.recv_timeout(REDRAW_INTERVAL).is_err() && recent.is_ok() && started.elapsed() < LONGEST_TRUST {
            draw(items::current(engine, &recent));
        }
    }
}

struct Painter<'a> {
    app: &'a AppHandle,
    last_id: u64,
    clicks: HashMap<String, Click>,
}

impl Painter<'_> {
    fn paint(&mut self, icon: &TrayIcon, items: &[Item]) -> tauri::Result<()> {
        let menu = Menu::new(self.app)?;
        items.iter().try_for_each(|item| menu.append(&*self.build(item)?))?;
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
            Item::Note(text) => Box::new(MenuItem::new(self.app, literal(text), false, None::<&str>)?),
            Item::Button(text, click) => {
                self.last_id += 1;
                let id = format!("click-{}", self.last_id);
                self.clicks.insert(id.clone(), click.clone());
                Box::new(MenuItem::with_id(self.app, id, literal(text), true, None::<&str>)?)
            }
            Item::Submenu(text, items) => {
                let submenu = Submenu::new(self.app, literal(text), true)?;
                items.iter().try_for_each(|item| submenu.append(&*self.build(item)?))?;
                Box::new(submenu)
            }
        })
    }
}

/// A lone `&` would mark a shortcut letter, and vanish.
fn literal(text: &str) -> String {
    visible(text).replace('&', "&&")
}

/// Names come from stores. A character that could hide or reorder part of one is shown as a mark instead.
fn visible(text: &str) -> String {
    let is_unsafe = |letter: char| {
        letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{10fe80}'..)
    };
    text.replace(is_unsafe, "\u{fffd}")
}
