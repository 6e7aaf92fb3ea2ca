//! Takes edits out of files, and keeps what was done after them. Both ways of planning a revert build on it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::draft::Draft;
use super::merge_rows;
use super::plan::{Choice, Conflict, Plan, PlanPatch};
use crate::error::Result;
use crate::history::{ContentRef, Side, withheld_from_agents};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Action, Content, Digest, FileStep, Reason, Remark};
use crate::text::diff::{Lines, Text, patch, undo_edit};
use crate::text::{MASK, holds_secret};
use crate::{save, sqlite};

/// The limits on all of a plan's patches together, and on each side of a conflict.
const MOST_PATCH_BYTES: usize = 400_000;
const LONGEST_EXCERPT: usize = 4000;

pub(super) struct Merger<'a> {
    pub draft: Draft<'a>,
    choices: &'a HashMap<String, Choice>,
    on_conflict: Option<Choice>,
    pub conflicts: Vec<Conflict>,
    /// The two paths of each file that is being moved back.
    pub moves: Vec<[AbsPath; 2]>,
    patches: Vec<PlanPatch>,
    patch_bytes: usize,
}

/// A file on disk as the plan first found it.
pub(super) struct Found {
    pub side: Side,
    /// What it must still hold when the step is drawn up.
    content: Option<Content>,
    /// It is a database, and `side` is one consistent copy of it.
    is_database: bool,
    /// Its rows have been merged, so it must be changed by row.
    has_merged_rows: bool,
}

impl Found {
    pub fn is_database(&self) -> bool {
        self.is_database
    }
}

impl<'a> Merger<'a> {
    /// `on_conflict` settles the conflicts for which `choices` has none.
    pub fn new(
        draft: Draft<'a>,
        choices: &'a HashMap<String, Choice>,
        on_conflict: Option<Choice>,
    ) -> Self {
        Self {
            draft,
            choices,
            on_conflict,
            conflicts: Vec::new(),
            moves: Vec::new(),
            patches: Vec::new(),
            patch_bytes: 0,
        }
    }

    pub fn found(&mut self, side: Side) -> Found {
        let content = side
            .copy()
            .and_then(|copy| self.draft.contents.content(copy).ok());
        Found {
            side,
            content,
            is_database: false,
            has_merged_rows: false,
        }
    }

    /// If the file is a database, takes one consistent copy of it for all the merging to start from.
    pub fn found_with_rows(&mut self, path: &AbsPath, side: Side) -> Found {
        let copy = merge_rows::copy_if_database(&mut self.draft, path, &side);
        let found = self.found(side);
        match copy {
            Some(copy) => Found {
                side: Side::Present(copy),
                is_database: true,
                ..found
            },
            None => found,
        }
    }

    /// What the file becomes if the edit from the first side to the second is taken out of the third. `None` if it
    /// stays as it is, in which case the plan says why, unless there was nothing to take out.
    pub fn undo(
        &mut self,
        path: &AbsPath,
        found: &mut Found,
        mut sides: [Side; 3],
    ) -> Option<Side> {
        let contents = &mut self.draft.contents;
        if !contents.differ(&sides[0], &sides[2]) || !contents.differ(&sides[0], &sides[1]) {
            return None;
        }
        let is_as_left = !contents.differ(&sides[1], &sides[2]);
        let bytes = sides.each_mut().map(|side| {
            if is_as_left {
                None
            } else {
                contents.load(side)
            }
        });
        let unreadable = sides
            .iter()
            .find(|side| matches!(side, Side::Unavailable { .. } | Side::Unknown(_)));
        if let Some(reason) = unreadable.and_then(Side::reason) {
            self.draft.skip(path, Reason::Unavailable(reason.into()));
            return None;
        } else if is_as_left {
            return Some(sides[0].clone());
        }
        let is_link = sides
            .iter()
            .any(|side| side.copy().is_some_and(|copy| copy.is_link));
        if let ([Some(before), Some(after), Some(now)], false) = (&bytes, is_link)
            && let [Some(before), Some(after), Some(now)] =
                [before, after, now].map(|bytes| Lines::new(bytes))
        {
            let [old_mode, new_mode, mode] = sides
                .each_ref()
                .map(|side| side.copy().and_then(|copy| copy.mode));
            let mode = if new_mode == mode {
                old_mode.or(mode)
            } else {
                mode
            };
            let merged = self.merge_lines(path, [&before, &after, &now])?;
            return Some(Side::Present(ContentRef::computed(merged).with_mode(mode)));
        }
        if found.is_database
            && let Some(merged) = self.merge_rows(path, &sides)
        {
            found.has_merged_rows = true;
            return merged.map(Side::Present);
        } else if sqlite::is_companion(path) {
            self.draft.skip(path, Reason::DatabaseWrittenSince);
            return None;
        }
        self.takes_old_file(path, [&sides[0], &sides[2]])
            .then(|| sides[0].clone())
    }

