//! Follows each file through the facts: what it holds now, and how far that can be trusted as the base of an edit.

use std::collections::{BTreeMap, HashMap};

use sha2::{Digest, Sha256};

use super::elsewhere::{Elsewhere, Seen, on_disk};
use super::versions::{Body, VersionId, Versions};
use crate::error::Result;
use crate::git::blob_id;
use crate::history::{Base, Recipe, Step, lines_of};
use crate::model::{
    AbsPath, Deed, Dropped, Edit, Fact, Fidelity, Method, Page, Provenance, Target, Text, hex,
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
    /// Only git's index has shown its version, which is in no snapshot yet.
    pub is_unlisted: bool,
    /// What the other stores saw later, newest first.
    pub ahead: Vec<(i64, Seen)>,
    /// Every copy elsewhere, for a version that may turn out to be one of them.
    pub copies: Vec<(i64, Body)>,
    /// The parts that were read in a row, and when the first was.
    pages: Vec<Page>,
    pages_since: i64,
}

impl Track {
    /// The nearest in time first.
    fn copies_near(&mut self, time: i64) -> impl Iterator<Item = &mut Body> {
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

    fn awaits_copy(&self, path: &AbsPath) -> bool {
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
                versions.are_alike(known, &mut seen).then(|| {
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

    /// Some lines were read. Returns whether the file now has a new version.
    pub fn see_page(&mut self, path: &AbsPath, page: &Page, fact: &Fact, prompted: i64) -> bool {
        let fits = self.current(path).and_then(|id| {
            self.versions.with_body(id, |versions, known| {
                let lines = lines_of(
                    str::from_utf8(&versions.bytes(known)?).ok()?,
                    page.is_verbatim,
                );
                let shown = versions.rebuilder.lines(page)?;
                let is_vague = known.dropped != Dropped::Nothing
                    && (page.is_verbatim || known.dropped == Dropped::Ends);
                let is_as_long = page.total.is_none_or(|total| total == lines.len());
                Some(
                    is_vague
                        || (is_as_long
                            && lines
                                .get(page.first - 1..)
                                .is_some_and(|rest| rest.starts_with(&shown))),
                )
            })
        });
        let is_news = fits == Some(false) || self.current(path).is_none();
        if is_news {
            self.lose_sight(path, fact.ended);
        } else if fits.is_some() && self.is_trusted(path, fact) {
            return false;
        }
        // A hand edit can keep the count of lines, so only the pages of one turn are joined.
        let since = self.track(path).pages_since;
        let is_stale = since < prompted || self.may_be_written(path, since);
        let track = self.track(path);
        let differs = |other: &Page| {
            other.is_verbatim != page.is_verbatim
                || other.total.zip(page.total).is_some_and(|(a, b)| a != b)
        };
        if is_stale || track.pages.is_empty() || track.pages.iter().any(differs) {
            (track.pages, track.pages_since) = (Vec::new(), fact.ended);
        }
        track.pages.push(page.clone());
        track.pages.sort_by_key(|page| page.first);
        let reached = track.pages.iter().fold(0, |lines, page| {
            if page.first <= lines + 1 {
                lines.max(page.first - 1 + page.count)
            } else {
                lines
            }
        });
        if track.pages.iter().all(|page| page.total != Some(reached)) {
            return is_news;
        }
        let fidelity = if page.is_verbatim {
            Fidelity::Rebuilt
        } else {
            Fidelity::Approximate
        };
        let mut whole = Body::unread(
            Recipe::of(Base::Pages(std::mem::take(&mut track.pages))),
            0,
            Provenance::new(fidelity, Method::Pages),
        );
        whole.dropped = whole.dropped.min(Dropped::Endings);
        if self.versions.bytes(&mut whole).is_none() {
            return is_news;
        }
        // The snapshot that said it was there, and no more, can have it now.
        if let Some(id) = self.current(path).filter(|id| {
            self.versions[*id].time >= since.min(fact.ended) && !self.awaits_copy(path)
        }) {
            self.versions[id].body.get_or_insert_with(|| whole.clone());
        }
        self.see(path, whole, fact.ended) || is_news
    }

    /// A hash proves the version that was rebuilt, or shows that it is wrong.
    pub fn see_hash(&mut self, path: &AbsPath, sha256: &str, time: i64) {
        let Some(id) = self.current(path) else { return };
        let is_proved = self.versions.with_body(id, |versions, known| {
            let is_proved = hex(&Sha256::digest(versions.bytes(known)?)) == sha256;
            match (is_proved, known.fidelity()) {
                (_, Fidelity::Exact) => {}
                (true, _) => {
                    (known.provenance, known.dropped) = (
                        Provenance::new(Fidelity::Exact, Method::Proved),
                        Dropped::Nothing,
                    )
                }
                (false, _) => known.provenance.fidelity = Fidelity::Approximate,
            }
            Some(is_proved)
        });
        match is_proved {
            Some(true) => self.hold(path, Held::Version(id), time),
            _ => self.track(path).is_doubted = true,
        }
    }

    /// Puts another store's exact copy in place of a text that lacks only its line endings, so that edits can start from that.
    fn prove(&mut self, id: VersionId) {
        let is_plain_text = |body: &mut Body| {
            body.dropped == Dropped::Endings
                && matches!(body.provenance.method, Method::Read | Method::Copy)
        };
        let version = &mut self.versions[id];
        let (path, time) = (version.path.clone(), version.time);
        if let Some(mut guess) = version.body.take_if(is_plain_text) {
            let copies = self
                .tracks
                .get_mut(&path)
                .map(|track| track.copies_near(time));
            let exact = self
                .versions
                .exact_like(&mut guess, copies.into_iter().flatten());
            self.versions[id].body = exact.or(Some(guess));
        }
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

    /// A patch with both blobs' ids proves the version that it led to, and gives the one from before it.
    pub fn see_patch(
        &mut self,
        name: &str,
        edit: &Edit,
        [before, after]: [&str; 2],
        since: i64,
        firsts: &HashMap<AbsPath, Held>,
    ) {
        let ending = format!("/{name}");
        for (path, first) in firsts
            .iter()
            .filter(|(path, _)| Target::spelling_of(path).ends_with(&ending))
        {
            let Some(id) = self
                .current(path)
                .filter(|id| self.versions[*id].time >= since)
            else {
                continue;
            };
            let proved = Provenance::new(Fidelity::Exact, Method::Proved);
            let earlier = self.versions.with_body(id, |versions, known| {
                (blob_id(&versions.bytes(known)?) == after).then_some(())?;
                if known.fidelity() != Fidelity::Exact {
                    (known.provenance, known.dropped) = (proved, Dropped::Nothing);
                }
                let mut earlier = versions.derived(
                    known,
                    vec![Step::TakeBack(edit.clone())],
                    Method::Reversed,
                    true,
                )?;
                (blob_id(&versions.bytes(&mut earlier)?) == before).then_some(Body {
                    provenance: proved,
                    ..earlier
                })
            });
            if let (Some(earlier), Held::Version(first)) = (earlier, *first) {
                self.versions[first].body = Some(earlier);
            }
        }
    }

    /// Takes the last edits back from later copies, and puts an exact copy in place of each guess that has its text.
    pub fn finish(&mut self, with_disk: bool) -> Result<()> {
        for path in Vec::from_iter(self.tracks.keys().cloned()) {
            if let Some((next, _)) = self.tracks[&path]
                .ahead
                .last()
                .filter(|_| self.awaits_copy(&path))
            {
                self.catch_up(&path, *next)?;
            }
            if let Some((id, (written, body))) = self
                .current(&path)
                .filter(|_| with_disk && self.awaits_copy(&path))
                .and_then(|id| Some((id, on_disk(&path)?)))
            {
                let is_result = (written - self.versions[id].time).abs() <= SKEW;
                self.versions.take_back(id, body, is_result);
            }
        }
        for version in &self.versions.all {
            if let Some((track, body)) = self
                .tracks
                .get_mut(&version.path)
                .zip(version.body.as_ref())
                .filter(|(_, body)| body.fidelity() == Fidelity::Exact)
            {
                track.copies.push((version.time, body.clone()));
            }
        }
        for place in 0..self.versions.all.len() {
            let version = &mut self.versions.all[place];
            let (path, time) = (version.path.clone(), version.time);
            if let Some(mut guess) = version
                .body
                .take_if(|body| body.provenance.is_approximate())
            {
                let named = self
                    .tracks
                    .get_mut(&path)
                    .map(|track| track.copies_near(time));
                let copies = named
                    .into_iter()
                    .flatten()
                    .chain(self.elsewhere.unnamed_near(&path)?);
                let exact = self.versions.exact_like(&mut guess, copies);
                self.versions.all[place].body = exact.or(Some(guess));
            }
        }
        Ok(())
    }
}
