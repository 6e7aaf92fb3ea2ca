//! Proves versions by hashes and by exact copies, and finds those that only a later copy gives.

use super::elsewhere::on_disk;
use super::files::{Files, Held, SKEW};
use super::versions::{Body, VersionId};
use crate::error::Result;
use crate::git::blob_id;
use crate::history::Step;
use crate::model::{AbsPath, Dropped, Edit, Fidelity, Method, Provenance, Target, Text, hex};
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::collections::HashMap;

impl Files<'_> {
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

    /// An editor's text never has a BOM, so it is a guess if another copy shows that the file has one.
    pub fn body_of(&mut self, path: &AbsPath, text: &Text) -> Body {
        let mut text = Cow::Borrowed(text);
        if text.method == Method::Editor && text.dropped == Dropped::Nothing && self.had_bom(path) {
            text.to_mut().dropped = Dropped::Endings;
        }
        Body::of_text(&text)
    }

    fn had_bom(&mut self, path: &AbsPath) -> bool {
        let Some(track) = self.tracks.get_mut(path) else {
            return false;
        };
        *track.had_bom.get_or_insert_with(|| {
            let mut now = on_disk(path).map(|(_, body)| body);
            let copies = track.copies.iter_mut().map(|(_, copy)| copy);
            copies.chain(&mut now).any(|copy| {
                let bytes = self.versions.bytes(copy);
                bytes.is_some_and(|bytes| encoding_rs::Encoding::for_bom(&bytes).is_some())
            })
        })
    }

    /// Puts another store's exact copy in place of a text that lacks only its line endings, so that edits can start from that.
    pub(super) fn prove(&mut self, id: VersionId) {
        let is_plain_text = |body: &mut Body| {
            body.dropped == Dropped::Endings
                && matches!(
                    body.provenance.method,
                    Method::Read | Method::Copy | Method::Editor
                )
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
                let made = self.versions[id].time;
                let is_result = (written - made).abs() <= SKEW && !self.may_be_written(&path, made);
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
