//! Planning the undoing of a change. Its links are taken out newest first, each by a three-way merge, from a picture of
//! the disk. The plan is then the difference between that picture and the disk.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::draft::Draft;
use super::git_of_change::undo_in_git;
use super::merge::{Found, Merger};
use super::plan::{Basis, Plan};
use super::request::UndoRequest;
use super::ticks::{Tick, hunks_undone, ticks};
use crate::changes::{Loaded, Versions, load_change, part_of, sides_of_file};
use crate::disk::Kind;
use crate::error::Result;
use crate::git::Selection;
use crate::history::{History, Side, WriteGuard, disk_side, is_named, selection_of};
use crate::index::{Held, IndexedSnapshot, Link};
use crate::model::{AbsPath, Change, Ownership, Reason, Remark};

/// Far more than a file is ever renamed, and an end to a circle of renames.
const MOST_RENAMES: usize = 20;

/// One path in the picture of the disk.
struct Planned {
    found: Found,
    side: Side,
    is_changed: bool,
    /// The snapshot that has `side`, and its path there.
    origin: Option<(Rc<IndexedSnapshot>, AbsPath)>,
}

struct Undoing<'a> {
    history: &'a History,
    guard: &'a WriteGuard,
    request: &'a UndoRequest,
    merger: Merger<'a>,
    versions: Versions<'a>,
    selection: Selection,
    picture: BTreeMap<AbsPath, Planned>,
    /// Where the files are now that were renamed after the change.
    moved_since: HashMap<AbsPath, AbsPath>,
}

pub(super) fn plan(history: &History, request: &UndoRequest) -> Result<Plan> {
    plan_loaded(history, &load_change(history, &request.change)?, request)
}

pub(super) fn plan_loaded(
    history: &History,
    loaded: &Loaded,
    request: &UndoRequest,
) -> Result<Plan> {
    let change = &loaded.change;
    let project = &change.project;
    // A step that has been undone by itself is not undone again, unless the whole change has been.
    let links = loaded.all_links(|step| change.undone || !step.undone);
    let ticks = ticks(loaded, &links, request)?;
    let guard = WriteGuard::load(history)?;
    let (git, with_head) = undo_in_git(history, &guard, loaded, request, &ticks)?;
    let is_git_explained = !git.skipped.is_empty();
    let anchor = project.common_folder(links.iter().map(|link| &link.path).chain(&git.places));
    let mut draft = Draft::new(history, &guard, &anchor, project)?;
    draft.want_git(git)?;
    let mut undoing = Undoing {
        history,
        guard: &guard,
        request,
        merger: Merger::new(draft, &request.choices, request.on_conflict),
        versions: Versions::new(history),
        selection: selection_of(history, project),
        picture: BTreeMap::new(),
        moved_since: HashMap::new(),
    };

    let maybe_moved = moved_from_unsaved(loaded);
    let mut whole = Vec::new();
    for link in &links {
        match ticks.get(&link.path) {
            Some(Tick::Whole | Tick::IfCertain) if with_head.contains(&link.path) => {
                undoing.leave(&link.path, Reason::ChangedWithHead);
            }
            Some(Tick::IfCertain)
                if link.before.held == Held::Absent && maybe_moved.contains(&link.path) =>
            {
                undoing.leave(&link.path, Reason::MayBeMovedFromUnsaved);
            }
            Some(Tick::Whole) => whole.push(link),
            Some(Tick::IfCertain) if link.is_ticked => whole.push(link),
            Some(Tick::IfCertain) => undoing.leave(&link.path, Reason::MayBeThePersons),
            Some(Tick::Hunks(_)) | None => {}
        }
    }
    let taken_out = HashSet::<_>::from_iter(whole.iter().map(|link| (&link.path, link.seen)));
    undoing.undo_links(whole)?;
    for file in &change.files {
        if let Some(Tick::Hunks(choice)) = ticks.get(&file.path) {
            let contents = &mut undoing.merger.draft.contents;
            let Some(sides) = sides_of_file(
                file,
                &loaded.all_links(|_| true),
                &mut undoing.versions,
                contents,
            )?
            else {
                continue;
            };
            let before = hunks_undone(&sides, choice, contents)?;
            undoing.undo_edit(&file.path, &sides.holder, [before, sides.after], false)?;
        }
    }
    let deleted = links.iter().filter(|link| link.after.held == Held::Absent);
    let holders = BTreeSet::from_iter(deleted.map(|link| link.before.snapshot));
    let holders = holders
        .into_iter()
        .map(|number| undoing.versions.snapshot(number));
    let holders = holders.collect::<Result<Vec<_>>>()?;
    let mut merger = undoing.into_steps(change)?;
    undo_folders(&mut merger.draft, loaded, &holders, request)?;
    let is_asked_for = |path: &&AbsPath| request.files.is_none() && is_named(&request.paths, path);
    for path in change.unsaved.iter().filter(is_asked_for) {
        if !merger
            .draft
            .skipped
            .iter()
            .any(|remark| remark.path == *path)
        {
            merger.draft.skip(path, Reason::NotSavedBeforeChange);
        }
    }
    if !change.complete && change.unsaved.is_empty() && request.is_whole() && !is_git_explained {
        let remark = Remark::new(project.clone(), Reason::ChangeIncomplete);
        // An agent's own store never shows what its commands did, and most of those change nothing.
        if loaded
            .steps
            .iter()
            .chain([loaded])
            .any(|part| part.change.kind.is_step() && !part.change.complete)
        {
            merger.draft.skipped.push(remark);
        } else {
            merger.draft.warnings.push(remark);
        }
    }
    let withholds = match &request.agents_project {
        Some(served) => {
            let has_refs = request.is_whole() && !change.refs.is_empty();
            let withholds = merger.withhold_from_agent(served)?;
            if has_refs {
                merger
                    .draft
                    .skip(&served.child(".git"), Reason::GitOnlyForThePerson);
            }
            withholds || has_refs
        }
        None => false,
    };

    let mut plan = merger.into_plan(project);
    plan.preview.basis = Some(Basis::Change {
        id: change.id.clone(),
        kind: change.kind,
        title: change.title.clone(),
    });
    let is_whole = request.is_whole() && !withholds;
    let is_taken_out = |link: &Link| !withholds && taken_out.contains(&(&link.path, link.seen));
    let steps = loaded.steps.iter().filter(|step| step.is_active());
    let steps = steps.filter(|step| {
        is_whole || (step.change.refs.is_empty() && step.links.iter().all(is_taken_out))
    });
    let asked = if is_whole {
        change.id.clone()
    } else {
        part_of(&change.id)
    };
    plan.reverts = [asked]
        .into_iter()
        .chain(steps.map(|step| step.change.id.clone()))
        .collect();
    Ok(plan)
}

