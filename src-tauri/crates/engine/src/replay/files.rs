//! Follows each file through the facts: what it holds now, and how far that can be trusted as the base of an edit.

use std::collections::BTreeMap;

use super::elsewhere::{Elsewhere, Seen};
use super::versions::{Body, VersionId, Versions};
use crate::error::Result;
use crate::history::Step;
use crate::model::{
    AbsPath, Deed, Dropped, Edit, Fact, Fidelity, Method, Page, Provenance, Target, Text,
};
use crate::text::Endings;

/// A copy from up to this many milliseconds after an edit is taken for that edit's result.
const SOON_AFTER: i64 = 60 * 60 * 1000;
/// How far apart two programs' times for one event may be.
pub(super) const SKEW: i64 = 2000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Held {
    Absent,
    Version(VersionId),
}

#[derive(Default)]
pub(super) struct Track {
    /// `None` until something says.
    pub held: Option<Held>,
    /// When it was last seen so.
    pub confirmed: i64,
    /// It may have changed since, in a way that left a trace and no content.
    pub is_doubted: bool,
    /// Whether any of its copies starts with a BOM, once that has been asked.
    pub had_bom: Option<bool>,
    /// Only git's index has shown its version, which is in no snapshot yet.
    pub is_unlisted: bool,
    /// What the other stores saw later, newest first.
    pub ahead: Vec<(i64, Seen)>,
    /// Every copy elsewhere, for a version that may turn out to be one of them.
    pub copies: Vec<(i64, Body)>,
    /// The parts that were read in a row, and when the first was.
    pub pages: Vec<Page>,
    pub pages_since: i64,
}

impl Track {
    /// The nearest in time first.
    pub fn copies_near(&mut self, time: i64) -> impl Iterator<Item = &mut Body> {
        self.copies.sort_by_key(|(seen, _)| seen.abs_diff(time));
        self.copies.iter_mut().map(|(_, copy)| copy)
    }
}

pub(super) struct Files<'a> {
    pub tracks: BTreeMap<AbsPath, Track>,
    pub versions: Versions<'a>,
    pub elsewhere: Elsewhere<'a>,
    /// The commands that may have written something, oldest first.
    pub commands: Vec<&'a Fact>,
    /// The commands from before this are not known.
    pub horizon: i64,
}

