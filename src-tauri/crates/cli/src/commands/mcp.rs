//! `mcp`: the tools that an agent may call, confined to one project.

use std::path::PathBuf;

use backtrail_engine::{
    AbsPath, CheckpointRequest, Code, Detail, Engine, Error, FilePatch, Filter, PatchStyle,
    Request, RestoreRequest, Result, SnapshotRef, Status,
};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Done;
use crate::next_steps;
use crate::session::Session;

const DEFAULT_BUDGET: usize = 40_000;
const MOST_FILES_LISTED: usize = 200;

type Reply = std::result::Result<String, String>;

#[derive(Deserialize, schemars::JsonSchema)]
struct List {
    /// Words that must each be in a path, the label, a tag or the tool.
    search: Option<String>,
    /// 30 by default.
    limit: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Checkpoint {
    label: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    /// Files and folders, relative to the project. All of it by default.
    #[serde(default)]
    paths: Vec<PathBuf>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Diff {
    /// An id from `list`.
    snapshot: String,
    /// Files and folders, relative to the project. All of it by default.
    #[serde(default)]
    paths: Vec<PathBuf>,
    /// The most bytes of patches to return. 40,000 by default.
    budget: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Restore {
    /// An id from `list`.
    snapshot: String,
    /// Files and folders, relative to the project. All of it by default.
    #[serde(default)]
    paths: Vec<PathBuf>,
    #[serde(default)]
    confirm: bool,
    /// The id of the plan that a call without `confirm` returned.
    plan: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Undo {
    #[serde(default)]
    confirm: bool,
    /// The id of the plan that a call without `confirm` returned.
    plan: Option<String>,
}

struct Server {
    engine: Engine,
    project: AbsPath,
}

#[tool_router(server_handler)]
impl Server {
    #[tool(description = "List this project's snapshots from every tool, newest first.")]
    fn list(&self, Parameters(List { search, limit }): Parameters<List>) -> Reply {
        self.reply(|| {
            let filter = Filter {
                project: Some(self.project.clone()),
                search,
                ..Filter::default()
            };
            Ok(json!(self.engine.snapshots(
                &filter,
                0,
                Some(limit.unwrap_or(30))
            )?))
        })
    }

    #[tool(
        description = "Save the project's files now, so that they can be restored later. .git is not saved."
    )]
    fn checkpoint(
        &self,
        Parameters(Checkpoint { label, tags, paths }): Parameters<Checkpoint>,
    ) -> Reply {
        self.reply(|| {
            let mut request = CheckpointRequest::new(self.project.clone());
            request.paths = self
                .confined(&paths)?
                .iter()
                .map(AbsPath::to_path)
                .collect();
            request.label = label;
            request.tags = tags;
            request.agent = Some("mcp".into());
            // A failure to prune is left out, because the agent can do nothing about it.
            Ok(json!(self.engine.checkpoint_then_prune(&request)?.report))
        })
    }

    #[tool(
        description = "Patches from a snapshot to the files on disk. Ignored and secret files are named, never shown."
    )]
    fn diff(&self, Parameters(request): Parameters<Diff>) -> Reply {
        self.reply(|| self.patches(&request))
    }

    #[tool(
        description = "Plan restoring a snapshot. Call again with confirm: true and the plan's id to apply it."
    )]
    fn restore(
        &self,
        Parameters(Restore {
            snapshot,
            paths,
            confirm,
            plan,
        }): Parameters<Restore>,
    ) -> Reply {
        self.reply(|| {
            let mut request = RestoreRequest::new(SnapshotRef::new(snapshot, self.project.clone()));
            request.paths = self.confined(&paths)?;
            request.is_for_agent = true;
            // A snapshot of the repository around this project holds more than an agent here may touch.
            if request.paths.is_empty() && self.is_of_outer_project(&request.snapshot)? {
                request.paths.push(self.project.clone());
            }
            self.carry_out(&Request::Restore(request), plan.filter(|_| confirm))
        })
    }

    #[tool(
        description = "Plan undoing the last restore. Call again with confirm: true and the plan's id to apply it."
    )]
    fn undo(&self, Parameters(Undo { confirm, plan }): Parameters<Undo>) -> Reply {
        self.reply(|| {
            let last = self.engine.undo_state(Some(&self.project))?.undo;
            let last = last.ok_or_else(|| {
                Error::new(
                    Code::NothingToDo,
                    "There is nothing to undo in this project.",
                )
            })?;
            self.carry_out(&Request::Reverse(last.number), plan.filter(|_| confirm))
        })
    }
}

impl Server {
    fn reply(&self, work: impl FnOnce() -> Result<Value>) -> Reply {
        let done = self
            .engine
            .refresh(&self.project, false)
            .and_then(|_| work());
        done.map(|value| value.to_string())
            .map_err(|error| json!({ "error": error.worded(next_steps::as_tool) }).to_string())
    }

