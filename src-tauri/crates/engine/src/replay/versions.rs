//! The versions that a replay has met. One whose content is not known yet may get it later, from a later copy.

use std::collections::HashMap;
use std::rc::Rc;

use crate::history::{Base, Rebuilder, Recipe, Step};
use crate::model::{AbsPath, Dropped, Edit, Fidelity, Hash, Method, Provenance, Shape, Text};
use crate::text::diff::SIZE_LIMIT;

const MOST_BYTES_KEPT: usize = 16 << 20;
/// Each version's recipe repeats the steps before it, so a chain has to end somewhere.
const MOST_STEPS: usize = 500;

/// A content, and how to get it.
#[derive(Clone)]
pub(super) struct Body {
    pub recipe: Recipe,
    pub size: u64,
    /// For a copy in another store, these two wait until it is read.
    pub hash: Option<Hash>,
    pub shape: Option<Shape>,
    pub dropped: Dropped,
    pub provenance: Provenance,
    pub mode: Option<u32>,
    pub is_link: bool,
}

impl Body {
    pub fn unread(recipe: Recipe, size: u64, provenance: Provenance) -> Self {
        let dropped = if provenance.is_approximate() {
            Dropped::Ends
        } else {
            Dropped::Nothing
        };
        Self {
            recipe,
            size,
            hash: None,
            shape: None,
            dropped,
            provenance,
            mode: None,
            is_link: false,
        }
    }

    pub fn of_text(text: &Text) -> Self {
        let fidelity = if text.dropped == Dropped::Nothing {
            Fidelity::Exact
        } else {
            Fidelity::Approximate
        };
        Self {
            hash: Some(text.content.hash),
            shape: Some(text.shape),
            dropped: text.dropped,
            ..Self::unread(
                Recipe::of(Base::Text(text.spot.clone())),
                text.content.size,
                Provenance::new(fidelity, text.method),
            )
        }
    }

    pub fn fidelity(&self) -> Fidelity {
        self.provenance.fidelity
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct VersionId(usize);

pub(super) struct Version {
    pub path: AbsPath,
    pub body: Option<Body>,
    /// When it was made, or else first seen.
    pub time: i64,
    /// For one that is not known: the version before it, and the edits that led from that.
    pub made_from: Option<(VersionId, Vec<Edit>)>,
}

pub(super) struct Versions<'a> {
    pub all: Vec<Version>,
    pub rebuilder: Rebuilder<'a>,
    texts: HashMap<Hash, Rc<[u8]>>,
    bytes_kept: usize,
}

impl std::ops::Index<VersionId> for Versions<'_> {
    type Output = Version;

    fn index(&self, VersionId(place): VersionId) -> &Version {
        &self.all[place]
    }
}

impl std::ops::IndexMut<VersionId> for Versions<'_> {
    fn index_mut(&mut self, VersionId(place): VersionId) -> &mut Version {
        &mut self.all[place]
    }
}

impl<'a> Versions<'a> {
    pub fn new(rebuilder: Rebuilder<'a>) -> Self {
        Self {
            all: Vec::new(),
            rebuilder,
            texts: HashMap::new(),
            bytes_kept: 0,
        }
    }

    pub fn add(&mut self, path: &AbsPath, time: i64, body: Option<Body>) -> VersionId {
        self.all.push(Version {
            path: path.clone(),
            body,
            time,
            made_from: None,
        });
        VersionId(self.all.len() - 1)
    }

    fn keep(&mut self, body: &mut Body, bytes: Vec<u8>) -> Rc<[u8]> {
        let hash = blake3::hash(&bytes);
        (body.size, body.hash) = (bytes.len() as u64, Some(hash));
        body.shape.get_or_insert_with(|| Shape::of(&bytes));
        self.bytes_kept += bytes.len();
        if self.bytes_kept > MOST_BYTES_KEPT {
            self.texts.clear();
            self.bytes_kept = bytes.len();
        }
        self.texts.entry(hash).or_insert(bytes.into()).clone()
    }

    /// `None` if it is too large, or its record has changed or gone.
    pub fn bytes(&mut self, body: &mut Body) -> Option<Rc<[u8]>> {
        if let Some(known) = body.hash.and_then(|hash| self.texts.get(&hash)) {
            body.shape.get_or_insert_with(|| Shape::of(known));
            return Some(known.clone());
        }
        let bytes = (body.size <= SIZE_LIMIT && !body.is_link)
            .then(|| self.rebuilder.build(&body.recipe))??;
        body.hash
            .is_none_or(|hash| hash == blake3::hash(&bytes))
            .then(|| self.keep(body, bytes))
    }

    /// Runs `work` on a version's content, if that is known.
    pub fn with_body<T>(
        &mut self,
        id: VersionId,
        work: impl FnOnce(&mut Self, &mut Body) -> Option<T>,
    ) -> Option<T> {
        let mut body = self[id].body.take()?;
        let outcome = work(self, &mut body);
        self[id].body = Some(body);
        outcome
    }

