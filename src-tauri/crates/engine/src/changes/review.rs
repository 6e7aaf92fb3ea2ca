//! What one change did, file by file.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::list::{Loaded, load_change};
use super::renames::was_renamed;
use super::sides::{FileSides, sides_of_file};
use super::versions::Versions;
use crate::error::{Code, Error, Result};
use crate::history::{
    Contents, Detail, FileDiff, FilePatch, History, Pair, PatchStyle, Side, WriteGuard,
    compare_copies_by_table, diff_of_pair, disk_side, is_named,
};
use crate::index::Link;
use crate::model::{AbsPath, Change, ChangedFile, Grade, NextStep};
use crate::sqlite::tables::{DatabaseDiff, TablePage};
use crate::text::diff::Status;

/// For the screen, files are read only for this long. The rest are listed without what that would show.
const BRIEF_TIME: Duration = Duration::from_millis(40);

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Review {
    /// Its `files` are left empty, as the list below has them all.
    pub change: Change,
    /// Oldest first, and likewise with no files.
    pub steps: Vec<Change>,
    pub files: Vec<ReviewedFile>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ReviewedFile {
    #[serde(flatten)]
    pub file: ChangedFile,
    /// The path within the project.
    pub name: String,
    /// An undo includes it unless told otherwise.
    pub ticked: bool,
    /// The ids of the steps that changed it.
    pub steps: Vec<String>,
    /// The next four are `None` if the file was not read, for lack of time.
    pub status: Option<Status>,
    pub lines: Option<LineCounts>,
    pub since: Option<Since>,
    /// Why its earlier version cannot come back.
    pub unavailable: Option<String>,
    /// Of its earlier version.
    pub grade: Option<Grade>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

/// What has become of a file since the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Since {
    /// It is as the change left it.
    Untouched,
    /// It is as it was before the change.
    Undone,
    /// It has been deleted since, which an undo cannot keep.
    Deleted,
    /// It has been changed again. An undo keeps that.
    Changed,
}

/// A change that is being read.
struct Reader<'a> {
    history: &'a History,
    guard: &'a WriteGuard,
    versions: Versions<'a>,
    contents: Contents<'a>,
    links: Vec<Link>,
}

impl<'a> Reader<'a> {
    fn new(history: &'a History, guard: &'a WriteGuard, loaded: &Loaded) -> Self {
        Self {
            history,
            guard,
            versions: Versions::new(history),
            contents: Contents::new(history, guard),
            links: loaded.all_links(|_| true),
        }
    }

    fn sides(&mut self, file: &ChangedFile) -> Result<FileSides> {
        sides_of_file(file, &self.links, &mut self.versions, &mut self.contents)?
            .ok_or_else(|| not_in_change(&file.path))
    }

    fn read(&mut self, reviewed: &mut ReviewedFile) -> Result<()> {
        let file = &reviewed.file;
        let sides = self.sides(file)?;
        let now = disk_side(self.history, &sides.holder, &file.path, &mut self.contents)?;
        let at_old_path = match &file.from {
            Some(from) => disk_side(self.history, &sides.holder, from, &mut self.contents)?,
            None => now.clone(),
        };
        reviewed.since = Some(if !self.contents.differ(&sides.after, &now) {
            Since::Untouched
        } else if !self.contents.differ(&sides.before, &at_old_path) {
            Since::Undone
        } else if matches!(now, Side::Absent(_)) && !was_renamed(self.history, &file.path)? {
            Since::Deleted
        } else {
            Since::Changed
        });
        let mut pair = Pair {
            old: sides.before,
            new: sides.after,
        };
        let status = pair.status(&mut self.contents);
        let reading = pair.read(status, &mut self.contents);
        reviewed.grade = Some(pair.old.grade());
        reviewed.status = Some(reading.status);
        reviewed.lines = reading
            .lines
            .map(|(added, removed)| LineCounts { added, removed });
        if let Side::Unavailable { reason, .. } = pair.old {
            reviewed.unavailable = Some(reason.to_string());
        }
        Ok(())
    }
}

pub(crate) fn not_in_change(path: &AbsPath) -> Error {
    let message = format!("That change did nothing at {path}.");
    Error::at(Code::NotFound, path, message).then(NextStep::ShowChange)
}

pub(crate) fn review_of(history: &History, name: &str, detail: Detail) -> Result<Review> {
    let mut loaded = load_change(history, name)?;
    let guard = WriteGuard::load(history)?;
    let mut reader = Reader::new(history, &guard, &loaded);
    let mut steps = HashMap::<AbsPath, Vec<String>>::new();
    for step in &mut loaded.steps {
        for file in std::mem::take(&mut step.change.files) {
            steps
                .entry(file.path)
                .or_default()
                .push(step.change.id.clone());
        }
    }
    let started = Instant::now();
    let mut files = Vec::new();
    for file in std::mem::take(&mut loaded.change.files) {
        let first = reader.links.partition_point(|link| link.path < file.path);
        let mut own = reader.links[first..]
            .iter()
            .take_while(|link| link.path == file.path);
        let mut reviewed = ReviewedFile {
            name: file.path.shown_from(&loaded.change.project),
            ticked: own.any(|link| link.is_ticked),
            steps: steps.remove(&file.path).unwrap_or_default(),
            file,
            status: None,
            lines: None,
            since: None,
            unavailable: None,
            grade: None,
        };
        if detail == Detail::Full || started.elapsed() < BRIEF_TIME {
            reader.read(&mut reviewed)?;
        }
        files.push(reviewed);
    }
    Ok(Review {
        change: loaded.change,
        steps: loaded.steps.into_iter().map(|step| step.change).collect(),
        files,
    })
}

