//! The timeline of changes, and one change by its id.

use jiff::civil::Date;
use serde::Serialize;

use super::at_disk::finish_at_disk;
use super::files::{describe, joined, net_files};
use super::refs::{GitEdit, add_refs, restored_refs};
use super::undone::{PART_OF, Undone};
use super::versions::Versions;
use crate::error::{Code, Error, Result};
use crate::history::{Contents, History, WriteGuard};
use crate::index::{ChangeFilter, ChangeRow, Link};
use crate::model::{Change, ChangeKind, FileCounts, NextStep, Ownership, fold};
use crate::vault::Vault;

const SHORTEST_PREFIX: usize = 4;

/// A change that is no step of a prompt, with its own steps.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangeGroup {
    pub change: Change,
    /// Oldest first. In a search, only those that match, if any does.
    pub steps: Vec<Change>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangeDay {
    /// In local time.
    #[cfg_attr(test, ts(type = "string"))]
    pub date: Date,
    /// How many groups started on it.
    pub count: usize,
}

/// A change with all its files, and the links that they come from.
pub(crate) struct Loaded {
    pub change: Change,
    /// Its own, without its steps'.
    pub links: Vec<Link>,
    /// Likewise, what it did to git.
    pub git: Vec<GitEdit>,
    /// Why what it or one of its steps did to git is not known. It is still listed, and cannot be undone whole.
    pub git_failure: Option<Error>,
    pub steps: Vec<Loaded>,
}

impl Loaded {
    /// Whether it changed a file or a ref itself.
    pub fn is_active(&self) -> bool {
        !self.links.is_empty() || !self.git.is_empty()
    }

    /// Its own links and those of the steps that `counts`, joined, in the order of their paths.
    pub fn all_links(&self, counts: impl Fn(&Change) -> bool) -> Vec<Link> {
        let steps = self.steps.iter().filter(|step| counts(&step.change));
        let mut links = Vec::from_iter(
            self.links
                .iter()
                .chain(steps.flat_map(|step| &step.links))
                .cloned(),
        );
        // What two of a prompt's own commands share is surely the prompt's.
        links.sort_by(|a, b| (&a.path, a.seen).cmp(&(&b.path, b.seen)));
        for same in links.chunk_by_mut(|a, b| a.path == b.path && a.seen == b.seen) {
            if same.len() > 1 && same[0].ownership == Ownership::Shared {
                same[0].ownership = Ownership::Certain;
                same[0].is_ticked = true;
            }
        }
        joined(links)
    }
}

struct Loader<'a> {
    history: &'a History,
    guard: &'a WriteGuard,
    versions: Versions<'a>,
    contents: Contents<'a>,
    undone: Undone,
    vault: Result<Option<Vault>>,
}

impl Loader<'_> {
    fn load(&mut self, mut row: ChangeRow) -> Result<Loaded> {
        let is_open = !row.open_states.is_empty()
            || row.links.iter().any(|link| link.after.held.is_on_disk());
        if is_open {
            finish_at_disk(
                self.history,
                self.guard,
                &mut row,
                &mut self.versions,
                &mut self.contents,
            )?;
        }
        let mut git = Vec::new();
        let unreadable = self.vault.as_ref().err();
        let mut git_failure = unreadable.filter(|_| !row.git_spans.is_empty()).cloned();
        if let Ok(Some(vault)) = &self.vault {
            for span in &row.git_spans {
                match GitEdit::load(vault, *span) {
                    Ok(edit) => git.extend(edit),
                    Err(error) => git_failure = Some(error),
                }
            }
            let restored = row
                .change
                .restore
                .map(|number| restored_refs(vault, number));
            row.change.refs = restored.and_then(Result::ok).unwrap_or_default();
        }
        for edit in &git {
            add_refs(&mut row.change, &edit.refs);
            row.change.complete &= edit.unsaved.is_empty() && !edit.is_incomplete;
            row.change.unsaved.extend(edit.unsaved.iter().cloned());
        }
        let steps = row.steps.into_iter().map(|step| self.load(step));
        let mut loaded = Loaded {
            change: row.change,
            links: row.links,
            git,
            git_failure,
            steps: steps.collect::<Result<_>>()?,
        };
        let files = net_files(&loaded.all_links(|_| true));
        let change = &mut loaded.change;
        change.counts = FileCounts::of(&files);
        change.files = files;
        if is_open && row.is_described {
            change.title = describe(&change.project, &change.files);
        }
        for step in &loaded.steps {
            add_refs(change, &step.change.refs);
            loaded.git_failure = loaded
                .git_failure
                .take()
                .or_else(|| step.git_failure.clone());
            change.complete &= step.change.complete;
            change.unsaved.extend(step.change.unsaved.iter().cloned());
        }
        change.unsaved.sort();
        change.unsaved.dedup();
        let mut active = loaded
            .steps
            .iter()
            .filter(|step| step.is_active())
            .peekable();
        let are_steps_undone = loaded.links.is_empty()
            && active.peek().is_some()
            && active.all(|step| step.change.undone);
        change.undone = are_steps_undone
            || self.undone.changes.contains(&change.id)
            || change
                .restore
                .is_some_and(|number| self.undone.restores.contains(&number));
        if let Some(target) = change
            .restore
            .and_then(|number| self.undone.targets.get(&number))
            && let Some(title) = self
                .history
                .index
                .change_title(target.trim_start_matches(PART_OF))?
        {
            let part = if target.starts_with(PART_OF) {
                "part of "
            } else {
                ""
            };
            change.title = format!("Undid {part}“{title}”");
        }
        Ok(loaded)
    }
}

