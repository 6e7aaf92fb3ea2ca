//! What the tray's menu says.

use backtrail_engine::words::{ago, count};
use backtrail_engine::{
    AbsPath, Engine, Recent, RecentFile, RecentVersion, Result, Snapshot, SnapshotRef, StoreKind,
};
use jiff::Timestamp;

use super::changes::{LatestChange, latest_changes};
use super::clicks::Click;

const FILES_SHOWN: usize = 10;
/// A longer name is shortened to about this many characters.
const LONGEST_NAME: usize = 64;

#[derive(PartialEq)]
pub enum Item {
    Button(String, Click),
    Label(String),
    Submenu(String, Vec<Item>),
    Separator,
}

fn with_open_and_quit(mut items: Vec<Item>, is_recording: bool) -> Vec<Item> {
    let quit = if is_recording {
        "Quit and stop recording"
    } else {
        "Quit"
    };
    let buttons = [("Open Backtrail", Click::Open), (quit, Click::Quit)];
    items.push(Item::Separator);
    items.extend(buttons.map(|(text, click)| Item::Button(text.into(), click)));
    items
}

pub fn while_loading() -> Vec<Item> {
    with_open_and_quit(
        vec![Item::Label("Looking for recent changes…".into())],
        false,
    )
}

/// What the menu tells of. Reading it looks at every file that has history, so it is kept while only the ages change.
pub struct Reading {
    pub files: Result<Vec<Recent>>,
    changes: Vec<LatestChange>,
}

pub fn read(engine: &Engine) -> Reading {
    Reading {
        files: engine.recent(FILES_SHOWN),
        changes: latest_changes(engine),
    }
}

pub fn current(engine: &Engine, reading: &Reading, holds_lease: bool) -> Vec<Item> {
    let now = engine.context().now();
    // A vault that cannot be read is among the problems that the window shows.
    let mut offers = Vec::from_iter(undo(engine).ok().flatten());
    offers.extend(
        reading
            .changes
            .iter()
            .map(|LatestChange { time, text, click }| {
                let text = format!("{text}, {}…", ago(*time, now));
                (*time, Item::Button(text, click.clone()))
            }),
    );
    offers.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    let mut items = Vec::from_iter(offers.into_iter().map(|(_, item)| item));
    if !items.is_empty() {
        items.push(Item::Separator);
    }
    match &reading.files {
        Ok(recent) if recent.is_empty() => {
            items.push(Item::Label("No file differs from its saved copies".into()))
        }
        Ok(recent) => items.extend(recent.iter().map(|recent| match recent {
            Recent::File(file) => file_menu(file, now),
            Recent::Many {
                project,
                time,
                files,
                deleted,
            } => many(project, &ago(*time, now), files.clone(), *deleted),
        })),
        Err(_) => items.push(Item::Button(
            "Recent changes cannot be read…".into(),
            Click::Open,
        )),
    }
    let protected = engine.protected().unwrap_or_default();
    if !protected.is_empty() {
        items.push(Item::Separator);
    }
    let is_recording = holds_lease && !protected.is_empty();
    let checkpoint = |project: AbsPath| {
        Item::Button(
            format!("Checkpoint {}", project.name()),
            Click::Checkpoint(project),
        )
    };
    items.extend(protected.into_iter().map(checkpoint));
    with_open_and_quit(items, is_recording)
}

/// With the time by which the menu is ordered.
fn undo(engine: &Engine) -> Result<Option<(Timestamp, Item)>> {
    let state = engine.undo_state(None)?;
    if !state.interrupted.is_empty() {
        let text = "A restore was interrupted: finish or undo it…";
        return Ok(Some((
            Timestamp::MAX,
            Item::Button(text.into(), Click::Open),
        )));
    }
    Ok(state.undo.map(|restore| {
        let age = ago(restore.time, engine.context().now());
        let text = format!(
            "Undo restore of {} — {}, {age}",
            shortened(&restore.subject),
            restore.project.name()
        );
        (
            restore.time,
            Item::Button(text, Click::Undo(restore.number)),
        )
    }))
}

fn file_menu(file: &RecentFile, now: Timestamp) -> Item {
    let RecentFile {
        path,
        project,
        deleted,
        disk,
        versions,
        ..
    } = file;
    let version = |RecentVersion {
                       snapshot, lines, ..
                   }: &RecentVersion| {
        let lines = match lines {
            Some((added, removed)) => format!("+{added} −{removed}"),
            None => "not text, or very large".into(),
        };
        let click = Click::Restore {
            snapshot: name_of(snapshot),
            path: path.clone(),
            disk: disk.clone(),
        };
        Item::Button(
            format!(
                "{} · {} · {lines}",
                ago(snapshot.time, now),
                agent(snapshot)
            ),
            click,
        )
    };
    let mut items = vec![Item::Label(
        "Restore a version (lines changed since)".into(),
    )];
    items.extend(versions.iter().map(version));
    items.extend([
        Item::Separator,
        Item::Button("Show its history…".into(), Click::History(path.clone())),
    ]);
    let state = if *deleted { " (deleted)" } else { "" };
    Item::Submenu(
        format!(
            "{}{state} — {}",
            shortened(&path.shown_from(project)),
            project.name()
        ),
        items,
    )
}

fn many(project: &AbsPath, age: &str, files: Vec<(SnapshotRef, AbsPath)>, deleted: usize) -> Item {
    let amount = count(files.len(), "file");
    let (what, click) = if deleted == files.len() {
        (
            "deleted",
            Click::Undelete(files.into_iter().map(|(_, path)| path).collect()),
        )
    } else {
        ("changed", Click::Plan(files))
    };
    Item::Button(
        format!("{amount} {what} — {}, {age}…", project.name()),
        click,
    )
}

fn name_of(snapshot: &Snapshot) -> SnapshotRef {
    SnapshotRef::new(&snapshot.id, snapshot.project.clone())
}

fn agent(snapshot: &Snapshot) -> String {
    if snapshot.trigger() == Some(backtrail_engine::Trigger::PreRestore) {
        return "before a restore".into();
    }
    let name = snapshot.agent.as_ref().unwrap_or(&snapshot.store);
    let kinds = StoreKind::all();
    let own = || Some(&kinds.iter().find(|kind| kind.kind == *name)?.title);
    let shared = kinds.iter().find_map(|kind| kind.agent_titles.get(name));
    shared.or_else(own).unwrap_or(name).clone()
}

/// Keeps the end of a long path, which says the most.
fn shortened(name: &str) -> String {
    match name.char_indices().nth_back(LONGEST_NAME) {
        Some((start, _)) => format!(
            "…{}",
            &name[name[start..].find('/').map_or(start, |slash| start + slash)..]
        ),
        None => name.into(),
    }
}