    fn ensure_inside<'a>(&self, paths: impl IntoIterator<Item = &'a AbsPath>) -> Result<()> {
        paths
            .into_iter()
            .find(|path| !self.project.contains(path))
            .map_or(Ok(()), |path| {
                let message = format!(
                    "{path} is outside {}. Name paths inside it, or ask the user.",
                    self.project
                );
                Err(Error::new(Code::Refused, message))
            })
    }

    fn is_of_outer_project(&self, snapshot: &SnapshotRef) -> Result<bool> {
        let project = self.engine.snapshot(snapshot)?.project;
        Ok(project != self.project && project.contains(&self.project))
    }

    fn confined(&self, paths: &[PathBuf]) -> Result<Vec<AbsPath>> {
        let identified = paths
            .iter()
            .map(|path| self.engine.identify(&self.project.to_path().join(path)));
        let paths = identified.collect::<Result<Vec<_>>>()?;
        self.ensure_inside(&paths).map(|()| paths)
    }

    fn patches(
        &self,
        Diff {
            snapshot,
            paths,
            budget,
        }: &Diff,
    ) -> Result<Value> {
        let from = SnapshotRef::new(snapshot, self.project.clone());
        let paths = self.confined(paths)?;
        let mut changes = self
            .engine
            .compare(&from, None, &paths, Detail::Full)?
            .entries;
        changes.retain(|change| {
            change.status != Status::Identical && self.project.contains(&change.path)
        });
        let changed = changes.len();
        changes.truncate(MOST_FILES_LISTED);
        let mut shown: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let mut ignored = self.engine.withheld_from_agents(&self.project, &shown)?;
        shown.retain(|path| !ignored.contains(path));

        let mut text = String::new();
        let mut patched = 0;
        let budget = budget.unwrap_or(DEFAULT_BUDGET);
        if !shown.is_empty() {
            self.engine.patches(
                &from,
                None,
                &shown,
                PatchStyle::ForAgent,
                &mut |FilePatch {
                          change,
                          patch,
                          is_secret,
                          ..
                      }| {
                    if is_secret && shown.contains(&change.path) {
                        ignored.push(change.path.clone());
                    }
                    let Some(patch) = patch.filter(|_| shown.contains(&change.path)) else {
                        return;
                    };
                    let patch = format!(
                        "--- a/{0}\n+++ b/{0}\n{1}",
                        change.name,
                        String::from_utf8_lossy(&patch)
                    );
                    if text.len() + patch.len() <= budget {
                        text += &patch;
                        patched += 1;
                    }
                },
            )?;
        }
        Ok(
            json!({ "files": changes, "patch": text, "ignored": ignored, "left_out": changed - patched }),
        )
    }

    fn carry_out(&self, request: &Request, confirmed: Option<String>) -> Result<Value> {
        let plan = self.engine.plan(request)?;
        let preview = plan.preview();
        let touched = [
            &preview.write,
            &preview.delete,
            &preview.create_folders,
            &preview.delete_folders,
        ];
        self.ensure_inside(touched.into_iter().flatten())?;
        let files = [&preview.write[..], &preview.delete[..]].concat();
        if let Some(path) = self
            .engine
            .withheld_from_agents(&self.project, &files)?
            .first()
        {
            let message = format!(
                "This would change {path}, which is ignored or looks secret. Ask the user to do it."
            );
            return Err(Error::new(Code::Refused, message));
        }
        if confirmed.as_ref() == Some(&preview.plan) {
            return Ok(
                json!({ "applied": true, "report": self.engine.apply_then_prune(&plan)?.report }),
            );
        }
        let next = "Nothing was written. To apply this plan, call again with confirm: true and its id as plan.";
        Ok(json!({ "applied": false, "next": next, "plan": preview.plan, "preview": preview }))
    }
}

pub fn serve(session: &Session<'_>) -> Result<Done> {
    let context = session.engine.context().clone();
    let project = session.project.clone();
    if project.to_path().parent().is_none() || context.home().starts_with(project.to_path()) {
        let message =
            format!("{project} is not a project, but holds your whole home. Name one with -C DIR.");
        return Err(Error::new(Code::Refused, message));
    }
    let server = Server {
        engine: Engine::open(context, |_| {}),
        project,
    };
    let served = || -> std::result::Result<(), Box<dyn std::error::Error>> {
        tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()?
            .block_on(async {
                server
                    .serve(rmcp::transport::stdio())
                    .await?
                    .waiting()
                    .await?;
                Ok(())
            })
    };
    served().map(|()| Done::Fully).map_err(|error| {
        Error::new(
            Code::Io,
            format!("The MCP session failed: {error}. This command is for an MCP client to start."),
        )
    })
}
