//! kilo-plugin-nested-git-checkpoints: one shadow git directory for each repository inside a project. Its refs are the
//! truth, and `state.json` only adds detail.

use std::collections::BTreeMap;
use std::io;
use std::path::MAIN_SEPARATOR_STR;

use gix::ObjectId;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::git::{
    Capture, Mount, Repositories, {self},
};
use super::opencode::config::{
    APPS, {self},
};
use super::opencode::database::{
    Database, {self},
};
use super::{Colour, StoreInfo};
use super::{Known, Lifetime, Part, Places, Reader, Source, Update, Watched, plain};
use crate::config::{Context, Moves, Settings};
use crate::disk;
use crate::model::{AbsPath, Digest, Problem, ProblemKind, RelPath, Snapshot, Store, Turn};
use crate::sources::plain::Fields;
use crate::text::first_line;

const KIND: &str = "kilo-nested";
const FOLDER: &str = "nested-snapshot";
const PACKAGE: &str = "kilo-plugin-nested-git-checkpoints";
const PROMPTS: &str = "prompts";
/// The checkpoint is taken before its host writes the prompt down.
const PROMPT_DELAY: SignedDuration = SignedDuration::from_secs(30);

pub(super) struct KiloNested;

/// One ref's name, across every repository.
#[derive(Default)]
struct Checkpoint {
    session: String,
    name: String,
    mounts: Vec<Mount>,
    committed: Option<Timestamp>,
    time: Timestamp,
    /// "pre", "manual" or "head".
    kind: String,
    /// A message's id, or a manual label.
    subject: String,
    message: String,
}

fn git_dirs(store: &AbsPath) -> Vec<AbsPath> {
    plain::children(&store.child("repos"))
}

fn state_of(store: &AbsPath) -> Result<Value, String> {
    plain::read_json(&store.child("state.json").to_path())
}

/// The project as it was recorded, and the repository's place in it, which is what its git directory is named after.
fn place_of(git_dir: &AbsPath, state: &Value) -> Option<(AbsPath, RelPath)> {
    let listed = state
        .field("nested")
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|nested| AbsPath::recorded(nested.field("abs").as_str()?));
    git::worktree_of(git_dir).into_iter().chain(listed).find_map(|worktree| {
        let mut places =
            worktree.ancestors().filter_map(|project| Some((project.clone(), worktree.relative_to(&project)?)));
        places.find(|(_, folder)| {
            git::key_of(&folder.as_str().replace('/', MAIN_SEPARATOR_STR)).starts_with(git_dir.name())
        })
    })
}

impl Checkpoint {
    fn detail<'a>(&self, state: &'a Value) -> &'a Value {
        let session = &state.field("sessions")[&self.session];
        let mut listed = session.field("snapshots").as_array().into_iter().flatten();
        match self.name.parse::<u64>() {
            Ok(number) => listed.find(|listed| listed.field("seq") == number).unwrap_or(&Value::Null),
            Err(_) => session.field("head"),
        }
    }

    fn describe(&mut self, state: &Value, written: Timestamp) {
        let detail = self.detail(state);
        // Another process may have moved the ref on since the state was written.
        let is_current = |time: &Timestamp| {
            self.committed.is_none_or(|committed| time.duration_since(committed).abs().as_secs() < 600)
        };
        self.time = plain::time_from(detail.field("time")).filter(is_current).or(self.committed).unwrap_or(written);
        let (kind, subject) = match self.message.trim().split_once(' ') {
            Some(("pre", rest)) => ("pre", rest.rsplit(' ').next()),
            Some((kind @ ("manual" | "head"), label)) => (kind, Some(label)),
            _ if self.name == "head" => ("head", None),
            _ => (detail.field("kind").as_str().unwrap_or("manual"), detail.field("messageID").as_str()),
        };
        (self.kind, self.subject) = (kind.into(), subject.unwrap_or_default().into());
    }

    fn prompt(&self) -> Option<&String> {
        Some(&self.subject).filter(|message| self.kind == "pre" && !message.is_empty())
    }

    fn key(&self) -> String {
        format!("{}/{}", self.session, self.name)
    }

    fn capture(&self, project: AbsPath, prompts: &BTreeMap<String, String>) -> Capture {
        let mut id = Digest::new(KIND, &self.key());
        // Released vaults store ids that derive from this very spelling. `tests/cli/released-ids.test.js` pins them.
        id.add(format!("{:?}", self.committed));
        self.mounts.iter().for_each(|mount| _ = id.add(&mount.repository).add(mount.tree.as_bytes()));
        let is_named = !["msg_", "manual-"].iter().any(|start| self.subject.starts_with(start));
        let label = match self.kind.as_str() {
            "manual" if is_named => first_line(&self.subject),
            _ => self.prompt().and_then(|prompt| prompts.get(prompt)).cloned(),
        };
        let (title, tool) = match self.kind.as_str() {
            "pre" if label.is_some() => (plain::of_prompt("Before", label.as_ref()), "prompt"),
            "pre" => (format!("Before turn {}", self.name), "prompt"),
            "head" => ("When the session last went idle".into(), "head"),
            _ => (label.clone().unwrap_or_else(|| format!("Checkpoint {}", self.name)), "manual"),
        };
        let snapshot = Snapshot {
            label,
            title,
            agent: Some("kilo".into()),
            tool: Some(tool.into()),
            session: Some(self.session.clone()),
            before_edit: self.kind == "pre",
            prompt: self.prompt().cloned(),
            ..Snapshot::new(id.finish(), KIND, self.key(), project, self.time)
        };
        let folders = self.mounts.iter().filter_map(|mount| Some(mount.folder.as_ref()?.to_string())).collect();
        Capture {
            key: self.key(),
            snapshot,
            mounts: self.mounts.clone(),
            folders,
            size_limit: None,
            changed_since: Some(self.time).filter(|_| self.kind == "head"),
        }
    }
}

