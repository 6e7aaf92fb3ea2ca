//! What a command did to the files that are known. Its text says which it moved, wrote or removed, and for a command that
//! names none, the disk says which went while it ran.

use std::collections::BTreeSet;

use super::elsewhere::{Seen, on_disk};
use super::files::{Files, Held, SKEW};
use super::steps::Player;
use super::versions::Body;
use crate::error::Result;
use crate::git::can_be_made_again;
use crate::history::Gap;
use crate::model::{AbsPath, Fact, Method, Provenance, Reach, Target};

impl Player<'_> {
    /// The known files that `target` covers, and that this step has not dealt with.
    fn files_of(&mut self, target: &Target, fact: &Fact, with_git: bool) -> Result<Vec<AbsPath>> {
        let pattern = target.path.find(['*', '?', '[']).filter(|_| target.is_glob);
        let top = pattern.map_or(&target.path[..], |start| {
            &target.path[..target.path[..start].rfind('/').unwrap_or(0)]
        });
        let Some(top) = AbsPath::recorded(top) else {
            return Ok(Vec::new());
        };
        let tracked = self.files.tracks.range(top.clone()..).map(|(path, _)| path);
        let mut paths = BTreeSet::from_iter(
            tracked
                .take_while(|path| path.as_str().starts_with(top.as_str()))
                .cloned(),
        );
        paths.extend(self.files.elsewhere.paths_beneath(&top, with_git)?);
        paths.retain(|path| {
            !self.shown.after.contains_key(path)
                && target.covers(&Target::spelling_of(path))
                && self.is_wanted(path)
        });
        paths
            .iter()
            .try_for_each(|path| self.files.catch_up(path, fact.time))?;
        Ok(paths.into_iter().collect())
    }

    /// The copy that was put in the Trash while the command ran. Its time is in whole seconds.
    fn trashed(&mut self, path: &AbsPath, fact: &Fact) -> Option<Body> {
        let mut copies = self.files.track(path).copies.iter();
        let (_, body) = copies.find(|(time, body)| {
            body.provenance.method == Method::Trash
                && (fact.time - SKEW..=fact.ended).contains(time)
        })?;
        Some(Body {
            provenance: Provenance {
                method: Method::Copy,
                ..body.provenance
            },
            ..body.clone()
        })
    }

    pub fn remove(&mut self, path: &AbsPath, fact: &Fact) {
        if let Some(copy) = self.trashed(path, fact) {
            self.files.see(path, copy, fact.time);
        }
        self.change(path, |files| {
            let unknown = files
                .current(path)
                .is_none()
                .then(|| Held::Version(files.versions.add(path, fact.time, None)));
            files.hold(path, Held::Absent, fact.ended);
            unknown
        });
    }

    pub fn move_files(&mut self, from: &AbsPath, to: &AbsPath, fact: &Fact) -> Result<()> {
        let whole = |path: &AbsPath| Target {
            path: Target::spelling_of(path),
            is_glob: false,
            is_recursive: true,
        };
        let mut moved = self.files_of(&whole(from), fact, true)?;
        moved.retain(|path| self.files.current(path).is_some());
        let had_files = self
            .files_of(&whole(to), fact, true)?
            .iter()
            .any(|path| path != to && self.files.current(path).is_some());
        let inside = to.child(from.name());
        let is_into_folder = had_files
            || inside.to_path().exists()
            || (moved == [from.clone()] && to.to_path().is_dir());
        let to = if is_into_folder { &inside } else { to };
        for (path, new) in moved
            .iter()
            .filter_map(|path| Some((path, path.rebased(from, to)?)))
        {
            self.files.catch_up(&new, fact.time)?;
            let body = self
                .files
                .current(path)
                .and_then(|id| self.files.versions[id].body.clone());
            let is_sure = self.files.is_trusted(path, fact);
            // It is a version of the new path only if nothing had changed it unseen.
            let fidelity = |body: &Body| {
                if is_sure {
                    body.fidelity().max(crate::model::Fidelity::Rebuilt)
                } else {
                    crate::model::Fidelity::Approximate
                }
            };
            let body = body.map(|body| Body {
                provenance: Provenance::new(fidelity(&body), Method::Moved),
                ..body
            });
            self.remove(path, fact);
            self.change(&new, |files| {
                let before = files.track(&new).held.or(Some(Held::Absent));
                files.hold_new(&new, body, fact.ended);
                before
            });
        }
        Ok(())
    }

    pub fn run_command(&mut self, fact: &Fact, reach: &Reach) -> Result<()> {
        // A command that failed, or had a condition, may not have reached a file.
        let is_untouched = |path: &AbsPath| {
            on_disk(path).is_some_and(|(written, _)| reach.has_failed || written < fact.time - SKEW)
        };
        for target in &reach.removed {
            let mut paths = self.files_of(target, fact, true)?;
            let is_dealt_with = |path: &AbsPath| target.covers(&Target::spelling_of(path));
            let is_unknown = paths.is_empty()
                && !target.is_glob
                && !reach.has_failed
                && !self.shown.after.keys().any(is_dealt_with);
            paths.retain(|path| self.files.current(path).is_some());
            paths.extend(
                AbsPath::recorded(&target.path)
                    .filter(|path| is_unknown && self.is_wanted(path) && !can_be_made_again(path)),
            );
            for path in paths.iter().filter(|path| !is_untouched(path)) {
                self.files.catch_up(path, fact.time)?;
                self.remove(path, fact);
            }
        }
        for target in &reach.written {
            for path in self.files_of(target, fact, false)? {
                if self.files.current(&path).is_some()
                    && on_disk(&path).is_none_or(|(written, _)| written >= fact.time - SKEW)
                {
                    self.change(&path, |files| Some(files.edit(&path, &[], fact)));
                }
            }
        }
        for target in reach.suspected.iter().filter(|_| reach.discards) {
            // The Trash has whole seconds, so a command gets the blame only for what it names.
            let is_named = reach
                .suspected
                .iter()
                .all(|other| other.path == target.path || !target.covers(&other.path));
            for path in self.files_of(target, fact, false)? {
                self.look_for_discarded(&path, fact, is_named);
            }
        }
        Ok(())
    }

    fn look_for_discarded(&mut self, path: &AbsPath, fact: &Fact, is_named: bool) {
        let while_running = fact.time..=fact.ended;
        if self.trashed(path, fact).is_some() {
            if is_named && !self.is_seen_later(path, fact) && on_disk(path).is_none() {
                self.remove(path, fact);
            }
            return;
        } else if self.files.current(path).is_none() {
            return;
        }
        // The file system's clock lags by a few milliseconds.
        let is_its_doing =
            |time: i64| while_running.contains(&time) || while_running.contains(&(time + 10));
        let checked_out = self.files.track(path).ahead.pop_if(|(time, seen)| {
            is_its_doing(*time)
                && matches!(seen, Seen::Content(body) if body.provenance.method == Method::Git)
        });
        if let Some((_, Seen::Content(mut body))) = checked_out {
            let is_same = self.files.current(path).and_then(|id| {
                self.files.versions.with_body(id, |versions, known| {
                    versions.are_alike(known, &mut body).then_some(())
                })
            });
            if is_same.is_none() {
                self.change(path, |files: &mut Files<'_>| {
                    files.hold_new(path, Some(*body), fact.ended);
                    None
                });
            }
        } else if on_disk(path).is_none() && !self.is_seen_later(path, fact) {
            let went = Gap::around(path).latest.as_millisecond();
            let cleans = fact
                .label
                .as_ref()
                .is_some_and(|label| label.contains("git clean"));
            if is_its_doing(went) || (cleans && went >= fact.time) {
                self.remove(path, fact);
            }
        }
    }

    fn is_seen_later(&mut self, path: &AbsPath, fact: &Fact) -> bool {
        self.last_named
            .get(path)
            .is_some_and(|time| *time > fact.ended)
            || !self.files.track(path).ahead.is_empty()
    }
}
