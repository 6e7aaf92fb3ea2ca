//! `check` and `repair`.

use backtrail_engine::{Code, Error, RepairReport, Result};

use crate::Done;
use crate::args::Consent;
use crate::consent::ask;
use crate::output::{BOLD, Line, PLAIN, YELLOW};
use crate::session::Session;
use crate::words::{count, size};

const MOST_NAMED_IN_A_PLAN: usize = 10;

pub fn check(session: &Session<'_>) -> Result<Done> {
    let report = session.engine.check()?;
    if !report.problems.is_empty() {
        for problem in &report.problems {
            session
                .output
                .warn(format!("{}: {}", problem.path, problem.message));
        }
        let message = format!(
            "The vault has {}, the first at {}. Whatever is not named can still be restored. Run `backtrail repair` to save all that can be read.",
            count(report.problems.len(), "fault"),
            report.problems[0].path
        );
        return Err(Error::new(Code::Vault, message));
    }
    if session.output.is_json {
        session.output.json(&report);
    } else if report.restores + report.snapshots == 0 {
        session.output.line(Line::new(PLAIN, "The vault is empty."));
    } else {
        let held = [
            count(report.snapshots, "snapshot"),
            count(report.restores, "restore"),
            count(report.blobs, "blob"),
        ]
        .join(", ");
        session.output.line(Line::new(
            PLAIN,
            format!("The vault is sound: {held} ({}).", size(report.bytes)),
        ));
    }
    Ok(Done::Fully)
}

pub fn repair(session: &Session<'_>, consent: &Consent) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let plan = engine.plan_repair()?;
    let damaged = plan.problems.iter().take(MOST_NAMED_IN_A_PLAN);
    let mut lines =
        Vec::from_iter(damaged.map(|problem| {
            Line::new(YELLOW, "  damaged  ").and(PLAIN, session.shown(&problem.path))
        }));
    lines.push(Line::new(PLAIN, match plan.problems.len() {
        0 => "The vault is sound, so there is nothing to repair.".into(),
        faults => format!(
            "The vault has {}. All that can be read will go into a new one, and the old file will be kept (plan {}).",
            count(faults, "fault"),
            plan.plan
        ),
    }));
    consent.show(output, &plan, lines);
    if consent.dry_run {
        return Ok(Done::Fully);
    }
    consent.obtain(output, &plan.plan, plan.problems.is_empty(), "Repair it?")?;
    let report = engine.repair(&plan)?;
    if output.is_json {
        output.json(&report);
    } else {
        describe(session, &report)
            .into_iter()
            .for_each(|line| output.line(line));
    }
    Ok(if report.has_losses() {
        Done::InPart
    } else {
        Done::Fully
    })
}

/// A restore must save first, so the copies that hooks have made since the vault was damaged need a sound one.
pub fn if_needed_for<T>(
    session: &Session<'_>,
    consent: &Consent,
    restore: impl Fn() -> Result<T>,
) -> Result<T> {
    let Session { engine, output, .. } = session;
    let may_repair = || !consent.dry_run && engine.has_waiting_copies();
    match restore() {
        Err(error) if error.is_vault_damage && error.code != Code::Interrupted && may_repair() => {
            output.note("The vault is damaged, and must be repaired before anything is restored. The damaged file is kept.");
            if !consent.yes && consent.plan.is_none() {
                ask(output, "Repair it?")?;
            }
            let report = engine.repair(&engine.plan_repair()?)?;
            for line in describe(session, &report) {
                output.message(line);
            }
            restore()
        }
        outcome => outcome,
    }
}

fn describe(session: &Session<'_>, report: &RepairReport) -> Vec<Line> {
    let Some(kept) = &report.kept else {
        return Vec::new();
    };
    let lost = |words: String| Line::new(YELLOW, "  lost  ").and(PLAIN, words);
    let versions = report.lost.iter().map(|file| {
        lost(format!(
            "{} of {}",
            count(file.versions, "version"),
            session.shown(&file.path)
        ))
    });
    let unnamed = report.incomplete.iter().map(|snapshot| {
        lost(format!(
            "{} of the snapshot {} of {}, from {}",
            count(snapshot.missing, "file"),
            snapshot.id,
            session.shown_from_home(&snapshot.project),
            session.time(snapshot.time)
        ))
    });
    let notes = report.notes.iter().map(|note| Line::new(PLAIN, note));
    let outcome = format!(
        "The vault is repaired, and holds {} with {}.{}",
        count(report.snapshots, "snapshot"),
        count(report.contents, "distinct content"),
        if report.has_losses() {
            ""
        } else {
            " Nothing was lost."
        }
    );
    let old = format!(
        "The damaged file is kept as {}. Delete it once you have all that you need.",
        session.shown_from_home(kept)
    );
    let ending = [Line::new(BOLD, outcome), Line::new(PLAIN, old)];
    versions.chain(unnamed).chain(notes).chain(ending).collect()
}
