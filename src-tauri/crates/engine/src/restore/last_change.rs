//! Finds an agent's latest step, or prompt, that still has something to undo.

use super::from_change::plan_loaded;
use super::request::UndoRequest;
use crate::changes::{Loaded, load_page};
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::ChangeFilter;
use crate::model::{AbsPath, Change, ChangeKind, NextStep, Outcome, Reason};

const PAGE: usize = 20;

/// With no project, it looks in all of them. A prompt whose steps its store does not show counts as one step.
pub(crate) fn last_change(
    history: &History,
    project: Option<&AbsPath>,
    wants_prompt: bool,
) -> Result<Change> {
    let filter = ChangeFilter {
        project: project.cloned(),
        only_agents: true,
        ..ChangeFilter::default()
    };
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
            if has_something_to_undo(history, candidate)? {
                return Ok(candidate.change.clone());
            }
        }
    }
    let what = if wants_prompt { "prompt" } else { "step" };
    let place = project.map_or(String::new(), |project| format!(" in {project}"));
    let message = format!("No agent's {what}{place} has anything left to undo.");
    Err(Error::new(Code::NothingToDo, message).then(NextStep::ListChanges))
}

/// A change that cannot be undone counts too. Passing over it would undo an earlier one, which nobody asked for.
fn has_something_to_undo(history: &History, candidate: &Loaded) -> Result<bool> {
    let change = &candidate.change;
    if change.undone || (change.files.is_empty() && change.unsaved.is_empty()) {
        return Ok(false);
    }
    let preview = plan_loaded(history, candidate, &UndoRequest::new(&change.id))?.preview;
    let has_surely_run = |part: &Loaded| {
        matches!(
            part.change.outcome,
            Some(Outcome::Done | Outcome::Failed | Outcome::Background)
        )
    };
    let has_uncertain_files = preview
        .left
        .iter()
        .any(|remark| remark.reason == Reason::MayBeThePersons)
        && candidate
            .steps
            .iter()
            .chain([candidate])
            .any(|part| has_surely_run(part) && part.links.iter().any(|link| !link.is_ticked));
    Ok(!preview.is_empty()
        || !preview.conflicts.is_empty()
        || !preview.skipped.is_empty()
        || has_uncertain_files)
}