    /// Whether both could be one content, given what their records drop.
    pub fn are_alike(&mut self, a: &mut Body, b: &mut Body) -> bool {
        let dropped = a.dropped.max(b.dropped);
        if dropped == Dropped::Nothing && a.size != b.size {
            return false;
        }
        if a.hash.is_some() && a.hash == b.hash {
            return true;
        }
        for body in [&mut *a, &mut *b] {
            if body.hash.is_none() || (dropped != Dropped::Nothing && body.shape.is_none()) {
                self.bytes(body);
            }
        }
        match a.shape.zip(b.shape) {
            Some((a, b)) if dropped != Dropped::Nothing => a.matches(b, dropped),
            _ => a.hash.is_some() && a.hash == b.hash,
        }
    }

    /// What a command prints keeps its line endings, so it shows when somebody has converted them.
    pub fn shows_other_endings(&mut self, seen: &mut Body, known: &mut Body) -> bool {
        let can_tell = seen.provenance.method == Method::Printed
            && known.dropped == Dropped::Nothing
            && seen.hash != known.hash;
        let mut has_crlf = |body: &mut Body| {
            let bytes = self.bytes(body)?;
            let inside = bytes.trim_ascii();
            inside.contains(&b'\n').then(|| inside.contains(&b'\r'))
        };
        can_tell
            && has_crlf(seen)
                .zip(has_crlf(known))
                .is_some_and(|(seen, known)| seen != known)
    }

    /// The first of `copies` that is no guess itself, and that has the text of `guess`.
    pub fn exact_like<'b>(
        &mut self,
        guess: &mut Body,
        copies: impl Iterator<Item = &'b mut Body>,
    ) -> Option<Body> {
        // A CR for each line, a BOM and blank ends are all that a record drops.
        let sizes = guess.size.saturating_sub(8)..=guess.size + guess.size / 4 + 64;
        let mut candidates = copies.filter(|copy| {
            sizes.contains(&copy.size)
                && (!copy.provenance.is_approximate()
                    || copy.provenance.method == Method::GuessedPath)
        });
        candidates.find_map(|copy| {
            let method = match copy.provenance.method {
                method if copy.provenance.is_leftover() => {
                    if method == Method::Trash {
                        Method::Copy
                    } else {
                        Method::Git
                    }
                }
                method => method,
            };
            let fidelity = if copy.fidelity() == Fidelity::Rebuilt {
                Fidelity::Rebuilt
            } else {
                Fidelity::Exact
            };
            copy.dropped = Dropped::Nothing;
            self.are_alike(guess, copy).then(|| Body {
                provenance: Provenance::new(fidelity, method),
                ..copy.clone()
            })
        })
    }

    /// What the steps make of `base`. It is at best rebuilt, and approximate unless `is_trusted`.
    pub fn derived(
        &mut self,
        base: &mut Body,
        steps: Vec<Step>,
        method: Method,
        is_trusted: bool,
    ) -> Option<Body> {
        let mut text = String::from_utf8(self.bytes(base)?.to_vec()).ok()?;
        let mut is_sure = is_trusted && !base.provenance.is_approximate();
        for step in &steps {
            let replayed = self.rebuilder.step(&text, step)?;
            (text, is_sure) = (replayed.text, is_sure && replayed.is_sure);
        }
        let mut recipe = base.recipe.clone();
        recipe.steps.extend(steps);
        let fidelity = if is_sure {
            Fidelity::Rebuilt
        } else {
            Fidelity::Approximate
        };
        let mut body = Body {
            mode: base.mode,
            dropped: if is_sure {
                Dropped::Nothing
            } else {
                base.dropped.max(Dropped::Endings)
            },
            ..Body::unread(recipe, 0, Provenance::new(fidelity, method))
        };
        self.keep(&mut body, text.into_bytes());
        (body.recipe.steps.len() <= MOST_STEPS).then_some(body)
    }

    /// Gives an unknown version the content of a later copy, if the edits that made it can be taken back from that, and
    /// goes on to the unknown ones before it. Returns whether they could.
    pub fn take_back(&mut self, mut id: VersionId, mut later: Body, is_trusted: bool) -> bool {
        let mut has_fitted = false;
        while let Some((before, edits)) = self[id].made_from.clone() {
            let steps = edits.into_iter().rev().map(Step::TakeBack).collect();
            let Some(earlier) = self.derived(&mut later, steps, Method::Reversed, is_trusted)
            else {
                break;
            };
            (self[id].body, self[id].made_from, has_fitted) = (Some(later), None, true);
            if self[before].body.is_some() {
                break;
            }
            self[before].body = Some(earlier.clone());
            (id, later) = (before, earlier);
        }
        has_fitted
    }
}
