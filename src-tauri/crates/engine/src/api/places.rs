//! Changing where Backtrail looks, and searching around the paths that a user names.

use std::path::Path;

use crate::config::{Moves, Settings};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::history::{History, Lookup, meant_by};
use crate::index::{Indexer, Root, RootOrigin, discover, known_places, project_of};
use crate::model::NextStep;
use crate::model::{AbsPath, Event};

pub(super) fn add_root(indexer: &Indexer, folder: &Path) -> Result<()> {
    let root = disk::real_path(folder);
    std::fs::read_dir(root.to_path())
        .map_err(|error| Error::io("search the folder", &root, &error))?;
    // Otherwise a first root would look like an index that was lost, and be searched unasked.
    if known_places(&indexer.context).0.is_empty() {
        indexer.mark_filled()?;
    }
    Settings::update(&indexer.context, |settings| {
        if settings
            .roots
            .iter()
            .all(|known| indexer.context.real_folder(known) != root)
        {
            settings.roots.push(root.to_string());
        }
        Ok(())
    })
}

/// Removes a root. Its stores leave the timeline, unless another root holds them. They stay on disk.
pub(super) fn remove_root(indexer: &Indexer, folder: &Path) -> Result<()> {
    let root = disk::real_path(folder);
    let comes_from_tool = known_places(&indexer.context).0.contains(&Root {
        path: root.clone(),
        origin: RootOrigin::Tool,
    });
    Settings::update(&indexer.context, |settings| {
        let count = settings.roots.len();
        settings
            .roots
            .retain(|known| indexer.context.real_folder(known) != root);
        if settings.roots.len() < count {
            return Ok(());
        }
        Err(if comes_from_tool {
            let message = format!(
                "{root} comes from the .backups plugin's rootDir. Change it in the plugin's settings."
            );
            Error::at(Code::NotFound, &root, message)
        } else {
            Error::at(Code::NotFound, &root, format!("{root} is not a root."))
                .then(NextStep::ListRoots)
        })
    })?;
    let (others, _) = known_places(&indexer.context);
    let is_dropped = |path: &AbsPath| {
        root.contains(path) && !others.iter().any(|other| other.path.contains(path))
    };
    for store in indexer
        .index
        .stores()?
        .iter()
        .filter(|store| !store.trusted && is_dropped(&store.path))
    {
        indexer.forget_store(&store.path)?;
    }
    forget_stores_at(indexer, &root)?;
    indexer.forget_search_problems(&root)?;
    indexer.events.announce(Event::HistoryChanged);
    Ok(())
}

pub(super) fn add_store(indexer: &Indexer, folder: &Path) -> Result<()> {
    let place = disk::real_path(folder);
    std::fs::read_dir(place.to_path())
        .map_err(|error| Error::io("read the folder", &place, &error))?;
    let stores = discover::stores_at(&place, &Moves::load(&indexer.context));
    if stores.is_empty() {
        let message = format!(
            "{place} does not look like a tool's data folder. Choose one that holds file-history (Claude Code), \
             snapshot or nested-snapshot (OpenCode, Kilo), or User/History (an editor). For a folder of projects, add a root."
        );
        return Err(Error::at(Code::NotFound, &place, message));
    }
    Settings::update(&indexer.context, |settings| {
        if settings
            .stores
            .iter()
            .all(|known| indexer.context.real_folder(known) != place)
        {
            settings.stores.push(place.to_string());
        }
        Ok(())
    })?;
    indexer.refresh_stores(&stores)
}

/// Removes a folder that was added by hand. Its stores leave the timeline, unless they are in a usual place too. They stay on disk.
pub(super) fn remove_store(indexer: &Indexer, folder: &Path) -> Result<()> {
    let place = disk::real_path(folder);
    Settings::update(&indexer.context, |settings| {
        match settings
            .stores
            .extract_if(.., |known| indexer.context.real_folder(known) == place)
            .count()
        {
            0 => Err(Error::at(
                Code::NotFound,
                &place,
                format!("{place} was not added by hand."),
            )
            .then(NextStep::ListAddedStores)),
            _ => Ok(()),
        }
    })?;
    forget_stores_at(indexer, &place)?;
    indexer.events.announce(Event::HistoryChanged);
    Ok(())
}

/// Drops from the index the stores that were known only because the user had named this folder.
fn forget_stores_at(indexer: &Indexer, place: &AbsPath) -> Result<()> {
    let still_known = known_places(&indexer.context).1.stores;
    let stores = discover::stores_at(place, &Moves::load(&indexer.context));
    stores
        .iter()
        .filter(|store| !still_known.contains(store))
        .try_for_each(|store| indexer.forget_store(&store.path))
}

/// Searches each path's project, whether or not a root holds it.
pub(super) fn look_for(
    history: &History,
    indexer: &Indexer,
    paths: &[impl AsRef<Path>],
) -> Result<Vec<Lookup>> {
    let mut found = Vec::<Lookup>::new();
    for given in paths.iter().map(AsRef::as_ref) {
        let is_folder = given.is_dir();
        let real = if is_folder {
            disk::real_path(given)
        } else {
            disk::in_real_folder(given)
        };
        let folder = project_of(&indexer.context, &real).or(is_folder.then(|| real.clone()));
        let searched = folder.filter(|folder| !indexer.context.is_home_or_above(folder));
        if found.iter().all(|earlier| earlier.searched != searched) {
            indexer.refresh_around(searched.as_ref().unwrap_or(&real), false)?;
        }
        let path = meant_by(history, &indexer.identify(given)?)?;
        // A link to a folder stands for that folder, unless the link itself has history.
        let path = if is_folder && !indexer.index.knows(&path)? {
            real
        } else {
            path
        };
        if found.iter().all(|earlier| earlier.path != path) {
            found.push(Lookup {
                has_history: indexer.index.knows(&path)?,
                path,
                is_folder,
                searched,
            });
        }
    }
    Ok(found)
}
