//! `hook install`, `hook uninstall`, `hook run`, and the `hook tidy` that `hook run` starts in the background.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

use backtrail_engine::{AbsPath, Agent, Code, Context, Engine, Error, HookFollowUp, Result};

use crate::args::HookChange;
use crate::output::{BOLD, Line, PLAIN};
use crate::session::Session;
use crate::{Done, words};

/// What [`asked_for`] returns for `hook tidy`, in place of an agent's name.
const TIDY: &str = "--tidy";

pub fn change(
    session: &Session<'_>,
    HookChange { agent, consent }: &HookChange,
    installs: bool,
) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let program = installs
        .then(std::env::current_exe)
        .transpose()
        .map_err(|error| {
            Error::new(
                Code::Io,
                format!("Cannot tell where this program is: {error}. Run it by its full path."),
            )
        })?;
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
    if output.is_json {
        output.json(&plan);
    } else {
        let state = if installs {
            "is installed. Sessions that start from now on use it"
        } else {
            "is not installed"
        };
        output.line(Line::new(
            BOLD,
            format!("The hook for {} {state}.", plan.agent.title()),
        ));
    }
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
    let Ok(context) = Context::from_system() else {
        return;
    };
    let engine = Engine::open(context, |_| {});
    if agent == TIDY {
        let projects = std::env::args_os()
            .map(std::path::PathBuf::from)
            .skip(3)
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

fn start_tidy(follow_up: &HookFollowUp) -> std::io::Result<()> {
    Command::new(std::env::current_exe()?)
        .args(["hook", "tidy"])
        .args(follow_up.unsaved.iter().map(AbsPath::to_path))
        // The agent's command may be about to remove the current folder.
        .current_dir(std::env::temp_dir())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
}
