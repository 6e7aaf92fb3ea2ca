//! Which files agents may not see or change: those that look secret, and those that a project keeps out of git.

use std::collections::HashMap;

use super::guard::WriteGuard;
use super::{Contents, History, Side};
use crate::config::Moves;
use crate::error::Result;
use crate::git::{IgnoreRules, Inclusion, OWN_RULES, Patterns, Selection, own_patterns};
use crate::model::AbsPath;
use crate::sqlite;
use crate::text::has_secret_name;
use crate::vault::{self, Vault};

/// What a checkpoint of `project` would take now.
pub(crate) fn selection_of(history: &History, project: &AbsPath) -> Selection {
    // A vault that cannot be read is among the problems already.
    let vault = Vault::open_existing(&history.context.vault_path())
        .ok()
        .flatten();
    Selection::new(
        project,
        &history.context,
        vault
            .and_then(|vault| vault::saved_rules(&vault, project).ok())
            .unwrap_or_default(),
    )
}

/// Those of `paths` that have a secret's name, that ignore rules match or ever did, or that had the same bytes as such a
/// file. A rule that was deleted along
/// with a file must not be what gives it away.
pub(crate) fn withheld_from_agents(
    history: &History,
    project: &AbsPath,
    paths: &[AbsPath],
) -> Result<Vec<AbsPath>> {
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut rules = IgnoreRules::on_disk(project, &history.context);
    let selection = selection_of(history, project);
    let moves = Moves::load(&history.context);
    let vault = Vault::open_existing(&history.context.vault_path())?;
    let saved_as_ignored = vault
        .as_ref()
        .map(vault::ignored_when_saved)
        .transpose()?
        .unwrap_or_default();
    let mut past_rules = HashMap::<AbsPath, Vec<Patterns>>::new();

    let hash_on_disk = |path: &AbsPath| {
        let side = contents.on_disk(project, path);
        Some(contents.content(side.copy()?).ok()?.hash)
    };
    let hashes_on_disk = Vec::from_iter(paths.iter().map(hash_on_disk));

    let mut is_withheld = |path: &AbsPath| -> Result<bool> {
        if has_secret_name(&path.shown_from(project))
            || moves
                .former_places(path)
                .iter()
                .any(|place| saved_as_ignored.contains(place))
            || rules.ignores(path, false)?
            || selection.of_file(path, || 0) == Inclusion::Excluded
        {
            return Ok(true);
        }
        let top = rules.top.clone();
        for folder in path
            .ancestors()
            .skip(1)
            .take_while(|folder| top.contains(folder))
        {
            if !past_rules.contains_key(&folder) {
                past_rules.insert(
                    folder.clone(),
                    stored_rules(history, &folder, &mut rules, &mut contents)?,
                );
            }
            if past_rules[&folder]
                .iter()
                .any(|patterns| patterns.ignores_file(path))
            {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let mut withheld = Vec::new();
    for (path, on_disk) in paths.iter().zip(hashes_on_disk) {
        let mut names = vec![path.clone()];
        names.extend(sqlite::database_named_by(path));
        if let Some(vault) = &vault {
            // A secret that was renamed or copied is still a secret.
            let others = vault::paths_with_same_content(vault, project, path, on_disk)?;
            names.extend(others.into_iter().filter(|other| project.contains(other)));
        }
        for name in &names {
            if is_withheld(name)? {
                withheld.push(path.clone());
                break;
            }
        }
    }
    Ok(withheld)
}

/// Every version that any store has of the ignore files in `folder`.
fn stored_rules(
    history: &History,
    folder: &AbsPath,
    rules: &mut IgnoreRules,
    contents: &mut Contents<'_>,
) -> Result<Vec<Patterns>> {
    let mut versions = Vec::new();
    for name in [".gitignore", OWN_RULES] {
        for (holder, entry, _) in history.index.holders(&folder.child(name))? {
            if let Some(bytes) = contents.load(&mut Side::stored(&holder.store, &entry)) {
                versions.push(if name == OWN_RULES {
                    own_patterns(folder, &bytes)
                } else {
                    rules.parse(folder, &bytes)
                });
            }
        }
    }
    Ok(versions)
}
