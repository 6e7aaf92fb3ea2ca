//! What has been forgotten, so that it is not saved or shown again. Only 64 bits of a hash of each thing are kept.

use std::collections::{HashMap, HashSet};

use super::{Vault, entry_path};
use crate::config::Moves;
use crate::error::Result;
use crate::model::{AbsPath, EntryState, Hash};

/// The reason on an entry whose content was erased.
pub(crate) const FORGOTTEN: &str = "it was forgotten on request";

/// Each costs a hash for every file that is saved. With more, a mark of format 3 is tried only on files of its own name.
const MOST_NAMES_TRIED: usize = 100;

fn mark(key: &[u8; 32], text: &str) -> i64 {
    let mut bytes = [0; 8];
    blake3::Hasher::new_keyed(key).update(text.as_bytes()).finalize_xof().fill(&mut bytes);
    i64::from_le_bytes(bytes)
}

/// For a content at one path. Format 3 has only these.
pub(super) fn path_mark(path: &AbsPath, hash: Hash) -> i64 {
    mark(hash.as_bytes(), path.as_str())
}

/// For a content wherever it turns up.
pub(super) fn content_mark(hash: Hash) -> i64 {
    mark(hash.as_bytes(), "")
}

pub(super) fn label_mark(label: &str) -> i64 {
    mark(&[0; 32], label)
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
    /// By file name, the paths at which something was forgotten. Only with them can a mark of format 3 be recognised.
    paths: HashMap<String, HashSet<AbsPath>>,
}

impl ForgottenContents<'_> {
    /// What to record in place of such a content.
    pub fn instead_of(&self, path: &AbsPath, hash: Hash) -> Option<EntryState> {
        if self.marks.is_empty() {
            return None;
        }
        let is_marked_at = |path: &AbsPath| {
            self.moves.former_places(path).iter().any(|place| self.marks.contains(&path_mark(place, hash)))
        };
        let is_tried = |name: &String| self.paths.len() <= MOST_NAMES_TRIED || name == path.name();
        let elsewhere = self.paths.iter().filter(|(name, _)| is_tried(name)).flat_map(|(_, paths)| paths);
        // Another file that has the same bytes, and was not forgotten, goes on being saved.
        let is_marked_elsewhere = || {
            (self.marks.contains(&content_mark(hash)) || elsewhere.clone().any(is_marked_at))
                && hash != blake3::hash(b"")
                && self.vault.find_blob(hash).is_err()
        };
        (is_marked_at(path) || is_marked_elsewhere())
            .then(|| EntryState::Unavailable { reason: FORGOTTEN.into(), size: None })
    }
}

impl Vault {
    fn marks(&self) -> Result<HashSet<i64>> {
        Ok(self.rows::<(i64,)>("SELECT mark FROM forgotten")?.into_iter().map(|(mark,)| mark).collect())
    }

    pub fn forgotten_labels(&self) -> Result<ForgottenLabels> {
        self.marks().map(ForgottenLabels)
    }

    pub fn forgotten_contents(&self, moves: Moves) -> Result<ForgottenContents<'_>> {
        let marks = self.marks()?;
        let mut paths = HashMap::<String, HashSet<AbsPath>>::new();
        if !marks.is_empty() {
            let sql = format!(
                "SELECT p.path, e.path FROM entries e
                 JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series)
                 WHERE blob IS NULL AND reason = '{FORGOTTEN}'"
            );
            for (project, path) in self.rows::<(AbsPath, String)>(&sql)? {
                let path = entry_path(&project, path);
                paths.entry(path.name().into()).or_default().insert(path);
            }
        }
        Ok(ForgottenContents { vault: self, marks, moves, paths })
    }
}
