// A hook that is installed and does not run says so, and one that runs keeps doing so.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { AGENTS, claudeCall, fire, install, lineOf, ownCopy } from "../support/agents.js";
import { Home } from "../support/home.js";

const trouble = (home, agent, folder = "") =>
  home.json(folder, "status").hooks.find((hook) => hook.agent === agent).trouble;
const merge = (home, file, more) => home.write(file, JSON.stringify({ ...JSON.parse(home.read(file)), ...more }));
const ago = (minutes) => new Date(Date.now() - minutes * 60_000);

test("a setting that turns hooks off is named, in the person's settings or the project's", (t) => {
  const off = { disableAllHooks: true };
  const cases = [
    ["claude-code", ".claude/settings.json", off],
    ["claude-code", "p/.claude/settings.local.json", off],
    ["qwen", ".qwen/settings.json", off],
    ["copilot", ".copilot/settings.json", off],
    ["gemini", "p/.gemini/settings.json", { hooksConfig: { enabled: false } }],
  ];
  for (const [agent, file, setting] of cases) {
    const home = new Home(t);
    home.write("p/package.json", "{}");
    home.write(file, "{}");
    install(home, agent);
    assert.equal(trouble(home, agent, "p"), null);
    merge(home, file, setting);
    assert.equal(trouble(home, agent, "p"), "disabled");
    assert.ok(home.run("p", "hook", "install", agent).err.includes(home.path(file)), file);
  }
});

test("Claude Code's settings with a comment do not load, unless the hook is seen to run", (t) => {
  const home = new Home(t);
  home.write("p/a.txt", "one");
  install(home, "claude-code");
  const plain = home.read(".claude/settings.json");
  home.write(".claude/settings.json", `// mine\n${plain}`);
  assert.equal(trouble(home, "claude-code"), "unreadable");
  home.write(".claude/settings.json", plain);
  fire(home, "claude-code", "PreToolUse", claudeCall("PreToolUse", home.path("p"), "make", "1"));
  home.write(".claude/settings.json", `// mine\n${plain}`);
  fs.utimesSync(home.path(".claude/settings.json"), ago(1), ago(1));
  assert.equal(trouble(home, "claude-code"), null);
});

test("Gemini CLI runs no hook in a folder that is not trusted, or that is switched off by name", (t) => {
  const home = new Home(t);
  for (const project of ["w/p", "w/q"]) home.write(`${project}/package.json`, "{}");
  install(home, "gemini");
  home.write(
    ".gemini/trustedFolders.json",
    JSON.stringify({ [home.path("w")]: "DO_NOT_TRUST", [home.path("w/q")]: "TRUST_FOLDER" }),
  );
  assert.deepEqual([trouble(home, "gemini", "w/p"), trouble(home, "gemini", "w/q")], ["untrusted", null]);
  merge(home, AGENTS.gemini.file, { hooksConfig: { disabled: [lineOf(home, "gemini", "BeforeTool").command] } });
  assert.equal(trouble(home, "gemini", "w/q"), "disabled");
});

test("Codex's hook counts only once Codex has recorded the person's trust in that very hook", (t) => {
  const home = new Home(t);
  // The line, and the hash that Codex 0.177.3 wrote for it.
  const command = "backtrail hook run codex";
  const hash = "sha256:a65737ea9c3d1d44c27390dc02d41c9babaefbb41b3b23b1b2c8b3e2838ee907";
  const settings = (timeout) =>
    JSON.stringify({ hooks: { PreToolUse: [{ hooks: [] }, { hooks: [{ type: "command", command, timeout }] }] } });
  const state = (position, more = "") =>
    `[hooks.state."${home.path(".codex/hooks.json")}:pre_tool_use:${position}"]\ntrusted_hash = "${hash}"\n${more}`;
  const cases = [
    [300, "", "untrusted"],
    [300, state("0:0"), "untrusted"],
    [301, state("1:0"), "untrusted"],
    [300, state("1:0", "enabled = false"), "disabled"],
    [300, state("1:0", "[features]\nhooks = false"), "disabled"],
    [300, state("1:0"), "outdated"],
  ];
  for (const [timeout, config, expected] of cases) {
    home.write(".codex/hooks.json", settings(timeout));
    home.write(".codex/config.toml", config);
    assert.equal(trouble(home, "codex"), expected, config);
  }
});

