//! The git repositories that a snapshot of our own holds.
//!
//! They are ordinary entries, so whatever keeps, checks or prunes a snapshot does the same for them. Their paths are made
//! up, and lie under the project's `.git`, where no saved file can: `summary`, and `ID/NAME` for each file of each git
//! directory. The index never sees them.

use std::collections::BTreeMap;

use rusqlite::params;

use super::blobs::BlobStore;
use super::database::Vault;
use super::entries::is_git_entry;
use super::rows::entry_path;
use super::snapshots::SnapshotRow;
use crate::error::{Result, cause};
use crate::git::{GitFile, Image, Outline, Summary, is_object};
use crate::model::{AbsPath, Content, Digest, EntryState, Hash, State};

pub(crate) fn summary_path(project: &AbsPath) -> AbsPath {
    project.child(".git/summary")
}

/// The folder for the entries of the git directory at `place`, as a [`Summary`] spells that.
pub(crate) fn repository_folder(project: &AbsPath, place: &str) -> AbsPath {
    project.child(&format!(".git/{}", Digest::new("git", place).finish()))
}

/// The path to name an entry by. A repository's made-up paths would mean nothing to a person.
pub(super) fn shown_path(project: &AbsPath, path: AbsPath) -> AbsPath {
    if is_git_entry(project, &path) {
        project.child(".git")
    } else {
        path
    }
}

/// `Absent` for what was not saved.
pub(crate) fn state_held(held: &EntryState) -> State {
    let EntryState::Present(stored) = held else {
        return State::Absent;
    };
    let content = Content {
        hash: stored.hash.unwrap_or(Hash::from_bytes([0; 32])),
        size: stored.size,
    };
    match stored.mode {
        _ if stored.is_link => State::Link { content },
        mode => State::File {
            content,
            mode: mode.unwrap_or(0o644),
        },
    }
}

/// What one snapshot holds of git, with its paths made whole.
#[derive(Default)]
pub(crate) struct SavedRepositories {
    pub outlines: BTreeMap<AbsPath, Outline>,
    pub pointers: BTreeMap<AbsPath, String>,
}

impl SavedRepositories {
    pub fn new(project: &AbsPath, summary: Summary) -> Self {
        let repositories = summary.repositories.into_iter();
        let pointers = summary.pointers.into_iter();
        Self {
            outlines: repositories
                .map(|(place, outline)| (entry_path(project, place), outline))
                .collect(),
            pointers: pointers
                .map(|(place, text)| (entry_path(project, place), text))
                .collect(),
        }
    }
}

impl Vault {
    /// The hash of the snapshot's summary. The outer `None` says that it has none, and the inner that it was forgotten.
    /// A copy of another store's snapshot has none, whatever that store lists.
    pub fn summary_hash(&self, number: i64) -> Result<Option<Option<Hash>>> {
        let sql = "SELECT (SELECT hash FROM blobs WHERE id = blob), until IS NULL OR until > ?1 FROM entries
                   WHERE series = (SELECT series FROM snapshots WHERE number = ?1 AND copied IS NULL)
                     AND path = '.git/summary' AND since <= ?1 ORDER BY since DESC LIMIT 1";
        self.run(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            let mut rows = statement.query([number])?;
            match rows.next()? {
                Some(row) if row.get(1)? => {
                    Ok(Some(row.get::<_, Option<_>>(0)?.map(Hash::from_bytes)))
                }
                _ => Ok(None),
            }
        })
    }

    pub fn read_summary(&self, hash: Hash) -> Option<Summary> {
        let mut bytes = Vec::new();
        BlobStore::of(self).read(hash, &mut bytes).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    /// `None` if that is no longer known.
    pub fn repositories(&self, row: &SnapshotRow) -> Result<Option<SavedRepositories>> {
        let summary = match self.summary_hash(row.number)? {
            None => Some(Summary::default()),
            Some(hash) => hash.and_then(|hash| self.read_summary(hash)),
        };
        Ok(summary.map(|summary| SavedRepositories::new(&row.snapshot.project, summary)))
    }

    /// It is empty if the snapshot has no repository at `place`.
    pub fn image(&self, row: &SnapshotRow, place: &AbsPath) -> Result<Image> {
        let project = &row.snapshot.project;
        let folder = repository_folder(project, &place.shown_from(project));
        let held = "series = ?1 AND e.path > ?3 || '/' AND e.path < ?3 || '0'
                    AND +since <= ?2 AND (until IS NULL OR +until > ?2)";
        let values = params![row.series, row.number, folder.shown_from(project)];
        let mut image = Image::default();
        for entry in self.entries_where(project, held, values, |entry, _| entry)? {
            match (entry.path.relative_to(&folder), &entry.held) {
                (Some(name), EntryState::Unavailable { reason, .. })
                    if !is_object(name.as_str()) =>
                {
                    image.gaps.insert(name.to_string(), reason.to_string());
                }
                (Some(name), held) if is_object(name.as_str()) => {
                    image.objects.insert(name.to_string(), state_held(held));
                }
                (Some(name), held) => self.set_in(&mut image, name.as_str(), state_held(held)),
                (None, _) => {}
            }
        }
        Ok(image)
    }

    /// Gives an image's file a state whose content is in the vault.
    pub fn set_in(&self, image: &mut Image, name: &str, state: State) {
        image.files.remove(name);
        image.objects.remove(name);
        let Some(content) = state.content() else {
            return;
        };
        let mut bytes = Vec::new();
        if is_object(name) {
            image.objects.insert(name.into(), state);
        } else if let Err(error) = BlobStore::of(self).read(content.hash, &mut bytes) {
            image.gaps.insert(name.into(), cause(&error));
        } else {
            let bytes = bytes.into();
            image.files.insert(name.into(), GitFile { state, bytes });
        }
    }

    /// The projects of which some snapshot holds a repository.
    pub fn projects_with_repositories(&self) -> Result<Vec<AbsPath>> {
        let sql = "SELECT DISTINCT p.path FROM entries e
                   JOIN projects p ON p.id = (SELECT project FROM snapshots WHERE series = e.series AND copied IS NULL)
                   WHERE e.path = '.git/summary' AND blob IS NOT NULL";
        let rows = self.readable_rows::<(AbsPath,)>(sql)?;
        Ok(rows.into_iter().map(|(project,)| project).collect())
    }
}
