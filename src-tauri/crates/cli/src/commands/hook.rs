//! `hook install`, `hook uninstall` and `hook run`.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use backtrail_engine::{AbsPath, Agent, Code, Context, Engine, Error, Result};

use crate::args::HookChange;
use crate::output::{BOLD, Line, PLAIN};
use crate::session::Session;
use crate::{Done, words};

/// Less than the time-out that the installed hooks ask for.
const PATIENCE: Duration = Duration::from_secs(8);

fn agent_named(name: &str) -> Result<Agent> {
    Agent::ALL.iter().copied().find(|agent| agent.name() == name).ok_or_else(|| {
        let names: Vec<_> = Agent::ALL.iter().map(|agent| agent.name()).collect();
        Error::new(Code::Usage, format!("There is no hook for \"{name}\". Name one of {}.", names.join(", ")))
    })
}

pub fn change(session: &Session<'_>, HookChange { agent, consent }: &HookChange, installs: bool) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let program = installs.then(std::env::current_exe).transpose().map_err(|error| {
        Error::new(Code::Io, format!("Cannot tell where this program is: {error}. Run it by its full path."))
    })?;
    let plan = engine.plan_hook(agent_named(agent)?, program.as_deref())?;
    let heading = Line::new(BOLD, session.shown_from_home(&plan.file)).and(PLAIN, format!("  (plan {})", plan.plan));
    consent.show(output, &plan, [heading].into_iter().chain(plan.patch.lines().map(words::patch_line)).collect());
    if consent.dry_run {
        return Ok(Done::Fully);
    }
    consent.obtain(output, &plan.plan, plan.patch.is_empty(), "Make this change?")?;
    engine.apply_hook(&plan)?;
    if output.is_json {
        output.json(&plan);
    } else {
        let state = if installs { "is installed. Sessions that start from now on use it" } else { "is not installed" };
        output.line(Line::new(BOLD, format!("The hook for {} {state}.", plan.agent.title())));
    }
    Ok(Done::Fully)
}

/// `hook run` is recognised before the arguments are parsed, as an agent takes status 2 for an order to block its tool.
pub fn asked_for(arguments: &[OsString]) -> Option<String> {
    let mut words = arguments.iter().map(|word| word.to_string_lossy()).filter(|word| word != "--json");
    let is_run = words.next()? == "hook" && words.next()? == "run";
    let agent = words.next().unwrap_or_default();
    (is_run && agent != "-h" && agent != "--help").then(|| agent.into())
}

/// Never fails, and prints nothing: a failure is kept among the problems instead.
pub fn run(name: &str) {
    let Ok(context) = Context::from_system() else { return };
    let (engine, project) = (Arc::new(Engine::open(context, |_| {})), Arc::new(OnceLock::<AbsPath>::new()));
    let (sender, outcome) = mpsc::channel();
    let (saver, begun, agent) = (engine.clone(), project.clone(), agent_named(name));
    std::thread::spawn(move || {
        let mut input = Vec::new();
        // Input that is cut short is reported as such by the engine.
        let _ = std::io::stdin().read_to_end(&mut input);
        sender.send(agent.and_then(|agent| saver.run_hook(agent, &input, &|top| drop(begun.set(top.clone())))))
    });
    let failure = match outcome.recv_timeout(PATIENCE) {
        Ok(Ok(())) if project.get().is_some() => return tidy_in_background(None),
        Ok(Ok(())) => return,
        Ok(Err(error)) => error,
        Err(mpsc::RecvTimeoutError::Disconnected) => Error::new(Code::NotSaved, "It crashed. Please report this."),
        Err(mpsc::RecvTimeoutError::Timeout) => {
            let advice = match project.get() {
                Some(project) => {
                    tidy_in_background(Some(project));
                    format!("{project} is being saved in the background, so the next has only its changes to save.")
                }
                None => "Another restore or checkpoint may have held it up.".into(),
            };
            Error::new(Code::NotSaved, format!("It gave up after {} seconds. {advice}", PATIENCE.as_secs()))
        }
    };
    engine.report_hook_failure(name, &failure);
}

/// Someone who uses only hooks has nothing else to prune their vault. If this fails, the next hook tries again.
fn tidy_in_background(unsaved: Option<&AbsPath>) {
    let _ = std::env::current_exe().and_then(|program| {
        Command::new(program)
            .args(["hook", "tidy"])
            .args(unsaved.map(AbsPath::to_path))
            // The agent's command may be about to remove the folder that it stands in.
            .current_dir(std::env::temp_dir())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    });
}

pub fn tidy(session: &Session<'_>, unsaved: Option<&Path>) -> Result<Done> {
    unsaved.map_or(Ok(()), |project| session.engine.catch_up(&AbsPath::new(&session.absolute(project))))?;
    session.engine.prune_if_due().map(|()| Done::Fully)
}
