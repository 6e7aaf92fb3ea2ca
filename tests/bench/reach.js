// What it costs a hook to save git's history, ignored data, and a large file that a command names.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";

import { VAULT } from "./commands.js";
import { race, settle, shell } from "./measure.js";
import { hooksAroundCommands } from "./steps.js";
import { line, project, random } from "./workloads.js";

function history(commits) {
  const next = random(6);
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = (number) =>
    `commit refs/heads/main\ncommitter A <a@example.com> ${1e9 + number} +0000\n${data(`Commit ${number}`)}` +
    `M 644 inline notes/${number % 200}.md\n${data(Array.from({ length: 20 }, () => line(next)).join(""))}`;
  return Array.from({ length: commits }, (_, number) => commit(number)).join("");
}

function inRepository(home) {
  project(home, "app", 10_000);
  home.write("history", history(10_000));
  home.write("app/.gitignore", "data/\n");
  shell(
    home,
    "app",
    `git init -qb main; git fast-import --quiet < ../history; git add -A
    git -c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm Files; git gc -q
    mkdir data; for part in $(seq 100); do head -c 5M /dev/urandom > data/$part; done`,
  );
  const rows = hooksAroundCommands(home).slice(1);
  assert.equal(home.json("app", "status").budget.used, 500 << 20);
  return rows.map(([name, ...rest]) => [`${name}, with 10,000 commits and 500 MB ignored`, ...rest]);
}

/** Only the hook before the command is timed, as that is what holds it up. */
function namedFile(home, command) {
  home.write("small/package.json", "{}");
  const hook = "backtrail hook run claude-code < ../call.json";
  return race(home, "small", 3, ["cp ../large ../copy; sync ../copy", hook], () => {
    // This waits for whatever the last hook left to do.
    home.run("small", "checkpoint");
    for (const left of ["copy", VAULT]) fs.rmSync(home.path(left), { recursive: true, force: true });
    home.json("small", "checkpoint");
    const call = { cwd: home.path("small"), tool_name: "Bash", tool_input: { command }, tool_use_id: randomUUID() };
    home.write("call.json", JSON.stringify({ ...call, session_id: "s", hook_event_name: "PreToolUse" }));
    settle();
  });
}

export function reach(home) {
  const rows = inRepository(home);
  shell(home, "", "head -c 1G /dev/urandom > large");
  for (const [name, command] of [
    ["overwrites", "truncate -s 0 ~/large"],
    ["removes", "rm ~/large"],
  ]) {
    rows.push([`The hook before a command that ${name} a 1 GiB file`, ...namedFile(home, command), 2]);
    home.json("small", "checkpoint");
    assert.equal(home.json("small", "log", "../large")[0].size, 2 ** 30);
  }
  return rows;
}
