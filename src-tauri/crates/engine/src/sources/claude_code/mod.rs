//! Claude Code's file history: plain copies under opaque names, to which each session's transcript is the only index.

mod record;
mod transcript;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;

use super::kit::{self, Copies};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Source, Stamp,
    StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::disk::{self, Kind, Stat, Tree};
use crate::model::{AbsPath, Problem, ProblemKind, RelPath, Store, count_of};
use record::{EXPIRED, KIND, SessionFiles};
use transcript::Transcript;

const FOLDER: &str = "file-history";
const DEFAULT_DAYS: u32 = 30;

pub(super) struct ClaudeCode;

pub(super) struct TranscriptFile {
    path: AbsPath,
    /// The path within `projects`.
    name: String,
    session: String,
    is_being_written: bool,
}

fn root_of(store: &Store) -> AbsPath {
    store.path.parent().unwrap_or_else(|| store.path.clone())
}

/// The copies that a session still has, by their paths within the store.
fn blobs_of(store: &Store, session: &str) -> io::Result<HashMap<RelPath, Stat>> {
    let listing = Tree::open(&store.path)
        .and_then(|tree| Ok((tree.children(RelPath::from_stored(session).as_ref())?, tree)));
    match listing {
        Err(error) if disk::is_missing(&error) => Ok(HashMap::new()),
        listing => listing.map(|(names, tree)| {
            let files = names.into_iter().filter(|(_, kind)| *kind == Kind::File);
            files
                .filter_map(|(name, _)| Some((name.clone(), tree.stat(&name).ok()??)))
                .collect()
        }),
    }
}

impl Source for ClaudeCode {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Claude Code",
            description: "Each file that a Claude Code session edited, as it was before each prompt.",
            colour: Colour {
                light: "#b8532a",
                dark: "#f0966f",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        for root in context
            .env_path("CLAUDE_CONFIG_DIR")
            .into_iter()
            .chain([context.home.join(".claude")])
        {
            let root = disk::real_path(&root);
            if root.child("projects").to_path().is_dir() {
                places.stores.push(Store {
                    kind: KIND,
                    path: root.child(FOLDER),
                    project: None,
                    trusted: true,
                });
            }
            places.store_parent_dirs.push(root);
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let root = folder
            .parent()
            .filter(|_| [FOLDER, "projects"].contains(&folder.name()))
            .unwrap_or_else(|| folder.clone());
        let is_root = [FOLDER, "projects"]
            .iter()
            .all(|name| root.child(name).to_path().is_dir());
        if !is_root {
            return Vec::new();
        }
        vec![Store {
            kind: KIND,
            path: root.child(FOLDER),
            project: None,
            trusted: true,
        }]
    }

    fn folder(&self, store: &Store) -> AbsPath {
        root_of(store)
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![
            Watched::alone(store.path.clone()),
            Watched::with_children(root_of(store).child("projects")),
        ]
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        Copies::beneath(&store.path, EXPIRED)
    }

    fn lifetime(&self, store: &Store, _: &Context) -> Lifetime {
        let settings =
            kit::read_json(&root_of(store).child("settings.json").to_path()).unwrap_or_default();
        Lifetime::of(
            settings["cleanupPeriodDays"]
                .as_f64()
                .map_or(DEFAULT_DAYS, |days| (days as u32).max(1)),
            "Claude Code",
        )
    }
}

/// Each session's transcript, with its folder of copies, is a part.
impl Parser for ClaudeCode {
    type Part = TranscriptFile;

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<TranscriptFile>, Problem> {
        let top = root_of(store).child("projects");
        let mut inventory = Inventory::default();
        let mut sessions = HashSet::new();
        for step in walkdir::WalkDir::new(top.to_path())
            .follow_links(true)
            .max_depth(2)
            .sort_by_file_name()
        {
            match step {
                Ok(entry) if entry.depth() == 2 && entry.file_type().is_file() => {
                    let path = AbsPath::new(entry.path());
                    let Some(session) = path.name().strip_suffix(".jsonl").map(String::from) else {
                        continue;
                    };
                    sessions.insert(session.clone());
                    let stamp = Stamp::of_files([path.clone(), store.path.child(&session)]);
                    let name = path.shown_from(&top);
                    let is_being_written = stamp == Stamp::Busy;
                    inventory.add(
                        name.clone(),
                        stamp,
                        TranscriptFile {
                            path,
                            name,
                            session,
                            is_being_written,
                        },
                    );
                }
                Ok(_) => {}
                Err(error) => {
                    if let Some((path, cause)) = error.path().zip(error.io_error())
                        && !disk::is_missing(cause)
                    {
                        inventory
                            .problems
                            .push(Problem::unreadable(&AbsPath::new(path), cause));
                    }
                }
            }
        }
        for folder in kit::children(&store.path) {
            if !sessions.contains(folder.name()) && folder.to_path().is_dir() {
                let reason = "This session's transcript is gone, and nothing else says which files these are copies of.";
                inventory.unused.push((folder, reason));
            }
        }
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        file: TranscriptFile,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        let TranscriptFile {
            path,
            name,
            session,
            is_being_written,
        } = &file;
        let copies_folder = input.store.path.child(session);
        let earlier: Transcript = output.memo_to_resume().unwrap_or_default();
        let opened = File::open(path.to_path())
            .and_then(|file| Ok((file.metadata()?.modified()?, earlier.read_on(file)?)));
        let (written, transcript) = opened.map_err(|error| Problem::unreadable(path, &error))?;
        let blobs = blobs_of(input.store, session)
            .map_err(|error| Problem::unreadable(&copies_folder, &error))?;

        if let Some(cwd) = transcript.cwd.as_deref().and_then(AbsPath::recorded) {
            let files = SessionFiles {
                id: session,
                part: name,
                path,
                transcript: &transcript,
                blobs: &blobs,
                placer: &input.placer,
            };
            files.record(&cwd, written.try_into().unwrap_or_default(), output);
        } else if !transcript.backups.is_empty() {
            let message =
                "This session names no folder on this system, so its copies cannot be placed.";
            output
                .problems
                .push(Problem::new(ProblemKind::Unreadable, path, message));
        }
        if transcript.damaged > 0 {
            let rows = count_of(transcript.damaged, "row");
            let message = format!(
                "{rows} of file history cannot be read; any copy named only there is left out."
            );
            output
                .problems
                .push(Problem::new(ProblemKind::Damaged, path, message));
        }
        if transcript.is_torn && !is_being_written {
            let message = "The last row is cut short; any copy named only there is left out.";
            output
                .problems
                .push(Problem::new(ProblemKind::Unfinished, path, message));
        }
        let named: HashSet<&str> = transcript
            .backups
            .iter()
            .filter_map(|backup| backup.blob.as_deref())
            .collect();
        let orphans = blobs
            .keys()
            .filter(|blob| !named.contains(blob.name()))
            .count();
        if orphans > 0 {
            let message = format!(
                "The transcript does not say what {} here came from.",
                count_of(orphans, "file")
            );
            output
                .problems
                .push(Problem::new(ProblemKind::Unused, &copies_folder, message));
        }
        output.bytes = blobs.values().map(|stat| stat.size).sum();
        output.set_memo(&transcript);
        Ok(())
    }
}
