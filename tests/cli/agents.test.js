// The hooks of Codex, Gemini CLI, Qwen Code, Copilot, Cline and Cursor, run as each agent runs them.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { AGENTS, fire, install, lineOf, ownCopy } from "../support/agents.js";
import { Home, REPOSITORY } from "../support/home.js";

const PAYLOADS = `${REPOSITORY}/tests/fixtures/hook-payloads`;
const hookOf = (home, agent) => home.json("", "status").hooks.find((hook) => hook.agent === agent);
const steps = (home, folder) =>
  home
    .json(folder, "changes")
    .filter(({ kind }) => kind !== "prompt" && kind !== "other")
    .reverse();

function sample(home, agent, start) {
  const names = fs.readdirSync(`${PAYLOADS}/${agent}`).filter((name) => new RegExp(`^${start}-[0-9.]+json`).test(name));
  assert.equal(names.length, 1, start);
  const input = JSON.parse(
    fs.readFileSync(`${PAYLOADS}/${agent}/${names[0]}`, "utf8").replaceAll("/home/dev", home.root),
  );
  const folder = input.cwd ?? input.workspaceRoots[0];
  fs.mkdirSync(folder, { recursive: true });
  return { input, folder, event: input.hook_event_name ?? start.split("-")[0] };
}

for (const [agent, { events, shell, isSilent }] of Object.entries(AGENTS)) {
  const [prompt, before, after, end] = events;

  test(`${agent}: each of two equal commands is a step that can be undone, and the agent goes on once Backtrail is gone`, (t) => {
    const home = new Home(t);
    const program = ownCopy(home, "my $apps/backtrail");
    home.write("p/package.json", "{}");
    install(home, agent, program);
    const send = (event, id) =>
      assert.ok(isSilent(fire(home, agent, event, shell(event, home.path("p"), "rm -rf src", id))));

    for (const text of ["first", "second"]) {
      home.write("p/src/a.txt", text);
      send(prompt, text);
      send(before, text);
      fs.rmSync(home.path("p/src"), { recursive: true });
      send(after, text);
      send(end, text);
    }
    assert.deepEqual(
      steps(home, "p").map((step) => [step.agent, step.title, step.outcome, step.complete, step.files.length]),
      Array(2).fill([agent, "rm -rf src", "done", true, 1]),
    );
    home.json("p", "revert", "--last", "--yes");
    assert.equal(home.read("p/src/a.txt"), "second");
    const { outdated, untested, last_ran, trouble } = hookOf(home, agent);
    assert.deepEqual([outdated, untested, typeof last_ran], [false, agent === "cursor", "string"]);
    assert.equal(trouble, agent === "codex" ? "untrusted" : null);

    fs.rmSync(program);
    events.forEach((event) => send(event, "third"));
    assert.equal(hookOf(home, agent).trouble, "broken");
  });
}

test("the rest of each agent's file stays as typed, and a file that was made for the hook goes with it", (t) => {
  const home = new Home(t);
  const group = '{ "matcher": "x", "hooks": [{ "type": "command", "command": "lint" }] }';
  const typed = {
    codex: `{\n\t"hooks": {\n\t\t"PreToolUse": [${group}]\n\t}\n}`,
    gemini: `\ufeff{\r\n  // mine\r\n  "theme":   "dark",\r\n  "hooks": { "BeforeTool": [] }\r\n}\r\n`,
    qwen: '{"model": {"name": "x"}}',
    cursor: '{\n  "version": 1,\n  "hooks": {\n    "preToolUse": [{ "command": "./lint.sh" }]\n  }\n}\n',
  };
  for (const [agent, text] of Object.entries(typed)) {
    const { file } = AGENTS[agent];
    home.write(file, text);
    install(home, agent);
    assert.equal(home.json("", "hook", "install", agent, "--dry-run").patch, "");
    assert.equal(hookOf(home, agent).installed, true);
    home.json("", "hook", "uninstall", agent, "--yes");
    assert.equal(home.read(file), text);
    fs.rmSync(home.path(file));
  }
  for (const agent of ["codex", "copilot", "cursor", "cline"]) {
    install(home, agent);
    home.json("", "hook", "uninstall", agent, "--yes");
    assert.equal(home.exists(AGENTS[agent].file), false, agent);
  }
  assert.deepEqual(fs.readdirSync(home.path("Documents/Cline/Hooks")), []);
});

test("a script of the person's own keeps its name among Cline's hooks", (t) => {
  const home = new Home(t);
  home.write(AGENTS.cline.file, "mine");
  install(home, "cline");
  assert.deepEqual(
    [home.read(AGENTS.cline.file), hookOf(home, "cline").file],
    ["mine", home.path(".cline/hooks/PreToolUse.sh")],
  );
  assert.equal(hookOf(home, "cline").trouble, null);
  home.write(".vscode/extensions/saoudrizwan.claude-dev-4.0.0/package.json", "{}");
  assert.equal(hookOf(home, "cline").trouble, "disabled");
  home.json("", "hook", "uninstall", "cline", "--yes");
  assert.deepEqual([home.read(AGENTS.cline.file), home.exists(".cline/hooks/PreToolUse.sh")], ["mine", false]);
});

