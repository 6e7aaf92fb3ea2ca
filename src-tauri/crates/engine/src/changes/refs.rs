//! What a change did to git repositories. The index has only the two snapshots to compare, and the vault has the rest.

use std::collections::{BTreeMap, HashMap};

use crate::disk::Tree;
use crate::error::Result;
use crate::git::{Image, Outline, differences, has_lost_objects, list_objects, loose_id};
use crate::index::GitSpan;
use crate::model::{AbsPath, Change, GitStep, RefChange, RefKind};
use crate::vault::{Logged, SnapshotRow, Vault};

/// What one step did to git.
pub(crate) struct GitEdit {
    pub span: GitSpan,
    before: SnapshotRow,
    /// `None` is the disk.
    after: Option<SnapshotRow>,
    /// The git directories that it changed.
    pub places: Vec<AbsPath>,
    /// Every `.git` file that there was before it, with its text.
    pub pointers: BTreeMap<AbsPath, String>,
    /// Those that it deleted or altered, each with the text that it left.
    pub changed_pointers: BTreeMap<AbsPath, Option<String>>,
    pub refs: Vec<RefChange>,
    /// The git directories that it destroyed, and that were not saved at all.
    pub unsaved: Vec<AbsPath>,
    /// It destroyed objects of a repository that was too large to save whole.
    pub is_incomplete: bool,
}

pub(crate) fn pointer_change(
    pointer: &AbsPath,
    project: &AbsPath,
    is_there: [bool; 2],
    is_planned: bool,
) -> RefChange {
    let folder = pointer.parent().unwrap_or_else(|| pointer.clone());
    let values = is_there.map(|is_there| is_there.then(String::new));
    let name = folder.shown_from(project);
    RefChange::new(pointer, RefKind::Pointer, None, &name, values, is_planned)
}

fn outline_on_disk(
    vault: &Vault,
    row: &SnapshotRow,
    place: &AbsPath,
    before: &Outline,
) -> Option<Outline> {
    let outline = Outline::of(&Image::on_disk(place).ok()?);
    let has_lost_some = || {
        let listed = list_objects(&Tree::open(place).ok()?).ok()?;
        let sizes =
            HashMap::from_iter(listed.iter().map(|(name, stat)| (name.as_str(), stat.size)));
        let mut old = vault.image(row, place).ok()?.objects;
        old.retain(|name, _| !before.is_partial || loose_id(name).is_none());
        Some(has_lost_objects(&old, &sizes))
    };
    Some(Outline {
        object_losses: before.object_losses + u64::from(has_lost_some() == Some(true)),
        ..outline
    })
}

impl GitEdit {
    /// `None` if the step did nothing to git, or if that is no longer known.
    pub fn load(vault: &Vault, span: GitSpan) -> Result<Option<Self>> {
        let hash = vault.summary_hash(span.before)?;
        let later_hash = span
            .after
            .map(|after| vault.summary_hash(after))
            .transpose()?;
        if hash.flatten().is_none() || later_hash == Some(hash) {
            return Ok(None);
        }
        let after = span.after.map(|after| vault.snapshot(after)).transpose()?;
        let (Some(before), None | Some(Some(_))) = (vault.snapshot(span.before)?, &after) else {
            return Ok(None);
        };
        let after = after.flatten();
        let later = after
            .as_ref()
            .map(|row| vault.repositories(row))
            .transpose()?;
        let (Some(earlier), None | Some(Some(_))) = (vault.repositories(&before)?, &later) else {
            return Ok(None);
        };
        let later = later.flatten();
        let mut edit = Self {
            span,
            before,
            after,
            places: Vec::new(),
            pointers: earlier.pointers,
            changed_pointers: BTreeMap::new(),
            refs: Vec::new(),
            unsaved: Vec::new(),
            is_incomplete: false,
        };
        for (place, old) in &earlier.outlines {
            let new = match &later {
                Some(later) => Some(later.outlines.get(place).cloned().unwrap_or_default()),
                None => outline_on_disk(vault, &edit.before, place, old),
            };
            let Some(new) = new.filter(|new| !new.is_unknown && !old.is_left_behind) else {
                continue;
            };
            let has_lost_objects = new.is_empty() || new.object_losses != old.object_losses;
            edit.is_incomplete |= old.is_partial && has_lost_objects;
            if old.is_unknown && new.is_empty() {
                edit.unsaved.push(place.clone());
            }
            let refs = differences(place, [old, &new], false);
            if !old.is_unknown && !refs.is_empty() {
                edit.places.push(place.clone());
                edit.refs.extend(refs);
            }
        }
        for (pointer, old) in &edit.pointers {
            let new = match &later {
                Some(later) => later.pointers.get(pointer).cloned(),
                None if pointer.to_path().is_dir() => continue,
                None => crate::disk::read_text_file(&pointer.to_path())
                    .ok()
                    .flatten(),
            };
            if new.as_ref() != Some(old) {
                let project = &edit.before.snapshot.project;
                let change = pointer_change(pointer, project, [true, new.is_some()], false);
                edit.refs.push(change);
                edit.changed_pointers.insert(pointer.clone(), new);
            }
        }
        Ok(Some(edit).filter(|edit| !edit.refs.is_empty() || !edit.unsaved.is_empty()))
    }