/// Takes back what was done to folders, which no link shows. `holders` have the files that the change deleted.
fn undo_folders(
    draft: &mut Draft<'_>,
    loaded: &Loaded,
    holders: &[Rc<IndexedSnapshot>],
    request: &UndoRequest,
) -> Result<()> {
    let is_asked_for = |folder: &AbsPath| {
        let served = request.agents_project.as_ref();
        is_named(&request.paths, folder) && served.is_none_or(|served| served.contains(folder))
    };
    for holder in holders {
        draft.want_empty_folders_near_files(holder, is_asked_for);
    }
    let steps = loaded.steps.iter().map(|step| &step.change);
    let steps = steps.filter(|step| loaded.change.undone || !step.undone);
    for step in steps.rev().chain([&loaded.change]) {
        let changes = draft.saved_folders.changed_by(step);
        let old_modes = changes.old_modes.iter();
        draft
            .folder_modes
            .extend(old_modes.map(|(folder, mode)| (folder.clone(), Some(*mode))));
        if request.files.is_some() {
            continue;
        }
        for folder in changes.added.iter().filter(|folder| is_asked_for(folder)) {
            let Some(name) = folder.relative_to(draft.tree.path()) else {
                continue;
            };
            draft.wanted_folders.remove(&name);
            if draft.tree.kind(&name) == Some(Kind::Folder) && !draft.steps.contains_key(&name) {
                draft.want_absent(folder)?;
            }
        }
        for (folder, mode) in changes
            .removed
            .iter()
            .filter(|(folder, _)| is_asked_for(folder))
        {
            draft.want_folder(folder, *mode);
        }
        for folder in changes.altered.iter().filter(|folder| is_asked_for(folder)) {
            draft.want_folder_mode(folder, changes.old_modes[folder]);
        }
    }
    Ok(())
}

