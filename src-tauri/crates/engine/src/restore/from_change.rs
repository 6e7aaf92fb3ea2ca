//! Planning a revert: taking out one change, and keeping what was done after it.

use similar::{MergeResolution, TextMerge};

use super::draft::Draft;
use super::from_snapshot::sides_of;
use super::purge::{self, Extras};
use super::{Basis, Choice, Conflict, Plan, PlanPatch, RevertRequest};
use crate::error::Result;
use crate::history::{
    Alteration, Covered, History, Side, WriteGuard, alterations_after, alterations_for_prompt,
    disk_side,
};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Action, Digest, Reason, Remark};
use crate::sqlite;
use crate::text::diff::{Lines, Text, patch};

/// The limits on all of a plan's patches together, and on each side of a conflict.
const MOST_PATCH_BYTES: usize = 400_000;
const LONGEST_EXCERPT: usize = 4000;

struct Reverting<'a> {
    draft: Draft<'a>,
    request: &'a RevertRequest,
    conflicts: Vec<Conflict>,
    patches: Vec<PlanPatch>,
    /// The files that the change created, which the revert deletes.
    to_delete: Vec<AbsPath>,
}

pub(super) fn plan(history: &History, request: &RevertRequest) -> Result<Plan> {
    let snapshot = history.index.resolve(&request.snapshot)?;
    let guard = WriteGuard::load(history)?;
    let stores = if request.prompt {
        alterations_for_prompt(history, &request.snapshot, &request.paths, &guard)?
    } else {
        vec![alterations_after(
            history,
            &snapshot,
            &request.paths,
            &guard,
        )?]
    };
    let project = &snapshot.snapshot.project;
    let placed = stores.iter().flat_map(|(holder, files)| {
        files
            .iter()
            .map(|file| &file.path)
            .filter(|path| holder.is_trusted_for(path))
    });
    let draft = Draft::new(history, &guard, &project.common_folder(placed), project)?;
    let mut reverting = Reverting {
        draft,
        request,
        conflicts: Vec::new(),
        patches: Vec::new(),
        to_delete: Vec::new(),
    };
    for (holder, files) in stores.iter().filter(|_| !snapshot.snapshot.note) {
        for file in files {
            match guard.refusal_in_place(&holder.base_of(&file.path), &file.path) {
                Some(reason) => reverting.draft.skip(&file.path, reason),
                None => reverting.file(history, holder, file)?,
            }
        }
        let to_delete = std::mem::take(&mut reverting.to_delete);
        if !to_delete.is_empty() {
            let covered = Covered::new(history, holder, &guard);
            let entries = sides_of(history, holder)?;
            purge::settle_extras(
                &mut reverting.draft,
                history,
                &covered,
                project,
                &entries,
                &to_delete,
                Extras::Purge,
            )?;
        }
    }
    let Reverting {
        draft,
        conflicts,
        mut patches,
        ..
    } = reverting;
    let mut plan = draft.into_plan(Action::Restore, project, None);
    let preview = &mut plan.preview;
    patches.retain(|patch| {
        preview.write.contains(&patch.path) || preview.delete.contains(&patch.path)
    });
    let mut id = Digest::new("revert", &preview.plan);
    conflicts
        .iter()
        .for_each(|conflict| _ = id.add(&conflict.id).add(format!("{:?}", conflict.choice)));
    let text = snapshot.snapshot.label.clone().filter(|_| request.prompt);
    preview.plan = id.finish();
    preview.conflicts = conflicts;
    preview.patches = patches;
    preview.snapshot = Some(snapshot.snapshot);
    preview.basis = Some(Basis::Change { prompt: text });
    preview.needs_review = true;
    Ok(plan)
}

