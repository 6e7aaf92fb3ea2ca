//! Draws up the git half of a plan, for each kind of request that has one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::objects::unpack;
use super::refs::is_remote;
use super::rewind::{Reach, Rewind, StuckHead};
use crate::changes::{GitEdit, logged_images, pointer_change};
use crate::disk::{self, Tree};
use crate::error::{Error, Result, cause};
use crate::git::{
    Image, Objects, Outline, Part, differences, is_object, list_objects, pointer_target,
};
use crate::history::History;
use crate::model::{
    AbsPath, Content, GitStep, Reason, RefChange, RefKind, Remark, State, text_to_bytes,
};
use crate::vault::{BlobStore, Logged, SnapshotRow, Vault};

/// What one path should become.
pub(in crate::restore) struct GitWrite {
    /// What it must still be. `None` if that does not matter.
    pub before: Option<State>,
    pub after: State,
}

#[derive(Default)]
pub(in crate::restore) struct GitPlan {
    /// The git directories and the `.git` files that it writes.
    pub places: BTreeSet<AbsPath>,
    pub writes: BTreeMap<AbsPath, GitWrite>,
    /// The new contents that the vault may lack.
    pub bytes: HashMap<Content, Rc<[u8]>>,
    pub refs: Vec<RefChange>,
    pub left: Vec<Remark>,
    pub skipped: Vec<Remark>,
}

pub(in crate::restore) struct GitPlanner<'a> {
    history: &'a History,
    vault: &'a Vault,
    project: &'a AbsPath,
    rewinds: BTreeMap<AbsPath, Rewind>,
    /// The text that each `.git` file should have, if any.
    pointers: BTreeMap<AbsPath, Option<String>>,
    plan: GitPlan,
}

/// The commits between which a step moved a worktree whose `HEAD` cannot go back.
pub(in crate::restore) struct StuckCheckout {
    top: AbsPath,
    commits: [String; 2],
    objects: Objects,
    _scratch: Option<tempfile::TempDir>,
}

impl StuckCheckout {
    /// Whether the file went from what the first commit has to what the second has.
    pub fn explains(&self, path: &AbsPath, sides: [Option<&[u8]>; 2]) -> bool {
        path.relative_to(&self.top).is_some_and(|name| {
            let name = text_to_bytes(name.as_str());
            let mut pairs = self.commits.iter().zip(sides);
            pairs.all(|(commit, bytes)| self.objects.commit_has(commit, &name, bytes))
        })
    }
}

fn pointer_on_disk(pointer: &AbsPath) -> Option<String> {
    disk::read_text_file(&pointer.to_path()).ok().flatten()
}

impl<'a> GitPlanner<'a> {
    pub fn new(history: &'a History, vault: &'a Vault, project: &'a AbsPath) -> Self {
        Self {
            history,
            vault,
            project,
            rewinds: BTreeMap::new(),
            pointers: BTreeMap::new(),
            plan: GitPlan::default(),
        }
    }

    /// `None` once the place has been skipped.
    fn rewind(&mut self, place: &AbsPath, wanted: &Image) -> Option<&mut Rewind> {
        if !self.rewinds.contains_key(place) {
            let found = place.to_path().symlink_metadata();
            let now = match Image::on_disk(place) {
                _ if found.is_ok_and(|found| !found.is_dir()) => {
                    Err(Reason::FileInTheWay(place.name().into()))
                }
                now => now.map_err(|error| Reason::UnlistedFolder(cause(&error))),
            };
            match now {
                Ok(now) => {
                    let rewind = Rewind::new(place, now, wanted, self.history.context.now());
                    self.rewinds.insert(place.clone(), rewind);
                }
                Err(reason) => self.plan.skipped.push(Remark::new(place.clone(), reason)),
            }
        }
        self.rewinds.get_mut(place)
    }

    /// Sets a `.git` file to `wanted`, if it is as `left`.
    fn put_back_pointer(
        &mut self,
        pointer: &AbsPath,
        wanted: Option<String>,
        left: Option<&String>,
    ) {
        let now = pointer_on_disk(pointer);
        let is_in_the_way = now.is_none() && pointer.to_path().symlink_metadata().is_ok();
        if self.pointers.get(pointer).unwrap_or(&now).as_ref() == left && !is_in_the_way {
            self.pointers.insert(pointer.clone(), wanted);
        }
    }

