//! What has been forgotten, so that it is not saved or shown again. Only 64 bits of a hash of each thing are kept.

use std::collections::HashSet;

use super::blobs::BlobStore;
use super::database::Vault;
use super::rows::entry_path;
use crate::config::Moves;
use crate::error::Result;
use crate::model::Unavailability;
use crate::model::{AbsPath, EntryState, Hash};
use crate::text::has_secret_name;

/// Each costs a hash for every file that is saved. With more, each is tried only on files of its own name.
const MOST_PLACES_TRIED: usize = 100;

fn mark(key: &[u8; 32], text: &str) -> i64 {
    let mut bytes = [0; 8];
    blake3::Hasher::new_keyed(key)
        .update(text.as_bytes())
        .finalize_xof()
        .fill(&mut bytes);
    i64::from_le_bytes(bytes)
}

/// For a content at one file's path, or anywhere in one project. Format 3 has only the former.
pub(super) fn path_mark(path: &AbsPath, hash: Hash) -> i64 {
    mark(hash.as_bytes(), path.as_str())
}

/// For a content in any project. Only a file with a secret's name gets one: a licence that was forgotten along with its
/// folder must not keep other projects' licences from being saved.
pub(super) fn content_mark(hash: Hash) -> i64 {
    mark(hash.as_bytes(), "")
}

pub(super) fn label_mark(label: &str) -> i64 {
    mark(&[0; 32], label)
}

fn marks(vault: &Vault) -> Result<HashSet<i64>> {
    Ok(vault
        .rows::<(i64,)>("SELECT mark FROM forgotten")?
        .into_iter()
        .map(|(mark,)| mark)
        .collect())
}

#[derive(Default)]
pub(crate) struct ForgottenLabels(HashSet<i64>);

impl ForgottenLabels {
    pub fn contains(&self, label: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&label_mark(label))
    }
}

/// The contents that are not to be saved again unasked.
pub(crate) struct ForgottenContents<'a> {
    vault: &'a Vault,
    marks: HashSet<i64>,
    moves: Moves,
    /// Each project and path at which something was forgotten. Only with these can a mark be recognised after a move
    /// that nobody relinked.
    places: Vec<ForgottenPlace>,
}

struct ForgottenPlace {
    project: AbsPath,
    path: AbsPath,
    is_project_gone: bool,
}

impl<'a> ForgottenContents<'a> {
    pub fn load(vault: &'a Vault, moves: Moves) -> Result<Self> {
        let marks = marks(vault)?;
        let mut places = Vec::new();
        if !marks.is_empty() {
            let sql = format!(
                "SELECT DISTINCT p.path, e.path FROM entries e
                 JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series)
                 WHERE blob IS NULL AND reason = '{}'",
                Unavailability::FORGOTTEN
            );
            for (project, path) in vault.rows::<(AbsPath, String)>(&sql)? {
                let path = entry_path(&project, path);
                places.push(ForgottenPlace {
                    is_project_gone: !project.to_path().exists(),
                    project,
                    path,
                });
            }
        }
        Ok(Self {
            vault,
            marks,
            moves,
            places,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// What to record in place of such a content.
    pub fn instead_of(&self, path: &AbsPath, hash: Hash) -> Option<EntryState> {
        if self.marks.is_empty() {
            return None;
        }
        let is_marked_at = |path: &AbsPath| {
            self.moves
                .former_places(path)
                .iter()
                .any(|place| self.marks.contains(&path_mark(place, hash)))
        };
        let is_tried = |place: &&ForgottenPlace| {
            self.places.len() <= MOST_PLACES_TRIED || place.path.name() == path.name()
        };
        let may_have_moved_here = |place: &&ForgottenPlace| {
            place.is_project_gone
                || has_secret_name(place.path.name())
                || self
                    .moves
                    .former_places(path)
                    .iter()
                    .any(|former| place.project.contains(former))
                || place.project.contains(path)
        };
        let has_moved_here = || {
            self.marks.contains(&content_mark(hash))
                || path.ancestors().skip(1).any(|folder| is_marked_at(&folder))
                || self
                    .places
                    .iter()
                    .filter(is_tried)
                    .filter(may_have_moved_here)
                    .any(|place| is_marked_at(&place.path))
        };
        // If the vault has these bytes, they are another file's, which was not forgotten and goes on being saved.
        let is_forgotten = is_marked_at(path)
            || (has_moved_here()
                && hash != blake3::hash(b"")
                && BlobStore::of(self.vault).find(hash).is_err());
        is_forgotten.then_some(EntryState::Unavailable {
            reason: Unavailability::Forgotten,
            size: None,
        })
    }
}

impl Vault {
    pub fn forgotten_labels(&self) -> Result<ForgottenLabels> {
        marks(self).map(ForgottenLabels)
    }
}