pub(super) fn load_rows(history: &History, rows: Vec<ChangeRow>) -> Result<Vec<Loaded>> {
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let guard = WriteGuard::load(history)?;
    let mut loader = Loader {
        history,
        guard: &guard,
        versions: Versions::new(history),
        contents: Contents::new(history, &guard),
        undone: Undone::load(history)?,
        vault: Vault::open_existing(&history.context.vault_path()),
    };
    rows.into_iter().map(|row| loader.load(row)).collect()
}

/// Newest first.
pub(crate) fn load_page(
    history: &History,
    filter: &ChangeFilter,
    offset: usize,
    limit: usize,
) -> Result<Vec<Loaded>> {
    load_rows(history, history.index.changes(filter, offset, limit)?)
}

/// The change with this id, or with the only id that starts so.
pub(crate) fn load_change(history: &History, name: &str) -> Result<Loaded> {
    let is_long_enough = name.len() >= Change::ID_PREFIX.len() + SHORTEST_PREFIX;
    let rows = history
        .index
        .changes_with_id_prefix(&name.to_ascii_lowercase())?;
    if !rows.is_empty() && (rows.len() > 1 || !is_long_enough) {
        let message = format!(
            "\"{name}\" is too short to tell one change from the others. Give the whole id."
        );
        return Err(Error::new(Code::Ambiguous, message));
    }
    load_rows(history, rows)?.pop().ok_or_else(|| {
        let message = format!("There is no change \"{name}\". It may have been pruned.");
        Error::new(Code::NotFound, message).then(NextStep::ListChanges)
    })
}

/// Newest first. Each change lists at most `most_files` of its files.
pub(crate) fn list_changes(
    history: &History,
    filter: &ChangeFilter,
    (offset, limit): (usize, usize),
    most_files: usize,
) -> Result<Vec<ChangeGroup>> {
    let terms = filter.terms();
    let matches = |step: &Change| {
        let paths = step
            .files
            .iter()
            .flat_map(|file| [Some(&file.path), file.from.as_ref()])
            .flatten();
        let words = [step.id.clone(), step.title.clone()].into_iter();
        let text = fold(
            &Vec::from_iter(words.chain(paths.map(|path| path.shown_from(&step.project))))
                .join("\n"),
        );
        terms.iter().all(|term| text.contains(term))
    };
    let groups = load_page(history, filter, offset, limit)?
        .into_iter()
        .map(|loaded| {
            let mut group = ChangeGroup {
                change: loaded.change,
                steps: loaded.steps.into_iter().map(|step| step.change).collect(),
            };
            let is_in_title = terms
                .iter()
                .all(|term| fold(&group.change.title).contains(term));
            if group.change.kind == ChangeKind::Prompt
                && !is_in_title
                && group.steps.iter().any(matches)
            {
                group.steps.retain(matches);
            }
            for change in group.steps.iter_mut().chain([&mut group.change]) {
                change.files.truncate(most_files);
            }
            group
        });
    Ok(groups.collect())
}

/// The days on which matching groups started, newest first.
pub(crate) fn change_days(history: &History, filter: &ChangeFilter) -> Result<Vec<ChangeDay>> {
    let zone = history.context.time_zone();
    let mut days = Vec::<ChangeDay>::new();
    let mut day_start = jiff::Timestamp::MAX;
    for time in history.index.change_times(filter)? {
        match days.last_mut() {
            Some(day) if time >= day_start => day.count += 1,
            _ => {
                let local = time.to_zoned_datetime(zone.clone());
                day_start = local.start_of_day().map_or(time, |start| start.timestamp());
                days.push(ChangeDay {
                    date: local.date(),
                    count: 1,
                });
            }
        }
    }
    Ok(days)
}
