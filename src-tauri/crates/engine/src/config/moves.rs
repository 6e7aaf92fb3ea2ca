//! Maps the paths that tools recorded to where those projects and home folders are now.

use jiff::Timestamp;

use super::context::Context;
use super::settings::{Move, Settings};
use crate::disk;
use crate::model::AbsPath;

/// The moves that the user has told Backtrail about, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Moves(Vec<Move>);

impl Moves {
    pub fn of(settings: &Settings) -> Self {
        Self(settings.moves.clone())
    }

    /// Returns no moves if the settings cannot be read. That failure is reported separately, as a problem.
    pub fn load(context: &Context) -> Self {
        Settings::load(context)
            .map(|settings| Self::of(&settings))
            .unwrap_or_default()
    }

    /// A string that changes whenever the moves would map any path differently.
    pub fn fingerprint(&self) -> String {
        format!("{:?}", self.0)
    }

    /// Where a path that was recorded at `time` is now.
    pub fn apply(&self, path: &AbsPath, time: Timestamp) -> AbsPath {
        let in_force = self.0.iter().filter(|moved| time <= moved.time);
        in_force.fold(path.clone(), |path, moved| {
            path.rebased(&moved.from, &moved.to).unwrap_or(path)
        })
    }

    /// Like [`Self::apply`], for a project's folder, which may have been recorded through a symlink.
    pub fn project(&self, recorded: &AbsPath, time: Timestamp) -> AbsPath {
        self.project_by(recorded, time, |moved| disk::real_path(&moved.to_path()))
    }

    /// The same, for a caller that remembers real paths.
    pub fn project_by(
        &self,
        recorded: &AbsPath,
        time: Timestamp,
        real_path: impl FnOnce(&AbsPath) -> AbsPath,
    ) -> AbsPath {
        let moved = self.apply(recorded, time);
        let real = real_path(&moved);
        if moved == *recorded {
            self.apply(&real, time)
        } else {
            real
        }
    }

    /// The real path of a folder that has never moved. Returns `None` for one that has, as its history may lie on both
    /// sides of the move.
    pub fn only_place(&self, recorded: &AbsPath) -> Option<AbsPath> {
        let real = disk::real_path(&recorded.to_path());
        (self.places(recorded).len() == 1 && self.places(&real).len() == 1).then_some(real)
    }

    /// Returns `path`, followed by every path that it may have been moved from.
    pub fn former_places(&self, path: &AbsPath) -> Vec<AbsPath> {
        let mut places = vec![path.clone()];
        for moved in self.0.iter().rev() {
            let earlier = Vec::from_iter(
                places
                    .iter()
                    .filter_map(|place| place.rebased(&moved.to, &moved.from)),
            );
            for place in earlier {
                if !places.contains(&place) {
                    places.push(place);
                }
            }
        }
        places
    }

    /// Returns every location that a recorded path has had, newest first.
    pub fn places(&self, path: &AbsPath) -> Vec<AbsPath> {
        let mut places = vec![path.clone()];
        for moved in &self.0 {
            places.splice(..0, places[0].rebased(&moved.from, &moved.to));
        }
        places
    }
}
