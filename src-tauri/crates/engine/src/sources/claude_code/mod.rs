//! Claude Code's transcripts, and its file history: plain copies under opaque names, to which each session's transcript
//! is the only index.

mod calls;
mod record;
mod row;
mod transcript;

use std::collections::{HashMap, HashSet};
use std::io;

use super::kit::transcripts::{Facts, add_transcripts};
use super::kit::{self, Copies};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Source, StoreInfo,
    Watched,
};
use crate::config::{Context, Settings};
use crate::disk::{self, Kind, Stat, Tree};
use crate::model::{AbsPath, Problem, ProblemKind, RelPath, Store, count_of};
use calls::Calls;
use record::{EXPIRED, KIND, SessionFiles};
use transcript::Transcript;

const FOLDER: &str = "file-history";
const DEFAULT_DAYS: u32 = 30;

pub(super) struct ClaudeCode;

pub(super) struct TranscriptFile {
    path: AbsPath,
    session: String,
    /// Where the session keeps its long outputs, and its subagents' transcripts.
    folder: AbsPath,
    is_subagents: bool,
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
            description: "What a Claude Code session read, edited and ran, and its copies from before each prompt.",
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

    fn whole_folder(&self, store: &Store) -> AbsPath {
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
        add_transcripts(&mut inventory, &top, 6, |path, depth| {
            let own = path.name().strip_suffix(".jsonl")?;
            let folder = match depth {
                2 => kit::beside(path, own),
                _ => path
                    .ancestors()
                    .nth(depth.checked_sub(2)?)
                    .filter(|folder| folder.child("subagents").contains(path))?,
            };
            let (session, is_subagents) = (folder.name().to_owned(), depth > 2);
            let copies = Vec::from_iter((!is_subagents).then(|| store.path.child(&session)));
            sessions.extend((!is_subagents).then(|| session.clone()));
            Some((
                TranscriptFile {
                    path: path.clone(),
                    session,
                    folder,
                    is_subagents,
                },
                copies,
            ))
        });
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
            session,
            folder,
            is_subagents,
        } = &file;
        let name = &path.shown_from(&root_of(input.store).child("projects"));
        let copies_folder = input.store.path.child(session);
        let earlier: Transcript = output.memo_to_resume().unwrap_or_default();
        let (facts, calls) = (
            Facts::new(&input.placer, session),
            Calls::new(path, folder.clone()),
        );
        let unreadable = |error| Problem::unreadable(path, &error);
        let written = path
            .to_path()
            .metadata()
            .and_then(|file| file.modified())
            .map_err(unreadable)?;
        let transcript = earlier
            .read_on(path, facts, calls, output)
            .map_err(unreadable)?;
        transcript.session.report_damage(path, output);
        output.set_memo(&transcript);
        if *is_subagents {
            return Ok(());
        }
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
        if transcript.is_torn && !disk::is_racy(written) {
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
        Ok(())
    }
}
