//! A vault that is being made, by a first save or by a repair. It has another name until it is ready.

use std::fs;

use super::database::{PATIENCE, Vault};
use crate::error::{Error, Result};
use crate::model::AbsPath;
use crate::{disk, sqlite};

const SUFFIX: &str = ".repairing";

pub(super) fn remove_file(file: &AbsPath) -> Result<()> {
    match fs::remove_file(file.to_path()) {
        Err(error) if !disk::is_missing(&error) => Err(Error::io("delete", file, &error)),
        _ => Ok(()),
    }
}

/// What a killed repair leaves is a copy of the history, which nothing would prune or erase. Needs the write lock.
pub(super) fn remove(vault: &AbsPath) -> Result<()> {
    let new = vault.with_suffix(SUFFIX);
    let left = sqlite::parts(&new).filter(|part| part.to_path().exists());
    Vec::from_iter(left).iter().try_for_each(remove_file)
}

pub(super) fn begin(vault: &AbsPath) -> Result<Vault> {
    remove(vault)?;
    let new = vault.with_suffix(SUFFIX);
    disk::create_private(&new.to_path(), true)
        .map_err(|error| Error::io("create the vault", vault, &error))?;
    Vault::connect_within(&new, PATIENCE)
}

/// The new vault must be closed. Any log under the vault's name is an earlier file's, and would wreck it.
pub(super) fn put_in_place(vault: &AbsPath) -> Result<()> {
    (disk::COMPANIONS.iter()).try_for_each(|suffix| remove_file(&vault.with_suffix(suffix)))?;
    disk::sync_folder_of(vault)
        .and_then(|()| fs::rename(vault.with_suffix(SUFFIX).to_path(), vault.to_path()))
        .map_err(|error| Error::io("replace", vault, &error))
}
