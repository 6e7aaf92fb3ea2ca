//! Walking a project for what a checkpoint should hold. No file is read here.

use std::collections::BTreeMap;
use std::io;

use crate::disk::{self, Kind, Selection, Stat, Tree, Verdict};
use crate::error::cause;
use crate::history::{Fences, History};
use crate::model::{AbsPath, Phase, RelPath};

/// A project can have hundreds of `__pycache__` folders, and their name alone keeps a purge out of them.
const MOST_DEPENDENCIES_NAMED: usize = 20;

#[derive(Default)]
pub(crate) struct Scan {
    pub files: BTreeMap<AbsPath, Stat>,
    /// Those that were entered, which are the ones to watch.
    pub folders: Vec<AbsPath>,
    /// Within the project; a folder ends in "/".
    pub left_out: Vec<String>,
    /// With the reason.
    pub unlisted: Vec<(AbsPath, String)>,
    dependencies: usize,
}

impl Scan {
    pub(super) fn add_folder(
        &mut self,
        history: &History,
        tree: &Tree,
        start: Option<RelPath>,
        selection: &Selection,
        fences: &Fences,
    ) -> io::Result<()> {
        let mut pending = vec![(start, true)];
        while let Some((folder, is_whole)) = pending.pop() {
            let place = folder.as_ref().map_or_else(|| tree.path().clone(), |folder| tree.path().join(folder));
            history.progress(Phase::Comparing, self.files.len(), None, || Some(place.clone()));
            let children = match tree.stat_children(folder.as_ref()) {
                Ok(children) => children,
                Err(error) if self.folders.is_empty() => return Err(error),
                Err(error) if disk::is_missing(&error) => continue,
                Err(error) => {
                    self.left_out.extend(folder.map(|folder| format!("{folder}/")));
                    self.unlisted.push((place, format!("this folder cannot be listed: {}", cause(&error))));
                    continue;
                }
            };
            self.folders.push(place);
            for (name, stat) in children {
                let path = tree.path().join(&name);
                let verdict = match stat.kind {
                    _ if fences.refusal_of_name(&path).is_some() => continue,
                    Kind::Special => continue,
                    Kind::Folder => selection.of_folder(&path),
                    Kind::File | Kind::Link => selection.of_file(&path, || stat.size),
                };
                self.dependencies += usize::from(verdict == Verdict::Dependency);
                let is_named = is_whole
                    && verdict != Verdict::Take
                    && (verdict != Verdict::Dependency || self.dependencies <= MOST_DEPENDENCIES_NAMED);
                self.left_out
                    .extend(is_named.then(|| format!("{name}{}", if stat.kind == Kind::Folder { "/" } else { "" })));
                match stat.kind {
                    _ if verdict.is_left_out() => {}
                    Kind::Folder => pending.push((Some(name), verdict == Verdict::Take)),
                    _ => drop(self.files.insert(path, stat)),
                }
            }
        }
        self.left_out.sort();
        Ok(())
    }
}
