//! Saving git repositories, as the entries that `vault/repositories.rs` describes. It only reads them, and never runs git.

use std::collections::{BTreeMap, BTreeSet};

use super::delivery::Delivery;
use super::git_objects::{Allowance, ObjectSaver, Put};
use super::request::CheckpointOptions;
use crate::config::{project_budget, repository_of};
use crate::disk::{self, Tree};
use crate::error::Result;
use crate::git::{Image, Inclusion, Listing, Outline, Selection, Summary, pointer_target};
use crate::history::History;
use crate::model::{AbsPath, Digest, Entry, EntryState, State};
use crate::vault::{
    BlobStore, Files, SavedRepositories, Transaction, Vault, by_path, held_blob, is_git_entry,
    repository_folder, state_held, summary_path,
};

/// The repositories that a project leads to, as far as stats show them.
pub(super) struct Repositories<'a> {
    history: &'a History,
    project: &'a AbsPath,
    /// By git directory. `None` if it cannot be read, or if `.backtrailignore` keeps it out.
    found: BTreeMap<AbsPath, Option<(Tree, Listing)>>,
    pointers: BTreeMap<AbsPath, String>,
}

fn read_line(path: &AbsPath) -> Option<String> {
    disk::read_text_file(&path.to_path()).ok()?
}

impl<'a> Repositories<'a> {
    pub fn new(history: &'a History, project: &'a AbsPath) -> Self {
        Self {
            history,
            project,
            found: BTreeMap::new(),
            pointers: BTreeMap::new(),
        }
    }

    /// The one that the project lies in, and those of `tops`, which are folders with a `.git`.
    pub fn find(mut self, tops: &[AbsPath], selection: &Selection) -> Self {
        let around = repository_of(&self.history.context, self.project);
        for top in BTreeSet::from_iter(tops.iter().chain(&around)) {
            let dot_git = top.child(".git");
            if selection.of_folder(&dot_git) == Inclusion::Excluded {
                self.found.insert(dot_git, None);
            } else if let Some(place) = self.follow(&dot_git) {
                self.add(place);
            }
        }
        self
    }

    /// The git directory that holds the objects of the worktree with this `.git`.
    fn follow(&mut self, dot_git: &AbsPath) -> Option<AbsPath> {
        let path = dot_git.to_path();
        if path.symlink_metadata().ok()?.is_dir() {
            return Some(dot_git.clone());
        }
        // A link comes back as a file that says the same.
        let link = path.read_link().ok().filter(|_| path.is_dir());
        let text = link
            .map(|target| format!("gitdir: {}\n", target.display()))
            .or_else(|| read_line(dot_git))?;
        let own = pointer_target(dot_git, &text)?;
        self.pointers.insert(dot_git.clone(), text);
        let shared = read_line(&own.child("commondir"))
            .map(|shared| disk::real_path(&own.to_path().join(shared.trim())));
        // The file could name any folder.
        Some(shared.unwrap_or(own)).filter(|place| place.child("HEAD").to_path().is_file())
    }

    /// With its submodules, and the `.git` files of its linked worktrees.
    pub fn add(&mut self, place: AbsPath) {
        if self.found.contains_key(&place) {
            return;
        }
        let listed = Tree::open(&place).and_then(|tree| Ok((Listing::of(&tree)?, tree)));
        let (listing, tree) = match listed {
            Ok(listed) => listed,
            Err(error) if disk::is_missing(&error) => return,
            Err(_) => return drop(self.found.insert(place, None)),
        };
        for (name, _) in listing
            .files
            .iter()
            .filter(|(name, _)| name.name() == "gitdir")
        {
            let file = place.join(name);
            if let Some((folder, text)) = file.parent().zip(read_line(&file)) {
                let pointer = AbsPath::new(&folder.to_path().join(text.trim()));
                if pointer.name() == ".git" {
                    self.follow(&pointer);
                }
            }
        }
        let modules = listing.modules.clone();
        self.found.insert(place, Some((tree, listing)));
        modules.into_iter().for_each(|module| self.add(module));
    }

    /// A hash that differs once anything in them has changed. `None` if something changed too recently for that to hold.
    fn mark(&self) -> Option<i64> {
        let now = (self.history.context.disk_clock)();
        let mut digest = Digest::new("repositories", &format!("{:?}", self.pointers));
        for (place, found) in &self.found {
            digest.add(place.as_str());
            let listings = found.iter().map(|(_, listing)| listing);
            for (name, stat) in listings.flat_map(|all| all.files.iter().chain(&all.object_signs)) {
                if disk::is_racy_at(stat.changed, now) {
                    return None;
                }
                digest.add(name.as_str()).add(stat.facts().as_flattened());
            }
        }
        i64::from_str_radix(&digest.finish(), 16).ok()
    }

    /// Makes a fingerprint of the project's files speak for the repositories too.
    pub fn add_to_fingerprint(&self, of_files: [u8; 32]) -> Option<[u8; 32]> {
        if self.found.is_empty() && self.pointers.is_empty() {
            return Some(of_files);
        }
        Some(blake3::keyed_hash(&of_files, &self.mark()?.to_le_bytes()).into())
    }

