//! Which of Claude Code's tools make no step.

/// These change no file, or start a subagent, whose own calls fire the hooks. Any other tool may write.
const STEPLESS: &str = "Read|Glob|Grep|LS|LSP|NotebookRead|WebFetch|WebSearch|ToolSearch|Skill|Agent|Task|\
    TodoRead|TodoWrite|TaskCreate|TaskGet|TaskList|TaskUpdate|TaskOutput|TaskStop|BashOutput|KillShell|SendMessage|\
    AskUserQuestion|EnterPlanMode|ExitPlanMode|CronCreate|CronDelete|CronList|ListMcpResourcesTool|ReadMcpResourceTool";

/// What Backtrail's own MCP server writes is a restore, and is recorded as one.
const OWN_SERVER: &str = "mcp__backtrail__";

pub(super) fn makes_step(tool: &str) -> bool {
    let is_listed = STEPLESS
        .split('|')
        .any(|name| name.eq_ignore_ascii_case(tool));
    !is_listed && !tool.starts_with(OWN_SERVER)
}

/// A JavaScript pattern for the tools that make a step, so that no process is started for the others.
pub(super) fn matcher() -> String {
    format!("^(?!({STEPLESS})$).*")
}
