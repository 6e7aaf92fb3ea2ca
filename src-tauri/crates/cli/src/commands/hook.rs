//! `hook install`, `hook uninstall`, `hook run`, and the `hook tidy` that `hook run` starts in the background.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use backtrail_engine::{
    AbsPath, Agent, Code, Context, Engine, Error, HookFollowUp, Result, lasting_path,
    start_detached,
};

use crate::args::HookChange;
use crate::output::{BOLD, Line, PLAIN};
use crate::session::Session;
use crate::{Done, words};

/// What [`asked_for`] returns for `hook tidy`, in place of an agent's name.
const TIDY: &str = "--tidy";
const VAULT_FLAG: &str = "--vault";

/// The path to this program that a hook or a login entry should run.
pub fn own_path(session: &Session<'_>) -> Result<PathBuf> {
    let program = std::env::current_exe().map_err(|error| {
        Error::new(
            Code::Io,
            format!("Cannot tell where this program is: {error}. Run it by its full path."),
        )
    })?;
    let typed = std::env::args_os().next().map(PathBuf::from);
    let typed = typed
        .filter(|typed| typed.components().count() > 1)
        .and_then(|typed| std::path::absolute(typed).ok());
    lasting_path(
        session.engine.context(),
        &program,
        typed.as_deref().map(Path::as_os_str),
    )
}

pub fn change(
    session: &Session<'_>,
    HookChange { agent, consent }: &HookChange,
    installs: bool,
) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let program = installs.then(|| own_path(session)).transpose()?;
    let plan = engine.plan_hook(Agent::named(agent)?, program.as_deref())?;
    let heading = Line::new(BOLD, session.shown_from_home(&plan.file))
        .and(PLAIN, format!("  (plan {})", plan.plan));
    consent.show(
        output,
        &plan,
        [heading]
            .into_iter()
            .chain(plan.patch.lines().map(words::patch_line))
            .collect(),
    );
    if consent.dry_run {
        return Ok(Done::Fully);
    }
    consent.obtain(
        output,
        &plan.plan,
        plan.patch.is_empty(),
        "Make this change?",
    )?;
    engine.apply_hook(&plan)?;
    let status = engine.hook_status(plan.agent, &[AbsPath::new(&session.absolute(".".as_ref()))]);
    let waiting = status.problem.as_ref().filter(|_| status.is_waiting());
    if output.is_json {
        output.json(&plan);
    } else {
        let state = match waiting {
            _ if !installs => "is not installed",
            Some(_) => "is installed, but does not run yet",
            None => "is installed. Sessions that start from now on use it",
        };
        output.line(Line::new(
            BOLD,
            format!("The hook for {} {state}.", status.title),
        ));
    }
    waiting.into_iter().for_each(|problem| output.warn(problem));
    Ok(Done::Fully)
}

/// Recognises two commands before the arguments are parsed, and returns what to pass to [`run`].
///
/// `hook run` must never exit with status 2, as a usage error does, because an agent takes that as an order to block
/// its tool. `hook tidy` must not start a [`Session`], because finding the current project can index other tools' stores.
pub fn asked_for(arguments: &[OsString]) -> Option<String> {
    let words: Vec<_> = arguments
        .iter()
        .map(|word| word.to_string_lossy())
        .filter(|word| word != "--json")
        .collect();
    match Vec::from_iter(words.iter().map(AsRef::as_ref))[..] {
        ["hook", _, "-h" | "--help", ..] => None,
        ["hook", "run"] => Some(String::new()),
        ["hook", "run", agent, ..] => Some(agent.into()),
        ["hook", "tidy", ..] => Some(TIDY.into()),
        _ => None,
    }
}

/// Never fails, and prints nothing but a question for the person. The engine keeps a hook's failure among the problems.
pub fn run(agent: &str) {
    let Ok(mut context) = Context::from_system() else {
        return;
    };
    if let Some(folder) = vault_argument() {
        context = context.with_vault(folder.as_ref());
    }
    let engine = Engine::open(context, |_| {});
    if agent == TIDY {
        let projects = std::env::args_os()
            .map(PathBuf::from)
            .skip(3)
            .take_while(|word| word != VAULT_FLAG)
            .filter(|path| path.is_absolute());
        // If this fails, the next hook tries again.
        let _ = engine.follow_up_hook(&HookFollowUp {
            unsaved: projects.map(|path| AbsPath::new(&path)).collect(),
        });
        return;
    }
    let answer = engine.answer_hook(agent, std::io::stdin());
    if let Some(reply) = answer.reply {
        // An agent that has stopped listening must not make the hook panic.
        let _ = writeln!(std::io::stdout(), "{reply}");
    }
    if let Some(follow_up) = answer.follow_up {
        let _ = start_tidy(&follow_up);
    }
}

fn vault_argument() -> Option<OsString> {
    std::env::args_os()
        .skip_while(|word| word != VAULT_FLAG)
        .nth(1)
}

fn start_tidy(follow_up: &HookFollowUp) -> std::io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["hook", "tidy"])
        .args(follow_up.unsaved.iter().map(AbsPath::to_path))
        .args(
            vault_argument()
                .into_iter()
                .flat_map(|folder| [VAULT_FLAG.into(), folder]),
        )
        // The agent's command may be about to remove the current folder.
        .current_dir(std::env::temp_dir());
    start_detached(&mut command).map(drop)
}
