//! Planning new bytes for one file: a hunk put back, or a text that the caller has worked out.

use super::draft::Draft;
use super::{HunkRequest, Plan};
use crate::error::{Code, Error, Result};
use crate::history::{ContentRef, History, Side, WriteGuard, not_in_snapshot};
use crate::model::{AbsPath, Action, Content, Reason};
use crate::save;
use crate::text::diff::Lines;

pub(super) fn plan_hunk(
    history: &History,
    HunkRequest {
        snapshot,
        path,
        lines,
        shown,
    }: &HunkRequest,
) -> Result<Plan> {
    let snapshot = history.index.resolve_to_restore(snapshot)?;
    let guard = WriteGuard::load(history)?;
    let project = &snapshot.snapshot.project;
    let base = snapshot.base_of(path);
    let refused = |why: &str| {
        Error::at(
            Code::Refused,
            path,
            format!("Cannot put that change back in {path}: {why}."),
        )
    };
    if let Some(reason) = guard.refusal_in_place(&base, path) {
        return Err(refused(&reason.to_string()));
    }
    let mut draft = Draft::new(history, &guard, &base, project)?;
    let entry = history
        .index
        .entry(&snapshot, path)?
        .ok_or_else(|| not_in_snapshot(&snapshot.snapshot, path))?;
    let mut sides = [
        Side::stored(&snapshot.store, &entry),
        draft.contents.on_disk(&base, path),
    ];
    let [old, now] = sides.each_mut().map(|side| {
        side.copy()
            .is_some_and(|copy| !copy.is_link)
            .then(|| draft.contents.load(side))
            .flatten()
    });
    let now = now.filter(|now| {
        sides[1]
            .copy()
            .is_some_and(|copy| copy.state(Content::of(now)).fingerprint() == *shown)
    });
    let now = now.ok_or_else(|| {
        Error::at(
            Code::Changed,
            path,
            format!("{path} has changed since it was shown, so nothing was written. Look again."),
        )
    })?;
    let not_text = || {
        refused(
            sides[0]
                .reason()
                .unwrap_or("it is not text; restore the whole file"),
        )
    };
    let (source, target) = old
        .as_deref()
        .and_then(Lines::new)
        .zip(Lines::new(&now))
        .ok_or_else(not_text)?;
    let [old_start, old_end, start, end] = *lines;
    let run = target
        .between(start, end)
        .zip(source.between(old_start, old_end));
    let run = run.ok_or_else(|| {
        Error::new(
            Code::Usage,
            "That is not a hunk of this file. Take one from its diff.",
        )
    })?;
    let bytes = target
        .spliced(&source, &[run])
        .ok_or_else(|| refused(&Reason::CannotEncode.to_string()))?;
    draft.want_computed(path, &now, bytes)?;

    let mut plan = draft.into_plan(Action::Restore, project, None);
    plan.preview.subject = format!("one change in {}", path.shown_from(project));
    plan.preview.snapshot = Some(snapshot.snapshot.clone());
    Ok(plan)
}

/// With no `text`, the file is deleted.
pub(crate) fn plan_rewrite(
    history: &History,
    path: &AbsPath,
    text: Option<&str>,
    mode: Option<u32>,
    subject: String,
) -> Result<Plan> {
    let guard = WriteGuard::load_or_default(history);
    let folder = path.parent().unwrap_or_else(|| path.clone());
    let mut draft = Draft::new(history, &guard, &folder, &folder)?;
    match text {
        Some(text) => draft.want_copy(path, &ContentRef::computed(text.into()).with_mode(mode))?,
        None => draft.want_absent(path)?,
    }
    let mut plan = draft.into_plan(Action::Restore, &folder, None);
    plan.title = Some(format!("Before changing {subject}"));
    plan.preview.subject = subject;
    match plan.preview.skipped.first() {
        Some(remark) => Err(Error::at(
            Code::Refused,
            path,
            format!("Cannot change {path}: {}.", remark.reason),
        )),
        None => Ok(plan),
    }
}

impl Draft<'_> {
    /// Wants `bytes`, which were worked out from `basis`, the file as it was read.
    pub fn want_computed(&mut self, path: &AbsPath, basis: &[u8], bytes: Vec<u8>) -> Result<()> {
        self.want_copy(path, &ContentRef::computed(bytes))?;
        let step = path
            .relative_to(self.tree.path())
            .and_then(|path| self.steps.get(&path));
        match step {
            Some(step) if step.before.content() != Some(Content::of(basis)) => {
                Err(save::changed(path))
            }
            _ => Ok(()),
        }
    }
}
