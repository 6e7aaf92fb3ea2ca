//! Runs the command that was parsed.

mod browse;
mod changes;
mod diff;
mod forget;
mod grep;
pub mod hook;
mod mcp;
mod open;
mod plan_words;
mod protect;
mod repair;
mod restore;
mod retention;
mod revert;
mod setup;
mod stores;
mod summary;
mod tables;

use backtrail_engine::{Action, Change, Code, Error, Result};

use crate::args::{Command, Hook};
use crate::session::Session;
use crate::{Done, help, next_steps, suggestions};

pub fn run(session: &Session<'_>, command: Option<Command>) -> Result<Done> {
    if !matches!(command, Some(Command::Recover(_))) {
        // A vault that cannot be read is reported by the commands that need it.
        for stopped in session.engine.interrupted().unwrap_or_default() {
            session
                .output
                .warn(restore::interruption(session, &stopped));
        }
    }
    let Some(command) = command else {
        return if session.output.is_json {
            Err(Error::new(
                Code::Usage,
                "--json needs a command. `backtrail help` lists them.",
            ))
        } else {
            summary::summary(session)
        };
    };
    let (id, next) = (command.id(), next_steps::after(&command));
    let done = dispatch(session, command).map_err(|mut error| {
        let suggestion = match (&error.path, id) {
            (Some(path), _) if error.code == Code::Io => {
                suggestions::for_path_on_disk(&path.to_path())
            }
            _ if error.code != Code::NotFound => None,
            (Some(path), _) => suggestions::for_path(session, path),
            (None, id) => id.and_then(|id| suggestions::for_id(session, &id)),
        };
        error
            .message
            .extend(suggestion.map(|sentence| format!(" {sentence}")));
        error
    })?;
    if let Some(next) = next {
        session.output.hint(next);
    }
    Ok(done)
}

fn dispatch(session: &Session<'_>, command: Command) -> Result<Done> {
    match command {
        Command::Completions { shell } => {
            session.output.bytes(&help::completions(shell));
            Ok(Done::Fully)
        }
        Command::ManualPages { dir } => match help::write_manual(&session.absolute(&dir)) {
            Ok(()) => Ok(Done::Fully),
            Err(error) => Err(Error::new(
                Code::Io,
                format!("Cannot write to {}: {error}.", dir.display()),
            )),
        },
        Command::Roots { change } => stores::roots(session, change),
        Command::Scan => stores::scan(session),
        Command::Stores { change } => stores::stores(session, change),
        Command::Relink { old, new } => stores::relink(session, &old, &new),
        Command::Check => repair::check(session),
        Command::Repair(consent) => repair::repair(session, &consent),
        Command::List(list) => browse::list(session, list),
        Command::Changes(args) => changes::list(session, &args),
        Command::Show { snapshot: id } if Change::is_id(&id) => changes::show(session, &id),
        Command::Show { snapshot } => browse::show(session, &snapshot),
        Command::Log { path, limit } => browse::log(session, &path, limit),
        Command::Deleted { dir } => browse::deleted(session, dir.as_deref()),
        Command::Cat { snapshot, path } => browse::cat(session, &snapshot, &path),
        Command::Grep(args) => grep::grep(session, &args),
        Command::Revert(args) => {
            repair::if_needed_for(session, &args.consent, || revert::revert(session, &args))
        }
        Command::Diff(args) if Change::is_id(&args.snapshot) => match (&args.db, &args.to) {
            (_, Some(_)) => Err(Error::new(
                Code::Usage,
                "A change has its own before and after, so leave out --to.",
            )),
            (Some(database), None) => tables::diff(session, &args, database),
            (None, None) => changes::diff(session, &args.snapshot, &args.paths, !args.no_hunks),
        },
        Command::Diff(args) => match &args.db {
            Some(database) => tables::diff(session, &args, database),
            None => diff::diff(session, &args),
        },
        Command::Restore(args) => {
            repair::if_needed_for(session, &args.consent, || restore::restore(session, &args))
        }
        Command::Rescue(args) => {
            repair::if_needed_for(session, &args.consent, || restore::rescue(session, &args))
        }
        Command::Undo(consent) => restore::reverse(session, Action::Undo, &consent),
        Command::Redo(consent) => restore::reverse(session, Action::Redo, &consent),
        Command::Recover(args) => restore::recover(session, &args),
        Command::Checkpoint(args) => protect::checkpoint(session, args),
        Command::Protect { dir } => protect::protect(session, dir.as_deref()),
        Command::Unprotect { dir } => protect::unprotect(session, dir.as_deref()),
        Command::Record { at_login: false } => protect::record(session),
        Command::Record { at_login: true } => protect::record_from_login(session),
        Command::Setup(args) => setup::setup(session, &args),
        Command::Mcp => mcp::serve(session),
        Command::Status => protect::status(session),
        Command::Forget {
            label: Some(snapshot),
            consent,
            ..
        } => forget::label(session, &snapshot, &consent),
        Command::Forget { path, consent, .. } => {
            forget::path(session, &path.unwrap_or_default(), &consent)
        }
        Command::Hook(Hook::Install(change)) => hook::change(session, &change, true),
        Command::Hook(Hook::Uninstall(change)) => hook::change(session, &change, false),
        Command::Hook(Hook::Run { agent, .. }) => {
            hook::run(&agent);
            Ok(Done::Fully)
        }
        Command::Pin { snapshot } => retention::pin(session, &snapshot, true),
        Command::Unpin { snapshot } => retention::pin(session, &snapshot, false),
        Command::Retention(args) => retention::retention(session, &args),
        Command::Prune(args) => retention::prune(session, &args),
        Command::Open { paths } => open::open(session, &paths),
    }
}
