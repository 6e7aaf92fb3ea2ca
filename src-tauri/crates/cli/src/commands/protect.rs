//! `checkpoint`, `protect`, `unprotect`, `record` and `status`.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use backtrail_engine::{
    AfterPruning, CheckpointReport, CheckpointRequest, Code, Engine, Error, Event, HookStatus,
    HookTrouble, Result,
};
use serde_json::json;

use crate::Done;
use crate::args::Checkpoint;
use crate::next_steps;
use crate::output::{BOLD, DIM, Line, PLAIN, YELLOW};
use crate::session::Session;
use crate::words::count;

const NOT_RECORDING: &str =
    "Changes are recorded only while the app or `backtrail record` runs, and neither does now.";

pub fn checkpoint(session: &Session<'_>, args: Checkpoint) -> Result<Done> {
    let mut request = CheckpointRequest::new(session.project.clone());
    request.paths = args
        .paths
        .iter()
        .map(|path| session.absolute(path))
        .collect();
    request.databases = args
        .databases
        .iter()
        .map(|path| session.absolute(path))
        .collect();
    request.label = args.label;
    request.tags = args.tags;
    request.tables = args.tables;
    request.max_bytes = args.max_bytes;
    let AfterPruning {
        report,
        prune_failure,
    } = session.engine.checkpoint_then_prune(&request)?;
    if session.output.is_json {
        session.output.json(&report);
    }
    if let Some(error) = prune_failure {
        session.output.warn(error.worded(next_steps::as_command));
    }
    let done = show_checkpoint(session, &report);
    session.output.hint(&format!(
        "`backtrail restore {}` brings this state back.",
        report.snapshot.id
    ));
    Ok(done)
}

fn show_checkpoint(
    session: &Session<'_>,
    CheckpointReport {
        snapshot, skipped, ..
    }: &CheckpointReport,
) -> Done {
    if !session.output.is_json {
        let saved = format!(
            "  {}  in {}",
            snapshot.title,
            session.shown_from_home(&snapshot.project)
        );
        session.output.line(
            Line::new(PLAIN, "Saved ")
                .and(YELLOW, &snapshot.id)
                .and(PLAIN, saved),
        );
    }
    for remark in skipped {
        session.output.warn(format!(
            "{} was not saved: {}.",
            session.shown(&remark.path),
            remark.reason
        ));
    }
    Done::unless_any(skipped)
}

pub fn protect(session: &Session<'_>, dir: Option<&Path>) -> Result<Done> {
    let Session {
        engine,
        output,
        project,
        ..
    } = session;
    let report =
        engine.protect(&dir.map_or_else(|| project.to_path(), |dir| session.absolute(dir)))?;
    let done = show_checkpoint(session, &report.checkpoint);
    if output.is_json {
        output.json(&report);
    } else {
        let kept = format!(
            "It is protected, and the vault has {} from other tools.",
            count(report.kept, "more snapshot")
        );
        output.line(Line::new(
            BOLD,
            if report.kept > 0 {
                &kept
            } else {
                "It is protected."
            },
        ));
    }
    if !report.recording {
        output.note(NOT_RECORDING);
    }
    Ok(done)
}

pub fn unprotect(session: &Session<'_>, dir: Option<&Path>) -> Result<Done> {
    let Session {
        engine,
        output,
        project,
        ..
    } = session;
    let project =
        engine.unprotect(&dir.map_or_else(|| project.to_path(), |dir| session.absolute(dir)))?;
    if output.is_json {
        output.json(&json!({ "project": project }));
    } else {
        let place = session.shown_from_home(&project);
        output.line(Line::new(
            PLAIN,
            format!("{place} is no longer protected. Its history stays, and ages as usual."),
        ));
    }
    Ok(Done::Fully)
}

