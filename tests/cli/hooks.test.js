// What real agents sent to their hooks, played to the hooks that `hook install` writes.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home, PROGRAMS, REPOSITORY } from "../support/home.js";

const PAYLOADS = `${REPOSITORY}/tests/fixtures/hook-payloads`;

/** The vault's rows from hooks, oldest first. */
function records(home) {
  const sql = `SELECT json_group_array(json_patch(hook, json_object('tool', tool, 'label', label, 'session', session)))
               FROM (SELECT * FROM snapshots WHERE hook IS NOT NULL ORDER BY number)`;
  return JSON.parse(home.query(".local/share/backtrail/vault.db", sql)).map((row) =>
    typeof row === "string" ? JSON.parse(row) : row,
  );
}

/** Each prompt, with its steps and how they ended. */
function story(rows) {
  const endings = rows.flatMap((row) => row.endings ?? []);
  const step = ({ label, tool, call, is_read_only }) => {
    const outcomes = endings.filter((ending) => ending.call === call).map(({ outcome }) => outcome);
    return `${label ?? tool}: ${is_read_only ? "read-only" : outcomes.join(", ")}`;
  };
  const under = (prompt, event) => rows.filter((row) => row.prompt === prompt && row.event === event);
  const prompts = rows.filter(({ event }) => event === "prompt");
  for (const { prompt, label } of prompts) assert.ok(under(prompt, "turn_end").length > 0, `${label} never ends`);
  return Object.fromEntries(prompts.map(({ label, prompt }) => [label, under(prompt, "before_tool").map(step)]));
}

const TOLD = {
  "Tidy up": [
    "ls: read-only",
    "edit: done",
    "edit: failed",
    "write: done",
    "rm gone.txt; exit 3: failed",
    "touch sub.txt: done",
  ],
  "Ask first": ["touch asked: refused"],
  "Run long": ["touch started; sleep 60: interrupted"],
};

for (const [agent, version, more] of [
  ["opencode", "1.19.5"],
  ["opencode", "2.2.5", { "In the background": ["sleep 3; touch late: background, done"] }],
  ["kilo", "7.7.9"],
]) {
  test(`the plugin records the prompts, steps and subagent of ${agent} ${version}`, (t) => {
    const home = new Home(t);
    home.write("demo/a.txt", "one\n");
    fs.copyFileSync(home.json("", "hook", "install", agent, "--yes").file, home.path("plugin.mjs"));
    const replay = [`${REPOSITORY}/tests/support/replay-plugin.js`, home.path("plugin.mjs")];
    execFileSync(process.execPath, [...replay, `${PAYLOADS}/plugin-${agent}-${version}.jsonl`], { env: home.env });

    const rows = records(home);
    assert.deepEqual(story(rows), { ...TOLD, ...more });
    const changes = home.json("demo", "changes").reverse();
    const stepsOf = (title) => {
      const { id } = changes.find((change) => change.title === title);
      return changes.filter(({ prompt }) => prompt === id).map(({ kind, outcome }) => `${kind} ${outcome}`);
    };
    assert.deepEqual(Object.keys(TOLD).map(stepsOf), [
      ["command done", "edit done", "edit failed", "edit done", "command failed", "command done"],
      ["command refused"],
      ["command interrupted"],
    ]);
    assert.equal(new Set(rows.map(({ session }) => session)).size, 1);
    const status = home.json("demo", "status").hooks.find((hook) => hook.agent === agent);
    assert.deepEqual([status.outdated, status.problem, typeof status.last_ran], [false, null, "string"]);
  });
}

test("every real payload of Claude Code's reaches a hook that takes it in silence", (t) => {
  const home = new Home(t);
  for (const project of ["demo", "ferry-times"]) home.write(`work/${project}/package.json`, "{}");
  const { hooks } = JSON.parse(fs.readFileSync(home.json("", "hook", "install", "claude-code", "--yes").file, "utf8"));
  const matches = (event, tool) => new RegExp(hooks[event][0].matcher ?? "").test(tool);
  for (const event of ["PreToolUse", "PostToolUse", "PostToolUseFailure"]) {
    const tools = ["Bash", "PowerShell", "NotebookEdit", "mcp__files__Read", "TaskNew", "Read", "Agent", "Task"];
    assert.deepEqual(
      tools.filter((tool) => !matches(event, tool)),
      ["Read", "Agent", "Task"],
    );
  }

  for (const name of fs.readdirSync(PAYLOADS).filter((name) => name.endsWith(".json"))) {
    const input = fs.readFileSync(`${PAYLOADS}/${name}`, "utf8").replaceAll("/home/dev", home.root);
    const { hook_event_name: event, cwd } = JSON.parse(input);
    fs.mkdirSync(cwd, { recursive: true });
    const options = { env: home.env, input, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync("sh", ["-c", hooks[event][0].hooks[0].command], options);
    assert.deepEqual([name, status, stdout, stderr], [name, 0, "", ""]);
  }
  assert.equal(home.json("", "status").hooks[0].problem, null);
  const events = new Set(records(home).map(({ event }) => event));
  assert.deepEqual([...events].sort(), ["after_tool", "before_tool", "notice", "prompt", "turn_end"]);
});

test("status says how to bring a released hook up to date, and undo in its folder takes that back", (t) => {
  const home = new Home(t);
  const program = `${PROGRAMS}/backtrail`;
  const hook = { type: "command", command: `${program} hook run claude-code`, timeout: 10 };
  const matcher = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit";
  const released = {
    "claude-code": [
      ".claude",
      "settings.json",
      JSON.stringify({ hooks: { PreToolUse: [{ matcher, hooks: [hook] }] } }),
    ],
    kilo: [".config/kilo/plugins", "backtrail.js", `// Backtrail's hook\nconst PROGRAM = "${program}";\n`],
  };
  for (const [agent, [folder, file, text]] of Object.entries(released)) {
    const status = () => home.json("", "status").hooks.find((hook) => hook.agent === agent);
    home.write(`${folder}/${file}`, text);
    assert.deepEqual([status().installed, status().outdated, status().last_ran], [true, true, null]);
    assert.match(status().problem, /out of date/);
    assert.match(home.run("", "status").out, new RegExp(`out of date.*backtrail hook install ${agent}`));

    home.json("", "hook", "install", agent, "--yes");
    assert.deepEqual([status().outdated, status().problem], [false, null]);
    home.json("", "-C", folder, "undo", "--yes");
    assert.equal(home.read(`${folder}/${file}`), text);
  }
});
