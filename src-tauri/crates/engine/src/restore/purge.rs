//! Files that are on disk but not in the snapshot. They stay, unless a purge is asked for.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::draft::Draft;
use crate::config::Context;
use crate::disk::Kind;
use crate::error::{Code, Error, Result};
use crate::git::IgnoreRules;
use crate::history::{Covered, History, Side, is_named};
use crate::model::{AbsPath, Reason, RelPath, Remark, fold};

pub(super) enum Extras<'a> {
    /// They stay, and the plan lists them with this reason.
    Leave(Reason),
    Purge,
    /// The names are single files. The folders that they leave empty go too, if they are within these.
    PurgeWithin(&'a [AbsPath]),
}

pub(super) fn settle_extras(
    draft: &mut Draft<'_>,
    history: &History,
    covered: &Covered<'_>,
    project: &AbsPath,
    entries: &BTreeMap<AbsPath, Side>,
    names: &[AbsPath],
    fate: Extras<'_>,
) -> Result<()> {
    let (extras, unlisted) = extras(draft, covered, entries, names);
    let files = extras
        .iter()
        .filter(|(_, kind)| **kind != Kind::Folder)
        .map(|(path, _)| path);
    if let Extras::Leave(reason) = fate {
        draft
            .left
            .extend(files.map(|path| Remark::new(path.clone(), reason.clone())));
        return Ok(());
    }
    draft.skipped.extend(unlisted);
    if !covered.is_whole_tree() && extras.is_empty() {
        let reason = Reason::NothingPurged;
        draft.warnings.push(Remark::new(project.clone(), reason));
    }

    let mut rules = [
        old_rules(draft, project, &history.context, entries)?,
        IgnoreRules::on_disk(project, &history.context),
    ];
    let mut is_ignored = |path: &AbsPath, is_folder: bool| -> Result<bool> {
        Ok(rules[0].ignores(path, is_folder)? || rules[1].ignores(path, is_folder)?)
    };
    let holds_entries = |folder: &AbsPath| {
        let mut beneath = entries
            .range(AbsPath::from_stored(&folder.as_prefix())..)
            .take_while(|(path, _)| folder.contains(path));
        beneath.any(|(_, side)| !matches!(side, Side::Absent(_)))
    };
    let folders_of = |path: &AbsPath| {
        path.ancestors()
            .skip(1)
            .take_while(|folder| folder.relative_to(project).is_some())
    };
    let is_new_repository =
        |folder: AbsPath| !holds_entries(&folder) && folder.to_path().join(".git").exists();

    let mut to_delete = Vec::new();
    let mut ignoring = HashSet::new();
    for path in files {
        if is_ignored(path, false)? {
            ignoring.extend(path.ancestors());
            draft
                .left
                .push(Remark::new(path.clone(), Reason::IgnoredSoSpared));
        } else if folders_of(path).any(is_new_repository) {
            draft
                .left
                .push(Remark::new(path.clone(), Reason::InNewRepository));
        } else {
            to_delete.push(path);
        }
    }
    let mut emptied = BTreeSet::new();
    for path in to_delete {
        // If this `.gitignore` were deleted, the next purge or commit would take the files that this purge spares.
        if path.name() == ".gitignore"
            && path
                .parent()
                .is_some_and(|folder| ignoring.contains(&folder))
        {
            draft
                .left
                .push(Remark::new(path.clone(), Reason::KeepsOthersIgnored));
        } else {
            draft.want_absent(path)?;
            emptied.extend(folders_of(path));
        }
    }

    // Other tools do not record folders, so one that is empty already may have been there all along, unless it is in the way.
    let in_the_way = extras
        .iter()
        .filter(|(path, kind)| **kind == Kind::Folder && is_beneath_a_file(path, entries));
    emptied.extend(in_the_way.map(|(path, _)| path.clone()));
    let scope = if let Extras::PurgeWithin(scope) = fate {
        scope
    } else {
        names
    };
    for folder in emptied {
        let is_replaced = matches!(
            entries.get(&folder),
            Some(Side::Present(_) | Side::Unavailable { .. })
        );
        if is_named(scope, &folder)
            && !is_replaced
            && !holds_entries(&folder)
            && !is_ignored(&folder, true)?
        {
            draft.want_absent(&folder)?;
        }
    }
    Ok(())
}

