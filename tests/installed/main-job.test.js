// The main job, done by the `backtrail` on the PATH. The workflow runs this on each system, once its package is installed.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { claudeCall, lineOf } from "../support/agents.js";
import { Home } from "../support/home.js";

test("setup installs a hook, and a deletion that it saw is reverted", (t) => {
  const home = new Home(t);
  home.program = "backtrail";
  if (process.platform === "win32") {
    assert.ok(
      process.env.GITHUB_ACTIONS,
      "Windows has no scratch home, so this is only for a machine that is thrown away.",
    );
    home.env = { ...process.env, CLAUDE_CONFIG_DIR: home.path(".claude") };
  }
  home.write(".claude/settings.json", "{}\n");
  home.write("café shop/package.json", "{}\n");
  home.write("café shop/src/notes.txt", "one\r\ntwo\n");
  const before = home.fingerprint("café shop");
  home.cleanups.push(() => home.json("", "setup", "--remove", "--yes"));
  assert.deepEqual(home.json("", "setup", "--yes").failures, []);

  const fire = (event) => {
    const { command, shell } = lineOf(home, "claude-code", event);
    const [program, ...flags] = shell === "powershell" ? [shell, "-NoProfile", "-Command"] : ["sh", "-c"];
    const input = JSON.stringify(claudeCall(event, home.path("café shop"), "rm -rf src", "call-1"));
    const { status, stdout, stderr } = spawnSync(program, [...flags, command], {
      env: home.env,
      input,
      encoding: "utf8",
    });
    assert.deepEqual([status, stdout, stderr], [0, "", ""]);
  };
  fire("PreToolUse");
  fs.rmSync(home.path("café shop/src"), { recursive: true });
  fire("PostToolUse");
  home.json("café shop", "revert", "--last", "--yes");
  assert.deepEqual(home.fingerprint("café shop"), before);
});
