//! Claude Code's file history: plain copies under opaque names, to which each session's transcript is the only index.

mod record;
mod transcript;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;

use super::plain::{
    Copies, {self},
};
use super::{Colour, StoreInfo};
use super::{Known, Lifetime, Part, Places, Reader, Recheck, Source, Update, Watched};
use crate::config::{Context, Moves, Settings};
use crate::disk::{
    Kind, Stat, Tree, {self},
};
use crate::model::{AbsPath, Problem, ProblemKind, RelPath, Store, count_of};
use record::Session;
use transcript::Transcript;

const KIND: &str = "claude-code";
const FOLDER: &str = "file-history";
const DEFAULT_DAYS: u32 = 30;
const EXPIRED: &str = "it has expired: Claude Code has deleted its copy";

pub(super) struct ClaudeCode;

struct Listed {
    path: AbsPath,
    session: String,
    part: String,
    stamp: Option<String>,
}

fn root_of(store: &Store) -> AbsPath {
    store.path.parent().unwrap_or_else(|| store.path.clone())
}

/// Every transcript, and the folders that could not be listed.
fn transcripts(store: &Store) -> (Vec<Listed>, Vec<Problem>) {
    let (top, mut listed, mut problems) = (root_of(store).child("projects"), Vec::new(), Vec::new());
    for step in walkdir::WalkDir::new(top.to_path()).follow_links(true).max_depth(2).sort_by_file_name() {
        match step {
            Ok(entry) if entry.depth() == 2 && entry.file_type().is_file() => {
                let path = AbsPath::new(entry.path());
                let Some(session) = path.name().strip_suffix(".jsonl").map(String::from) else { continue };
                let stamp = plain::stamp_of([path.clone(), store.path.child(&session)]);
                listed.push(Listed { part: path.shown_from(&top), path, session, stamp });
            }
            Ok(_) => {}
            Err(error) => problems.extend(
                error
                    .path()
                    .zip(error.io_error())
                    .filter(|(_, cause)| !disk::is_missing(cause))
                    .map(|(path, cause)| Problem::unreadable(&AbsPath::new(path), cause)),
            ),
        }
    }
    (listed, problems)
}

fn blobs_of(store: &Store, session: &str) -> io::Result<HashMap<RelPath, Stat>> {
    let listing =
        Tree::open(&store.path).and_then(|tree| Ok((tree.children(RelPath::from_stored(session).as_ref())?, tree)));
    match listing {
        Err(error) if disk::is_missing(&error) => Ok(HashMap::new()),
        listing => listing.map(|(names, tree)| {
            let files = names.into_iter().filter(|(_, kind)| *kind == Kind::File);
            files.filter_map(|(name, _)| Some((name.clone(), tree.stat(&name).ok()??))).collect()
        }),
    }
}

fn read_session(
    store: &Store,
    listed: &Listed,
    moves: &Moves,
    known: &Known<'_>,
    update: &mut Update,
) -> Result<(), Problem> {
    let Listed { path, session, part, stamp } = listed;
    let memo = known.memory.memo(part).filter(|_| known.recheck != Recheck::All);
    let earlier: Transcript = memo.and_then(|memo| serde_json::from_str(&memo).ok()).unwrap_or_default();
    let opened = File::open(path.to_path()).and_then(|file| Ok((file.metadata()?.modified()?, earlier.read_on(file)?)));
    let (written, transcript) = opened.map_err(|error| Problem::unreadable(path, &error))?;
    let blobs = blobs_of(store, session).map_err(|error| Problem::unreadable(&store.path.child(session), &error))?;

    let mut problems = Vec::new();
    let mut report = |kind, message: String| problems.push(Problem::new(kind, path, message));
    match transcript.cwd.as_deref().and_then(AbsPath::recorded) {
        Some(cwd) => {
            let session = Session { id: session, part, path, transcript: &transcript, blobs: &blobs, moves };
            session.record(&cwd, written.try_into().unwrap_or_default(), known, update);
        }
        None if transcript.backups.is_empty() => {}
        None => report(
            ProblemKind::Unreadable,
            "This session names no folder on this system, so its copies cannot be placed.".into(),
        ),
    }
    if transcript.damaged > 0 {
        let rows = count_of(transcript.damaged, "row");
        report(
            ProblemKind::Damaged,
            format!("{rows} of file history cannot be read; any copy named only there is left out."),
        );
    }
    if transcript.is_torn && stamp.is_some() {
        report(ProblemKind::Unfinished, "The last row is cut short; any copy named only there is left out.".into());
    }
    let named: HashSet<&str> = transcript.backups.iter().filter_map(|backup| backup.blob.as_deref()).collect();
    if let orphans @ 1.. = blobs.keys().filter(|blob| !named.contains(blob.name())).count() {
        let message = format!("The transcript does not say what {} here came from.", count_of(orphans, "file"));
        problems.push(Problem::new(ProblemKind::Unused, &store.path.child(session), message));
    }
    let (memo, bytes) =
        (serde_json::to_string(&transcript).unwrap_or_default(), blobs.values().map(|stat| stat.size).sum());
    update.parts.push(Part { name: part.clone(), stamp: stamp.clone().unwrap_or_default(), memo, bytes, problems });
    Ok(())
}

