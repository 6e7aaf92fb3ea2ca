// Nothing leaves the machine.
import assert from "node:assert/strict";
import test from "node:test";

import { Home } from "../support/home.js";
import { TRACING, trace } from "../support/strace.js";

test("no command opens a socket, from the first search to a prune", TRACING, (t) => {
  const home = new Home(t);
  const id = home.backup("p", { "a.txt": "good" });
  home.write("p/a.txt", "work");
  const commands = ["roots add .", "scan", "protect", `diff ${id}`, `restore ${id} --yes`, "undo --yes", "check"];
  for (const command of [...commands, "prune --yes"]) {
    const { status, calls } = trace(home, "p", command.split(" "), { also: ["socket", "connect"] });
    assert.deepEqual([status, calls.filter(({ kind }) => !kind), calls.length > 0], [0, [], true], command);
  }
});
