//! The calls that search inside history. Matches reach the page as events, and only the newest search keeps running.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

use backtrail_engine::{Filter, GrepReport, Result};
use tauri::AppHandle;

use crate::messages::AppEvent;
use crate::{state, window};

/// A search stops after this many files match. Nobody reads further, and the page would only grow slow.
const MOST_FILES_FOUND: usize = 1000;

/// Every search with a number up to this one must stop. It only rises, so the order in which calls start is harmless.
static STOPPED_UP_TO: AtomicU32 = AtomicU32::new(0);

pub fn start(app: &AppHandle, number: u32, text: &str, filter: &Filter) -> Result<GrepReport> {
    stop(number.saturating_sub(1));
    let files_found = Cell::new(0);
    let ignores_case = !text.chars().any(char::is_uppercase);
    let should_continue =
        || STOPPED_UP_TO.load(Ordering::SeqCst) < number && files_found.get() < MOST_FILES_FOUND;
    state::engine(app).grep(
        text,
        ignores_case,
        filter,
        &should_continue,
        &mut |matches| {
            files_found.update(|found| found + 1);
            window::emit(
                app,
                AppEvent::Matches {
                    search: number,
                    matches,
                },
            );
        },
    )
}

pub fn stop(number: u32) {
    STOPPED_UP_TO.fetch_max(number, Ordering::SeqCst);
}

/// Call when a page starts to load, because each page numbers its searches from 1.
pub fn restart_numbering() {
    STOPPED_UP_TO.store(0, Ordering::SeqCst);
}