const lines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
/** By agent: a transcript's path, and its text for a command that was asked for at `timestamp`, and ran or did not. */
const TRANSCRIPTS = {
  "claude-code": [
    ".claude/projects/p/s.jsonl",
    (timestamp, ran) =>
      lines(
        { timestamp, message: { content: [{ type: "tool_use", id: "1", name: "Bash" }] } },
        { message: { content: [{ type: "tool_result", tool_use_id: "1", is_error: !ran }] } },
      ),
  ],
  gemini: [
    ".gemini/tmp/p/chats/s.jsonl",
    (timestamp, ran) =>
      lines({ timestamp, toolCalls: [{ id: "1", name: "run_shell_command", status: ran ? "success" : "cancelled" }] }),
  ],
  qwen: [
    ".qwen/projects/p/chats/s.jsonl",
    (timestamp, ran) =>
      lines(
        { timestamp, message: { parts: [{ functionCall: { id: "1", name: "run_shell_command" } }] } },
        { toolCallResult: { callId: "1", status: ran ? "success" : "error" } },
      ),
  ],
  copilot: [
    ".copilot/session-state/s/events.jsonl",
    (timestamp, success) =>
      lines(
        { timestamp, data: { toolRequests: [{ toolCallId: "1", name: "bash" }] } },
        { type: "tool.execution_complete", data: { toolCallId: "1", success } },
      ),
  ],
  cline: [
    ".cline/data/sessions/s/s.messages.json",
    (timestamp, ran) => {
      const result = { content: [{ type: "tool_result", tool_use_id: "1", name: "run_commands", is_error: !ran }] };
      return JSON.stringify({
        messages: [
          { ts: Date.parse(timestamp), content: [{ type: "tool_use", id: "1", name: "run_commands" }] },
          result,
        ],
      });
    },
  ],
};

for (const [agent, [file, transcript]] of Object.entries(TRANSCRIPTS)) {
  test(`${agent}: a call in the transcript that the hook did not see is a problem until the hook runs`, (t) => {
    const home = new Home(t);
    home.write("p/a.txt", "one");
    install(home, agent);
    fs.utimesSync(home.path(AGENTS[agent]?.file ?? ".claude/settings.json"), ago(10), ago(10));
    const after = (minutes, ran) => {
      home.write(file, transcript(ago(minutes).toISOString(), ran));
      return trouble(home, agent);
    };
    assert.deepEqual([after(20, true), after(5, false), after(5, true)], [null, null, "missed"]);
    const event = AGENTS[agent]?.events[1] ?? "PreToolUse";
    fire(home, agent, event, (AGENTS[agent]?.shell ?? claudeCall)(event, home.path("p"), "ls", "1"));
    assert.equal(trouble(home, agent), null);
  });
}

test("a CLAUDE_CONFIG_DIR that is added as a store gets the hook too", (t) => {
  const home = new Home(t);
  install(home, "claude-code");
  home.write("work-claude/.claude.json", "{}");
  home.write("work-claude/file-history/s/0123456789abcdef@v1", "a backup");
  home.write("work-claude/projects/p/s.jsonl", "");
  home.json("", "stores", "add", "work-claude");
  assert.equal(trouble(home, "claude-code"), "outdated");
  install(home, "claude-code");
  assert.equal(home.read("work-claude/settings.json"), home.read(".claude/settings.json"));
  assert.equal(trouble(home, "claude-code"), null);
});

test("a hook survives an upgrade that moves a link, however the program was started", (t) => {
  for (const isByLink of [true, false]) {
    const home = new Home(t);
    const program = ownCopy(home, "cellar/1.0/backtrail");
    home.write("p/a.txt", "precious");
    fs.mkdirSync(home.path("bin"));
    fs.symlinkSync(program, home.path("bin/backtrail"));
    if (!isByLink) home.env.PATH = `${home.path("bin")}:${home.env.PATH}`;
    install(home, "claude-code", isByLink ? home.path("bin/backtrail") : program);

    fs.renameSync(home.path("cellar/1.0"), home.path("cellar/1.1"));
    fs.rmSync(home.path("bin/backtrail"));
    fs.symlinkSync(home.path("cellar/1.1/backtrail"), home.path("bin/backtrail"));
    fire(home, "claude-code", "PreToolUse", claudeCall("PreToolUse", home.path("p"), "rm a.txt", "1"));
    assert.equal(home.run("p", "cat", "latest", "a.txt").out, "precious");
  }
});

test("an agent in a Snap or a Flatpak, or with other XDG folders, saves into the one vault", (t) => {
  for (const place of ["snap/code/190", ".var/app/com.visualstudio.code", "elsewhere"]) {
    const home = new Home(t);
    home.write("p/a.txt", "precious");
    install(home, "claude-code");
    const env = Object.fromEntries(
      ["DATA", "CONFIG", "CACHE"].map((kind) => [`XDG_${kind}_HOME`, home.path(place, kind)]),
    );
    fire(home, "claude-code", "PreToolUse", claudeCall("PreToolUse", home.path("p"), "rm a.txt", "1"), env);
    assert.equal(home.run("p", "cat", "latest", "a.txt").out, "precious");
    assert.equal(home.exists(`${place}/DATA`), false);

    // The editor's own terminal sees that vault too. Where the person has moved it, the hook is out of date.
    Object.assign(home.env, env);
    assert.equal(trouble(home, "claude-code"), place === "elsewhere" ? "outdated" : null);
  }
});