/// The files that appeared in a step in which something unsaved vanished.
fn moved_from_unsaved(loaded: &Loaded) -> HashSet<&AbsPath> {
    let is_gone = |path: &AbsPath| path.to_path().symlink_metadata().is_err();
    let parts = loaded
        .steps
        .iter()
        .chain([loaded])
        .filter(|part| part.change.kind.is_step());
    let links = parts
        .filter(|step| step.change.unsaved.iter().any(is_gone))
        .flat_map(|step| &step.links);
    let added =
        links.filter(|link| link.before.held == Held::Absent && link.renamed_from.is_none());
    added.map(|link| &link.path).collect()
}

impl Undoing<'_> {
    fn leave(&mut self, path: &AbsPath, reason: Reason) {
        let remark = Remark::new(path.clone(), reason);
        if self.merger.draft.left.last() != Some(&remark) {
            self.merger.draft.left.push(remark);
        }
    }

    fn undo_links(&mut self, mut links: Vec<&Link>) -> Result<()> {
        // A rename's new path goes before its old one, whose link it then settles.
        links.sort_by_key(|link| std::cmp::Reverse((link.seen, link.renamed_from.is_some())));
        let mut moved_back = HashSet::new();
        for link in links {
            if link.after.held == Held::Absent && moved_back.remove(&link.path) {
                continue;
            }
            let holder = self.versions.snapshot(link.before.snapshot)?;
            self.follow_renames(link, &holder)?;
            if let Some(from) = &link.renamed_from
                && self.move_back(link, from, &holder)?
            {
                moved_back.insert(from);
                continue;
            }
            let contents = &mut self.merger.draft.contents;
            let before = self.versions.side(&link.path, &link.before, contents)?;
            let after = self.versions.side(&link.path, &link.after, contents)?;
            let is_side_effect = !link.is_named && !self.request.paths.contains(&link.path);
            let was_changed =
                self.undo_edit(&link.path, &holder, [before, after], is_side_effect)?;
            let warning = if link.after.held.is_on_disk() && link.ownership == Ownership::Certain {
                Some(Reason::LaterEditsGoToo)
            } else {
                (link.before.held == Held::Absent && link.ownership != Ownership::Certain)
                    .then_some(Reason::MayBeMadeByAnother)
            };
            let warning = warning
                .filter(|_| was_changed)
                .map(|reason| Remark::new(link.path.clone(), reason));
            self.merger.draft.warnings.extend(warning);
        }
        Ok(())
    }

    /// The picture's entry for the file that the change knew as `path`, or `None` if that may not be written.
    fn look(&mut self, path: &AbsPath, holder: &IndexedSnapshot) -> Result<Option<AbsPath>> {
        let path = self.moved_since.get(path).unwrap_or(path).clone();
        if !self.picture.contains_key(&path) {
            if let Some(reason) = self.guard.refusal_in_place(&holder.base_of(&path), &path) {
                self.merger.draft.skip(&path, reason);
                return Ok(None);
            }
            let side = disk_side(self.history, holder, &path, &mut self.merger.draft.contents)?;
            let found = self.merger.found_with_rows(&path, side);
            let side = found.side.clone();
            self.picture.insert(
                path.clone(),
                Planned {
                    found,
                    side,
                    is_changed: false,
                    origin: None,
                },
            );
        }
        Ok(Some(path))
    }

    /// If the file that the link left was renamed later, notes where it is now. Another may have taken its old name.
    fn follow_renames(&mut self, link: &Link, holder: &IndexedSnapshot) -> Result<()> {
        if link.after.held == Held::Absent || self.picture.contains_key(&link.path) {
            return Ok(());
        }
        let mut last = (link.path.clone(), link.seen);
        for _ in 0..MOST_RENAMES {
            let renames = self.history.index.renames_from(&last.0)?.into_iter();
            match renames
                .filter(|next| next.seen > last.1)
                .min_by_key(|next| next.seen)
            {
                Some(next) => last = (next.path, next.seen),
                None => break,
            }
        }
        let (path, _) = last;
        if path != link.path
            && path.to_path().symlink_metadata().is_ok()
            && holder.is_trusted_for(&path)
        {
            self.moved_since.insert(link.path.clone(), path);
        }
        Ok(())
    }

    /// Moves a renamed file back, with whatever has been done to it since. Returns false if it is gone.
    fn move_back(&mut self, link: &Link, from: &AbsPath, holder: &IndexedSnapshot) -> Result<bool> {
        let (Some(new), Some(old)) = (self.look(&link.path, holder)?, self.look(from, holder)?)
        else {
            return Ok(true);
        };
        let [moving, in_the_way] = [&new, &old].map(|path| self.picture[path].side.clone());
        if moving.copy().is_none() {
            return Ok(false);
        }
        self.merger.moves.push([new.clone(), old.clone()]);
        let is_free = matches!(in_the_way, Side::Absent(_))
            || !self.merger.draft.contents.differ(&moving, &in_the_way);
        if new != old && (is_free || self.merger.takes_old_file(&old, [&moving, &in_the_way])) {
            let origin = self.picture[&new].origin.clone();
            self.set(&old, moving, origin);
            self.set(&new, Side::Absent(None), None);
        }
        self.moved_since.remove(&link.path);
        Ok(true)
    }

    fn set(&mut self, path: &AbsPath, side: Side, origin: Option<(Rc<IndexedSnapshot>, AbsPath)>) {
        if let Some(planned) = self.picture.get_mut(path) {
            planned.side = side;
            planned.origin = origin;
            planned.is_changed = true;
        }
    }

    /// Takes the edit between two sides out of the picture, and says whether that changed it. An edit `is_side_effect`
    /// if neither its command nor the request names the file.
    fn undo_edit(
        &mut self,
        known_as: &AbsPath,
        holder: &Rc<IndexedSnapshot>,
        [before, after]: [Side; 2],
        is_side_effect: bool,
    ) -> Result<bool> {
        let Some(path) = self.look(known_as, holder)? else {
            return Ok(false);
        };
        let Some(planned) = self.picture.get_mut(&path) else {
            return Ok(false);
        };
        // A file such as a live log, which the command merely wrote to, never holds up an undo.
        let is_by_the_way = is_side_effect
            && before.copy().is_some()
            && after.copy().is_some()
            && self.selection.is_ignored(&path);
        let contents = &mut self.merger.draft.contents;
        let is_live = is_by_the_way
            && contents.differ(&after, &planned.side)
            && contents.differ(&before, &planned.side);
        if is_live && !planned.found.is_database() {
            self.leave(&path, Reason::IgnoredAndChangedAgain);
            return Ok(false);
        }
        let conflicts = self.merger.conflicts.len();
        let result = self.merger.undo(
            &path,
            &mut planned.found,
            [before, after, planned.side.clone()],
        );
        let is_unsettled = self.merger.conflicts[conflicts..]
            .iter()
            .any(|conflict| conflict.choice.is_none());
        if is_live && is_unsettled && self.request.files.is_none() {
            self.merger.conflicts.truncate(conflicts);
            self.leave(&path, Reason::IgnoredDatabaseChangedAgain);
            return Ok(false);
        }
        let Some(result) = result else {
            return Ok(false);
        };
        let is_stored = result.copy().is_some_and(|copy| copy.is_stored());
        self.set(
            &path,
            result,
            is_stored.then(|| (holder.clone(), known_as.clone())),
        );
        Ok(true)
    }
}

