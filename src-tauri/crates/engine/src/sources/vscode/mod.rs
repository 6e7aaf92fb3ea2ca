//! Local History of VS Code and its kin: a folder for each file, with a plain copy after each save.

pub(crate) mod resource;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::plain::{
    Copies, Fields, {self},
};
use super::{Colour, StoreInfo};
use super::{Known, Lifetime, Listing, Part, Places, Reader, Record, Source, Update, Watched};
use crate::config::{Context, Moves, Settings};
use crate::disk::{
    Kind, Tree, {self},
};
use crate::model::{AbsPath, Digest, Entry, EntryState, Problem, ProblemKind, RelPath, Snapshot, Store};
use crate::text::first_line;
use resource::Placer;

const KIND: &str = "vscode";
const INDEX: &str = "entries.json";
const MISSING_COPY: &str = "the editor has deleted its copy";
/// Until `entries.json` catches up, a quick second save overwrites a copy and leaves no other trace.
const INDEX_LAG: Duration = Duration::from_secs(11 * 60);

pub(super) struct VsCode;

/// `None` while the folder has to be read to know.
fn stamp_of(folder: &AbsPath) -> Option<String> {
    let times = [folder.clone(), folder.child(INDEX)]
        .map(|path| path.to_path().metadata().and_then(|found| found.modified()).ok());
    let is_recent =
        times.iter().flatten().any(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < INDEX_LAG);
    (!is_recent).then(|| format!("{times:?}"))
}

/// The folders that editors keep their user data in, each of which is then known by its shape.
fn data_folders(context: &Context) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| plain::children(&AbsPath::new(&folder)).into_iter().map(|child| child.to_path());
    let home = &context.home;
    let parents = [
        Some(context.xdg_config_dir()),
        Some(home.join(".config")),
        Some(context.xdg_data_dir()),
        Some(home.join("Library/Application Support")),
        Some(context.env_path("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming"))),
        context.env_path("LOCALAPPDATA"),
        context.env_path("VSCODE_APPDATA"),
    ];
    let flatpaks = inside(home.join(".var/app")).map(|app| app.join("config"));
    let is_hidden = |folder: &PathBuf| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let servers = inside(home.clone())
        .filter(is_hidden)
        .chain(context.env_path("VSCODE_AGENT_FOLDER"))
        .map(|server| server.join("data"));
    let portable = context.env_path("VSCODE_PORTABLE").map(|portable| portable.join("user-data"));
    parents.into_iter().flatten().chain(flatpaks).flat_map(inside).chain(servers).chain(portable).collect()
}

fn store_at(history: &std::path::Path) -> Option<Store> {
    history.is_dir().then(|| Store { kind: KIND, path: disk::real_path(history), project: None, trusted: true })
}

/// A title and an action.
fn describe(name: &str, entry: &Value) -> (String, &'static str) {
    let from = entry
        .field("sourceDescription")
        .as_str()
        .and_then(first_line)
        .map(|old| format!(" from {old}"))
        .unwrap_or_default();
    match entry.field("source").as_str().and_then(first_line).as_deref() {
        None | Some("default.source") => (format!("Saved {name}"), "save"),
        Some("renamed.source") => (format!("Renamed to {name}{from}"), "rename"),
        Some("moved.source") => (format!("Moved {name}{from}"), "rename"),
        Some("undoRedo.source") => (format!("Saved {name} after an undo or redo"), "save"),
        Some("searchReplace.source") => (format!("Saved {name} after a search and replace"), "save"),
        Some("localHistoryRestore.source") => (format!("Restored {name} in the editor"), "save"),
        Some(source) if source.ends_with(".source") => (format!("Saved {name}"), "save"),
        Some(label) => (format!("Saved {name}: {label}"), "save"),
    }
}

struct Folder<'a> {
    tree: &'a Tree,
    name: &'a RelPath,
    editor: &'a str,
}