    /// Takes out what one step did. Call it for the newest step first.
    pub fn undo_step(
        &mut self,
        edit: &GitEdit,
        with_uncertain: bool,
        has_unticked: bool,
    ) -> Result<Vec<StuckCheckout>> {
        let reach = match edit.span.is_certain || with_uncertain {
            false => Reach::Deletions,
            true if has_unticked => Reach::KeepStashes,
            true => Reach::All,
        };
        let mut checkouts = Vec::new();
        for place in &edit.places {
            let [wanted, left] = edit.images(self.vault, place)?;
            let stuck = self
                .rewind(place, &wanted)
                .map(|rewind| rewind.undo([&wanted, &left], reach));
            for head in stuck.into_iter().flatten() {
                checkouts.extend(self.stuck_checkout(place, head, &wanted, &edit.pointers));
            }
        }
        for (pointer, left) in &edit.changed_pointers {
            self.put_back_pointer(pointer, edit.pointers.get(pointer).cloned(), left.as_ref());
        }
        Ok(checkouts)
    }

    fn stuck_checkout(
        &self,
        place: &AbsPath,
        StuckHead { worktree, commits }: StuckHead,
        wanted: &Image,
        pointers: &BTreeMap<AbsPath, String>,
    ) -> Option<StuckCheckout> {
        let own = AbsPath::new(&place.to_path().join(&worktree));
        let leads_here = |(pointer, text): &(&AbsPath, &String)| {
            pointer_target(pointer, text).as_ref() == Some(&own)
        };
        let pointer = pointers.iter().find(leads_here).map(|(pointer, _)| pointer);
        let top = pointer
            .or(Some(place).filter(|_| worktree.is_empty()))?
            .parent()?;
        let rewind = self.rewinds.get(place)?;
        let mut objects = Objects::of(&place.to_path(), wanted.hash_kind());
        let mut scratch = None;
        if !commits.iter().all(|commit| objects.has_tree_of(commit)) {
            let lacking =
                rewind
                    .wanted_objects
                    .lacking(place, &objects, wanted.hash_kind(), self.vault);
            scratch = unpack(&lacking, self.vault, &self.history.context.cache_dir);
        }
        if let Some(scratch) = &scratch {
            objects = objects.and(scratch.path());
        }
        Some(StuckCheckout {
            top,
            commits,
            objects,
            _scratch: scratch,
        })
    }

    /// Brings back what a snapshot has at or beneath `folders`, and the disk lacks. With `is_only_if_gone`, a repository that
    /// is still there is left alone.
    pub fn bring_back(
        &mut self,
        row: &SnapshotRow,
        folders: &[AbsPath],
        is_only_if_gone: bool,
    ) -> Result<()> {
        let saved = self.vault.repositories(row)?.unwrap_or_default();
        let is_meant = |path: &AbsPath| folders.iter().any(|folder| folder.contains(path));
        let mut targets = Vec::new();
        for (pointer, text) in saved
            .pointers
            .iter()
            .filter(|(pointer, _)| is_meant(pointer))
        {
            targets.extend(pointer_target(pointer, text));
            self.put_back_pointer(pointer, Some(text.clone()), None);
        }
        for place in saved.outlines.keys() {
            let is_target = targets.iter().any(|target| place.contains(target));
            if !is_meant(place) && !is_target {
                continue;
            }
            let wanted = self.vault.image(row, place)?;
            let Some(rewind) = self
                .rewind(place, &wanted)
                .filter(|_| !wanted.files.is_empty())
            else {
                continue;
            };
            if rewind.now.files.is_empty() || !is_only_if_gone {
                rewind.undo([&wanted, &Image::default()], Reach::Missing);
            }
            // A linked worktree that comes back needs its own files in the repository too.
            let has = rewind.picture.worktrees();
            for own in targets
                .iter()
                .filter_map(|target| target.relative_to(place))
            {
                let prefix = format!("{own}/");
                if prefix.starts_with("worktrees/") && !has.contains(&prefix) {
                    rewind
                        .picture
                        .adopt(&wanted, |name| name.starts_with(&prefix));
                    rewind.wanted_objects.add(&wanted, &Image::default());
                }
            }
        }
        Ok(())
    }