/// Oldest first, with the project as it was recorded.
fn checkpoints(
    store: &Store,
    state: &Value,
    repositories: &mut Repositories,
    problems: &mut Vec<Problem>,
) -> Option<(AbsPath, Vec<Checkpoint>)> {
    let (mut project, mut found) = (None, BTreeMap::<String, Checkpoint>::new());
    for git_dir in git_dirs(&store.path) {
        let Some((top, folder)) = place_of(&git_dir, state) else {
            let message =
                "This git directory does not name a folder on this system, so its checkpoints cannot be placed.";
            problems.push(Problem::new(ProblemKind::Unreadable, &git_dir, message));
            continue;
        };
        project.get_or_insert(top);
        let name = format!("repos/{}", git_dir.name());
        let repository = repositories.get(&name);
        let (refs, is_damaged) = repository.refs("refs/kilo-nested/");
        let message = "Some refs here cannot be read, so this repository is left out of their checkpoints.";
        problems.extend(is_damaged.then(|| Problem::new(ProblemKind::Damaged, &git_dir, message)));
        problems.extend(git::abandoned_packs(&git_dir));
        for (key, id) in refs {
            let Some((session, number)) = key.rsplit_once('/') else { continue };
            let blank = Checkpoint { session: session.into(), name: number.into(), ..Checkpoint::default() };
            let checkpoint = found.entry(key).or_insert(blank);
            let listed =
                checkpoint.detail(state).field("trees")[folder.as_str().replace('/', MAIN_SEPARATOR_STR)].as_str();
            let mut tree: ObjectId = listed.and_then(git::parse_id).unwrap_or(id);
            if let Some(commit) = repository.commit(id) {
                (tree, checkpoint.committed) = (commit.tree, checkpoint.committed.max(commit.time));
                checkpoint.message = commit.message.max(std::mem::take(&mut checkpoint.message));
            }
            checkpoint.mounts.push(Mount { folder: Some(folder.clone()), repository: name.clone(), tree });
        }
    }
    let mut checkpoints: Vec<Checkpoint> = found.into_values().collect();
    for checkpoint in &mut checkpoints {
        let reference =
            store.path.to_path().join(&checkpoint.mounts[0].repository).join("refs/kilo-nested").join(checkpoint.key());
        let written =
            reference.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.try_into().ok());
        checkpoint.describe(state, written.unwrap_or_default());
    }
    checkpoints.sort_by_key(|checkpoint| (checkpoint.time, checkpoint.name.parse::<u64>().unwrap_or(u64::MAX)));
    Some((project?, checkpoints))
}

/// The plugin keeps only a message's id; the words are in its host's database.
fn prompts(
    store: &Store,
    checkpoints: &[Checkpoint],
    known: &Known<'_>,
    context: &Context,
) -> BTreeMap<String, String> {
    let mut earlier: BTreeMap<String, String> =
        known.memory.memo(PROMPTS).and_then(|memo| serde_json::from_str(&memo).ok()).unwrap_or_default();
    let databases = std::cell::LazyCell::new(|| {
        let beside = APPS.iter().filter_map(|app| Some(store.path.ancestors().nth(4)?.child(app)));
        let paths = APPS
            .map(|app| config::data_dir(context, app))
            .into_iter()
            .chain(beside)
            .flat_map(|folder| database::paths_in(&folder, context));
        Vec::from_iter(std::collections::BTreeSet::from_iter(paths).iter().filter_map(|path| Database::open(path).ok()))
    });
    let mut text_of = |message: &String| {
        earlier.remove(message).or_else(|| databases.iter().find_map(|database| database.prompt(message)))
    };
    checkpoints
        .iter()
        .filter_map(Checkpoint::prompt)
        .filter_map(|message| Some((message.clone(), text_of(message)?)))
        .collect()
}

