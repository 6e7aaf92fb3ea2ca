//! Planning and applying the change to an agent's file that installs or removes our hook.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::adapter::FileFault;
use super::failures;
use super::list::Agent;
use crate::config::Context;
use crate::error::{Code, Error, Result, cause};
use crate::history::{History, settings_subject};
use crate::model::{AbsPath, Digest};
use crate::text::diff::patch;
use crate::vault::Vault;
use crate::{disk, restore};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HookStatus {
    pub agent: Agent,
    pub title: String,
    pub file: AbsPath,
    pub installed: bool,
    /// The program that the hook runs no longer exists.
    pub broken: bool,
    /// It still works, but installing it again would have it report more.
    pub outdated: bool,
    /// When it last recorded a call, in any project.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub last_ran: Option<Timestamp>,
    /// What is wrong with it: that it is broken, its latest failure of the last day, or that it is out of date.
    pub problem: Option<String>,
}

/// A change to one of an agent's files, planned and not yet made.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HookPlan {
    /// The plan's id. The same change always has the same id.
    pub plan: String,
    pub agent: Agent,
    pub file: AbsPath,
    /// The lines that change, as a patch's hunks. It is empty if the file needs no change.
    pub patch: String,
    /// The file's text before and after the change. `None` means that there is no file.
    #[serde(skip)]
    before: Option<String>,
    #[serde(skip)]
    after: Option<String>,
}

/// Returns the text with any BOM that it has, or `None` if there is no file.
fn read(file: &AbsPath) -> Result<Option<String>, FileFault> {
    let unreadable = |error| FileFault::Unreadable(cause(&error));
    // This refuses what is not a regular file, which a plain read could wait on for ever.
    if disk::read_text_file(&file.to_path())
        .map_err(unreadable)?
        .is_none()
    {
        return Ok(None);
    }
    match String::from_utf8(std::fs::read(file.to_path()).map_err(unreadable)?) {
        // UTF-16 with no BOM can be valid UTF-8, with a NUL beside each letter.
        Ok(text) if !text.contains('\0') => Ok(Some(text)),
        _ => Err(FileFault::NotUtf8),
    }
}

/// Plans to install a hook that runs `program`, or with `None`, to remove the hook.
pub(crate) fn plan_hook(
    context: &Context,
    agent: Agent,
    program: Option<&Path>,
) -> Result<HookPlan> {
    let adapter = agent.adapter();
    let file = AbsPath::new(&adapter.hook_file(context));
    let refused = |fault: FileFault| {
        let message =
            format!("Cannot change {file}: {fault}. It is left as it is; mend it, then try again.");
        Error::at(Code::Settings, &file, message)
    };
    let not_utf8 = || {
        let message = "Backtrail's own path is not UTF-8, so no agent could run it. Install it somewhere else.";
        Error::new(Code::Refused, message)
    };
    let program = program
        .map(|program| program.to_str().ok_or_else(not_utf8))
        .transpose()?;
    let before = read(&file).map_err(refused)?;
    let after = match (program, before.as_deref()) {
        (Some(program), text) => Some(adapter.install(text, program).map_err(refused)?),
        (None, Some(text)) => adapter.uninstall(text).map_err(refused)?,
        (None, None) => None,
    };
    let mut hunks = Vec::new();
    let [old, new] = [&before, &after].map(|text| text.as_deref().unwrap_or_default().as_bytes());
    patch::write_hunks(old, new, None, &mut hunks);
    let plan = Digest::new("hook", file.as_str())
        .add(old)
        .add(new)
        .finish();
    Ok(HookPlan {
        plan,
        agent,
        patch: String::from_utf8_lossy(&hunks).into(),
        file,
        before,
        after,
    })
}

/// Makes the change as a restore, so the old file is saved first and the change can be undone.
pub(crate) fn apply(
    history: &History,
    HookPlan {
        agent,
        file,
        before,
        after,
        ..
    }: &HookPlan,
) -> Result<()> {
    // People link their settings into a dotfiles repository, so a write goes through a link and leaves it in place.
    let target = if after.is_some() {
        disk::real_path(&file.to_path())
    } else {
        disk::in_real_folder(&file.to_path())
    };
    let plan = restore::plan_rewrite(
        history,
        &target,
        after.as_deref(),
        settings_subject(agent.title()),
    )?;
    if read(file).ok().as_ref() != Some(before) {
        let message =
            format!("{file} changed after the plan was made, so nothing was written. Try again.");
        return Err(Error::at(Code::Changed, file, message));
    }
    restore::apply(history, &plan).map(drop)
}

/// Whether the agent's installed hook will not report the ends of steps.
pub(super) fn is_before_only(context: &Context, agent: Agent) -> bool {
    let adapter = agent.adapter();
    let text = read(&AbsPath::new(&adapter.hook_file(context)));
    text.is_ok_and(|text| text.is_some_and(|text| adapter.is_before_only(&text)))
}

pub(crate) fn statuses(context: &Context) -> Vec<HookStatus> {
    // A vault that cannot be read is among the problems already.
    let vault = Vault::open_existing(&context.vault_path()).ok().flatten();
    let status = |&agent: &Agent| status(context, vault.as_ref(), agent);
    Agent::ALL.iter().map(status).collect()
}

fn status(context: &Context, vault: Option<&Vault>, agent: Agent) -> HookStatus {
    let adapter = agent.adapter();
    let file = AbsPath::new(&adapter.hook_file(context));
    let text = read(&file).ok().flatten().unwrap_or_default();
    let program = adapter.installed_program(&text);
    let broken = program
        .as_ref()
        .is_some_and(|program| program.is_absolute() && !program.exists());
    let outdated = program.is_some() && adapter.is_outdated(&text);
    let problem = if broken {
        Some("The hook's program is gone, so nothing is saved.".into())
    } else {
        let stale = "The hook is out of date, so it does not see where a step ends.";
        failures::last_problem(context, agent.name())
            .map(|problem| problem.message)
            .or_else(|| outdated.then(|| stale.into()))
    };
    HookStatus {
        agent,
        title: agent.title().into(),
        file,
        installed: program.is_some(),
        broken,
        outdated,
        last_ran: vault.and_then(|vault| vault.last_hook_call(agent.name()).ok()?),
        problem,
    }
}