    /// Wants the `after` of each step from the restore log, and expects to find its `before`.
    pub fn replay(&mut self, logged: &Logged, steps: &[GitStep]) -> Result<()> {
        for (place, [left, wanted]) in logged_images(self.vault, logged, steps)? {
            let listed = Tree::open(&place)
                .and_then(|tree| list_objects(&tree))
                .unwrap_or_default();
            let Some(rewind) = self.rewind(&place, &wanted) else {
                continue;
            };
            let now = &rewind.now;
            let sides = [now, &left, &wanted];
            // An interrupted restore leaves each file as one side has it.
            let is_untouched = sides
                .iter()
                .flat_map(|image| image.files.keys())
                .all(|name| {
                    let state = now.state(name);
                    state == left.state(name) || (!logged.finished && state == wanted.state(name))
                });
            let is_whole = sides.iter().all(|image| image.gaps.is_empty());
            let is_going = wanted.files.is_empty();
            if is_whole && (is_untouched || (is_going && Outline::of(now) == Outline::of(&left))) {
                let has_new_objects = listed
                    .iter()
                    .any(|(name, _)| !left.objects.contains_key(name.as_str()));
                if is_going && wanted.objects.is_empty() && has_new_objects {
                    rewind
                        .left
                        .push(Reason::GitChangedSince("the repository".into()));
                    continue;
                }
                rewind.picture = wanted.clone();
                rewind.wanted_objects.add(&wanted, &Image::default());
                rewind.is_going = is_going && wanted.objects.is_empty();
            } else {
                rewind.undo([&wanted, &left], Reach::All);
            }
        }
        let anchor = &logged.restore.anchor;
        for step in steps.iter().filter(|step| step.place(anchor).is_none()) {
            let [left, wanted] = [step.file.before, step.file.after].map(|state| {
                let mut bytes = Vec::new();
                BlobStore::of(self.vault)
                    .read(state.content()?.hash, &mut bytes)
                    .ok()?;
                String::from_utf8(bytes).ok()
            });
            if wanted.is_some() || step.file.after == State::Absent {
                self.put_back_pointer(&anchor.join(&step.file.path), wanted, left.as_ref());
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<GitPlan> {
        for (place, mut rewind) in std::mem::take(&mut self.rewinds) {
            rewind.keep_lost_tips();
            self.add_repository(&place, &mut rewind)?;
            let plan = &mut self.plan;
            for (remarks, reasons) in [
                (&mut plan.left, rewind.left),
                (&mut plan.skipped, rewind.skipped),
            ] {
                for remark in reasons
                    .into_iter()
                    .map(|reason| Remark::new(place.clone(), reason))
                {
                    if !remarks.contains(&remark) {
                        remarks.push(remark);
                    }
                }
            }
        }
        for (pointer, wanted) in std::mem::take(&mut self.pointers) {
            let now = pointer_on_disk(&pointer);
            let leads_somewhere = wanted.as_ref().is_none_or(|text| {
                let head = pointer_target(&pointer, text).map(|target| target.child("HEAD"));
                head.is_some_and(|head| {
                    head.to_path().exists() || self.plan.writes.contains_key(&head)
                })
            });
            if now == wanted || !leads_somewhere {
                continue;
            }
            let is_there = [now.is_some(), wanted.is_some()];
            self.plan
                .refs
                .push(pointer_change(&pointer, self.project, is_there, true));
            let after = wanted.map_or(State::Absent, |text| {
                let content = Content::of(text.as_bytes());
                self.plan.bytes.insert(content, text.into_bytes().into());
                State::File {
                    content,
                    mode: 0o644,
                }
            });
            self.plan.places.insert(pointer.clone());
            self.plan.writes.insert(
                pointer,
                GitWrite {
                    before: None,
                    after,
                },
            );
        }
        Ok(self.plan)
    }

    fn add_repository(&mut self, place: &AbsPath, rewind: &mut Rewind) -> Result<()> {
        let is_going = rewind.is_going;
        let Rewind {
            now,
            picture,
            objects,
            wanted_objects,
            skipped,
            ..
        } = rewind;
        let mut writes = BTreeMap::<String, GitWrite>::new();
        for name in BTreeSet::from_iter(now.files.keys().chain(picture.files.keys())) {
            let [before, after] = [&*now, &*picture].map(|image| image.state(name));
            if before != after {
                let file = picture.files.get(name);
                self.plan
                    .bytes
                    .extend(after.content().zip(file.map(|file| file.bytes.clone())));
                writes.insert(
                    name.clone(),
                    GitWrite {
                        before: Some(before),
                        after,
                    },
                );
            }
        }
        let unchecked = |after| GitWrite {
            before: None,
            after,
        };
        let lacking = wanted_objects.lacking(place, objects, picture.hash_kind(), self.vault);
        let has_new_objects = !lacking.is_empty();
        // What spoiled an object where it lay may have spoiled these too, and git makes them again.
        if lacking
            .keys()
            .any(|name| place.child(name).to_path().exists())
        {
            writes.extend(object_caches(place).map(|name| (name, unchecked(State::Absent))));
        }
        for (name, state) in lacking {
            // A ref must never come back without its objects.
            if let Some(Err(error)) = state
                .content()
                .map(|content| BlobStore::of(self.vault).read(content.hash, &mut std::io::sink()))
            {
                skipped.push(Reason::GitFileUnavailable(name, cause(&error)));
                if !now.files.is_empty() {
                    return Ok(());
                }
            } else {
                writes.insert(name, unchecked(state));
            }
        }
        if is_going {
            let listed = Tree::open(place).and_then(|tree| list_objects(&tree));
            let listed =
                listed.or_else(|error| disk::is_missing(&error).then(Vec::new).ok_or(error));
            for (name, _) in listed.map_err(|error| Error::io("list", place, &error))? {
                writes.insert(name.to_string(), unchecked(State::Absent));
            }
        }
        let refs = picture.refs();
        let mut remotes = refs
            .iter()
            .filter(|(name, id)| is_remote(name) && !id.starts_with("ref:"))
            .peekable();
        let lacks_history =
            remotes.peek().is_none() || remotes.any(|(_, id)| !objects.has_tree_of(id));
        if wanted_objects.lacks_unsaved(place, "objects/") && lacks_history {
            skipped.push(Reason::GitHistoryNotSaved);
        }
        if wanted_objects.lacks_unsaved(place, "lfs/") {
            skipped.push(Reason::GitLargeFilesNotSaved);
        }
        if writes.is_empty() && !(is_going && place.to_path().exists()) {
            return Ok(());
        }
        let mut changes = differences(place, [&Outline::of(now), &Outline::of(picture)], true);
        if changes.is_empty() {
            let kind = if has_new_objects {
                RefKind::Objects
            } else {
                RefKind::Logs
            };
            changes.push(RefChange::new(
                place,
                kind,
                None,
                "",
                [None, Some(String::new())],
                true,
            ));
        }
        self.plan.refs.extend(changes);

        // Were it rewritten meanwhile, a packed ref could change without its own file changing.
        if writes.keys().any(|name| Part::of(name) == Some(Part::Ref)) && !now.files.is_empty() {
            let state = now.state("packed-refs");
            let idle = GitWrite {
                before: Some(state),
                after: state,
            };
            writes.entry("packed-refs".into()).or_insert(idle);
        }
        let folders = folders_after(place, &writes, picture, is_going);
        let writes = writes
            .into_iter()
            .map(|(name, write)| (place.child(&name), write));
        self.plan.writes.extend(writes);
        for (folder, after) in folders {
            self.plan.writes.entry(folder).or_insert(unchecked(after));
        }
        self.plan.places.insert(place.clone());
        Ok(())
    }
}

/// The files with which git finds its objects faster.
fn object_caches(place: &AbsPath) -> impl Iterator<Item = String> {
    let folders = ["objects/info", "objects/info/commit-graphs", "objects/pack"];
    let names = folders.into_iter().flat_map(|folder| {
        let found = place.child(folder).to_path().read_dir();
        let files = found.into_iter().flatten().flatten();
        let files = files.filter(|file| file.path().is_file());
        files.map(move |file| format!("{folder}/{}", file.file_name().to_string_lossy()))
    });
    let marks = ["/commit-graph", "/multi-pack-index", ".rev", ".bitmap"];
    names.filter(move |name| marks.iter().any(|mark| name.contains(mark)))
}

/// Git knows a repository by its `refs` and `objects`, even if they are empty, and a rebase by its folder alone.
fn folders_after(
    place: &AbsPath,
    writes: &BTreeMap<String, GitWrite>,
    picture: &Image,
    is_going: bool,
) -> BTreeMap<AbsPath, State> {
    let mut folders = BTreeMap::new();
    let needed = ["refs", "refs/heads", "refs/tags", "objects"];
    let removals = writes
        .iter()
        .filter(|(_, write)| write.after == State::Absent);
    for (name, _) in removals.filter(|(name, _)| is_going || !is_object(name)) {
        let above = name.match_indices('/').map(|(end, _)| &name[..end]);
        let emptied = above.filter(|folder| !needed.contains(folder));
        folders.extend(emptied.map(|folder| (place.child(folder), State::Absent)));
    }
    if is_going {
        let tree = Tree::open(place).ok();
        let all = tree.iter().flat_map(|tree| tree.stat_all().0);
        let inner = all.filter(|(name, stat)| {
            stat.kind == disk::Kind::Folder && !disk::is_temporary(name.name())
        });
        let inner = inner.map(|(name, _)| place.join(&name));
        folders.extend(
            inner
                .chain([place.clone()])
                .map(|folder| (folder, State::Absent)),
        );
    } else if picture.files.contains_key("HEAD") {
        let lacking = needed.map(|folder| place.child(folder)).into_iter();
        let lacking = lacking.filter(|folder| folder.to_path().symlink_metadata().is_err());
        folders.extend(lacking.map(|folder| (folder, State::Folder { mode: None })));
    }
    folders
}
