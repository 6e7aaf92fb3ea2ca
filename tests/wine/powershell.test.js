// The hooks that backtrail.exe installs, run unchanged by a real PowerShell.
//
// That PowerShell is Linux's. Its profile makes a drive C:, on which backtrail.exe is a script that has Wine run the real one.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { AGENTS, claudeCall, lineOf } from "../support/agents.js";
import { Windows, WINE } from "./wine.js";

const CLAUDE_CODE = { events: AGENTS.qwen.events, shell: claudeCall, isSilent: AGENTS.qwen.isSilent };

function writeScript(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode: 0o755 });
}

test("in PowerShell", async (t) => {
  const home = new Windows(t);
  home.copyProgram();
  const standIn = home.outside("c", path.relative(home.drive, home.path("bin/backtrail.exe")));
  writeScript(standIn, `#!/bin/sh\nexec ${WINE} "$PROGRAM" "$@"\n`);
  // Wine's findstr does nothing.
  writeScript(home.outside("bin/findstr"), '#!/bin/sh\nexec grep "$@"\n');
  writeScript(home.outside("bin/cmd"), `#!/bin/sh\nexec ${WINE} cmd "$@"\n`);
  writeScript(
    home.outside("pwsh/.config/powershell/profile.ps1"),
    `$null = New-PSDrive C FileSystem '${home.outside("c")}' -Scope Global\n`,
  );
  const env = {
    ...home.env,
    HOME: home.outside("pwsh"),
    PATH: `${home.outside("bin")}:${home.env.PATH}`,
    PROGRAM: home.program,
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
  };
  const pwsh = (words, call) =>
    spawnSync("pwsh", ["-NonInteractive", ...words], {
      cwd: home.path(),
      env,
      input: JSON.stringify(call),
      encoding: "utf8",
      timeout: 120_000,
    });
  const hookOf = (agent, event) =>
    agent === "cline"
      ? ["-File", home.path(`Documents/Cline/Hooks/${event}.ps1`)]
      : ["-Command", lineOf(home, agent, event).command];
  const agents = Object.entries({ "claude-code": CLAUDE_CODE, ...AGENTS });

  for (const [agent, { events, shell, isSilent }] of agents) {
    await t.test(`the hook for ${agent} saves a file before it is deleted`, () => {
      home.json("", "hook", "install", agent, "--yes");
      const [project, text] = [`${agent}'s café`, `only ${agent} has this\r\n`];
      home.write(`${project}/package.json`, "{}");
      home.write(`${project}/naïve.txt`, text);
      const fire = (event) => {
        const done = pwsh(hookOf(agent, event), shell(event, home.spell(project), "del naïve.txt", agent));
        assert.ok(isSilent(done), `${done.error ?? done.status}: ${done.stdout}${done.stderr}`);
      };
      fire(events[1]);
      fs.rmSync(home.path(project, "naïve.txt"));
      fire(events[2]);
      home.json(project, "revert", "--last", "--yes");
      assert.equal(home.read(`${project}/naïve.txt`), text);
    });
  }

  const call = claudeCall("PreToolUse", home.spell(), "dir", "call-2");

  await t.test("Claude Code and Qwen Code are told to use PowerShell, even where there is a Git Bash", () => {
    for (const file of [".claude/settings.json", AGENTS.qwen.file]) {
      const groups = Object.values(JSON.parse(home.read(file)).hooks).flat();
      assert.deepEqual([...new Set(groups.flatMap(({ hooks }) => hooks.map(({ shell }) => shell)))], ["powershell"]);
    }
  });

  await t.test("the first release's hook does not run there, shows as out of date, and is replaced", () => {
    const command = `"${home.program.replaceAll("\\", "/")}" hook run claude-code`;
    assert.match(pwsh(["-Command", command], call).stderr, /ParserError/);
    const current = lineOf(home, "claude-code", "PreToolUse");
    const hooks = { PreToolUse: [{ hooks: [{ type: "command", command, timeout: 10 }] }] };
    home.write(".claude/settings.json", JSON.stringify({ hooks }));
    assert.equal(home.json("", "status").hooks.find(({ agent }) => agent === "claude-code").outdated, true);
    home.json("", "hook", "install", "claude-code", "--yes");
    assert.deepEqual(JSON.parse(home.read(".claude/settings.json")).hooks.PreToolUse, [{ hooks: [current] }]);
  });

  await t.test("a hook whose program is gone does not end with 2, which would block the agent", () => {
    fs.rmSync(standIn);
    const { status, stdout, stderr } = pwsh(hookOf("claude-code", "PreToolUse"), call);
    assert.deepEqual([status, stdout, stderr], [0, "", ""]);
    assert.equal(pwsh(hookOf("cursor", "preToolUse"), call).status, 1);
  });
});
