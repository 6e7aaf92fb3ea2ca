//! Removing snapshot folders. People keep other things in `.backups` too, so each must prove what it is.

use std::ffi::OsStr;

use super::folder;
use crate::config::Context;
use crate::disk::Tree;
use crate::error::cause;
use crate::model::{RelPath, Store};
use crate::sources::pruning::{cannot_open, object_to_recent};
use crate::sources::{Candidate, Objections, Placer, Pruner, Removal};

const RECENT: &str = "it is so new that the plugin may still be writing it";
/// A folder is moved to this name beside the store, and is deleted only there, since the plugin would list half of one under any name.
const ASIDE: &str = ".backtrail-pruning.tmp";

fn clear_aside(holder: &Tree) -> Result<(), String> {
    holder.remove_set_aside(OsStr::new(ASIDE)).map_err(|error| {
        format!(
            "{} could not be deleted: {}",
            holder.path().child(ASIDE),
            cause(&error)
        )
    })
}

pub(super) struct FolderPruner;

impl Pruner for FolderPruner {
    fn objections(
        &self,
        _: &Store,
        candidates: &[Candidate<'_>],
        context: &Context,
    ) -> Result<Objections, String> {
        Ok(object_to_recent(
            candidates,
            folder::WRITER_GRACE,
            RECENT,
            context,
        ))
    }

    fn remove(
        &self,
        store: &Store,
        going: &[Candidate<'_>],
        context: &Context,
    ) -> Result<Removal, String> {
        let (holder, name) = store
            .path
            .parent()
            .zip(store.path.last_part())
            .ok_or("It is not in a folder.")?;
        let holder = Tree::open(&holder).map_err(cannot_open)?;
        let tree = holder.subtree(&name).map_err(cannot_open)?;

        let placer = Placer::new(store, context, None);
        let remove = |Candidate { key, time, .. }: &Candidate<'_>| {
            let snapshot = RelPath::from_stored(key).ok_or("its name is not usable")?;
            let record = folder::read(store, &tree, &snapshot, &placer, context)
                .record
                .map_err(|_| "it can no longer be read")?;
            match record.objection {
                Some(objection) => Err(objection.into()),
                None if record.snapshot.time != *time => {
                    Err("it has changed since the plan was made".into())
                }
                None => clear_aside(&holder).and_then(|()| {
                    holder
                        .set_aside(&name.join(&snapshot), OsStr::new(ASIDE))
                        .map_err(|error| format!("it could not be removed: {}", cause(&error)))
                }),
            }
        };
        let kept = going
            .iter()
            .filter_map(|candidate| Some((candidate.key.into(), remove(candidate).err()?)));
        let kept = kept.collect();
        let warning = clear_aside(&holder)
            .err()
            .map(|why| format!("{why}. The next pruning tries again."));
        Ok(Removal { kept, warning })
    }

    fn tidy(&self, store: &Store) {
        if let Some(Ok(holder)) = store.path.parent().map(|holder| Tree::open(&holder)) {
            // A failure is reported when it next stands in the way of a removal.
            let _ = clear_aside(&holder);
        }
    }
}