/// Runs until it is killed, which is safe: a checkpoint is one transaction, and the system frees the lease.
pub fn record(session: &Session<'_>) -> Result<Done> {
    let output = session.output;
    // This engine's listener passes on only losses, since progress would fill a log.
    let (tell, losses) = mpsc::channel();
    let engine = Engine::open(session.engine.context().clone(), move |event| {
        if let Event::FilesLost {
            sentence, snapshot, ..
        } = event
        {
            let _ = tell.send((sentence, snapshot));
        }
    });
    if engine.protected()?.is_empty() {
        return Err(Error::new(
            Code::NothingToDo,
            "No project is protected. Run `backtrail protect` in one first.",
        ));
    }
    let warn_of_loss = |(sentence, snapshot): &(String, String)| {
        output.warn(format!(
            "{sentence} Snapshot {snapshot} is from just before."
        ));
    };
    let earlier = engine.losses().unwrap_or_default().into_iter().rev();
    let earlier = Vec::from_iter(earlier.map(|loss| (loss.sentence, loss.snapshot)));
    earlier.iter().for_each(warn_of_loss);
    let service = engine.start_service();
    let mut held_lease = None;
    let mut shown_warnings = Vec::new();
    loop {
        let projects = engine.protected().unwrap_or_default();
        let holds_lease = service.holds_lease();
        if held_lease.replace(holds_lease) != Some(holds_lease) {
            if holds_lease {
                output.note(format!(
                    "Recording {}. Ctrl+C stops it.",
                    count(projects.len(), "project")
                ));
            } else {
                output.note("Waiting to record. This takes over when the app or the other `backtrail record` stops.");
            }
        }
        if let Ok(loss) = losses.recv_timeout(Duration::from_secs(2))
            && !earlier.contains(&loss)
        {
            warn_of_loss(&loss);
        }

        let mut warnings = Vec::new();
        for problem in projects
            .iter()
            .flat_map(|project| engine.problems(Some(project)).unwrap_or_default())
        {
            let warning = format!("{}: {}", session.shown(&problem.path), problem.message);
            if !shown_warnings.contains(&warning) && !warnings.contains(&warning) {
                output.warn(&warning);
            }
            warnings.push(warning);
        }
        shown_warnings = warnings;
    }
}

pub fn record_from_login(session: &Session<'_>) -> Result<Done> {
    let silent = Engine::open(session.engine.context().clone(), |_| {});
    silent.record_from_login().map(|()| Done::Fully)
}

fn hook_state(session: &Session<'_>, hook: &HookStatus) -> String {
    let install = format!("`backtrail hook install {}`", hook.agent.name());
    let ran = match hook.last_ran {
        Some(time) => format!("It last ran {}.", session.time(time)),
        None => "It has not run yet.".into(),
    };
    let untested = if hook.untested {
        " It is untested: it follows the agent's documentation."
    } else {
        ""
    };
    match (hook.trouble, &hook.problem) {
        (Some(HookTrouble::Unreadable), Some(problem)) if !hook.installed => {
            format!("No hook. {problem}")
        }
        _ if !hook.installed => format!("No hook. {install} adds it."),
        (Some(HookTrouble::Broken | HookTrouble::Outdated), Some(problem)) => {
            format!("{problem} {install} does that. {ran}")
        }
        // The failure itself is among the warnings.
        (Some(HookTrouble::Failed), _) => {
            format!("Hook installed, but it failed in the last day. {ran}")
        }
        (_, Some(problem)) => format!("{problem} {ran}"),
        (_, None) => format!("Hook installed. {ran}{untested}"),
    }
}

pub fn status(session: &Session<'_>) -> Result<Done> {
    let Session {
        engine,
        output,
        project,
        ..
    } = session;
    let status = engine.protection(project)?;
    let cuts = engine.cap_cuts().unwrap_or_default().into_iter();
    let cut_short = cuts
        .filter(|cut| project.overlaps(&cut.project))
        .map(|cut| cut.until)
        .max();
    if output.is_json {
        let mut status = json!(status);
        status["cut_short"] = json!(cut_short);
        output.json(&status);
    } else {
        let row = |name: &str, text: &str| {
            output.line(Line::new(DIM, format!("  {name:<12}")).and(PLAIN, text))
        };
        output.line(Line::new(BOLD, session.shown_from_home(project)));
        let recorded = match (&status.protected, status.recording) {
            (None, _) => "No. `backtrail protect` starts it.",
            (_, true) => "Yes",
            (_, false) => NOT_RECORDING,
        };
        row("Recorded", recorded);
        if let Some(service) = &status.service {
            row(
                "Service",
                &format!(
                    "Process {}, since {}",
                    service.pid,
                    session.time(service.since)
                ),
            );
        }
        let saved = status
            .last_saved
            .map(|time| format!("{}, {}", session.time(time), count(status.files, "file")));
        row("Last saved", saved.as_deref().unwrap_or("Never as a whole"));
        if let Some(until) = cut_short {
            row(
                "History",
                &format!(
                    "Cut short by the vault's cap. It is whole from {} on",
                    session.time(until)
                ),
            );
        }
        let hooks = Vec::from_iter(
            status
                .hooks
                .iter()
                .filter(|hook| hook.found || hook.installed),
        );
        for hook in &hooks {
            row(&hook.title, &hook_state(session, hook));
        }
        if hooks.is_empty() {
            row("Agents", "None was found on this computer.");
        }
        for remark in &status.left_out {
            row(
                "Left out",
                &format!("{}: {}", remark.path.shown_from(project), remark.reason),
            );
        }
    }
    session.warn_of(&engine.problems(Some(project))?);
    Ok(Done::Fully)
}
