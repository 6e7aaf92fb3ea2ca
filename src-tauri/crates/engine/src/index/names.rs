//! Finds the snapshot that a user means by an id, a prefix or `latest`.

use super::Index;
use crate::error::{Code, Error, Result};
use crate::index::{Filter, IndexedSnapshot};
use crate::model::NextStep;
use crate::model::{AbsPath, SnapshotRef};

const SHORTEST_PREFIX: usize = 4;

impl Index {
    /// The snapshot of that name, or an error that says how to find the right name.
    pub fn resolve(&self, name: &SnapshotRef) -> Result<IndexedSnapshot> {
        self.look_up(name)?.ok_or_else(|| {
            let SnapshotRef { id, project } = name;
            if id == SnapshotRef::LATEST {
                let message = format!("There are no snapshots of {project}.");
                return Error::new(Code::NotFound, message).then(NextStep::ListOtherProjects);
            }
            let message = format!(
                "There is no snapshot \"{id}\" for {project}; its tool may have removed it."
            );
            Error::new(Code::NotFound, message).then(NextStep::ListSnapshotIds)
        })
    }

    pub fn resolve_to_restore(&self, name: &SnapshotRef) -> Result<IndexedSnapshot> {
        if name.id == SnapshotRef::LATEST {
            let message = "The latest snapshot may be the damage itself, so restore needs an id.";
            return Err(Error::new(Code::Refused, message).then(NextStep::ChooseSnapshot));
        }
        self.resolve(name)
    }

    /// The snapshot of that name. Fails if several have it.
    pub fn look_up(
        &self,
        SnapshotRef { id: name, project }: &SnapshotRef,
    ) -> Result<Option<IndexedSnapshot>> {
        if name == SnapshotRef::LATEST {
            for folder in project.ancestors() {
                if (folder == *project || self.has_project(&folder)?)
                    && let Some(newest) = self
                        .page(
                            &Filter {
                                project: Some(folder),
                                ..Filter::default()
                            },
                            0,
                            Some(1),
                        )?
                        .pop()
                {
                    return Ok(Some(newest));
                }
            }
            return Ok(None);
        }

        // A tool may pad its numbers in one place and not in another.
        let is_number = name.parse::<u32>().is_ok();
        let mut named = self.with_native_id(name)?;
        if is_number && name.len() < 4 {
            named.extend(self.with_native_id(&format!("{name:0>4}"))?);
        }
        let (here, elsewhere): (Vec<_>, Vec<_>) = named
            .into_iter()
            .partition(|found| found.snapshot.project.overlaps(project));
        if !here.is_empty() {
            return only(name, self.without_repeats(closest(here, project))?);
        }
        let is_id =
            name.len() >= SHORTEST_PREFIX && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut found = if is_id {
            self.with_id_prefix(&name.to_ascii_lowercase())?
        } else {
            Vec::new()
        };
        // A short number is more likely a mistyped checkpoint than the start of another project's id.
        found.retain(|found| {
            !is_number || name.len() >= 6 || found.snapshot.project.overlaps(project)
        });
        if found.is_empty() {
            Ok(None)
        } else if !elsewhere.is_empty()
            || found
                .iter()
                .any(|other| other.snapshot.id != found[0].snapshot.id)
        {
            // "0004" may be another project's checkpoint as well as the start of one of our ids.
            only(name, [found, elsewhere].concat())
        } else {
            only(name, closest(found, project))
        }
    }

    /// A tool that names a state by its content uses the name again when the state returns, and the newest will do.
    fn without_repeats(&self, mut found: Vec<IndexedSnapshot>) -> Result<Vec<IndexedSnapshot>> {
        found.sort_by_key(|found| std::cmp::Reverse(found.snapshot.time));
        let [newest, others @ ..] = &found[..] else {
            return Ok(found);
        };
        let held = |snapshot| -> Result<Vec<_>> {
            Ok(self
                .entries(snapshot)?
                .into_iter()
                .map(|indexed| (indexed.entry.path, indexed.entry.held))
                .collect())
        };
        for other in others {
            if other.store != newest.store || held(other)? != held(newest)? {
                return Ok(found);
            }
        }
        found.truncate(1);
        Ok(found)
    }
}

/// The snapshots of the project itself; else those of the projects inside it; else of those around it; else all.
fn closest(mut found: Vec<IndexedSnapshot>, project: &AbsPath) -> Vec<IndexedSnapshot> {
    let distance = |found: &IndexedSnapshot| {
        let theirs = &found.snapshot.project;
        [
            theirs == project,
            project.contains(theirs),
            theirs.contains(project),
            true,
        ]
        .iter()
        .position(|is| *is)
    };
    let least = found.iter().map(distance).min();
    found.retain(|found| Some(distance(found)) == least);
    found
}

fn only(name: &str, mut found: Vec<IndexedSnapshot>) -> Result<Option<IndexedSnapshot>> {
    if found.len() <= 1 {
        return Ok(found.pop());
    }
    let some: Vec<String> = found
        .iter()
        .take(4)
        .map(|found| format!("{} in {}", found.snapshot.id, found.snapshot.project))
        .collect();
    let message = format!(
        "\"{name}\" names {} snapshots, such as {}. Give the whole id, from inside its project.",
        found.len(),
        some.join(", ")
    );
    Err(Error::new(Code::Ambiguous, message))
}
