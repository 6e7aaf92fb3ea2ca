//! What `backtrail` says with no arguments: what happened lately, whether it is protected, and what to type next.

use backtrail_engine::{ChangeFilter, Result};

use super::changes;
use crate::Done;
use crate::output::{BOLD, DIM, Line, PLAIN, RED};
use crate::session::Session;

const LATEST: usize = 5;

pub fn summary(session: &Session<'_>) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let project = session.enclosing_project();
    engine.refresh(session.project(), project.is_none())?;
    let heading = |text: &str| {
        output.line(Line::default());
        output.line(Line::new(BOLD, text));
    };
    let mut next = Vec::new();

    let place = project
        .as_ref()
        .map_or("on this computer".into(), |project| {
            format!("in {}", session.shown_from_home(project))
        });
    let groups = engine.changes(
        &ChangeFilter {
            project: project.clone(),
            ..ChangeFilter::default()
        },
        0,
        LATEST,
        0,
    )?;
    output.line(Line::new(
        BOLD,
        if groups.is_empty() {
            format!("Backtrail has found no changes {place}.")
        } else {
            format!("Lately {place}")
        },
    ));
    for group in &groups {
        output.line(changes::row(session, &group.change, project.is_none()));
    }

    let mut losses = engine.losses()?;
    losses.retain(|loss| {
        project
            .as_ref()
            .is_none_or(|project| project.overlaps(&loss.project))
    });
    if let Some(newest) = losses.first() {
        heading("What looks lost");
        for loss in losses.iter().take(LATEST) {
            output.line(Line::new(RED, &loss.sentence));
        }
        let folder = project.is_none().then(|| {
            format!(
                " {}",
                shlex::try_quote(newest.project.as_str()).unwrap_or_default()
            )
        });
        next.push((
            format!("rescue{}", folder.unwrap_or_default()),
            "bring those files back",
        ));
    } else {
        next.push(("rescue".into(), "look for files that have been lost"));
    }
    if !groups.is_empty() {
        next.push(("changes".into(), "see each step"));
    }
    if project.is_some() && groups.iter().any(|group| group.change.agent.is_some()) {
        next.push((
            "revert --last".into(),
            "undo the agent's last step, and keep later work",
        ));
    }

    let status = engine.protection(session.project())?;
    let is_hooked = status.hooks.iter().any(|hook| hook.installed);
    let has_gap = status
        .hooks
        .iter()
        .any(|hook| hook.problem.is_some() || hook.found && !hook.installed);
    let is_recorded = status.protected.is_some() && status.recording;
    heading("Protection");
    output.line(
        Line::new(
            PLAIN,
            match (is_hooked, has_gap) {
                (false, _) => "Nothing is saved before an agent's commands.",
                (true, true) => "Files are saved before some agents' commands, but not all.",
                (true, false) => "Files are saved before each agent's edits and commands.",
            },
        )
        .and(
            PLAIN,
            match (&project, is_recorded) {
                (None, _) => "",
                (_, true) => " Every change to this project is recorded.",
                (_, false) => " This project is not being recorded.",
            },
        ),
    );
    if !is_hooked || has_gap || (project.is_some() && !is_recorded) {
        next.push(("setup".into(), "turn on all protection"));
    }

    next.push(("help".into(), "list every command"));
    heading("What to type next");
    let width = next.iter().map(|(words, _)| words.len()).max().unwrap_or(0);
    for (words, purpose) in next {
        output.line(
            Line::new(PLAIN, format!("  backtrail {words:<width$}"))
                .and(DIM, format!("   {purpose}")),
        );
    }
    Ok(Done::Fully)
}
