//! Projects and homes that have moved since other tools recorded their paths.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::config::Context;
use crate::disk;
use crate::model::AbsPath;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Move {
    pub from: AbsPath,
    pub to: AbsPath,
    /// When Backtrail was told. What is recorded later belongs to whatever has taken the old place.
    pub time: Timestamp,
}

/// Oldest first.
#[derive(Debug, Default)]
pub(crate) struct Moves(Vec<Move>);

impl Moves {
    pub fn of(settings: &Settings) -> Self {
        Self(settings.moves.clone())
    }

    /// Settings that cannot be read are among the problems already.
    pub fn load(context: &Context) -> Self {
        Settings::load(context).map(|settings| Self::of(&settings)).unwrap_or_default()
    }

    /// Differs whenever any path would be placed differently.
    pub fn fingerprint(&self) -> String {
        format!("{:?}", self.0)
    }

    /// Where a path that was recorded at `time` is now.
    pub fn apply(&self, path: &AbsPath, time: Timestamp) -> AbsPath {
        let in_force = self.0.iter().filter(|moved| time <= moved.time);
        in_force.fold(path.clone(), |path, moved| path.rebased(&moved.from, &moved.to).unwrap_or(path))
    }

    /// The same for a project's folder, which may have been recorded by way of a link.
    pub fn project(&self, recorded: &AbsPath, time: Timestamp) -> AbsPath {
        let moved = self.apply(recorded, time);
        let real = disk::real_path(&moved.to_path());
        if moved == *recorded { self.apply(&real, time) } else { real }
    }

    /// `None` if the folder has moved, as its history may then lie on both sides of the move.
    pub fn only_place(&self, recorded: &AbsPath) -> Option<AbsPath> {
        let real = disk::real_path(&recorded.to_path());
        (self.places(recorded).len() == 1 && self.places(&real).len() == 1).then_some(real)
    }

    /// A path as it is now, then every place that it may have come from.
    pub fn former_places(&self, path: &AbsPath) -> Vec<AbsPath> {
        let mut places = vec![path.clone()];
        for moved in self.0.iter().rev() {
            let earlier = Vec::from_iter(places.iter().filter_map(|place| place.rebased(&moved.to, &moved.from)));
            for place in earlier {
                if !places.contains(&place) {
                    places.push(place);
                }
            }
        }
        places
    }

    /// Every place that a recorded path has had since, the newest first.
    pub fn places(&self, path: &AbsPath) -> Vec<AbsPath> {
        let mut places = vec![path.clone()];
        for moved in &self.0 {
            places.splice(..0, places[0].rebased(&moved.from, &moved.to));
        }
        places
    }
}
