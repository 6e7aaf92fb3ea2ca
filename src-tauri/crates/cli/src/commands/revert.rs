//! `revert`: undoes a change, or whatever was done right after a snapshot.

use backtrail_engine::{
    Change, Choice, Code, Error, FileChoice, Request, Result, RevertRequest, UndoRequest,
};

use super::restore::carry_out;
use crate::Done;
use crate::args::{OnConflict, Revert};
use crate::session::Session;

pub fn revert(session: &Session<'_>, args: &Revert) -> Result<Done> {
    let usage = |message: &str| Err(Error::new(Code::Usage, message));
    let on_conflict = args.on_conflict.map(|side| match side {
        OnConflict::Keep => Choice::Now,
        OnConflict::Undo => Choice::Old,
    });
    let is_last = args.last || args.last_prompt;
    let (name, typed) = match &args.words[..] {
        typed if is_last => (None, typed),
        [name, typed @ ..] => (Some(name.to_string_lossy()), typed),
        [] => {
            return usage(
                "Name a change, or give --last or --last-prompt. `backtrail changes` lists them.",
            );
        }
    };
    let paths = session.paths(typed)?;
    let id = match name {
        Some(id) if Change::is_id(&id) => id.into(),
        Some(word) if word == "last" => {
            return Err(Error::new(
                Code::NotFound,
                "No snapshot is named \"last\". Did you mean `backtrail revert --last`?",
            ));
        }
        Some(_) if args.uncertain || !args.hunks.is_empty() => {
            return usage(
                "--hunk and --uncertain need a change's id. `backtrail changes` lists them.",
            );
        }
        Some(snapshot) => {
            let mut request = RevertRequest::new(session.snapshot_to_read(&snapshot, &paths)?);
            request.paths = paths;
            request.prompt = args.prompt;
            request.on_conflict = on_conflict;
            return carry_out(session, &Request::Revert(request), &args.consent)
                .map_err(|error| session.explain_if_path(&snapshot, || "log", error));
        }
        None => {
            let project = session.enclosing_project();
            if project.is_none() {
                session.engine.refresh(session.project(), true)?;
            }
            session
                .engine
                .last_change(project.as_ref(), args.last_prompt, args.uncertain)?
                .id
        }
    };
    let mut request = UndoRequest::new(&id);
    if args.prompt {
        let step = session
            .engine
            .review(&id, backtrail_engine::Detail::Brief)?
            .change;
        request.change = step.prompt.unwrap_or(step.id);
    }
    request.on_conflict = on_conflict;
    request.with_uncertain = args.uncertain;
    match &paths[..] {
        _ if args.hunks.is_empty() => request.paths = paths,
        [path] => {
            request.files = Some(vec![FileChoice {
                path: path.clone(),
                hunks: Some(args.hunks.iter().map(|number| number.get() - 1).collect()),
                shown: None,
                counts_as_patch: true,
            }]);
        }
        _ => return usage("Hunks are counted within one file. Name that file, and no other."),
    }
    carry_out(session, &Request::Undo(request), &args.consent)
}
