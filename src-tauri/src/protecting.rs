//! Commands for checkpoints, protection, hooks and forgetting. A plan is made again, and applied if its id is the same.

use backtrail_engine::{
    AbsPath, Agent, CheckpointReport, CheckpointRequest, Code, Error, ForgetPlan, HookPlan, Loss, Preview,
    ProtectReport, Protection, Request, Result, VaultUse,
};
use tauri::{AppHandle, command};

use crate::host::{Host, off_thread};
use crate::roots::{file_dialog, pick_folder};

/// The page can name only a project that has history. Any other folder is picked by the user.
fn known(host: &Host, project: AbsPath) -> Result<AbsPath> {
    match host.engine.overview()?.projects.iter().any(|known| known.path == project) {
        true => Ok(project),
        false => Err(Error::new(Code::NotFound, format!("{project} is not among the projects. Choose it again."))),
    }
}

fn ensure_same(shown: &str, now: &str) -> Result<()> {
    let message = "It has changed since you were shown it, so nothing was done. Look at it again.";
    if shown == now { Ok(()) } else { Err(Error::new(Code::Changed, message)) }
}

#[command]
pub async fn checkpoint(
    app: AppHandle,
    project: AbsPath,
    label: Option<String>,
    tags: Vec<String>,
    paths: Vec<String>,
) -> Result<CheckpointReport> {
    off_thread(app, move |host| {
        let mut request = CheckpointRequest::new(known(host, project)?);
        request.paths = paths.iter().map(|path| request.project.to_path().join(path)).collect();
        (request.label, request.tags) = (label, tags);
        host.engine.checkpoint(&request)
    })
    .await
}

/// With no project it asks for a folder, and gives `None` if the user closed the dialog.
#[command]
pub async fn protect(app: AppHandle, project: Option<AbsPath>) -> Result<Option<ProtectReport>> {
    let dialog = file_dialog(&app);
    off_thread(app, |host| {
        let folder = match project {
            Some(project) => Some(known(host, project)?.to_path()),
            None => pick_folder(dialog, "Choose a project to protect", host),
        };
        folder.map(|folder| host.engine.protect(&folder).inspect(|_| host.watch.review())).transpose()
    })
    .await
}

#[command]
pub async fn unprotect(app: AppHandle, project: AbsPath) -> Result<AbsPath> {
    off_thread(app, move |host| host.engine.unprotect(&project.to_path())).await
}

#[command]
pub async fn protection(app: AppHandle, project: AbsPath) -> Result<Protection> {
    off_thread(app, move |host| host.engine.protection(&project)).await
}

#[command]
pub async fn losses(app: AppHandle) -> Result<Vec<Loss>> {
    off_thread(app, |host| host.engine.losses()).await
}

#[command]
pub async fn plan_bring_back(app: AppHandle, project: AbsPath) -> Result<Preview> {
    off_thread(app, |host| host.plan(Request::BringBack(project))).await
}

fn hook_plan(host: &Host, agent: Agent, installs: bool) -> Result<HookPlan> {
    let beside_us =
        std::env::current_exe().map(|app| app.with_file_name(format!("backtrail{}", std::env::consts::EXE_SUFFIX)));
    let program = beside_us.ok().filter(|program| installs && program.is_file());
    if installs && program.is_none() {
        let message = "The hook runs the `backtrail` command, which is not beside the app. Install both programs.";
        return Err(Error::new(Code::NotFound, message));
    }
    host.engine.plan_hook(agent, program.as_deref())
}

#[command]
pub async fn plan_hook(app: AppHandle, agent: Agent, installs: bool) -> Result<HookPlan> {
    off_thread(app, move |host| hook_plan(host, agent, installs)).await
}

#[command]
pub async fn apply_hook(app: AppHandle, agent: Agent, installs: bool, plan: String) -> Result<()> {
    off_thread(app, move |host| {
        let now = hook_plan(host, agent, installs)?;
        ensure_same(&plan, &now.plan).and_then(|()| host.engine.apply_hook(&now))
    })
    .await
}

#[command]
pub async fn plan_forget(app: AppHandle, path: AbsPath) -> Result<ForgetPlan> {
    off_thread(app, move |host| host.engine.plan_forget(&path)).await
}

#[command]
pub async fn forget(app: AppHandle, path: AbsPath, plan: String) -> Result<()> {
    off_thread(app, move |host| {
        let now = host.engine.plan_forget(&path)?;
        ensure_same(&plan, &now.plan).and_then(|()| host.uninterrupted(|engine| engine.forget(&now)))
    })
    .await
}

/// Sets the cap first, if one is given.
#[command]
pub async fn vault_use(app: AppHandle, cap: Option<u64>) -> Result<VaultUse> {
    off_thread(app, move |host| {
        cap.map_or(Ok(()), |cap| host.engine.set_vault_cap(cap)).and_then(|()| host.engine.vault_use())
    })
    .await
}
