//! Finds an agent's latest step, or prompt, that still has something to undo.

use super::from_change::plan_loaded;
use super::plan::Choice;
use super::request::UndoRequest;
use super::saved_folders::SavedFolders;
use crate::changes::{Loaded, load_page, part_of};
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::ChangeFilter;
use crate::model::{AbsPath, Change, ChangeKind, NextStep, Reason};
use crate::vault::{self, Vault};

const PAGE: usize = 20;

/// With no project, it looks in all of them. A prompt whose steps its store does not show counts as one step.
pub(crate) fn last_change(
    history: &History,
    project: Option<&AbsPath>,
    wants_prompt: bool,
    with_uncertain: bool,
    is_for_agent: bool,
) -> Result<Change> {
    let filter = ChangeFilter {
        project: project.cloned(),
        only_agents: true,
        ..ChangeFilter::default()
    };
    // Asking again with more may well do something.
    let vault = Vault::open_existing(&history.context.vault_path())?.filter(|_| !with_uncertain);
    let passed_over = vault
        .as_ref()
        .map(vault::passed_over)
        .transpose()?
        .unwrap_or_default();
    for offset in (0..).step_by(PAGE) {
        let page = load_page(history, &filter, offset, PAGE)?;
        if page.is_empty() {
            break;
        }
        let mut candidates = Vec::<&Loaded>::new();
        for group in &page {
            if wants_prompt {
                candidates
                    .extend(Some(group).filter(|group| group.change.kind == ChangeKind::Prompt));
            } else {
                candidates.extend(group.steps.iter().rev());
                let is_step = group.change.kind.is_step()
                    || (group.change.kind == ChangeKind::Prompt && !group.links.is_empty());
                candidates.extend(Some(group).filter(|_| is_step));
            }
        }
        // Two agents' prompts may run side by side.
        candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.change.started));
        for candidate in candidates {
            let id = &candidate.change.id;
            // What an agent may not touch is still the person's to undo.
            let is_passed =
                passed_over.contains(id) || (is_for_agent && passed_over.contains(&part_of(id)));
            if has_something_to_undo(
                history,
                candidate,
                is_passed,
                project.filter(|_| is_for_agent),
            )? {
                return Ok(candidate.change.clone());
            }
        }
    }
    let what = if wants_prompt { "prompt" } else { "step" };
    let place = project.map_or(String::new(), |project| format!(" in {project}"));
    let message = format!("No agent's {what}{place} has anything left to undo.");
    Err(Error::new(Code::NothingToDo, message).then(NextStep::ListChanges))
}

/// A change that cannot be undone counts too, until the person has been told so, which is when it `is_passed`. Going
/// past it unasked would undo an earlier one.
fn has_something_to_undo(
    history: &History,
    candidate: &Loaded,
    is_passed: bool,
    agents_project: Option<&AbsPath>,
) -> Result<bool> {
    let change = &candidate.change;
    let is_unrecorded = candidate
        .steps
        .iter()
        .chain([candidate])
        .any(|part| part.change.kind.is_step() && !part.change.complete);
    let changed_folders = || {
        let saved = SavedFolders::new(history);
        let mut parts = candidate.steps.iter().chain([candidate]);
        parts.any(|part| !saved.changed_by(&part.change).is_empty())
    };
    let changed_no_file = change.files.is_empty()
        && change.refs.is_empty()
        && candidate.git_failure.is_none()
        && change.unsaved.is_empty()
        && !is_unrecorded;
    if change.undone || (changed_no_file && !changed_folders()) {
        return Ok(false);
    }
    let request = UndoRequest {
        on_conflict: is_passed.then_some(Choice::Now),
        agents_project: agents_project.cloned(),
        ..UndoRequest::new(&change.id)
    };
    let preview = plan_loaded(history, candidate, &request)?.preview;
    let needs_a_word = !preview.conflicts.is_empty()
        || !preview.skipped.is_empty()
        || preview
            .left
            .iter()
            .any(|remark| remark.reason != Reason::IgnoredAndChangedAgain);
    Ok(!preview.is_empty() || (needs_a_word && !is_passed))
}
