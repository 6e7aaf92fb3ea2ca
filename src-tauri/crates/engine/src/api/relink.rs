//! Making history follow a project or a home that has moved.

use std::path::Path;

use crate::config::{Move, Settings};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::index::Indexer;
use crate::model::NextStep;
use crate::model::{AbsPath, Event};
use crate::vault::{self, VaultWriteLock, VaultWriter};

/// Changes nothing but our own settings and vault. Returns the new place.
pub(crate) fn relink(indexer: &Indexer, old: &Path, new: &Path) -> Result<AbsPath> {
    let typed = AbsPath::new(old);
    let to = disk::real_path(new);
    let last = Settings::load(&indexer.context)?.moves.pop();
    indexer.refresh_known_stores()?;
    let from = if has_history_at(indexer, &typed)? {
        typed
    } else {
        disk::in_real_folder(old)
    };
    // If the folder has really moved back, what was recorded meanwhile has to come along like any other.
    let is_mistake = from.to_path().exists() || !to.to_path().exists();
    let takes_back = is_mistake
        && last
            .as_ref()
            .is_some_and(|last| last.to == from && last.from == to);
    if last.is_some_and(|last| last.from == from && last.to == to)
        && !has_history_at(indexer, &from)?
    {
        return Ok(to);
    } else if from == to {
        return Err(Error::at(
            Code::Usage,
            &to,
            format!("{to} is both the old place and the new. Name where it has moved to."),
        ));
    } else if !takes_back && !to.to_path().is_dir() {
        return Err(Error::at(
            Code::NotFound,
            &to,
            format!("{to} is not a folder. Name the folder where it is now."),
        ));
    } else if !takes_back && !has_history_at(indexer, &from)? {
        let message = format!("No history refers to {from}.");
        return Err(Error::at(Code::NotFound, &from, message).then(NextStep::ListPlaces));
    }

    // The clock of the machine that it came from may have been ahead.
    let theirs = indexer
        .index
        .projects()?
        .into_iter()
        .filter(|project| project.path.overlaps(&from));
    let time = theirs
        .map(|project| project.latest)
        .fold(indexer.context.now(), Ord::max);
    let lock = VaultWriteLock::acquire(&indexer.context.vault_path())?;
    let tell_settings = || {
        Settings::update(&indexer.context, |settings| {
            if takes_back {
                drop(settings.moves.pop())
            } else {
                settings.moves.push(Move {
                    from: from.clone(),
                    to: to.clone(),
                    time,
                })
            }
            for written in settings
                .roots
                .iter_mut()
                .chain(&mut settings.backup_roots)
                .chain(&mut settings.stores)
                .chain(&mut settings.protected)
            {
                let place = indexer.context.real_folder(written);
                if let Some(moved) = place
                    .rebased(&from, &to)
                    .filter(|_| !place.to_path().exists())
                {
                    *written = moved.to_string();
                }
            }
            Ok(())
        })
    };
    match VaultWriter::open_existing(&lock)? {
        // If the settings cannot be written, the vault's part is rolled back.
        Some(writer) => writer.transaction(|transaction| {
            let move_rows = if takes_back {
                vault::take_back_relink
            } else {
                vault::relink
            };
            move_rows(transaction, &from, &to)?;
            tell_settings()
        })?,
        None => tell_settings()?,
    }
    drop(lock);
    indexer.refresh_around(&to, true)?;
    indexer.events.announce(Event::HistoryChanged);
    Ok(to)
}

fn has_history_at(indexer: &Indexer, folder: &AbsPath) -> Result<bool> {
    Ok(indexer.index.knows(folder)?
        || indexer
            .index
            .projects()?
            .iter()
            .any(|project| folder.contains(&project.path)))
}
