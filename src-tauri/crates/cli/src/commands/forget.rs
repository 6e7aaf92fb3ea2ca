//! `forget`.

use std::path::Path;

use backtrail_engine::{ForgetPlan, Remark, Result};

use crate::Done;
use crate::args::Consent;
use crate::output::{BOLD, Line, PLAIN, YELLOW};
use crate::session::Session;
use crate::words::count;

const QUESTION: &str = "This cannot be undone. Go ahead?";

pub fn path(session: &Session<'_>, path: &Path, consent: &Consent) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let plan = engine.plan_forget(&session.path(path)?)?;
    consent.show(output, &plan, describe(session, &plan));
    if !consent.dry_run {
        consent.obtain(output, &plan.plan, plan.versions == 0, QUESTION)?;
        engine.forget(&plan)?;
        if output.is_json {
            output.json(&plan);
        } else if plan.versions > 0 {
            output.line(Line::new(
                BOLD,
                format!("{} erased.", count(plan.versions, "version")),
            ));
        }
    }
    Ok(Done::Fully)
}

fn describe(session: &Session<'_>, plan: &ForgetPlan) -> Vec<Line> {
    let mut lines: Vec<_> = plan
        .files
        .iter()
        .map(|file| Line::new(PLAIN, format!("  erase  {}", session.shown(file))))
        .collect();
    lines.push(Line::new(
        PLAIN,
        format!(
            "The vault has {} of it (plan {}).",
            count(plan.versions, "version"),
            plan.plan
        ),
    ));
    if plan.restores > 0 {
        lines.push(Line::new(
            PLAIN,
            format!(
                "{} can then not be undone for it.",
                count(plan.restores, "restore")
            ),
        ));
    }
    lines.extend(still_held(session, &plan.still_held));
    lines
}

pub fn label(session: &Session<'_>, snapshot: &str, consent: &Consent) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let plan = engine.plan_forget_label(&session.snapshot(snapshot, &session.paths(&[])?))?;
    let snapshots = count(plan.snapshots.len(), "snapshot");
    let mut lines = vec![
        Line::new(PLAIN, format!("  erase  {}", plan.label)),
        Line::new(
            PLAIN,
            format!(
                "It is the label of {snapshots}, whose files stay (plan {}).",
                plan.plan
            ),
        ),
    ];
    lines.extend(still_held(session, &plan.still_held));
    // It is about to be erased, so it is not printed again unless someone has to agree to that.
    if consent.dry_run || consent.is_lacking(&plan.plan, false) {
        consent.show(output, &plan, lines);
    } else {
        still_held(session, &plan.still_held)
            .into_iter()
            .for_each(|line| output.message(line));
    }
    if !consent.dry_run {
        consent.obtain(output, &plan.plan, false, QUESTION)?;
        engine.forget_label(&plan)?;
        if output.is_json {
            output.json(&plan);
        } else {
            output.line(Line::new(
                BOLD,
                format!("The label of {snapshots} is erased."),
            ));
        }
    }
    Ok(Done::Fully)
}

fn still_held(session: &Session<'_>, places: &[Remark]) -> Vec<Line> {
    let line = |Remark { path, reason, .. }: &Remark| {
        Line::new(YELLOW, "still in ").and(
            PLAIN,
            format!("{}: {reason}", session.shown_from_home(path)),
        )
    };
    places.iter().map(line).collect()
}