test("every real payload is taken in silence, and says what its step is", (t) => {
  const [edit, write, patch, command] = ["edit", "write", "patch", "shell"];
  const expected = {
    codex: {
      "PreToolUse-apply_patch-move": patch,
      "PreToolUse-Bash-rm": command,
      "PreToolUse-Bash-patch-in-shell": patch,
      "PreToolUse-apply_patch-from-shell": null,
      "PostToolUse-Bash": "done",
      "PostToolUse-collaborationspawn_agent": null,
      Interrupt: "turn_end",
    },
    gemini: {
      "BeforeTool-replace": edit,
      "BeforeTool-write_file": write,
      "AfterTool-run_shell_command": "done",
      "AfterTool-run_shell_command-exit3": "failed",
      "AfterTool-run_shell_command-background": "background",
      "AfterTool-run_shell_command-interrupted": "interrupted",
      "AfterTool-invoke_agent": null,
    },
    qwen: { "PreToolUse-edit": edit, UserPromptSubmit: "prompt", "UserPromptSubmit-after-tool": null },
    copilot: {
      "pascal-PreToolUse-Edit": edit,
      "pascal-PreToolUse-Edit-patch": patch,
      "pascal-PreToolUse-Read": null,
      "PostToolUse-Bash": "done",
      "PostToolUse-Bash-exit3": "failed",
      "PostToolUse-Bash-background": "background",
      "PostToolUseFailure-Edit": "failed",
      "Stop-subagent": null,
    },
    cline: {
      "PreToolUse-editor": edit,
      "PreToolUse-run_commands": command,
      "PreToolUse-read_files": null,
      "PostToolUse-run_commands-exit3": "failed",
      TaskStart: "prompt",
    },
  };
  for (const [agent, wanted] of Object.entries(expected)) {
    const home = new Home(t);
    install(home, agent);
    const sql = `SELECT number, coalesce(json_extract(hook, '$.endings[0].outcome'), tool) FROM snapshots ORDER BY number DESC LIMIT 1`;
    const newest = () => home.query(".local/share/backtrail/vault.db", sql);
    const seen = {};
    let last = newest();
    for (const start of fs.readdirSync(`${PAYLOADS}/${agent}`).map((name) => name.replace(/-[0-9.]+json$/, ""))) {
      const { input, event } = sample(home, agent, start);
      assert.ok(AGENTS[agent].isSilent(fire(home, agent, event, input)), start);
      const row = newest();
      if (start in wanted) seen[start] = row === last ? null : row.split("|")[1].replace("-", "_");
      last = row;
    }
    assert.deepEqual(seen, wanted);
    assert.doesNotMatch(home.run("", "status").err, /failed/);
  }
});

test("a patch saves the files that it names, also as Copilot's bare text and as JSON in a string from Cline's extension", (t) => {
  const home = new Home(t);
  const patch = "*** Begin Patch\n*** Update File: a.txt\n*** End Patch\n";
  const cwd = home.path("p");
  const inputs = [
    ["copilot", { hook_event_name: "PreToolUse", cwd, tool_name: "Edit", tool_input: patch }],
    [
      "copilot",
      {
        hook_event_name: "PreToolUse",
        cwd,
        tool_name: "multi_replace_string_in_file",
        tool_input: { replacements: [{ filePath: `${cwd}/a.txt` }] },
      },
    ],
    ["copilot", { hook_event_name: "PreToolUse", cwd, tool_name: "Write", tool_input: { unheard_of: "a.txt" } }],
    [
      "cline",
      {
        hookName: "PreToolUse",
        workspaceRoots: [cwd],
        preToolUse: { toolName: "run_commands", parameters: { commands: '["ls", "rm a.txt"]' } },
      },
    ],
  ];
  for (const [number, [agent, input]] of inputs.entries()) {
    install(home, agent);
    home.write("p/a.txt", `text ${number}`);
    fire(home, agent, "PreToolUse", input);
    assert.equal(home.run("p", "cat", "latest", "a.txt").out, `text ${number}`);
  }
});

test("a call that Cursor also sends to Claude Code's hook is Cursor's, and is recorded once", (t) => {
  for (const hooks of [["claude-code"], ["claude-code", "cursor"]]) {
    const home = new Home(t);
    home.write("p/a.txt", "one");
    hooks.forEach((agent) => install(home, agent));
    const input = AGENTS.cursor.shell("preToolUse", home.path("p"), "make", "1");
    hooks.forEach((agent) => fire(home, agent, agent === "cursor" ? "preToolUse" : "PreToolUse", input));
    assert.deepEqual(
      home.json("p", "list").map(({ agent }) => agent),
      ["cursor"],
    );
  }
});

test("each agent waits five minutes for the hook, in its own unit", (t) => {
  const home = new Home(t);
  const timeouts = ["codex", "gemini", "qwen", "copilot", "cursor"].map((agent) => {
    install(home, agent);
    return lineOf(home, agent, AGENTS[agent].events[1]).timeout;
  });
  assert.deepEqual(timeouts, [300, 300_000, 300_000, 300, 300]);
});
