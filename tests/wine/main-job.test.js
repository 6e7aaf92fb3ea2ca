// The command line's main job, done by the real backtrail.exe.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { AGENTS, lineOf } from "../support/agents.js";
import { REPOSITORY } from "../support/home.js";
import { Transcript } from "../support/transcript.js";
import { until } from "../support/until.js";
import { Windows } from "./wine.js";

// As Wine spells the folder.
const STARTUP = "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/StartUp/backtrail-record.cmd";

test("backtrail.exe", async (t) => {
  const home = new Windows(t);
  home.copyProgram();

  await t.test("rescues a folder from a Claude Code transcript, with nothing installed before", () => {
    home.write("café/README.md", "# Café\r\n");
    home.write("café/src/read.js", "export const read = 1;\n");
    const agent = new Transcript(home, "café").prompt("Add the cart");
    agent.write("src/made.js", "export const made = 1;\r\n").write("src/deep/edited.js", "export const edited = 1;\n");
    agent.edit("src/deep/edited.js", "= 1", "= 2").read("src/read.js");
    const before = home.fingerprint("café");
    agent.prompt("Clean up").call("PowerShell", { command: "Remove-Item -Recurse -Force .\\src" }, () => {
      assert.equal(home.cmd("rd /s /q src", { cwd: "café" }).status, 0);
      return { stdout: "", stderr: "", interrupted: false };
    });
    const respell = (_, value) =>
      value?.startsWith?.(home.path()) ? home.spell(value.slice(home.path().length)) : value;
    const rows = home.read(agent.file).trim().split("\n");
    fs.rmSync(home.path(".claude"), { recursive: true });
    home.write(
      `.claude/projects/${home.spell("café").replace(/\W/g, "-")}/${agent.id}.jsonl`,
      rows.map((row) => `${JSON.stringify(JSON.parse(row), respell)}\n`).join(""),
    );
    assert.equal(home.exists("café/src"), false);

    home.json("café", "rescue", "--yes");
    assert.deepEqual(home.fingerprint("café"), before);
  });

  await t.test("sets up the agents that it finds, and starts a recorder that does not hold its output open", () => {
    home.write(".codex/config.toml", "");
    const reader = home.path("read-to-end.exe");
    execFileSync("x86_64-w64-mingw32-gcc", ["-o", reader, path.join(import.meta.dirname, "read-to-end.c")]);
    const { out } = home.wine(["read-to-end.exe", "bin\\backtrail.exe setup --yes --json"]);
    const { hooks, failures } = JSON.parse(out);
    assert.deepEqual([hooks.map(({ agent }) => agent), failures], [["claude-code", "codex"], []]);
    assert.ok(home.read(STARTUP).includes(`"${home.program}" "record"`));
    assert.equal(home.json("café", "status").recording, true);
  });

  await t.test("reverts a deletion that the installed hook saw, when cmd runs it", () => {
    home.write("my shop/package.json", "{}\r\n");
    home.write("my shop/src/größe.txt", "one\r\ntwo\r\n");
    home.write("my shop/src/img/logo.bin", Buffer.from(Array.from({ length: 70_000 }, (_, place) => place % 251)));
    const before = home.fingerprint("my shop");
    const command = "rd /s /q src";
    const fire = (event) => {
      const input = JSON.stringify(AGENTS.codex.shell(event, home.spell("my shop"), command, "call-1"));
      const { status, out, err } = home.cmd(lineOf(home, "codex", event).command, { cwd: "my shop", input });
      assert.deepEqual([status, out, err], [0, "", ""]);
    };
    fire("UserPromptSubmit");
    fire("PreToolUse");
    home.cmd(command, { cwd: "my shop" });
    fire("PostToolUse");
    assert.equal(home.exists("my shop/src"), false);
    const step = home.json("my shop", "changes").find(({ title }) => title === command);
    assert.deepEqual([step.agent, step.files.map(({ change }) => change)], ["codex", ["deleted", "deleted"]]);

    home.json("my shop", "revert", "--last", "--yes");
    assert.deepEqual(home.fingerprint("my shop"), before);
  });

  await t.test("records an edit by hand", async () => {
    home.write("café/mine.txt", "by hand\r\n");
    await until("the recorder", () => home.run("café", "cat", "latest", "mine.txt").out === "by hand\r\n");
  });

  await t.test("takes it all out again", () => {
    assert.deepEqual(home.json("", "setup", "--remove", "--yes").failures, []);
    const { service, hooks } = home.json("café", "status");
    assert.deepEqual([service, hooks.filter(({ installed }) => installed), home.exists(STARTUP)], [null, [], false]);
  });
});

test("the first release's vault moves out of the program's folder, whole", (t) => {
  const home = new Windows(t);
  home.copyProgram();
  execFileSync("tar", ["-xzf", `${REPOSITORY}/tests/fixtures/releases/format-3.tar.gz`, "-C", home.path()]);
  const [old, moved] = ["AppData/Local/backtrail", ".backtrail/data/vault.db"];
  fs.renameSync(home.path(".local/share/backtrail"), home.path(old));
  const blobs = Number(home.query(`${old}/vault.db`, "SELECT count(*) FROM blobs"));
  const checked = home.json("", "check");
  assert.deepEqual([checked.problems, checked.blobs], [[], blobs]);
  assert.deepEqual([home.exists(moved), fs.statSync(home.path(old, "vault.db")).isFile()], [true, false]);

  // A hook that was installed while the vault could not move still names its old folder.
  home.write("shop/a.txt", "saved");
  const input = JSON.stringify(AGENTS.codex.shell("PreToolUse", home.spell("shop"), "del a.txt", "call"));
  home.wine([home.program, "hook", "run", "codex", "--vault", `~/${old}`], { input });
  assert.equal(home.run("shop", "cat", "latest", "a.txt").out, "saved");
});