    fn merge_lines(
        &mut self,
        path: &AbsPath,
        [before, after, now]: [&Lines<'_>; 3],
    ) -> Option<Vec<u8>> {
        if before.text.text == after.text.text {
            self.draft.skip(path, Reason::FormatChangeEditedSince);
            return None;
        }
        let merged = undo_edit([before, after, now], |line, old, now| {
            self.takes_old(path, Some(line), [old, now], "")
        });
        let endings = before.text.endings.zip(after.text.endings);
        if merged.is_none() {
            self.draft.skip(path, Reason::CannotEncode);
        } else if before.text.encoding != after.text.encoding
            || endings.is_some_and(|(old, new)| old != new)
        {
            self.draft
                .warnings
                .push(Remark::new(path.clone(), Reason::FormatStaysAsItIs));
        }
        merged
    }

    /// `None` if the sides cannot be merged by row, and otherwise the merged database, if it differs.
    fn merge_rows(&mut self, path: &AbsPath, sides: &[Side; 3]) -> Option<Option<ContentRef>> {
        let mut merge = merge_rows::merge(&mut self.draft, path, sides, Choice::Now)?;
        if !merge.overtaken.is_empty() {
            let tables = merge.overtaken.join(", ");
            let old = format!("The rows of {tables} as they were before this change");
            let now =
                format!("Rows of {tables} that the undo would replace have been written since");
            if self.takes_old(path, None, [&old, &now], "rows") {
                merge = merge_rows::merge(&mut self.draft, path, sides, Choice::Old)?;
            }
        }
        for reason in merge.refused {
            self.draft.skip(path, Reason::Tables(reason));
        }
        Some(merge.merged)
    }

    /// Notes a conflict over a whole file, and says whether the user has chosen its old side.
    pub fn takes_old_file(&mut self, path: &AbsPath, sides: [&Side; 2]) -> bool {
        let stamp = sides[1]
            .copy()
            .and_then(|copy| self.draft.contents.content(copy).ok());
        let [old, now] = sides.map(|side| match side.copy() {
            Some(copy) => self
                .text_of(side)
                .unwrap_or_else(|| format!("({} bytes that are not text)", copy.size)),
            None => "(no file)".into(),
        });
        self.takes_old(path, None, [&old, &now], &format!("{stamp:?}"))
    }

    /// Notes a conflict, and says whether the user has chosen its old side.
    fn takes_old(
        &mut self,
        path: &AbsPath,
        line: Option<usize>,
        [old, now]: [&str; 2],
        stamp: &str,
    ) -> bool {
        let id = Digest::new("conflict", path.as_str())
            .add(format!("{line:?}{stamp}"))
            .add(old)
            .add(now)
            .finish();
        let choice = self.choices.get(&id).copied().or(self.on_conflict);
        let [old, now] = [old, now].map(|text| match text.char_indices().nth(LONGEST_EXCERPT) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.into(),
        });
        self.conflicts.push(Conflict {
            id,
            path: path.clone(),
            line,
            old,
            now,
            choice,
        });
        choice == Some(Choice::Old)
    }

    fn text_of(&mut self, side: &Side) -> Option<String> {
        if side.copy().is_none() {
            return Some(String::new());
        }
        let bytes = self.draft.contents.load(&mut side.clone())?;
        Text::decode(&bytes).map(|text| text.text)
    }

    /// Adds the patch from the file as it is to `result`, while the plan has room for it.
    pub fn show(&mut self, path: &AbsPath, found: &Found, result: &Side) {
        let room = MOST_PATCH_BYTES - self.patch_bytes;
        let is_whole = found.side.copy().is_none() || result.copy().is_none();
        let size = found.side.size().max(result.size()).unwrap_or(0);
        if found.is_database || (is_whole && size > room as u64) {
            return;
        }
        let Some((now, result)) = self.text_of(&found.side).zip(self.text_of(result)) else {
            return;
        };
        let mut hunks = Vec::new();
        patch::write_hunks(now.as_bytes(), result.as_bytes(), None, &mut hunks);
        if (1..=room).contains(&hunks.len()) {
            self.patch_bytes += hunks.len();
            self.patches.push(PlanPatch {
                path: path.clone(),
                patch: String::from_utf8_lossy(&hunks).into(),
            });
        }
    }