impl Source for ClaudeCode {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Claude Code",
            description: "Each file that a Claude Code session edited, as it was before each prompt.",
            colour: Colour { light: "#b8532a", dark: "#f0966f" },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        for root in context.env_path("CLAUDE_CONFIG_DIR").into_iter().chain([context.home.join(".claude")]) {
            let root = disk::real_path(&root);
            if root.child("projects").to_path().is_dir() {
                places.stores.push(Store { kind: KIND, path: root.child(FOLDER), project: None, trusted: true });
            }
            places.store_parent_dirs.push(root);
        }
    }

    fn stores_at(&self, folder: &AbsPath, _: &Moves) -> Vec<Store> {
        let root =
            folder.parent().filter(|_| [FOLDER, "projects"].contains(&folder.name())).unwrap_or_else(|| folder.clone());
        let is_root = [FOLDER, "projects"].iter().all(|name| root.child(name).to_path().is_dir());
        Vec::from_iter(is_root.then(|| Store { kind: KIND, path: root.child(FOLDER), project: None, trusted: true }))
    }

    fn folder(&self, store: &Store) -> AbsPath {
        root_of(store)
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![Watched::alone(store.path.clone()), Watched::with_children(root_of(store).child("projects"))]
    }

    fn cursor(&self, store: &Store, _: &Context) -> Option<String> {
        let (listed, problems) = transcripts(store);
        plain::joined(listed.iter().map(|listed| (listed.part.as_str(), listed.stamp.as_deref())))
            .filter(|_| problems.is_empty())
    }

    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem> {
        let ((listed, problems), moves) = (transcripts(store), Moves::load(context));
        let (mut update, mut keys) = (Update { problems, ..Update::default() }, known.keys_by_part());
        for listed in &listed {
            update.unsettled |= listed.stamp.is_none();
            let stands = known.part_stands(&listed.part, listed.stamp.as_deref())
                || read_session(store, listed, &moves, known, &mut update)
                    .map_err(|problem| update.problems.push(problem))
                    .is_err();
            if stands {
                update.unchanged.extend(keys.remove(listed.part.as_str()).unwrap_or_default());
                update.unchanged_parts.push(listed.part.clone());
            }
        }
        update.is_partial = !update.problems.is_empty();
        let sessions: HashSet<&str> = listed.iter().map(|listed| listed.session.as_str()).collect();
        for folder in plain::children(&store.path).iter().filter(|folder| !sessions.contains(folder.name())) {
            update.shared_bytes += plain::size_beneath(folder);
            let message = "This session's transcript is gone, and nothing else says which files these are copies of.";
            update
                .problems
                .extend(folder.to_path().is_dir().then(|| Problem::new(ProblemKind::Unused, folder, message)));
        }
        Ok(update)
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn Reader>> {
        Copies::beneath(&store.path, EXPIRED)
    }

    fn lifetime(&self, store: &Store, _: &Context) -> Lifetime {
        let settings = plain::read_json(&root_of(store).child("settings.json").to_path()).unwrap_or_default();
        Lifetime::of(
            settings["cleanupPeriodDays"].as_f64().map_or(DEFAULT_DAYS, |days| (days as u32).max(1)),
            "Claude Code",
        )
    }
}
