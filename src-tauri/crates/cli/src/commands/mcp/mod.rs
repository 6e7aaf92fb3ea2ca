//! `mcp`: the tools that an agent may call, confined to one project.

mod inputs;
mod patches;
mod plans;
mod reply;
mod scope;

use backtrail_engine::{
    AbsPath, Change, ChangeFilter, CheckpointRequest, Choice, Code, Engine, Error, Filter, Request,
    RestoreRequest, Result, SnapshotRef, UndoRequest,
};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::{Value, json};

use crate::session::Session;
use crate::{Done, next_steps, words};
use inputs::{Changes, Checkpoint, Diff, List, OnConflict, Restore, Revert, Undo};
use plans::carry_out;
use reply::reply;
use scope::Scope;

const DEFAULT_LIMIT: usize = 30;

struct Server(Scope);

#[tool_handler(
    name = "backtrail",
    instructions = "Backtrail keeps the history of this project's files. To take something back, find it with `changes`, then `revert` it."
)]
impl ServerHandler for Server {}

#[tool_router]
impl Server {
    #[tool(
        description = "List who did what in this project, newest first: prompts, their commands and edits, and the user's own changes. Each names its first ten files, and counts them all.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            open_world_hint = false
        )
    )]
    fn changes(&self, Parameters(input): Parameters<Changes>) -> CallToolResult {
        self.answer(|scope| {
            let since = input
                .since
                .map(|since| words::parse_time(&since, scope.engine.context()));
            let filter = ChangeFilter {
                search: input.search,
                since: since.transpose()?,
                ..ChangeFilter::default()
            };
            Ok(json!(
                scope.changes(filter, input.limit.unwrap_or(DEFAULT_LIMIT))?
            ))
        })
    }

    #[tool(
        description = "Plan undoing one change, keeping all later work. Call again with confirm: true and the plan's id to apply it.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            open_world_hint = false
        )
    )]
    fn revert(&self, Parameters(input): Parameters<Revert>) -> CallToolResult {
        self.answer(|scope| {
            let id = match (input.change, input.last, input.last_prompt) {
                (Some(id), false, false) => id,
                (None, step, prompt) if step != prompt => scope.engine.last_change_for_agent(&scope.project, prompt)?.id,
                _ => return usage("Give one of change, last and last_prompt. The `changes` tool shows the ids."),
            };
            let (change, _) = scope.change(&id)?;
            let mut request = UndoRequest::new(&change.id);
            request.paths = scope.confined(&input.paths)?;
            request.agents_project = Some(scope.project.clone());
            request.on_conflict = input.on_conflict.map(|side| match side {
                OnConflict::Keep => Choice::Now,
                OnConflict::Undo => Choice::Old,
            });
            let confirmed = input.plan.filter(|_| input.confirm);
            carry_out(scope, &Request::Undo(request), confirmed, Some(change.title))
        })
    }

    #[tool(
        description = "List this project's snapshots from every tool, newest first.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            open_world_hint = false
        )
    )]
    fn list(&self, Parameters(List { search, limit }): Parameters<List>) -> CallToolResult {
        self.answer(|Scope { engine, project }| {
            let filter = Filter {
                project: Some(project.clone()),
                search,
                ..Filter::default()
            };
            Ok(json!(engine.snapshots(
                &filter,
                0,
                Some(limit.unwrap_or(DEFAULT_LIMIT))
            )?))
        })
    }

    #[tool(
        description = "Save the project's files now, so that they can be restored later.",
        annotations(
            read_only_hint = false,
            destructive_hint = false,
            open_world_hint = false
        )
    )]
    fn checkpoint(&self, Parameters(input): Parameters<Checkpoint>) -> CallToolResult {
        self.answer(|scope| {
            let mut request = CheckpointRequest::new(scope.project.clone());
            request.paths = scope
                .confined(&input.paths)?
                .iter()
                .map(AbsPath::to_path)
                .collect();
            request.label = input.label;
            request.tags = input.tags;
            request.agent = Some("mcp".into());
            // A failure to prune is left out, because the agent can do nothing about it.
            Ok(json!(scope.engine.checkpoint_then_prune(&request)?.report))
        })
    }

    #[tool(
        description = "Patches of what a change did, or from a snapshot to the files on disk. Ignored and secret files are named, never shown.",
        annotations(
            read_only_hint = true,
            destructive_hint = false,
            open_world_hint = false
        )
    )]
    fn diff(&self, Parameters(input): Parameters<Diff>) -> CallToolResult {
        self.answer(|scope| {
            let paths = scope.confined(&input.paths)?;
            match (input.snapshot, input.change) {
                (Some(name), None) if !Change::is_id(&name) => {
                    patches::of_snapshot(scope, &name, &paths, input.budget)
                }
                (Some(id), None) | (None, Some(id)) => {
                    patches::of_change(scope, &id, &paths, input.budget)
                }
                _ => usage(
                    "Give either snapshot or change. The `list` and `changes` tools show the ids.",
                ),
            }
        })
    }

    #[tool(
        description = "Plan restoring a snapshot. Call again with confirm: true and the plan's id to apply it.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            open_world_hint = false
        )
    )]
    fn restore(&self, Parameters(input): Parameters<Restore>) -> CallToolResult {
        self.answer(|scope| {
            if Change::is_id(&input.snapshot) {
                return usage("That is a change's id. The `revert` tool undoes a change.");
            }
            let mut request =
                RestoreRequest::new(SnapshotRef::new(input.snapshot, scope.project.clone()));
            request.paths = scope.confined(&input.paths)?;
            request.is_for_agent = true;
            // A snapshot of the repository around this project holds more than an agent here may touch.
            if request.paths.is_empty() && scope.is_of_outer_project(&request.snapshot)? {
                request.paths.push(scope.project.clone());
            }
            carry_out(
                scope,
                &Request::Restore(request),
                input.plan.filter(|_| input.confirm),
                None,
            )
        })
    }

    #[tool(
        description = "Plan undoing the last restore or revert. Call again with confirm: true and the plan's id to apply it.",
        annotations(
            read_only_hint = false,
            destructive_hint = true,
            open_world_hint = false
        )
    )]
    fn undo(&self, Parameters(Undo { confirm, plan }): Parameters<Undo>) -> CallToolResult {
        self.answer(|scope| {
            let last = scope.engine.undo_state(Some(&scope.project))?.undo;
            let last = last.ok_or_else(|| {
                Error::new(
                    Code::NothingToDo,
                    "There is nothing to undo in this project.",
                )
            })?;
            carry_out(
                scope,
                &Request::Reverse(last.number),
                plan.filter(|_| confirm),
                None,
            )
        })
    }
}

impl Server {
    fn answer(&self, work: impl FnOnce(&Scope) -> Result<Value>) -> CallToolResult {
        let Scope { engine, project } = &self.0;
        match engine.refresh(project, false).and_then(|_| work(&self.0)) {
            Ok(value) => reply(value, false),
            Err(error) => reply(json!({ "error": error.worded(next_steps::as_tool) }), true),
        }
    }
}

fn usage(message: &str) -> Result<Value> {
    Err(Error::new(Code::Usage, message))
}

pub fn serve(session: &Session<'_>) -> Result<Done> {
    let context = session.engine.context().clone();
    let project = session.project.clone();
    if project.to_path().parent().is_none() || context.home().starts_with(project.to_path()) {
        let message =
            format!("{project} is not a project, but holds your whole home. Name one with -C DIR.");
        return Err(Error::new(Code::Refused, message));
    }
    let server = Server(Scope {
        engine: Engine::open(context, |_| {}),
        project,
    });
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
