//! `restore`, `rescue`, `undo`, `redo` and `recover`: each shows a plan, asks, and applies that plan.

use std::path::Path;

use backtrail_engine::{
    Action, AfterPruning, Basis, Code, DatabaseRequest, Destination, Error, LoggedRestore, Preview,
    Request, RescueRequest, RestoreRequest, Result, TimeRequest,
};
use serde_json::json;

use super::plan_words::{describe, noun, summary};
use crate::Done;
use crate::args::{Consent, Recover, Rescue, Restore};
use crate::next_steps;
use crate::output::{Line, PLAIN};
use crate::session::Session;
use crate::words::{self};

pub fn restore(session: &Session<'_>, args: &Restore) -> Result<Done> {
    let destination = args.into.as_ref().map_or(Destination::InPlace, |folder| {
        Destination::Folder(session.absolute(folder))
    });
    if let Some(time) = &args.at {
        let time = words::parse_time(time, session.engine.context())?;
        let typed = [Path::new(&args.snapshot)]
            .into_iter()
            .chain(args.paths.iter().map(AsRef::as_ref));
        let found = session
            .engine
            .look_for(&Vec::from_iter(typed.map(|path| session.absolute(path))))?;
        let mut request = TimeRequest::new(
            found.into_iter().map(|lookup| lookup.path).collect(),
            Some(time),
        );
        request.purge = args.purge;
        request.destination = destination;
        return carry_out(session, &Request::At(request), &args.consent);
    }
    if let Some(database) = &args.db {
        let path = session.path(database)?;
        let mut request = DatabaseRequest::new(
            session.snapshot(
                &args.snapshot.to_string_lossy(),
                std::slice::from_ref(&path),
            ),
            path,
        );
        let scope = &mut request.scope;
        scope.tables = args.tables.clone();
        scope.rows = args.rows.clone();
        scope.remove_extra = args.remove_extra;
        scope.purge = args.purge;
        request.destination = destination;
        return carry_out(session, &Request::Database(request), &args.consent);
    }
    let name = args.snapshot.to_string_lossy();
    let paths = session.paths(&args.paths)?;
    let mut request = RestoreRequest::new(session.snapshot(&name, &paths));
    request.paths = paths;
    request.purge = args.purge;
    request.destination = destination;
    let request = if args.prompt {
        Request::BeforePrompt {
            snapshot: request.snapshot,
            purge: args.purge,
        }
    } else {
        Request::Restore(request)
    };
    let better_command = || {
        let versions = session
            .path(Path::new(&args.snapshot))
            .and_then(|path| session.engine.stored_versions(&path));
        let is_file = versions.is_ok_and(|versions| !versions.is_empty());
        if is_file { "log" } else { "rescue" }
    };
    carry_out(session, &request, &args.consent)
        .map_err(|error| session.explain_if_path(&name, better_command, error))
}

pub fn rescue(session: &Session<'_>, args: &Rescue) -> Result<Done> {
    let named = args
        .dir
        .as_ref()
        .map_or_else(|| session.project.to_path(), |dir| session.absolute(dir));
    let folder = session.engine.look_for_lost(&named)?;
    session.warn_of(&session.engine.problems(Some(&folder))?);
    let mut request = RescueRequest::new(folder, None);
    request.is_exact_only = args.exact;
    if let Some(folder) = &args.into {
        request.destination = Destination::Folder(session.absolute(folder));
    }
    carry_out(session, &Request::Rescue(request), &args.consent)
}

pub fn reverse(session: &Session<'_>, action: Action, consent: &Consent) -> Result<Done> {
    let Session { engine, .. } = session;
    let project = session.project();
    let pick = |project| {
        engine.undo_state_with_settings(project).map(|state| {
            if action == Action::Undo {
                state.undo
            } else {
                state.redo
            }
        })
    };
    if let Some(last) = pick(Some(project))? {
        return carry_out(session, &Request::Reverse(last.number), consent);
    }
    let verb = if action == Action::Undo {
        "undo"
    } else {
        "redo"
    };
    let elsewhere = match pick(None)? {
        Some(LoggedRestore { project, .. }) if project.to_path().is_dir() => {
            format!(" For the last one elsewhere, run `backtrail -C {project} {verb}`.")
        }
        Some(LoggedRestore {
            project,
            pre_restore: Some(id),
            ..
        }) => {
            format!(
                " If this is {project} after a move, `backtrail restore {id} --into .` brings back what was replaced."
            )
        }
        _ => String::new(),
    };
    Err(Error::new(
        Code::NothingToDo,
        format!("There is nothing to {verb} in {project}.{elsewhere}"),
    ))
}