/// The lines that each change added and removed. `None` for one that is gone, or too large to count at once.
pub(crate) fn count_lines(history: &History, ids: &[String]) -> Vec<Option<LineCounts>> {
    let guard = WriteGuard::load_or_default(history);
    let count = |id: &String| {
        let loaded = load_change(history, id).ok()?;
        let mut reader = Reader::new(history, &guard, &loaded);
        let started = Instant::now();
        let mut sum = LineCounts::default();
        for file in &loaded.change.files {
            let is_in_time = started.elapsed() < BRIEF_TIME;
            let FileSides { before, after, .. } = is_in_time.then(|| reader.sides(file))?.ok()?;
            let mut pair = Pair {
                old: before,
                new: after,
            };
            let status = pair.status(&mut reader.contents);
            let (added, removed) = pair
                .read(status, &mut reader.contents)
                .lines
                .unwrap_or_default();
            sum.added += added;
            sum.removed += removed;
        }
        Some(sum)
    };
    ids.iter().map(count).collect()
}

fn file_of<'a>(loaded: &'a Loaded, path: &AbsPath) -> Result<&'a ChangedFile> {
    let found = loaded.change.files.iter().find(|file| file.path == *path);
    found.ok_or_else(|| not_in_change(path))
}

/// One file of the change, ready to draw.
pub(crate) fn change_diff(history: &History, name: &str, path: &AbsPath) -> Result<FileDiff> {
    let loaded = load_change(history, name)?;
    let guard = WriteGuard::load(history)?;
    let mut reader = Reader::new(history, &guard, &loaded);
    let FileSides {
        holder,
        before,
        after,
        ..
    } = reader.sides(file_of(&loaded, path)?)?;
    let pair = Pair {
        old: before,
        new: after,
    };
    let snapshots = [Some((*holder).clone()), None];
    let mut diff = diff_of_pair(
        history,
        path,
        pair,
        &holder,
        snapshots,
        &guard,
        &mut reader.contents,
    )?;
    diff.disk = None;
    Ok(diff)
}

/// A database of the change, by table and row.
pub(crate) fn change_tables(
    history: &History,
    name: &str,
    path: &AbsPath,
    page: &TablePage,
) -> Result<DatabaseDiff> {
    let loaded = load_change(history, name)?;
    let guard = WriteGuard::load(history)?;
    let mut reader = Reader::new(history, &guard, &loaded);
    let sides = reader.sides(file_of(&loaded, path)?)?;
    compare_copies_by_table(
        history,
        path,
        [&sides.before, &sides.after],
        page,
        &mut reader.contents,
    )
}

/// Hands `take` a patch for each of the change's files among `paths`. A rename is a deletion and an addition, as it is
/// to `git apply`, unless the patch is for reading.
pub(crate) fn change_patches(
    history: &History,
    name: &str,
    paths: &[AbsPath],
    style: PatchStyle,
    take: &mut dyn FnMut(&ChangedFile, FilePatch),
) -> Result<Change> {
    let loaded = load_change(history, name)?;
    let files = &loaded.change.files;
    let is_among = |names: &[AbsPath], file: &ChangedFile| {
        is_named(names, &file.path) || file.from.as_ref().is_some_and(|from| is_named(names, from))
    };
    let is_unused = |path: &&AbsPath| {
        !files
            .iter()
            .any(|file| is_among(std::slice::from_ref(path), file))
    };
    if let Some(path) = paths.iter().find(is_unused) {
        return Err(not_in_change(path));
    }
    let guard = WriteGuard::load(history)?;
    let mut reader = Reader::new(history, &guard, &loaded);
    for file in files.iter().filter(|file| is_among(paths, file)) {
        let FileSides {
            holder,
            before,
            after,
            ..
        } = reader.sides(file)?;
        let pairs = match file.from.as_ref().filter(|_| style == PatchStyle::Exact) {
            Some(from) => vec![
                (from, before, Side::Absent(None)),
                (&file.path, Side::Absent(None), after),
            ],
            None => vec![(&file.path, before, after)],
        };
        for (path, old, new) in pairs {
            let mut pair = Pair { old, new };
            let status = pair.status(&mut reader.contents);
            let reading = pair.read(status, &mut reader.contents);
            let mut compared = pair.change(
                path.clone(),
                &holder,
                reading.status,
                reading.lines,
                reader.guard,
            );
            compared.name = path.shown_from(&loaded.change.project);
            take(file, pair.file_patch(compared, &reading, style));
        }
    }
    Ok(loaded.change)
}