fn is_beneath_a_file(path: &AbsPath, entries: &BTreeMap<AbsPath, Side>) -> bool {
    path.ancestors()
        .skip(1)
        .any(|folder| matches!(entries.get(&folder), Some(Side::Present(_))))
}

/// What is on disk within `names` that the snapshot shows was not there, and the folders that could not be listed.
fn extras(
    draft: &Draft<'_>,
    covered: &Covered<'_>,
    entries: &BTreeMap<AbsPath, Side>,
    names: &[AbsPath],
) -> (BTreeMap<AbsPath, Kind>, Vec<Remark>) {
    let relative = |path: &AbsPath| path.relative_to(draft.tree.path());
    let kind = |path: &AbsPath| draft.tree.kind(&relative(path)?);
    let mut extras = BTreeMap::new();
    let mut folders_in_the_way = Vec::new();
    for (path, side) in entries.iter().filter(|(path, _)| is_named(names, path)) {
        match side {
            Side::Absent(_) => extras.extend(
                kind(path)
                    .filter(|kind| matches!(kind, Kind::File | Kind::Link))
                    .map(|kind| (path.clone(), kind)),
            ),
            // A file at this path rules out anything beneath it, and any file above it.
            Side::Present(_)
                if !covered.is_whole_tree()
                    && relative(path).is_some_and(|path| draft.steps.contains_key(&path)) =>
            {
                folders_in_the_way
                    .extend(Some(path.clone()).filter(|path| kind(path) == Some(Kind::Folder)));
                let above = path
                    .ancestors()
                    .skip(1)
                    .filter(|folder| is_named(names, folder) && kind(folder) == Some(Kind::File));
                extras.extend(above.map(|file| (file, Kind::File)));
            }
            _ => {}
        }
    }
    let (found, unlisted) = match covered.is_whole_tree() {
        true => covered.on_disk_except(names, |path| {
            entries
                .get(path)
                .is_some_and(|side| !matches!(side, Side::Absent(_)))
        }),
        false if folders_in_the_way.is_empty() => Default::default(),
        false => covered.on_disk(&folders_in_the_way),
    };
    extras.extend(found);
    if extras.values().all(|kind| *kind == Kind::Folder)
        && !extras.keys().any(|path| entries.contains_key(path))
    {
        return (extras, unlisted);
    }

    let held: HashSet<&AbsPath> = entries
        .iter()
        .filter(|(_, side)| !matches!(side, Side::Absent(_)))
        .map(|(path, _)| path)
        .collect();
    let by_folded_name: HashMap<String, &AbsPath> = held
        .iter()
        .map(|path| (fold(path.as_str()), *path))
        .collect();
    let identity = |path: &RelPath| {
        draft
            .tree
            .stat(path)
            .ok()
            .flatten()
            .map(|stat| stat.identity)
    };
    // On a disk that ignores case or Unicode form, an entry's own file may be listed under another spelling.
    let is_an_entry = |path: &AbsPath| {
        let twin = by_folded_name
            .get(&fold(path.as_str()))
            .and_then(|twin| identity(&relative(twin)?));
        held.contains(path)
            || (twin.is_some() && twin == relative(path).and_then(|path| identity(&path)))
    };
    extras.retain(|path, _| !is_an_entry(path));
    (extras, unlisted)
}

/// The `.gitignore` files in the snapshot.
fn old_rules(
    draft: &mut Draft<'_>,
    project: &AbsPath,
    context: &Context,
    entries: &BTreeMap<AbsPath, Side>,
) -> Result<IgnoreRules> {
    let mut gitignores = HashMap::new();
    for (path, side) in entries
        .iter()
        .filter(|(path, _)| path.name() == ".gitignore")
    {
        let mut side = side.clone();
        match (draft.contents.load(&mut side), path.parent(), side) {
            (Some(bytes), Some(folder), _) => drop(gitignores.insert(folder, bytes)),
            (.., Side::Unavailable { reason, .. }) => {
                let message = format!(
                    "Cannot tell what a purge must spare, as the snapshot's {path} is unavailable: {reason}. Restore without purging."
                );
                return Err(Error::at(Code::Unavailable, path, message));
            }
            _ => {}
        }
    }
    Ok(IgnoreRules::with_gitignores(project, context, gitignores))
}
