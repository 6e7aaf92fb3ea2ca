//! `setup` and `setup --remove`.

use backtrail_engine::{Agent, ProtectAllPlan, Result};
use serde_json::json;

use super::hook::own_path;
use crate::args::Setup;
use crate::output::{BOLD, DIM, Line, PLAIN, YELLOW};
use crate::session::Session;
use crate::{Done, words};

pub fn setup(session: &Session<'_>, Setup { remove, consent }: &Setup) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let program = (!remove).then(|| own_path(session)).transpose()?;
    if !remove {
        // The agents' own stores say where they have worked.
        engine.refresh(&session.project, true)?;
    }
    let plan = engine.plan_setup(program.as_deref())?;
    consent.show(output, &plan, lines_of(session, &plan, consent.dry_run));
    if consent.dry_run {
        return Ok(Done::Fully);
    }
    let question = if *remove {
        "Take all of this out?"
    } else {
        "Turn all of this on?"
    };
    consent.obtain(output, &plan.plan, plan.is_empty(), question)?;
    let report = engine.apply_setup(&plan);

    report
        .failures
        .iter()
        .filter(|failure| !plan.refusals.contains(failure))
        .for_each(|failure| output.warn(failure));
    let is_whole = report.failures.is_empty();
    if output.is_json {
        let mut both = json!(plan);
        both["failures"] = json!(report.failures);
        both["waiting"] = json!(report.waiting);
        output.json(&both);
        return Ok(Done::unless_any(&report.failures));
    }
    let outcome = match (remove, is_whole) {
        (true, true) => "Backtrail no longer saves anything. Your history stays.",
        (true, false) => "All the rest is taken out. Your history stays.",
        (false, true) => "Protection is on.",
        (false, false) => "All the rest is on.",
    };
    output.line(Line::new(BOLD, outcome));
    if !remove && !plan.hooks.is_empty() {
        output.line(Line::new(
            PLAIN,
            "Restart any agent that is running, so that it loads its hook.",
        ));
    }
    for hook in &report.waiting {
        let problem = hook.problem.as_deref().unwrap_or_default();
        output.line(Line::new(YELLOW, format!("{}: ", hook.title)).and(PLAIN, problem));
    }
    if !remove && !engine.safeguards()?.agents.iter().any(|agent| agent.found) {
        let titles = Vec::from_iter(Agent::ALL.iter().map(|agent| agent.title())).join(", ");
        output.note(format!(
            "No agent was found. Run `backtrail setup` again once you have one of {titles}."
        ));
    }
    Ok(Done::unless_any(&report.failures))
}

/// A dry run shows each hook's lines too.
fn lines_of(session: &Session<'_>, plan: &ProtectAllPlan, with_patches: bool) -> Vec<Line> {
    if plan.is_empty() {
        return vec![Line::new(PLAIN, "There is nothing to change.")];
    }
    let [title, hook, protect, record] = if plan.removes {
        [
            "Take out all protection",
            "Remove the hook of",
            "Stop protecting",
            "Stop recording from login",
        ]
    } else {
        [
            "Turn on all protection",
            "Install the hook for",
            "Protect",
            "Record now and from login, with no window",
        ]
    };
    let place = |path| format!("  {}", session.shown_from_home(path));
    let mut lines = vec![Line::new(BOLD, title).and(PLAIN, format!("  (plan {})", plan.plan))];
    for change in &plan.hooks {
        lines.push(
            Line::new(PLAIN, format!("  {hook} {}", change.agent.title()))
                .and(DIM, place(&change.file)),
        );
        lines.extend(
            change
                .patch
                .lines()
                .filter(|_| with_patches)
                .map(words::patch_line),
        );
    }
    let projects = plan
        .projects
        .iter()
        .map(|project| session.shown_from_home(project));
    let later = plan
        .later_projects
        .then(|| "each project that an agent works in later".into());
    lines.extend(
        projects
            .chain(later)
            .map(|what| Line::new(PLAIN, format!("  {protect} {what}"))),
    );
    lines.extend(
        plan.login
            .iter()
            .map(|file| Line::new(PLAIN, format!("  {record}")).and(DIM, place(file))),
    );
    lines.extend(
        plan.refusals
            .iter()
            .map(|refusal| Line::new(YELLOW, format!("  {refusal}"))),
    );
    lines
}
