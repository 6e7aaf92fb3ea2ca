// SIGKILL at a seeded system call. Between two calls that change the disk, every instant leaves the same files.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Chance, Tally, during, seeds, sized } from "../support/chance.js";
import { revertingGit } from "../support/git-scene.js";
import { Home } from "../support/home.js";
import { SCENES, hookBeforeAnEdit, hookWithNoVault, largeCheckpoint, remember } from "../support/scenes.js";
import { TRACING, kill, stretches, trace } from "../support/strace.js";

const KILLS_EACH = sized(3, 46);
const KILLED = {
  ...SCENES,
  "a hook": hookBeforeAnEdit,
  "a hook with no vault": hookWithNoVault,
  "a large checkpoint": largeCheckpoint,
  "reverting refs": revertingGit,
};

for (const [name, setUp] of Object.entries(KILLED)) {
  test(`wherever ${name} is killed, nothing is lost`, TRACING, (t) => {
    const home = new Home(t);
    const { args, input, verify } = setUp(home);
    const reset = remember(home, new Home(t));
    reset();
    // By stretch, or most would fall among the pages of a commit.
    const moments = stretches(
      trace(home, "p", args, { input }).calls.filter(({ paths }) => !paths[0].endsWith("-shm")),
    );

    const tally = new Tally();
    let kills = 0;
    for (const seed of seeds(KILLS_EACH * 10)) {
      const chance = new Chance(seed);
      const call = chance.pick(chance.pick(moments));
      reset();
      during(`seed ${seed}: killed at ${call.name} number ${call.nth} (${call.paths})`, () => {
        const result = trace(home, "p", args, { inject: kill(call), input });
        const ending = verify(result, { finish: chance.below(2) === 0, couldTidy: false });
        // A run need not make as many calls as the one that was traced.
        tally.add(result.status === "SIGKILL" ? ending : "not reached");
        if (result.status === "SIGKILL") kills++;
      });
      if (kills === KILLS_EACH) break;
    }
    t.diagnostic(`${name}: ${tally}`);
    assert.equal(kills, KILLS_EACH);
  });
}

test("a folder that is being made again has its mode, wherever the undo is killed", TRACING, (t) => {
  const home = new Home(t);
  home.write("p/package.json", "{}");
  const { id } = home.json("p", "checkpoint");
  home.write("p/shared/file", "work");
  // No usual umask lets a new folder have this mode.
  fs.chmodSync(home.path("p/shared"), 0o1777);
  home.json("p", "restore", id, "--purge", "--yes");
  const reset = remember(home, new Home(t));
  reset();
  const args = ["undo", "--yes"];
  const isOnFolder = ({ kind, paths }) => ["make", "rename"].includes(kind) && paths[0].startsWith(home.path("p/"));
  const calls = trace(home, "p", args).calls.filter(isOnFolder);
  assert.ok(calls.some(({ name }) => name === "fchmod"));
  for (const call of calls) {
    reset();
    assert.equal(trace(home, "p", args, { inject: kill(call) }).status, "SIGKILL");
    home.json("p", "recover", "--finish", "--yes");
    assert.deepEqual(
      [fs.readdirSync(home.path("p")), fs.statSync(home.path("p/shared")).mode & 0o7777, home.read("p/shared/file")],
      [["package.json", "shared"], 0o1777, "work"],
      `killed at ${call.name} number ${call.nth}`,
    );
  }
});
