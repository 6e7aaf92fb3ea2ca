//! The changes that head the tray's menu: the latest that agents made, and any that lost many files.

use std::cmp::Reverse;

use backtrail_engine::words::count;
use backtrail_engine::{AbsPath, Change, ChangeFilter, ChangeKind, Engine, quoted_command};
use jiff::Timestamp;

use super::clicks::Click;

/// Of agents' steps, and of losses.
const SHOWN: usize = 3;
const PROMPTS_SEARCHED: usize = 20;
const LONGEST_TITLE: usize = 50;

pub struct LatestChange {
    pub time: Timestamp,
    /// It has no age in it, so that it can be drawn again without being read again.
    pub text: String,
    pub click: Click,
}

/// What cannot be read is among the problems that the window shows.
pub fn latest_changes(engine: &Engine) -> Vec<LatestChange> {
    let item = |what: String, project: &AbsPath, time, click| LatestChange {
        time,
        text: format!("{what} — {}", project.name()),
        click,
    };
    let mut items = Vec::new();
    for loss in engine.losses().unwrap_or_default().into_iter().take(SHOWN) {
        let (what, click) = match loss.change.filter(|_| loss.is_one_change) {
            Some(id) if loss.kind.is_step() => (
                undo_text(loss.kind, &loss.title, loss.files),
                Click::UndoChange(id),
            ),
            _ => (
                format!("Bring back {}", count(loss.files, "file")),
                Click::BringBack(loss.project.clone(), loss.id),
            ),
        };
        items.push(item(what, &loss.project, loss.time, click));
    }
    for step in latest_steps(engine) {
        let click = Click::UndoChange(step.id.clone());
        if !items.iter().any(|other| other.click == click) {
            let what = undo_text(step.kind, &step.title, step.counts.total());
            items.push(item(
                what,
                &step.project,
                step.ended.unwrap_or(step.started),
                click,
            ));
        }
    }
    items
}

/// Those that changed a file and are not undone. A prompt whose store does not show its steps counts as one.
fn latest_steps(engine: &Engine) -> Vec<Change> {
    let filter = ChangeFilter {
        only_agents: true,
        ..ChangeFilter::default()
    };
    let mut steps = Vec::new();
    for group in engine
        .changes(&filter, 0, PROMPTS_SEARCHED, 0)
        .unwrap_or_default()
    {
        if group.steps.iter().any(|step| step.counts.total() > 0) {
            steps.extend(group.steps.into_iter().rev());
        } else {
            steps.push(group.change);
        }
    }
    steps
        .retain(|step| step.counts.total() > 0 && !step.undone && step.kind != ChangeKind::Restore);
    steps.sort_by_key(|step| Reverse(step.started));
    steps.truncate(SHOWN);
    steps
}

/// "Undo `rm -rf src` (34 files)", "Undo “Edited cart.js”".
fn undo_text(kind: ChangeKind, title: &str, files: usize) -> String {
    let quoted = match title.char_indices().nth(LONGEST_TITLE) {
        _ if kind == ChangeKind::Command => quoted_command(title),
        Some((end, _)) => format!("“{}…”", &title[..end]),
        None => format!("“{title}”"),
    };
    match kind {
        // Their titles say what became of the files.
        ChangeKind::Edit | ChangeKind::Other => format!("Undo {quoted}"),
        _ => format!("Undo {quoted} ({})", count(files, "file")),
    }
}
