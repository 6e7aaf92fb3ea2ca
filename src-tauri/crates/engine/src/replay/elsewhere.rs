//! What the other stores, git's index and the disk say of a file.

use std::collections::HashMap;
use std::rc::Rc;

use super::versions::Body;
use crate::error::Result;
use crate::git::{Repository, Staged};
use crate::history::{Base, History, Rebuilder, Recipe};
use crate::index::Sighting;
use crate::model::{AbsPath, EntryState, Fidelity, Method, NOT_RECORDED, Provenance};
use crate::sources;

/// How many of a file's entries from before the replay are looked at.
const EARLIER: usize = 8;

/// What a file was seen to be at some millisecond.
#[derive(Clone)]
pub(super) enum Seen {
    Absent,
    /// It was there, and its content is not known.
    Unknown,
    Content(Box<Body>),
}

#[derive(Default)]
pub(super) struct Known {
    /// Newest first.
    pub sightings: Vec<(i64, Seen)>,
    /// The copies that do not say when the file was so on the disk, each with its own time.
    pub leftovers: Vec<(i64, Body)>,
}

pub(super) struct Elsewhere<'a> {
    history: &'a History,
    since: i64,
    /// By folder, the repository that it is in.
    repositories: HashMap<AbsPath, Option<Rc<Repository>>>,
    unnamed: HashMap<AbsPath, Vec<Body>>,
}

fn body_of(Sighting { store, entry, .. }: &Sighting) -> Option<Body> {
    let EntryState::Present(stored) = &entry.entry.held else {
        return None;
    };
    let provenance = entry
        .entry
        .provenance
        .unwrap_or(Provenance::new(Fidelity::Exact, Method::Copy));
    let body = Body::unread(Recipe::of_stored(store, stored), stored.size, provenance);
    Some(Body {
        hash: stored.hash,
        mode: stored.mode,
        is_link: stored.is_link,
        ..body
    })
}

impl<'a> Elsewhere<'a> {
    pub fn new(history: &'a History, since: i64) -> Self {
        Self {
            history,
            since,
            repositories: HashMap::new(),
            unnamed: HashMap::new(),
        }
    }

    /// The repository at or above `folder`.
    fn repository(&mut self, folder: &AbsPath) -> Option<Rc<Repository>> {
        // A damaged record can name a folder that is thousands deep, so this must not recurse.
        let found = folder.ancestors().find_map(|place| {
            let own =
                || Repository::at(&place, &self.history.context).map(|own| Some(Rc::new(own)));
            self.repositories.get(&place).cloned().or_else(own)
        });
        let found = found.flatten();
        if let Some(repository) = &found {
            self.repositories
                .insert(repository.top.clone(), found.clone());
        }
        self.repositories.insert(folder.clone(), found.clone());
        found
    }

    /// The files at or beneath `path` that any store or git knows of.
    pub fn paths_beneath(&mut self, path: &AbsPath, with_git: bool) -> Result<Vec<AbsPath>> {
        let mut paths = self.history.index.paths_beneath(path)?;
        if let Some(repository) = with_git.then(|| self.repository(path)).flatten() {
            paths.extend(
                repository
                    .staged_beneath(path)
                    .into_iter()
                    .map(|(path, _)| path),
            );
        }
        Ok(paths)
    }

    /// Git's index has the content that a file had when it was last staged or checked out, and its time then.
    fn staged(&mut self, path: &AbsPath, rebuilder: &mut Rebuilder<'_>) -> Option<(i64, Seen)> {
        let repository = self.repository(&path.parent()?)?;
        let Staged {
            id,
            time,
            size,
            mode,
        } = repository.staged(path)?;
        let stored_size = rebuilder.commits(&repository.top)?.size_of(id)?;
        let fidelity = if stored_size == size {
            Fidelity::Exact
        } else {
            Fidelity::Approximate
        };
        let recipe = Recipe::of(Base::Blob(repository.top.clone(), id.to_string()));
        let body = Body::unread(recipe, stored_size, Provenance::new(fidelity, Method::Git));
        let body = Body {
            mode: mode.filter(|mode| mode & 0o100 != 0),
            is_link: mode.is_none(),
            ..body
        };
        Some((time.as_millisecond(), Seen::Content(body.into())))
    }

    pub fn about(&mut self, path: &AbsPath, rebuilder: &mut Rebuilder<'_>) -> Result<Known> {
        let mut known = Known::default();
        for sighting in self.history.index.sightings(path, self.since, EARLIER)? {
            let body = body_of(&sighting);
            let entry = &sighting.entry.entry;
            if sources::has_leftovers(sighting.store.kind)
                || entry.provenance.is_some_and(Provenance::is_leftover)
            {
                let was_on_disk = |body: &Body| body.provenance.method != Method::Unsaved;
                known.leftovers.extend(
                    body.filter(was_on_disk)
                        .map(|body| (sighting.times[1], body)),
                );
                continue;
            }
            let seen = match (&entry.held, body) {
                (_, Some(body)) => Seen::Content(body.into()),
                (EntryState::Absent, _) => Seen::Absent,
                (EntryState::Unavailable { reason, .. }, _) if reason.as_str() == NOT_RECORDED => {
                    Seen::Unknown
                }
                _ => continue,
            };
            let [first, last] = sighting.times;
            known
                .sightings
                .extend((last > first).then(|| (last, seen.clone())));
            known.sightings.push((first, seen));
        }
        known.sightings.extend(self.staged(path, rebuilder));
        known
            .sightings
            .sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        Ok(known)
    }

    /// The lost blobs of the repository around `path` whose paths are not known.
    pub fn unnamed_near(&mut self, path: &AbsPath) -> Result<&mut [Body]> {
        let Some(repository) = path.parent().and_then(|folder| self.repository(&folder)) else {
            return Ok(&mut []);
        };
        if !self.unnamed.contains_key(&repository.top) {
            let mut bodies = Vec::new();
            for path in self
                .history
                .index
                .paths_beneath(&repository.top.child(".git"))?
            {
                bodies.extend(
                    self.history
                        .index
                        .sightings(&path, self.since, 1)?
                        .iter()
                        .filter_map(body_of),
                );
            }
            bodies.retain(|body| body.provenance.method == Method::Unnamed);
            self.unnamed.insert(repository.top.clone(), bodies);
        }
        Ok(self.unnamed.entry(repository.top.clone()).or_default())
    }
}

/// When the file that is on the disk now was last written, and its content. `None` if there is none.
pub(super) fn on_disk(path: &AbsPath) -> Option<(i64, Body)> {
    let file = path.to_path().symlink_metadata().ok()?;
    let time = jiff::Timestamp::try_from(file.modified().ok()?)
        .ok()?
        .as_millisecond();
    Some((
        time,
        Body::unread(
            Recipe::of(Base::Disk(path.clone())),
            file.len(),
            Provenance::new(Fidelity::Exact, Method::Copy),
        ),
    ))
}
