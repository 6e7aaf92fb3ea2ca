//! Checks the parts of a file that were read against what is known, and joins them once they cover it.

use super::files::Files;
use super::versions::Body;
use crate::history::{Base, Recipe, lines_of};
use crate::model::{AbsPath, Dropped, Fact, Fidelity, Method, Page, Provenance};

impl Files<'_> {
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
}
