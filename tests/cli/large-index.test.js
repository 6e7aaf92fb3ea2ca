// What a command costs must not grow with the history. Bytes read show that where a clock would not.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home, PROGRAMS } from "../support/home.js";

/** The kernel adds a finished child's reading to its parent's. */
function bytesRead(home, ...args) {
  const script = '"$@" >/dev/null 2>&1 && cat /proc/$$/io';
  const options = { cwd: home.path("p"), env: home.env, encoding: "utf8" };
  const counts = execFileSync("sh", ["-c", script, "sh", `${PROGRAMS}/backtrail`, ...args], options);
  return Number(/^rchar: (\d+)/.exec(counts)[1]);
}

const COUNTED = { skip: !fs.existsSync("/proc/self/io") && "this system does not count what a process reads" };

test("listing, logging and comparing read no more of an index that is six times as large", COUNTED, (t) => {
  const home = new Home(t);
  home.backup("p", { "a.txt": "old" });
  home.write("p/a.txt", "new");
  home.json("", "roots", "add", ".");
  const costsAfterAdding = (project, snapshots) => {
    for (let number = 0; number < snapshots; number++)
      home.backup(project, { "b.txt": "" }, { time: Date.now() - 3_600_000 - number * 1000 });
    // A store that has just changed is read again each time.
    for (const store of ["p", project]) fs.utimesSync(home.path(store, ".backups"), 1, 1);
    home.json("", "scan");
    // The changes of new snapshots are derived once, by the first command that needs them.
    home.json("", "changes");
    const commands = [
      ["list", "--all"],
      ["log", "a.txt"],
      ["diff", "latest"],
    ];
    return commands.map((args) => bytesRead(home, ...args));
  };
  const [small, large] = [costsAfterAdding("q", 600), costsAfterAdding("r", 3000)];
  assert.ok(
    large.every((bytes, command) => bytes < small[command] * 1.5),
    `${small} bytes became ${large}`,
  );
});