    /// Before it, then after it.
    pub fn images(&self, vault: &Vault, place: &AbsPath) -> Result<[Image; 2]> {
        let after = match &self.after {
            Some(row) => vault.image(row, place)?,
            None => Image::on_disk(place).unwrap_or_default(),
        };
        Ok([vault.image(&self.before, place)?, after])
    }
}

/// For each git directory that `steps` of a logged restore write in, its images before and after them.
pub(crate) fn logged_images<'a>(
    vault: &Vault,
    logged: &Logged,
    steps: impl IntoIterator<Item = &'a GitStep>,
) -> Result<BTreeMap<AbsPath, [Image; 2]>> {
    let mut images = BTreeMap::new();
    for step in steps {
        let Some((place, name)) = step.place(&logged.restore.anchor) else {
            continue;
        };
        if !images.contains_key(&place) {
            let row = vault.pre_restore_of(logged.number)?;
            let found = row.map(|row| vault.image(&row, &place)).transpose()?;
            let found = found.unwrap_or_default();
            images.insert(place.clone(), [found.clone(), found]);
        }
        if let Some([before, after]) = images.get_mut(&place) {
            vault.set_in(before, name, step.file.before);
            vault.set_in(after, name, step.file.after);
        }
    }
    Ok(images)
}

/// What the restore with this number did to git.
pub(super) fn restored_refs(vault: &Vault, number: i64) -> Result<Vec<RefChange>> {
    let steps = vault.git_steps(number)?;
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let mut refs = Vec::new();
    for logged in vault
        .restores()?
        .iter()
        .filter(|logged| logged.number == number)
    {
        for (place, images) in logged_images(vault, logged, &steps)? {
            let [before, after] = images.each_ref().map(Outline::of);
            let count = refs.len();
            refs.extend(differences(&place, [&before, &after], false));
            if refs.len() == count && images[0].objects != images[1].objects {
                let values = [None, Some(String::new())];
                refs.push(RefChange::new(
                    &place,
                    RefKind::Objects,
                    None,
                    "",
                    values,
                    false,
                ));
            }
        }
    }
    Ok(refs)
}

/// Adds what happened later. A ref that moves twice is listed once, and one that ends where it began not at all.
pub(super) fn add_refs(change: &mut Change, later: &[RefChange]) {
    for next in later {
        let is_same = |known: &RefChange| {
            (&known.repository, known.kind, &known.worktree, &known.name)
                == (&next.repository, next.kind, &next.worktree, &next.name)
                && known.after == next.before
        };
        // Two worktrees of one repository each have a snapshot of it.
        if change.refs.contains(next) {
            continue;
        }
        let Some(place) = change.refs.iter().position(is_same) else {
            change.refs.push(next.clone());
            continue;
        };
        let known = change.refs.remove(place);
        if known.before != next.after || known.before.as_deref() == Some("") {
            let values = [known.before, next.after.clone()];
            let joined = RefChange::new(
                &known.repository,
                known.kind,
                known.worktree,
                &known.name,
                values,
                false,
            );
            change.refs.insert(place, joined);
        }
    }
}
