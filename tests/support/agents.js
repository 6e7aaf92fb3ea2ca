// Stand-ins for the agents: where each keeps its hook, what it sends, and how it runs the installed line.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { PROGRAMS } from "./home.js";

const exits =
  (wanted) =>
  ({ status, stdout, stderr }) =>
    status === wanted && stdout + stderr === "";
const USUAL = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];

/** What most agents send for any event of a command. */
const usual = (tool_name, idKey) => (hook_event_name, cwd, command, id) => ({
  session_id: "s",
  cwd,
  hook_event_name,
  prompt: "Tidy up",
  tool_name,
  tool_input: { command },
  ...(idKey && { [idKey]: id }),
});

/** `events` are those at a prompt, before and after a tool, and at the end of a turn. */
export const AGENTS = {
  codex: { file: ".codex/hooks.json", events: USUAL, shell: usual("Bash", "tool_use_id"), isSilent: exits(0) },
  gemini: {
    file: ".gemini/settings.json",
    events: ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"],
    shell: usual("run_shell_command"),
    isSilent: exits(0),
  },
  qwen: {
    file: ".qwen/settings.json",
    events: USUAL,
    shell: usual("run_shell_command", "tool_use_id"),
    isSilent: exits(0),
  },
  copilot: { file: ".copilot/hooks/backtrail.json", events: USUAL, shell: usual("Bash"), isSilent: exits(0) },
  cline: {
    file: "Documents/Cline/Hooks/PreToolUse",
    events: ["UserPromptSubmit", "PreToolUse", "PostToolUse", "TaskComplete"],
    shell(hookName, folder, command) {
      const call = { toolName: "execute_command", parameters: { command } };
      const userPromptSubmit = { prompt: "Tidy up" };
      return { taskId: "s", hookName, workspaceRoots: [folder], userPromptSubmit, preToolUse: call, postToolUse: call };
    },
    isSilent: exits(0),
  },
  cursor: {
    file: ".cursor/hooks.json",
    events: ["beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"],
    shell: (event, folder, command, id) => ({
      ...usual("Shell", "tool_use_id")(event, "", command, id),
      conversation_id: "s",
      generation_id: id,
      cursor_version: "3.26.0",
      workspace_roots: [folder],
    }),
    isSilent: exits(1),
  },
};

export const claudeCall = usual("Bash", "tool_use_id");

/** A copy of the command line that a test may move or delete. */
export function ownCopy(home, name) {
  fs.mkdirSync(path.dirname(home.path(name)), { recursive: true });
  fs.copyFileSync(`${PROGRAMS}/backtrail`, home.path(name), fs.constants.COPYFILE_FICLONE);
  return home.path(name);
}

export function install(home, agent, program = `${PROGRAMS}/backtrail`) {
  const { status, stderr } = spawnSync(program, ["hook", "install", agent, "--yes"], {
    cwd: home.root,
    env: home.env,
    encoding: "utf8",
  });
  assert.equal(status, 0, stderr);
}

export function lineOf(home, agent, event) {
  if (agent === "cline") return { command: `Documents/Cline/Hooks/${event}` };
  const entry = JSON.parse(home.read(AGENTS[agent]?.file ?? ".claude/settings.json")).hooks[event].at(-1);
  return entry.hooks?.[0] ?? entry;
}

export function fire(home, agent, event, input, env = {}) {
  const options = { cwd: home.root, env: { ...home.env, ...env }, input: JSON.stringify(input), encoding: "utf8" };
  return spawnSync("sh", ["-c", lineOf(home, agent, event).command], options);
}
