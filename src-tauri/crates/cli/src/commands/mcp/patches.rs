//! The `diff` tool: patches within a budget, without the text of any ignored or secret file.

use std::collections::HashSet;

use backtrail_engine::{
    AbsPath, ChangedFile, Detail, FilePatch, PatchStyle, Result, SnapshotRef, Status,
};
use serde_json::{Value, json};

use super::reply::MOST_PATCH_BYTES;
use super::scope::Scope;

const MOST_FILES_LISTED: usize = 200;

/// Gathers the patches of the files that may be shown.
struct Patches {
    shown: Vec<AbsPath>,
    ignored: Vec<AbsPath>,
    budget: usize,
    text: String,
    /// The length of `text` in JSON.
    sent_bytes: usize,
    patched: usize,
}

impl Patches {
    fn new(shown: Vec<AbsPath>, ignored: Vec<AbsPath>, budget: Option<usize>) -> Self {
        Self {
            shown,
            ignored,
            budget: budget.unwrap_or(MOST_PATCH_BYTES),
            text: String::new(),
            sent_bytes: 0,
            patched: 0,
        }
    }

    /// `names` are the file's before and after.
    fn add(&mut self, found: &FilePatch, [old, new]: [&str; 2]) {
        let path = &found.change.path;
        if !self.shown.contains(path) {
            return;
        }
        if found.is_secret {
            self.ignored.push(path.clone());
        }
        let Some(hunks) = &found.patch else {
            return;
        };
        let patch = format!(
            "--- a/{old}\n+++ b/{new}\n{}",
            String::from_utf8_lossy(hunks)
        );
        let sent_bytes = self.sent_bytes + json!(patch).to_string().len();
        if self.text.len() + patch.len() <= self.budget && sent_bytes <= MOST_PATCH_BYTES {
            self.text += &patch;
            self.sent_bytes = sent_bytes;
            self.patched += 1;
        }
    }

    fn into_reply(self, files: Value, changed: usize) -> Value {
        json!({ "files": files, "patch": self.text, "ignored": self.ignored, "left_out": changed - self.patched })
    }
}

/// From a snapshot to the disk.
pub fn of_snapshot(
    scope: &Scope,
    name: &str,
    paths: &[AbsPath],
    budget: Option<usize>,
) -> Result<Value> {
    let Scope { engine, project } = scope;
    let from = SnapshotRef::new(name, project.clone());
    let mut files = engine.compare(&from, None, paths, Detail::Full)?.entries;
    files.retain(|file| file.status != Status::Identical && project.contains(&file.path));
    let changed = files.len();
    files.truncate(MOST_FILES_LISTED);
    let mut shown = Vec::from_iter(files.iter().map(|file| file.path.clone()));
    let ignored = engine.withheld_from_agents(project, &shown)?;
    shown.retain(|path| !ignored.contains(path));

    let mut patches = Patches::new(shown.clone(), ignored, budget);
    if !shown.is_empty() {
        engine.patches(&from, None, &shown, PatchStyle::ForAgent, &mut |found| {
            patches.add(&found, [&found.change.name; 2].map(String::as_str));
        })?;
    }
    Ok(patches.into_reply(json!(files), changed))
}

/// From before a change to after it.
pub fn of_change(
    scope: &Scope,
    id: &str,
    paths: &[AbsPath],
    budget: Option<usize>,
) -> Result<Value> {
    let Scope { engine, project } = scope;
    let (change, all_files) = scope.change(id)?;
    let names_of = |file: &ChangedFile| [file.path.clone()].into_iter().chain(file.from.clone());
    let mut files = change.files;
    files.retain(|file| {
        paths.is_empty() || names_of(file).any(|name| paths.iter().any(|path| path.contains(&name)))
    });
    let changed = files.len();
    files.truncate(MOST_FILES_LISTED);

    // A renamed file is as secret as either of its names. One that crossed the project's edge has a side that is elsewhere.
    let names = Vec::from_iter(files.iter().flat_map(names_of));
    let mut withheld = HashSet::<AbsPath>::from_iter(engine.withheld_from_agents(project, &names)?);
    if change.project != *project {
        withheld.extend(engine.withheld_from_agents(&change.project, &names)?);
    }
    let (ignored, shown): (Vec<_>, Vec<_>) = files
        .iter()
        .partition(|file| names_of(file).any(|name| withheld.contains(&name)));
    let shown = shown.into_iter().filter(|file| all_files.contains(file));
    let shown = Vec::from_iter(shown.map(|file| file.path.clone()));
    let ignored = ignored.into_iter().map(|file| file.path.clone()).collect();

    let mut patches = Patches::new(shown.clone(), ignored, budget);
    if !shown.is_empty() {
        engine.change_patches(
            &change.id,
            &shown,
            PatchStyle::ForAgent,
            &mut |file, found| {
                let names = [file.from.as_ref().unwrap_or(&file.path), &file.path]
                    .map(|path| path.shown_from(project));
                patches.add(&found, [&names[0], &names[1]]);
            },
        )?;
    }
    Ok(patches.into_reply(json!(files), changed))
}