    /// Wants `copy` at `path`. `origin` is the snapshot that has the copy and its path there, unless it was worked out.
    pub fn want(
        &mut self,
        path: &AbsPath,
        found: &Found,
        copy: &ContentRef,
        origin: Option<(&IndexedSnapshot, &AbsPath)>,
    ) -> Result<()> {
        let is_in_use = || {
            sqlite::parts(path)
                .skip(1)
                .any(|part| part.to_path().exists())
        };
        if found.is_database
            && (found.has_merged_rows || is_in_use())
            && let Some(now) = found.side.copy()
            && merge_rows::want_rows(&mut self.draft, path, now, copy)?
        {
            return Ok(());
        }
        match origin {
            Some((holder, source)) => self.draft.want_from(holder, source, path, copy)?,
            None => self.draft.want_copy(path, copy)?,
        }
        self.ensure_as_found(path, found)
    }

    /// Fails if the file changed while its new content was being worked out from it.
    pub fn ensure_as_found(&self, path: &AbsPath, found: &Found) -> Result<()> {
        let name = path.relative_to(self.draft.tree.path());
        match name.and_then(|name| self.draft.steps.get(&name)) {
            Some(step) if !found.is_database && step.before.content() != found.content => {
                Err(save::changed(path))
            }
            _ => Ok(()),
        }
    }

    /// Leaves out the files that an agent serving `project` may not change, and the text that it may not see. Returns
    /// whether it left out any file.
    pub fn withhold_from_agent(&mut self, project: &AbsPath) -> Result<bool> {
        let draft = &mut self.draft;
        let top = draft.tree.path().clone();
        let changes_file =
            |step: &&FileStep| step.before.content().or(step.after.content()).is_some();
        let files = draft
            .steps
            .values()
            .filter(changes_file)
            .map(|step| &step.path);
        let names = files.chain(draft.edits.iter().map(|step| &step.path));
        let mut paths = BTreeSet::from_iter(names.map(|name| top.join(name)));
        paths.extend(self.conflicts.iter().map(|conflict| conflict.path.clone()));
        paths.extend(self.moves.iter().flatten().cloned());
        let (inside, outside): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| project.contains(path));
        let mut barred =
            BTreeMap::from_iter(outside.into_iter().map(|path| (path, Reason::OtherProject)));
        let secrets = withheld_from_agents(draft.history, &draft.project, &inside)?;
        barred.extend(secrets.into_iter().map(|path| (path, Reason::Secret)));
        // A rename is left whole: one path must not go while the other cannot come back, nor be given the other's text.
        // Once each way, since a file may have been renamed several times.
        for both in self.moves.iter().chain(self.moves.iter().rev()) {
            if let Some(reason) = both.iter().find_map(|path| barred.get(path)).cloned() {
                for path in both {
                    barred.entry(path.clone()).or_insert_with(|| reason.clone());
                }
            }
        }
        let is_allowed = |path: &AbsPath| project.contains(path) && !barred.contains_key(path);
        draft.steps.retain(|name, _| is_allowed(&top.join(name)));
        draft.edits.retain(|step| is_allowed(&top.join(&step.path)));
        draft.tables.retain(|change| is_allowed(&change.database));
        draft
            .skipped
            .retain(|remark| !barred.contains_key(&remark.path));
        self.conflicts.retain(|conflict| is_allowed(&conflict.path));
        let has_withheld = !barred.is_empty();
        draft.skipped.extend(
            barred
                .into_iter()
                .map(|(path, reason)| Remark::new(path, reason)),
        );
        for conflict in &mut self.conflicts {
            let name = conflict.path.shown_from(project);
            if holds_secret(&name, &conflict.old) || holds_secret(&name, &conflict.now) {
                (conflict.old, conflict.now) = (MASK.into(), MASK.into());
            }
        }
        self.patches.clear();
        Ok(has_withheld)
    }

    pub fn into_plan(self, project: &AbsPath) -> Plan {
        let mut plan = self.draft.into_plan(Action::Restore, project, None);
        let preview = &mut plan.preview;
        let mut id = Digest::new("revert", &preview.plan);
        for conflict in &self.conflicts {
            id.add(&conflict.id).add(format!("{:?}", conflict.choice));
        }
        preview.plan = id.finish();
        preview.needs_review = !(self.conflicts.is_empty()
            && preview.skipped.is_empty()
            && preview.refs.is_empty()
            && preview.warnings.is_empty());
        preview.conflicts = self.conflicts;
        let is_written = |shown: &PlanPatch| {
            preview.write.contains(&shown.path) || preview.delete.contains(&shown.path)
        };
        preview.patches = self.patches.into_iter().filter(is_written).collect();
        plan
    }
}
