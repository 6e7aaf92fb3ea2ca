//! Removing backups whose names match exactly, each with its metadata.

use jiff::SignedDuration;

use super::find::{IsOtherStore, SidecarFile, find, folder_of};
use crate::config::Context;
use crate::disk::Tree;
use crate::error::cause;
use crate::model::Store;
use crate::sources::pruning::{cannot_open, object_to_recent};
use crate::sources::{Candidate, Objections, Pruner, Removal};

/// A batch of writes that fails rolls back from its backups.
const BATCH_GRACE: SignedDuration = SignedDuration::from_mins(10);
const RECENT: &str = "it is so new that its tool may still need it";

pub(super) struct SidecarPruner {
    pub is_other_store: IsOtherStore,
}

impl Pruner for SidecarPruner {
    fn objections(
        &self,
        _: &Store,
        candidates: &[Candidate<'_>],
        context: &Context,
    ) -> Result<Objections, String> {
        Ok(object_to_recent(candidates, BATCH_GRACE, RECENT, context))
    }

    fn remove(
        &self,
        store: &Store,
        going: &[Candidate<'_>],
        context: &Context,
    ) -> Result<Removal, String> {
        let project = folder_of(store);
        let tree = Tree::open(&project).map_err(cannot_open)?;
        let (found, _) = find(&project, self.is_other_store, context).map_err(cannot_open)?;
        let remove = |candidate: &Candidate<'_>| {
            let backups = found
                .get(candidate.key)
                .filter(|backups| backups.len() == candidate.files);
            let files = backups
                .ok_or("it has changed since the plan was made")?
                .iter();
            let mut files = files.flat_map(|SidecarFile { path, metadata, .. }| {
                [path]
                    .into_iter()
                    .chain(metadata.iter().map(|(path, _)| path))
            });
            files
                .try_for_each(|file| tree.remove_copy(file))
                .map_err(|error| {
                    format!(
                        "it could not be removed, or only in part: {}",
                        cause(&error)
                    )
                })
        };
        let kept = going
            .iter()
            .filter_map(|candidate| Some((candidate.key.into(), remove(candidate).err()?)));
        Ok(Removal {
            kept: kept.collect(),
            warning: None,
        })
    }
}