impl<'a> Undoing<'a> {
    /// Draws up the steps that make the disk like the picture.
    fn into_steps(self, change: &Change) -> Result<Merger<'a>> {
        let project = &change.project;
        let mut merger = self.merger;
        let folders_of = |path: &AbsPath| {
            path.ancestors()
                .skip(1)
                .take_while(|folder| folder.relative_to(project).is_some())
        };
        let mut emptied = BTreeSet::new();
        let mut filled = HashSet::new();
        for (path, planned) in self
            .picture
            .iter()
            .filter(|(_, planned)| planned.is_changed)
        {
            // The plan's list says all there is to say of a file that only comes or goes.
            if planned.found.side.copy().and(planned.side.copy()).is_some() {
                merger.show(path, &planned.found, &planned.side);
            }
            if let Some(copy) = planned.side.copy() {
                let origin = planned
                    .origin
                    .as_ref()
                    .map(|(holder, source)| (&**holder, source));
                merger.want(path, &planned.found, copy, origin)?;
                filled.extend(folders_of(path).chain([path.clone()]));
            } else if planned.found.side.copy().is_some() {
                merger.draft.want_absent(path)?;
                merger.ensure_as_found(path, &planned.found)?;
                emptied.extend(folders_of(path));
            }
        }
        // A folder that still has other files stays, and so does one that was there before, empty.
        for folder in emptied.iter().filter(|folder| !filled.contains(folder)) {
            let saved = &merger.draft.saved_folders;
            if !saved.was_empty(project, change.before, folder) {
                merger.draft.want_absent(folder)?;
            }
        }
        Ok(merger)
    }
}