impl Folder<'_> {
    /// `guess` finds the URI of a folder that has no index yet.
    fn read(
        &self,
        placer: &mut Placer<'_>,
        guess: impl FnOnce() -> Option<String>,
    ) -> io::Result<(Vec<Record>, Vec<Problem>)> {
        let (index_path, mut problems) = (self.tree.path().join(self.name).child(INDEX), Vec::new());
        let index = plain::read_json(&index_path.to_path()).unwrap_or_else(|why| {
            let message = format!("This cannot be read: {why}. The copies beside it are listed by their own times.");
            problems.push(Problem::new(ProblemKind::Damaged, &index_path, message));
            Value::Null
        });
        let mut entries = BTreeMap::<RelPath, &Value>::new();
        for (copy, kind) in self.tree.children(Some(self.name))? {
            if kind == Kind::File && !copy.name().starts_with(INDEX) && !copy.name().starts_with('.') {
                entries.insert(copy, &Value::Null);
            }
        }
        for entry in index.field("entries").as_array().into_iter().flatten() {
            let id = entry.field("id").as_str().unwrap_or_default();
            match RelPath::parse(id)
                .and_then(|name| if id.contains(['/', '\\']) { Err("is not a plain name") } else { Ok(name) })
            {
                Ok(name) => drop(entries.insert(self.name.join(&name), entry)),
                Err(fault) => problems.push(Problem::unsafe_path(&index_path, id, fault)),
            }
        }

        let (uri, mut records) = (index.field("resource").as_str().map(String::from).or_else(guess), Vec::new());
        for (copy, entry) in &entries {
            let stat = self.tree.stat(copy)?.filter(|stat| stat.kind == Kind::File);
            let Some(time) = plain::time_from(entry.field("timestamp")).or_else(|| stat?.modified.try_into().ok())
            else {
                continue;
            };
            let unnamed = || (self.tree.path().clone(), self.tree.path().join(copy));
            let (project, path) = uri.as_ref().and_then(|uri| placer.place(uri, time)).unwrap_or_else(unnamed);
            let size = stat.map(|stat| stat.size);
            let id = Digest::new(KIND, copy.name()).add(time.as_millisecond().to_le_bytes()).finish();
            let (title, tool) = describe(path.name(), entry);
            let snapshot = Snapshot {
                label: entry.field("source").as_str().and_then(first_line),
                title,
                agent: Some(self.editor.into()),
                tool: Some(tool.into()),
                files: 1,
                ..Snapshot::new(id, KIND, copy.name().into(), project, time)
            };
            let gone = || EntryState::Unavailable { reason: MISSING_COPY.into(), size: None };
            let held = stat.map_or_else(gone, |stat| plain::held(copy, &stat, Some(stat.mode)));
            let stamp = Digest::new(KIND, &format!("{snapshot:?} {path} {stat:?}")).finish();
            let listing = Listing::Whole(vec![Entry { modified: Some(time), ..Entry::new(path, held) }]);
            let (key, bytes, gaps) = (copy.to_string(), size.unwrap_or(0), usize::from(size.is_none()));
            records.push(Record { key, bytes, gaps, ..Record::new(snapshot, stamp, listing) });
        }
        records.sort_by_key(|record| record.snapshot.time);
        Ok((records, problems))
    }
}

impl Source for VsCode {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Editor history",
            description: "Each file after each save in VS Code or an editor that is built on it.",
            colour: Colour { light: "#3d7d1f", dark: "#8bcf68" },
            agent_titles: &[],
        }
    }

    fn tool(&self, store: &Store) -> String {
        let product =
            store.path.ancestors().skip(2).find(|folder| !["data", "Data", "user-data"].contains(&folder.name()));
        match product.as_ref().map_or("", |folder| folder.name().trim_start_matches('.')) {
            "" | "Code" => "VS Code".into(),
            name => name.into(),
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        for user in data_folders(context).into_iter().map(|data| data.join("User")).filter(|user| user.is_dir()) {
            match store_at(&user.join("History")) {
                Some(store) => places.stores.push(store),
                None => places.store_parent_dirs.push(disk::real_path(&user)),
            }
        }
    }

    fn stores_at(&self, folder: &AbsPath, _: &Moves) -> Vec<Store> {
        let ways = [
            "",
            "History",
            "User/History",
            "data/User/History",
            "user-data/User/History",
            "data/user-data/User/History",
        ];
        let candidates = ways.iter().map(|way| folder.to_path().join(way));
        candidates
            .filter(|history| history.ends_with("User/History"))
            .filter_map(|history| store_at(&history))
            .collect()
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![Watched::with_children(store.path.clone())]
    }

    fn cursor(&self, store: &Store, _: &Context) -> Option<String> {
        let stamps: Vec<_> =
            plain::children(&store.path).into_iter().map(|folder| (stamp_of(&folder), folder)).collect();
        plain::joined(stamps.iter().map(|(stamp, folder)| (folder.name(), stamp.as_deref())))
    }

    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem> {
        let unreadable = |error| Problem::unreadable(&store.path, &error);
        let (tree, editor) = (Tree::open(&store.path).map_err(unreadable)?, self.tool(store));
        let (mut update, mut keys, mut placer) = (Update::default(), known.keys_by_part(), None);
        let uris = LazyCell::new(|| {
            let uris = known.memory.files().into_iter().map(|path| resource::file_uri(&path));
            uris.map(|uri| (resource::folder_name(&uri), uri)).collect::<HashMap<_, _>>()
        });
        for (name, _) in tree.children(None).map_err(unreadable)?.iter().filter(|(_, kind)| *kind == Kind::Folder) {
            let stamp = stamp_of(&store.path.join(name));
            if !known.part_stands(name.as_str(), stamp.as_deref()) {
                let placer = placer.get_or_insert_with(|| Placer::new(store, known, context));
                match (Folder { tree: &tree, name, editor: &editor }).read(placer, || uris.get(name.as_str()).cloned())
                {
                    Ok((records, problems)) => {
                        records.into_iter().for_each(|record| update.add_unless_known(record, known));
                        update.parts.push(Part {
                            name: name.to_string(),
                            stamp: stamp.unwrap_or_default(),
                            problems,
                            ..Part::default()
                        });
                        continue;
                    }
                    Err(error) if disk::is_missing(&error) => continue,
                    Err(error) => update.problems.push(Problem::unreadable(&store.path.join(name), &error)),
                }
            }
            update.unchanged.extend(keys.remove(name.as_str()).unwrap_or_default());
            update.unchanged_parts.push(name.to_string());
        }
        update.is_partial = !update.problems.is_empty();
        Ok(update)
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn Reader>> {
        Copies::beneath(&store.path, MISSING_COPY)
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless(
            "Unless its settings say otherwise, the editor keeps the last 50 saves of each file, however old.",
        )
    }
}