/// A turn lasts until its session next went idle or, where that ref has since been replaced, until the next prompt.
fn turns(checkpoints: &[Checkpoint], prompts: &BTreeMap<String, String>) -> Vec<Turn> {
    let turn = |(position, start): (usize, &Checkpoint)| {
        let mut later = checkpoints[position + 1..].iter();
        let end = later.find(|next| next.kind == "pre" || (next.kind == "head" && next.session == start.session));
        let end = end.filter(|end| end.session == start.session);
        let prompt = start.prompt()?.clone();
        let (text, after) = (prompts.get(&prompt).cloned(), end.map(Checkpoint::key));
        Some(Turn { prompt, text, before: start.key(), is_partial: after.is_none(), after, changed: Vec::new() })
    };
    checkpoints.iter().enumerate().filter_map(turn).collect()
}

fn refs_stamp(store: &Store) -> Option<String> {
    let of_repository = |git_dir: AbsPath| {
        let others = ["refs/kilo-nested", "packed-refs", "objects/pack"].map(|name| git_dir.child(name));
        plain::children(&others[0]).into_iter().chain(others)
    };
    plain::stamp_of(git_dirs(&store.path).into_iter().flat_map(of_repository).chain([store.path.child("state.json")]))
}

impl Source for KiloNested {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Kilo nested",
            description: "The repositories inside a project, before each of Kilo's prompts.",
            colour: Colour { light: "#877000", dark: "#d9c24a" },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, settings: &Settings, places: &mut Places) {
        let options: Vec<Value> =
            APPS.iter().flat_map(|app| config::plugin_options(context, app, PACKAGE, places)).collect();
        let named = options
            .iter()
            .filter_map(|options| Some(disk::real_path(&context.expand(options.field("dataDir").as_str()?))));
        // The folder is OpenCode's even under Kilo.
        for root in named.chain([config::data_dir(context, "opencode")]) {
            places.stores.extend(self.stores_at(&root, &Moves::of(settings)));
            places.store_parent_dirs.push(root.child(FOLDER));
        }
    }

    fn stores_at(&self, folder: &AbsPath, moves: &Moves) -> Vec<Store> {
        let top = if folder.name() == FOLDER { folder.clone() } else { folder.child(FOLDER) };
        let store = |path: AbsPath| {
            let place = place_of(git_dirs(&path).first()?, &Value::Null);
            Some(Store {
                kind: KIND,
                path,
                project: place.and_then(|(project, _)| moves.only_place(&project)),
                trusted: true,
            })
        };
        plain::children(&top).iter().flat_map(plain::children).filter_map(store).collect()
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![Watched::alone(store.path.clone()), Watched::with_children(store.path.child("repos"))]
    }

    fn cursor(&self, store: &Store, _: &Context) -> Option<String> {
        refs_stamp(store)
    }

    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem> {
        let mut update = Update {
            unsettled: refs_stamp(store).is_none(),
            shared_bytes: plain::size_beneath(&store.path),
            ..Update::default()
        };
        let state = state_of(&store.path).unwrap_or_else(|why| {
            let message = format!("This cannot be read: {why}. The checkpoints are listed from their refs alone.");
            update.problems.push(Problem::new(ProblemKind::Damaged, &store.path.child("state.json"), message));
            Value::Null
        });
        let (mut repositories, moves) = (Repositories::of(store, context), Moves::load(context));
        let Some((project, checkpoints)) = checkpoints(store, &state, &mut repositories, &mut update.problems) else {
            return Ok(update);
        };
        let prompts = prompts(store, &checkpoints, known, context);
        update.unsettled |= checkpoints.last().is_some_and(|last| {
            last.prompt().is_some_and(|prompt| !prompts.contains_key(prompt))
                && context.now().duration_since(last.time).abs() < PROMPT_DELAY
        });
        let captures: Vec<Capture> = checkpoints
            .iter()
            .map(|checkpoint| checkpoint.capture(moves.project(&project, checkpoint.time), &prompts))
            .collect();
        git::record(&mut repositories, &captures, known, &mut update);
        update.turns = turns(&checkpoints, &prompts);
        update.parts.push(Part {
            name: PROMPTS.into(),
            memo: serde_json::to_string(&prompts).unwrap_or_default(),
            ..Part::default()
        });
        Ok(update)
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn Reader>> {
        Ok(Box::new(Repositories::of(store, context)))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("The plugin keeps the last 200 checkpoints of each session, however old.")
    }
}