impl Reverting<'_> {
    fn file(
        &mut self,
        history: &History,
        holder: &IndexedSnapshot,
        Alteration {
            path,
            before,
            after,
        }: &Alteration,
    ) -> Result<()> {
        let now = disk_side(history, holder, path, &mut self.draft.contents)?;
        let mut sides = [
            before.clone(),
            after.clone().unwrap_or_else(|| now.clone()),
            now,
        ];
        let contents = &mut self.draft.contents;
        if !contents.differ(&sides[0], &sides[2])
            || (after.is_some() && !contents.differ(&sides[0], &sides[1]))
        {
            return Ok(());
        }
        let is_as_left = !contents.differ(&sides[1], &sides[2]);
        let bytes = sides.each_mut().map(|side| contents.load(side));
        if let Some(reason) = sides
            .iter()
            .find(|side| matches!(side, Side::Unavailable { .. } | Side::Unknown(_)))
            .and_then(Side::reason)
        {
            self.draft.skip(path, Reason::Unavailable(reason.into()));
            return Ok(());
        }
        if after.is_none() {
            let reason = Reason::LaterEditsGoToo;
            self.draft.warnings.push(Remark::new(path.clone(), reason));
        }
        let is_link = sides
            .iter()
            .any(|side| side.copy().is_some_and(|copy| copy.is_link));
        if let ([Some(old), Some(changed), Some(now)], false) = (&bytes, is_as_left || is_link)
            && let [Some(old), Some(changed), Some(present)] =
                [old, changed, now].map(|bytes| Lines::new(bytes))
        {
            return self.merge(path, [old, changed, present], now);
        }

        let [old, _, now] = bytes.each_ref().map(|bytes| {
            bytes
                .as_deref()
                .and_then(Text::decode)
                .map(|text| text.text)
        });
        let whole = |side: &Side, text: &Option<String>| match side.copy() {
            Some(copy) => text
                .clone()
                .unwrap_or_else(|| format!("({} bytes that are not text)", copy.size)),
            None => "(no file)".into(),
        };
        if !is_as_left && sqlite::is_companion(path) {
            self.draft.skip(path, Reason::DatabaseWrittenSince);
            return Ok(());
        } else if !is_as_left {
            let stamp = sides[2]
                .copy()
                .and_then(|copy| self.draft.contents.content(copy).ok());
            if !self.takes_old(
                path,
                None,
                &whole(&sides[0], &old),
                &whole(&sides[2], &now),
                &format!("{stamp:?}"),
            ) {
                return Ok(());
            }
        }
        if [(&sides[0], &old), (&sides[2], &now)]
            .iter()
            .all(|(side, text)| side.copy().is_none() || text.is_some())
        {
            self.show(path, &now.unwrap_or_default(), &old.unwrap_or_default());
        }
        match sides[0].copy() {
            Some(copy) => self.draft.want_from(holder, path, path, copy)?,
            None => self.to_delete.push(path.clone()),
        }
        Ok(())
    }

    fn merge(
        &mut self,
        path: &AbsPath,
        [old, changed, now]: [Lines<'_>; 3],
        basis: &[u8],
    ) -> Result<()> {
        let merge = TextMerge::from_lines(&changed.text.text, &now.text.text, &old.text.text);
        let mut runs = Vec::new();
        for region in merge.regions() {
            let replaced = region.ours_range();
            let wanted = region.theirs_range();
            let takes_old = match region.resolution() {
                MergeResolution::Conflict => self.takes_old(
                    path,
                    Some(replaced.start + 1),
                    old.excerpt(wanted.clone()),
                    now.excerpt(replaced.clone()),
                    "",
                ),
                resolution => resolution == MergeResolution::Theirs,
            };
            runs.extend(takes_old.then_some((replaced, wanted)));
        }
        let Some(bytes) = now.spliced(&old, &runs) else {
            self.draft.skip(path, Reason::CannotEncode);
            return Ok(());
        };
        if old.text.text == changed.text.text {
            self.draft.skip(path, Reason::FormatChangeEditedSince);
        } else if old.text.encoding != changed.text.encoding
            || old
                .text
                .endings
                .zip(changed.text.endings)
                .is_some_and(|(old, new)| old != new)
        {
            let reason = Reason::FormatStaysAsItIs;
            self.draft.warnings.push(Remark::new(path.clone(), reason));
        }
        self.show(
            path,
            &now.text.text,
            &Text::decode(&bytes)
                .map(|text| text.text)
                .unwrap_or_default(),
        );
        self.draft.want_computed(path, basis, bytes)
    }

    /// Notes a conflict, and says whether the user has chosen its old side.
    fn takes_old(
        &mut self,
        path: &AbsPath,
        line: Option<usize>,
        old: &str,
        now: &str,
        stamp: &str,
    ) -> bool {
        let id = Digest::new("conflict", path.as_str())
            .add(format!("{line:?}{stamp}"))
            .add(old)
            .add(now)
            .finish();
        let choice = self.request.choices.get(&id).copied();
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

    fn show(&mut self, path: &AbsPath, now: &str, result: &str) {
        let room = MOST_PATCH_BYTES
            - self
                .patches
                .iter()
                .map(|shown| shown.patch.len())
                .sum::<usize>();
        let mut hunks = Vec::new();
        patch::write_hunks(now.as_bytes(), result.as_bytes(), None, &mut hunks);
        if (1..=room).contains(&hunks.len()) {
            self.patches.push(PlanPatch {
                path: path.clone(),
                patch: String::from_utf8_lossy(&hunks).into(),
            });
        }
    }
}
