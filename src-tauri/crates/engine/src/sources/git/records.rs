//! Makes a snapshot of each lost commit, and of each lost blob.

use std::collections::HashSet;

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use jiff::Timestamp;

use super::naming::Namer;
use crate::git::{Commits, Repository, converts_line_endings};
use crate::model::{
    AbsPath, DROPPED_STASH, Digest, Entry, EntryState, Fidelity, Method, Provenance, Snapshot,
    Stored,
};
use crate::sources::{Input, Record};
use crate::text::first_line;

pub(super) const KIND: &str = "git";

const STASH_SUBJECTS: [&str; 4] = ["WIP on ", "On ", "index on ", "untracked files on "];

pub(super) struct Records<'a> {
    input: &'a Input<'a>,
    repository: &'a Repository,
    commits: &'a Commits,
    visited: Option<HashSet<ObjectId>>,
    namer: Option<Namer<'a>>,
}

impl<'a> Records<'a> {
    pub fn new(input: &'a Input<'a>, repository: &'a Repository, commits: &'a Commits) -> Self {
        Self {
            input,
            repository,
            commits,
            visited: None,
            namer: None,
        }
    }

    fn entry(
        &self,
        path: AbsPath,
        kind: EntryKind,
        id: ObjectId,
        provenance: Provenance,
    ) -> Option<Entry> {
        let is_link = kind == EntryKind::Link;
        let stored = Stored {
            is_link,
            // Git keeps only whether a file may be run.
            mode: (kind == EntryKind::BlobExecutable).then_some(0o755),
            size: self.commits.size_of(id)?,
            locator: id.to_string(),
            hash: None,
        };
        Some(Entry {
            provenance: Some(provenance),
            ..Entry::new(path, EntryState::Present(stored))
        })
    }

    fn snapshot(id: ObjectId, project: AbsPath, time: Timestamp, title: String) -> Snapshot {
        let name = id.to_string();
        Snapshot {
            title,
            ..Snapshot::new(Digest::new(KIND, &name).finish(), KIND, name, project, time)
        }
    }

    /// `None` if it has no file of its own, or is somebody else's: a fetch leaves the commits that others have replaced.
    pub fn of_commit(&mut self, id: ObjectId) -> Option<Record> {
        let about = self.commits.about(id)?;
        let is_stash = STASH_SUBJECTS
            .iter()
            .any(|start| about.subject.starts_with(start));
        let was_here = self
            .visited
            .get_or_insert_with(|| self.commits.visited())
            .contains(&id);
        if !is_stash && !was_here && self.repository.user_email.as_ref() != Some(&about.committer) {
            return None;
        }
        let may_convert = self.repository.normalizes_by_default
            || self
                .repository
                .top
                .child(".gitattributes")
                .to_path()
                .exists();
        let others = Vec::from_iter(
            about.trees[1..]
                .iter()
                .copied()
                .chain(self.commits.head_tree()),
        );
        let files = self
            .commits
            .files_only_in(about.trees[0], &others)
            .into_iter();
        let entries = Vec::from_iter(files.filter_map(|(name, kind, blob)| {
            let path = self.repository.top.join(&name);
            let is_converted = may_convert && converts_line_endings(&path, self.input.context);
            let fidelity = if is_converted {
                Fidelity::Approximate
            } else {
                Fidelity::Exact
            };
            self.entry(
                path,
                kind,
                blob,
                Provenance::new(fidelity, Method::LostCommit),
            )
        }));
        let label = first_line(&about.subject);
        let title = format!(
            "{} “{}”",
            if is_stash {
                DROPPED_STASH
            } else {
                "Lost commit"
            },
            label.as_deref().unwrap_or_default()
        );
        let snapshot = Snapshot {
            label,
            ..Self::snapshot(id, self.repository.top.clone(), about.time, title)
        };
        (!entries.is_empty()).then(|| Record::with_entries(snapshot, entries))
    }

    /// One with no likely path lies inside the store, where nothing is restored, so it can only be saved elsewhere.
    pub fn of_blob(&mut self, id: ObjectId, time: Timestamp) -> Option<Record> {
        let top = &self.repository.top;
        let namer = self
            .namer
            .get_or_insert_with(|| Namer::new(self.repository, self.commits));
        let (project, path, provenance) = match namer.name(id, time) {
            Some(path) => (
                top.clone(),
                path,
                Provenance::new(Fidelity::Approximate, Method::GuessedPath),
            ),
            None => {
                let folder = self
                    .input
                    .store
                    .path
                    .child(&format!("{} (unnamed files)", top.name()));
                let path = folder.child(&format!("staged-{}", id.to_hex_with_len(8)));
                (
                    folder,
                    path,
                    Provenance::new(Fidelity::Exact, Method::Unnamed),
                )
            }
        };
        let entry = self.entry(path, EntryKind::Blob, id, provenance)?;
        Some(Record::with_entries(
            Self::snapshot(id, project, time, "Staged, and then dropped".into()),
            vec![entry],
        ))
    }
}
