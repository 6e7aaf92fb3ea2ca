//! Reads the folder that holds one file's history: a copy for each save, and `entries.json`, which describes them.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::OnceLock;

use jiff::Timestamp;
use serde_json::Value;

use crate::disk::{Kind, Tree};
use crate::model::{AbsPath, Digest, Entry, EntryState, Problem, ProblemKind, RelPath, Snapshot};
use crate::sources::kit::editors::{self, Resource};
use crate::sources::kit::{self, Fields};
use crate::sources::{Input, Output, Record};
use crate::text::first_line;

pub(super) const KIND: &str = "vscode";
pub(super) const INDEX: &str = "entries.json";
pub(super) const MISSING_COPY: &str = "the editor has deleted its copy";

/// One editor's history, with the lookups that all of its folders share.
pub(crate) struct EditorHistory {
    tree: Tree,
    editor: String,
    /// The folders that the editor has opened.
    workspaces: OnceLock<Vec<AbsPath>>,
    /// The URI of each file that Backtrail knows, by the name that its history folder would have.
    known_uris: OnceLock<HashMap<String, String>>,
}

impl EditorHistory {
    pub(super) fn new(tree: Tree, editor: String) -> Self {
        Self {
            tree,
            editor,
            workspaces: OnceLock::new(),
            known_uris: OnceLock::new(),
        }
    }

    pub(super) fn read_folder(
        &self,
        input: &Input<'_>,
        name: &RelPath,
        output: &mut Output<'_>,
    ) -> io::Result<()> {
        let index_path = self.tree.path().join(name).child(INDEX);
        let mut problems = Vec::new();
        let index = kit::read_json(&index_path.to_path()).unwrap_or_else(|why| {
            let message = format!(
                "This cannot be read: {why}. The copies beside it are listed by their own times."
            );
            problems.push(Problem::new(ProblemKind::Damaged, &index_path, message));
            Value::Null
        });
        let mut entries = BTreeMap::<RelPath, &Value>::new();
        for (copy, kind) in self.tree.children(Some(name))? {
            if kind == Kind::File
                && !copy.name().starts_with(INDEX)
                && !copy.name().starts_with('.')
            {
                entries.insert(copy, &Value::Null);
            }
        }
        for entry in index.field("entries").as_array().into_iter().flatten() {
            let id = entry.field("id").as_str().unwrap_or_default();
            match RelPath::parse(id).and_then(|name| {
                if id.contains(['/', '\\']) {
                    Err("is not a plain name")
                } else {
                    Ok(name)
                }
            }) {
                Ok(copy) => drop(entries.insert(name.join(&copy), entry)),
                Err(fault) => problems.push(Problem::unsafe_path(&index_path, id, fault)),
            }
        }

        let uri = index
            .field("resource")
            .as_str()
            .or_else(|| self.guess_uri(input, name));
        let resource = uri.and_then(Resource::parse);
        let mut records = Vec::new();
        for (copy, entry) in &entries {
            let stat = self.tree.stat(copy)?.filter(|stat| stat.kind == Kind::File);
            let Some(time) =
                kit::time_from(entry.field("timestamp")).or_else(|| stat?.modified.try_into().ok())
            else {
                continue;
            };
            let unnamed = || (self.tree.path().clone(), self.tree.path().join(copy));
            let (project, path) = resource
                .as_ref()
                .and_then(|resource| self.place(input, resource, time))
                .unwrap_or_else(unnamed);
            let size = stat.map(|stat| stat.size);
            let id = Digest::new(KIND, copy.name())
                .add(time.as_millisecond().to_le_bytes())
                .finish();
            let (title, tool) = describe(path.name(), entry);
            let snapshot = Snapshot {
                label: entry.field("source").as_str().and_then(first_line),
                title,
                agent: Some(self.editor.clone()),
                tool: Some(tool.into()),
                ..Snapshot::new(id, KIND, copy.name().into(), project, time)
            };
            let gone = || EntryState::Unavailable {
                reason: MISSING_COPY.into(),
                size: None,
            };
            let held = stat.map_or_else(gone, |stat| kit::present(copy, &stat, Some(stat.mode)));
            let stamp = Digest::new(KIND, &format!("{snapshot:?} {path} {stat:?}")).finish();
            let entries = vec![Entry {
                modified: Some(time),
                ..Entry::new(path, held)
            }];
            records.push(Record {
                key: copy.to_string(),
                bytes: size.unwrap_or(0),
                stamp,
                ..Record::with_entries(snapshot, entries)
            });
        }
        records.sort_by_key(|record| record.snapshot.time);
        for record in records {
            output.add(record);
        }
        output.problems = problems;
        Ok(())
    }

    /// The URI of a folder that has no `entries.json` yet.
    fn guess_uri(&self, input: &Input<'_>, folder: &RelPath) -> Option<&str> {
        let uris = self.known_uris.get_or_init(|| {
            let uris = input
                .known_files()
                .into_iter()
                .map(|path| editors::file_uri(&path));
            uris.map(|uri| (editors::folder_name(&uri), uri)).collect()
        });
        uris.get(folder.as_str()).map(String::as_str)
    }

    /// A file's project and path.
    fn place(
        &self,
        input: &Input<'_>,
        resource: &Resource,
        time: Timestamp,
    ) -> Option<(AbsPath, AbsPath)> {
        match resource.local_path(input.store) {
            Some(recorded) => input.placer.project_and_path(
                &recorded,
                time,
                self.workspaces.get_or_init(|| workspaces(input)),
            ),
            None => resource.inside_store(input.store),
        }
    }
}

fn workspaces(input: &Input<'_>) -> Vec<AbsPath> {
    let Some(user) = input.store.path.parent() else {
        return Vec::new();
    };
    let folder_of = |workspace: &AbsPath| {
        let about = kit::read_json(&workspace.child("workspace.json").to_path()).ok()?;
        Resource::parse(about.field("folder").as_str()?)?.local_path(input.store)
    };
    let workspaces = kit::children(&user.child("workspaceStorage"));
    workspaces
        .iter()
        .filter_map(folder_of)
        .flat_map(|folder| input.placer.all_paths(&folder))
        .collect()
}

/// The title of a save, and the action that it was for.
fn describe(name: &str, entry: &Value) -> (String, &'static str) {
    let from = entry
        .field("sourceDescription")
        .as_str()
        .and_then(first_line)
        .map(|old| format!(" from {old}"))
        .unwrap_or_default();
    match entry
        .field("source")
        .as_str()
        .and_then(first_line)
        .as_deref()
    {
        None | Some("default.source") => (format!("Saved {name}"), "save"),
        Some("renamed.source") => (format!("Renamed to {name}{from}"), "rename"),
        Some("moved.source") => (format!("Moved {name}{from}"), "rename"),
        Some("undoRedo.source") => (format!("Saved {name} after an undo or redo"), "save"),
        Some("searchReplace.source") => {
            (format!("Saved {name} after a search and replace"), "save")
        }
        Some("localHistoryRestore.source") => (format!("Restored {name} in the editor"), "save"),
        Some(source) if source.ends_with(".source") => (format!("Saved {name}"), "save"),
        Some(label) => (format!("Saved {name}: {label}"), "save"),
    }
}
