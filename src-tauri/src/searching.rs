//! Searching inside history. Matches reach the page as events, and only the newest search goes on.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

use backtrail_engine::{Filter, GrepReport, Result};
use tauri::{AppHandle, Emitter, command};

use crate::host::off_thread;
use crate::messages::AppEvent;

/// Nobody reads further, and the page would only grow slow.
const MOST_FILES_FOUND: usize = 1000;

static NEWEST: AtomicU32 = AtomicU32::new(0);

/// The page numbers its searches.
#[command]
pub async fn grep(app: AppHandle, search: u32, text: String, filter: Filter) -> Result<GrepReport> {
    NEWEST.store(search, Ordering::SeqCst);
    off_thread(app.clone(), move |host| {
        let (found, ignores_case) = (Cell::new(0), !text.chars().any(char::is_uppercase));
        let go_on = || NEWEST.load(Ordering::SeqCst) == search && found.get() < MOST_FILES_FOUND;
        host.engine.grep(&text, ignores_case, &filter, &go_on, &mut |matches| {
            found.update(|found| found + 1);
            // With no page to hear it, an event is of no use.
            let _ = app.emit("app", AppEvent::Matches { search, matches });
        })
    })
    .await
}

#[command]
pub fn stop_grep(search: u32) {
    // A newer one may have begun.
    let _ = NEWEST.compare_exchange(search, 0, Ordering::SeqCst, Ordering::SeqCst);
}