    /// Like [`Self::save`], for a checkpoint.
    pub fn stage(
        self,
        delivery: &Delivery<'_>,
        old: &Files,
        options: &CheckpointOptions<'_>,
    ) -> Result<Files> {
        let _view = delivery.staging.view();
        self.save(delivery.vault, old, options.max_total_bytes, &mut |fill| {
            delivery.staging.add(|out| fill(out))
        })
    }

    /// Like [`Self::save`], straight into the vault.
    pub fn save_in(
        self,
        transaction: &Transaction<'_>,
        old: &Files,
        most_bytes: u64,
    ) -> Result<Files> {
        self.save(Some(transaction), old, most_bytes, &mut |fill| {
            BlobStore::put(transaction, |out| fill(out))
        })
    }

    /// Their entries. `old` has those of the project's last checkpoint, which `vault` holds.
    fn save(
        mut self,
        vault: Option<&Vault>,
        old: &Files,
        most_bytes: u64,
        put: &mut Put<'_>,
    ) -> Result<Files> {
        let project = self.project;
        let mut mark = self.mark();
        let old_summary = old.get(&summary_path(project));
        if mark.is_some() && old_summary.is_some_and(|(_, old_mark)| *old_mark == mark) {
            let kept = old.iter().filter(|(path, _)| is_git_entry(project, path));
            return Ok(kept
                .map(|(path, file)| (path.clone(), file.clone()))
                .collect());
        }
        let earlier = old_summary
            .and_then(|(entry, _)| vault?.read_summary(state_held(&entry.held).content()?.hash));
        let earlier = SavedRepositories::new(project, earlier.unwrap_or_default());
        let in_reach = BTreeSet::from_iter(self.found.keys().cloned());
        // Whatever is missing from the new summary counts as deleted, so what is merely out of reach has to be in it.
        for (place, outline) in &earlier.outlines {
            if !outline.is_left_behind && !outline.is_unknown {
                self.add(place.clone());
            }
        }
        for pointer in earlier.pointers.keys() {
            self.follow(pointer);
        }
        mark = mark.filter(|_| in_reach.len() == self.found.len());

        let allowance = Allowance {
            budget: project_budget(&self.history.context),
            most: most_bytes,
        };
        let mut files = Files::new();
        let mut summary = Summary::default();
        for (place, found) in &self.found {
            let name = place.shown_from(project);
            let mut saver = ObjectSaver {
                folder: repository_folder(project, &name),
                old,
                files: &mut files,
                put,
            };
            let outline = match found {
                Some((tree, listing)) => save_one(
                    &mut saver,
                    tree,
                    listing,
                    earlier.outlines.get(place),
                    allowance,
                )?,
                None => Outline {
                    is_unknown: true,
                    ..Outline::default()
                },
            };
            if outline.is_unknown || !outline.is_empty() {
                let is_left_behind = !in_reach.contains(place);
                let outline = Outline {
                    is_left_behind,
                    ..outline
                };
                summary.repositories.insert(name, outline);
            }
        }
        let pointers = self.pointers.into_iter();
        summary.pointers = pointers
            .map(|(path, text)| (path.shown_from(project), text))
            .collect();
        if summary != Summary::default() {
            let content = put(&mut |out| Ok(serde_json::to_writer(out, &summary)?))?;
            let entries = content.map(|content| held_blob(content, false, None));
            let entry = entries.map(|held| by_path(Entry::new(summary_path(project), held), mark));
            files.extend(entry);
        }
        Ok(files)
    }
}

/// The refs are read before the objects are listed, so no ref that is saved can be newer than its objects.
fn save_one(
    saver: &mut ObjectSaver<'_, '_>,
    tree: &Tree,
    listing: &Listing,
    earlier: Option<&Outline>,
    allowance: Allowance,
) -> Result<Outline> {
    let image = Image::read(tree, listing);
    for (name, file) in &image.files {
        let (content, mode) = match file.state {
            State::File { content, mode } => (content, Some(mode)),
            State::Link { content } => (content, None),
            State::Absent | State::Folder { .. } => continue,
        };
        // The mark is the content's own, since the file had to be read anyway.
        let held = held_blob(content, mode.is_none(), mode);
        let mark = i64::from_str_radix(&Digest::new("", &file.state.fingerprint()).finish(), 16);
        let mark = mark.unwrap_or_default();
        if !saver.reuse(name, mark) {
            let _ = (saver.put)(&mut |out| out.write_all(&file.bytes))?;
            saver.add(name, held, Some(mark));
        }
    }
    for (name, reason) in &image.gaps {
        let reason = format!("it could not be read: {reason}").into();
        saver.add(name, EntryState::Unavailable { reason, size: None }, None);
    }
    let was_partial = earlier.is_some_and(|outline| outline.is_partial);
    let saved = saver.save_objects(tree, &image, allowance, was_partial)?;
    Ok(Outline {
        object_losses: earlier.map_or(0, |outline| outline.object_losses)
            + u64::from(saved.has_lost_some),
        is_partial: saved.is_partial,
        ..Outline::of(&image)
    })
}