impl Files<'_> {
    pub fn track(&mut self, path: &AbsPath) -> &mut Track {
        self.tracks.entry(path.clone()).or_default()
    }

    /// Takes in what the other stores had seen of the file by `time`. Call it before anything else is done with a file.
    pub fn catch_up(&mut self, path: &AbsPath, time: i64) -> Result<()> {
        if !self.tracks.contains_key(path) {
            let known = self.elsewhere.about(path, &mut self.versions.rebuilder)?;
            let seen = known
                .sightings
                .iter()
                .filter_map(|(time, seen)| match seen {
                    Seen::Content(body) => Some((*time, Body::clone(body))),
                    _ => None,
                });
            let copies = seen.chain(known.leftovers).collect();
            *self.track(path) = Track {
                ahead: known.sightings,
                copies,
                confirmed: i64::MIN,
                ..Track::default()
            };
        }
        while let Some((seen_at, seen)) = self
            .track(path)
            .ahead
            .pop_if(|(seen_at, _)| *seen_at <= time)
        {
            let is_last = self
                .track(path)
                .ahead
                .last()
                .is_none_or(|(next, _)| *next > time);
            if seen_at < self.track(path).confirmed || !(is_last || self.awaits_copy(path)) {
                continue;
            }
            match seen {
                Seen::Absent => self.hold(path, Held::Absent, seen_at),
                Seen::Unknown => self.lose_sight(path, seen_at),
                Seen::Content(body) => {
                    // Git's index does not notice the edits that come after.
                    let is_staged = body.provenance.method == Method::Git;
                    let is_news = self.see(path, *body, seen_at);
                    let track = self.track(path);
                    track.is_doubted |= is_staged && is_news;
                    track.is_unlisted = is_staged && is_news;
                }
            }
        }
        Ok(())
    }

    pub fn current(&self, path: &AbsPath) -> Option<VersionId> {
        match self.tracks.get(path)?.held? {
            Held::Version(id) => Some(id),
            Held::Absent => None,
        }
    }

    pub fn awaits_copy(&self, path: &AbsPath) -> bool {
        self.current(path).is_some_and(|id| {
            self.versions[id].body.is_none() && self.versions[id].made_from.is_some()
        })
    }

    pub fn hold(&mut self, path: &AbsPath, held: Held, time: i64) {
        let track = self.track(path);
        (track.held, track.confirmed, track.is_doubted) = (Some(held), time, false);
        track.pages.clear();
    }

    pub fn hold_new(&mut self, path: &AbsPath, body: Option<Body>, time: i64) -> VersionId {
        let id = self.versions.add(path, time, body);
        self.hold(path, Held::Version(id), time);
        id
    }

    /// The file is there, and what it holds is not known.
    pub fn lose_sight(&mut self, path: &AbsPath, time: i64) {
        self.hold_new(path, None, time);
    }

    /// Whether a command since `since` may have written the file.
    pub fn may_be_written(&self, path: &AbsPath, since: i64) -> bool {
        let path = Target::spelling_of(path);
        let mut later = self
            .commands
            .iter()
            .rev()
            .take_while(|command| command.time >= since.saturating_sub(SOON_AFTER));
        since < self.horizon
            || later.any(|command| {
                matches!(&command.deed, Deed::Command(reach) if command.ended > since && reach.suspected.iter().any(|target| target.covers(&path)))
            })
    }

    /// Nothing proves that a file stayed as it was between two sessions.
    pub fn is_trusted(&self, path: &AbsPath, fact: &Fact) -> bool {
        self.tracks.get(path).is_some_and(|track| {
            !track.is_doubted
                && track.confirmed >= fact.session_started - SKEW
                && !self.may_be_written(path, track.confirmed)
        })
    }

    /// The file had this content. Returns whether that is a new version.
    pub fn see(&mut self, path: &AbsPath, mut seen: Body, time: i64) -> bool {
        if let Some(id) = self.current(path) {
            let is_same = self.versions.with_body(id, |versions, known| {
                let is_alike = versions.are_alike(known, &mut seen)
                    && !versions.shows_other_endings(&mut seen, known);
                is_alike.then(|| {
                    if seen.fidelity() < known.fidelity() || seen.dropped < known.dropped {
                        *known = Body {
                            mode: seen.mode.or(known.mode),
                            ..seen.clone()
                        };
                    }
                })
            });
            // A record that drops so much does not bear out the rest.
            let was_vague = seen.dropped == Dropped::Ends;
            let made = self.versions[id].time;
            let is_result = time - made <= SOON_AFTER
                && !self.track(path).is_doubted
                && !self.may_be_written(path, made);
            if is_same.is_some() && was_vague {
                return false;
            } else if is_same.is_some()
                || (self.awaits_copy(path) && self.versions.take_back(id, seen.clone(), is_result))
            {
                self.hold(path, Held::Version(id), time);
                return false;
            }
        }
        self.hold_new(path, Some(seen), time);
        true
    }

    /// Returns what the file held before. That is a new unknown version if the edits do not fit what was known.
    pub fn edit(&mut self, path: &AbsPath, edits: &[Edit], fact: &Fact) -> Held {
        let is_trusted = self.is_trusted(path, fact);
        let known = self.current(path);
        if let Some(id) = known {
            self.prove(id);
        }
        let steps = Vec::from_iter(edits.iter().cloned().map(Step::Apply));
        let edited = known.filter(|_| !edits.is_empty()).and_then(|id| {
            self.versions.with_body(id, |versions, base| {
                versions.derived(base, steps, Method::Edited, is_trusted)
            })
        });
        let is_base = |id: &VersionId| {
            edited.is_some()
                || edits.is_empty()
                || (self.versions[*id].body.is_none() && is_trusted)
        };
        let before = known
            .filter(is_base)
            .unwrap_or_else(|| self.versions.add(path, fact.time, None));
        let made_from = (edited.is_none() && !edits.is_empty()).then(|| (before, edits.to_vec()));
        let after = self.hold_new(path, edited, fact.ended);
        self.versions[after].made_from = made_from;
        Held::Version(before)
    }

    /// The tool wrote this text with the line endings and the BOM that the file had.
    pub fn rewrite(&mut self, path: &AbsPath, text: &Text, fact: &Fact) {
        let old = self
            .current(path)
            .filter(|_| self.is_trusted(path, fact))
            .and_then(|id| {
                self.versions.with_body(id, |versions, old| {
                    let endings = Endings::of(str::from_utf8(&versions.bytes(old)?).ok()?);
                    (!old.provenance.is_approximate()).then_some((endings, old.mode))
                })
            });
        let plain = Body::of_text(text);
        let dressed = old.and_then(|(endings, mode)| {
            let mut base = Body {
                provenance: Provenance::new(Fidelity::Exact, Method::Written),
                mode,
                ..plain.clone()
            };
            self.versions
                .derived(&mut base, vec![Step::PutOn(endings)], Method::Edited, true)
        });
        self.hold_new(path, Some(dressed.unwrap_or(plain)), fact.ended);
    }
}
