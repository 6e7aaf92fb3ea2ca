//! What a project's files hold, as far as its last checkpoint can vouch for them without their being read.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::History;
use crate::disk::Tree;
use crate::model::{AbsPath, Held, RelPath, Stored};
use crate::vault::Vault;

impl History {
    /// Those whose size, times and inode are as they were. Any failure only means that more are read.
    pub fn unchanged_files(&self, project: &AbsPath) -> Option<HashMap<AbsPath, Stored>> {
        let (vault, tree) = (Vault::open_existing(&self.vault_path).ok()??, Tree::open(project).ok()?);
        let files = vault.files(&vault.last_checkpoint(project).ok()??).ok()?;
        let folders = BTreeSet::from_iter(files.keys().filter_map(|path| Some(path.relative_to(project)?.parent())));
        let found = folders.par_iter().filter_map(|folder| tree.stat_children(folder.as_ref()).ok());
        let unchanged = found.flat_map_iter(|(children, _)| {
            // A database's file says nothing for itself while it has a log.
            let logged = HashSet::<RelPath>::from_iter(
                children.iter().filter_map(|(name, _)| Some([name.without_suffix("-wal")?, name.clone()])).flatten(),
            );
            children.into_iter().filter(move |(name, _)| !logged.contains(name)).filter_map(|(name, stat)| match files
                .get(
                &project.join(&name),
            )? {
                (entry, mark)
                    if let Held::Present(stored) = &entry.held
                        && *mark == Some(stat.mark()) =>
                {
                    Some((entry.path.clone(), stored.clone()))
                }
                _ => None,
            })
        });
        Some(unchanged.collect())
    }
}
