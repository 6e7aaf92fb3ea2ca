//! Planning and applying the change to an agent's files that installs or removes our hook.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::hook_file::{FileFault, Installed, RELEASED_TIMEOUT_SECONDS};
use super::launch::Launch;
use super::list::Agent;
use crate::config::Context;
use crate::error::{Code, Error, Result, cause};
use crate::history::{History, settings_subject};
use crate::model::{AbsPath, Digest};
use crate::text::diff::patch;
use crate::{disk, restore};

/// A change to an agent's files, planned and not yet made.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HookPlan {
    /// The plan's id. The same change always has the same id.
    pub plan: String,
    pub agent: Agent,
    pub file: AbsPath,
    /// The lines that change, as a patch's hunks. Those of any other file follow its name. It is empty if nothing changes.
    pub patch: String,
    #[serde(skip)]
    rewrites: Vec<Rewrite>,
}

/// A file's text before and after the change. `None` means that there is no file.
#[derive(Debug, Clone)]
pub(super) struct Rewrite {
    file: AbsPath,
    before: Option<String>,
    after: Option<String>,
}

/// Returns the text with any BOM that it has, or `None` if there is no file.
pub(super) fn read(file: &AbsPath) -> Result<Option<String>, FileFault> {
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

/// What a hook that is installed now runs.
pub(super) fn launch_of(context: &Context, agent: Agent, program: &str) -> Launch {
    // Settings that are shared between computers then name each one's own vault.
    let vault = match context.data_dir.relative_to(&AbsPath::new(&context.home)) {
        Some(inside) => format!("~/{inside}"),
        None => context.data_dir.to_string(),
    };
    Launch {
        agent: agent.name(),
        program: program.into(),
        vault: Some(vault),
    }
}

/// Plans to install a hook that runs `program`, or with `None`, to remove the hook.
pub(crate) fn plan_hook(
    context: &Context,
    agent: Agent,
    program: Option<&Path>,
) -> Result<HookPlan> {
    let not_utf8 = || {
        let message = "Backtrail's own path is not UTF-8, so no agent could run it. Install it somewhere else.";
        Error::new(Code::Refused, message)
    };
    let launch = program
        .map(|program| program.to_str().ok_or_else(not_utf8))
        .transpose()?
        .map(|program| launch_of(context, agent, program));
    let files = agent.adapter().hook_files(context);
    let rewrites = files
        .iter()
        .map(|file| plan_rewrite(agent, file, launch.as_ref()));
    let rewrites = rewrites.collect::<Result<Vec<_>>>()?;

    let first = AbsPath::new(&files[0]);
    let mut digest = Digest::new("hook", first.as_str());
    let mut hunks = Vec::new();
    for Rewrite {
        file,
        before,
        after,
    } in &rewrites
    {
        let [old, new] = [before, after].map(|text| text.as_deref().unwrap_or_default().as_bytes());
        if *file != first && old != new {
            hunks.extend(format!("--- {file}\n+++ {file}\n").bytes());
        }
        patch::write_hunks(old, new, None, &mut hunks);
        digest.add(old).add(new);
    }
    Ok(HookPlan {
        plan: digest.finish(),
        agent,
        patch: String::from_utf8_lossy(&hunks).into(),
        file: first,
        rewrites,
    })
}

pub(super) fn plan_rewrite(agent: Agent, path: &Path, launch: Option<&Launch>) -> Result<Rewrite> {
    let format = agent.adapter().hook_format();
    let file = AbsPath::new(path);
    let refused = |fault: FileFault| {
        let message =
            format!("Cannot change {file}: {fault}. It is left as it is; mend it, then try again.");
        Error::at(Code::Settings, &file, message)
    };
    let before = read(&file).map_err(refused)?;
    let after = match (launch, before.as_deref()) {
        (Some(launch), text) => Some(format.install(path, text, launch).map_err(refused)?),
        (None, Some(text)) => format.uninstall(path, text).map_err(refused)?,
        (None, None) => None,
    };
    Ok(Rewrite {
        file,
        before,
        after,
    })
}

/// Makes each change as a restore, so the old file is saved first and the change can be undone.
pub(crate) fn apply(
    history: &History,
    HookPlan {
        agent, rewrites, ..
    }: &HookPlan,
) -> Result<()> {
    let mode = agent
        .adapter()
        .hook_format()
        .is_executable()
        .then_some(0o755);
    for Rewrite {
        file,
        before,
        after,
    } in rewrites
    {
        // People link their settings into a dotfiles repository, so a write goes through a link and leaves it in place.
        let target = if after.is_some() {
            disk::real_path(&file.to_path())
        } else {
            disk::in_real_folder(&file.to_path())
        };
        let subject = settings_subject(agent.title());
        let plan = restore::plan_rewrite(history, &target, after.as_deref(), mode, subject)?;
        if read(file).ok().as_ref() != Some(before) {
            let message = format!(
                "{file} changed after the plan was made, so it was not written. Try again."
            );
            return Err(Error::at(Code::Changed, file, message));
        }
        if before != after {
            restore::apply(history, &plan)?;
        }
    }
    Ok(())
}

/// The hook for before the agent's tools, as its file has it now.
pub(super) fn installed(context: &Context, agent: Agent) -> Option<Installed> {
    let adapter = agent.adapter();
    let text = read(&AbsPath::new(adapter.hook_files(context).first()?)).ok()??;
    adapter.hook_format().installed(&text)
}

/// Whether the agent's installed hook will not report the ends of steps.
pub(super) fn is_before_only(context: &Context, agent: Agent) -> bool {
    installed(context, agent).is_some_and(|hook| hook.is_before_only)
}

/// How long the agent waits for its hook. One that was installed some other way may wait no longer than the first did.
pub(super) fn patience(context: &Context, agent: Agent) -> Duration {
    let seconds = installed(context, agent).map(|hook| hook.timeout_seconds);
    Duration::from_secs(seconds.unwrap_or(RELEASED_TIMEOUT_SECONDS))
}