pub fn interruption(session: &Session<'_>, stopped: &LoggedRestore) -> String {
    format!(
        "The {} of {} in {} was interrupted at {}. Settle it with `backtrail recover --finish` or `backtrail recover --undo`.",
        noun(stopped.action).to_lowercase(),
        stopped.subject,
        session.shown_from_home(&stopped.project),
        session.time(stopped.time)
    )
}

pub fn recover(session: &Session<'_>, args: &Recover) -> Result<Done> {
    let output = session.output;
    let interrupted = session.engine.undo_state(None)?.interrupted;
    let closest = interrupted
        .iter()
        .find(|stopped| stopped.project.overlaps(&session.project))
        .or(interrupted.first());
    if let Some(stopped) = closest {
        if args.finish {
            return carry_out(session, &Request::Finish(stopped.number), &args.consent);
        } else if args.undo {
            return carry_out(session, &Request::Reverse(stopped.number), &args.consent);
        }
    }
    if !output.is_json {
        interrupted
            .iter()
            .for_each(|stopped| output.line(Line::new(PLAIN, interruption(session, stopped))));
    } else if !args.finish && !args.undo {
        output.json(&interrupted);
    } else if args.consent.dry_run {
        output.json(&json!({ "plan": null, "write": [], "delete": [], "skipped": [] }));
    } else {
        output.json(&json!({ "pre_restore": null, "written": [], "deleted": [], "skipped": [] }));
    }
    if interrupted.is_empty() {
        output.note("No restore was interrupted.");
    }
    Ok(Done::Fully)
}

pub fn carry_out(session: &Session<'_>, request: &Request, consent: &Consent) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let plan = engine.plan(request)?;
    let preview = plan.preview();
    let show_as_message = |preview: &Preview| {
        describe(session, preview)
            .into_iter()
            .for_each(|line| output.message(line))
    };
    if let Err(conflicted) = preview.ensure_settled() {
        show_as_message(preview);
        return Err(conflicted);
    } else if consent.dry_run {
        if output.is_json {
            output.json(preview);
        } else {
            describe(session, preview)
                .into_iter()
                .for_each(|line| output.line(line));
            if !preview.is_empty() {
                output.note(format!(
                    "Nothing was written. `--plan {}` applies exactly this plan.",
                    preview.plan
                ));
            }
        }
        if preview.is_empty() {
            hint_after(session, preview);
        }
        return Ok(Done::unless_any(&preview.skipped));
    }

    if !output.is_json
        || consent.is_lacking(&preview.plan, preview.is_empty())
        || !preview.changed.is_empty()
    {
        show_as_message(preview);
    }
    consent.obtain(
        output,
        &preview.plan,
        preview.is_empty(),
        "What is replaced is saved first. Go ahead?",
    )?;

    let AfterPruning {
        report,
        prune_failure,
    } = engine.apply_then_prune(&plan).inspect_err(|error| {
        if error.code == Code::Changed
            && let Ok(new_plan) = engine.plan(request)
        {
            output.note("The plan is now:");
            show_as_message(new_plan.preview());
        }
    })?;
    if output.is_json {
        output.json(&report);
    } else {
        output.line(summary(&report));
    }
    if let Some(error) = prune_failure {
        output.warn(error.worded(next_steps::as_command));
    }
    hint_after(session, preview);
    Ok(Done::unless_any(&report.skipped))
}

fn hint_after(session: &Session<'_>, preview: &Preview) {
    let is_rescue = matches!(preview.basis, Some(Basis::Rescue));
    if !preview.skipped.is_empty() {
        session.output.hint(
            "For a file that was skipped, `backtrail log FILE` shows all that is known of it, and `backtrail grep --all TEXT` looks for its text.",
        );
    } else if preview.is_empty() && !is_rescue {
        session
            .output
            .hint("`backtrail changes` lists what has happened.");
    }
    if is_rescue
        && !preview.is_empty()
        && session.engine.protected().is_ok_and(|all| all.is_empty())
    {
        session.output.hint("`backtrail setup` saves your files from now on, so that the next accident can be undone in full.");
    }
}
