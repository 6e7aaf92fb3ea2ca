// The app, hooks, pruning and two restores, all at once on one project. Who wins is left to chance.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { IS_SOAK, Tally, sized } from "../support/chance.js";
import { Desktop } from "../support/desktop.js";
import { Home, PROGRAMS } from "../support/home.js";
import { until } from "../support/until.js";

const FILES = Array.from({ length: 12 }, (_, index) => `src/${index}.txt`);

function launch(home, args, input) {
  return new Promise((resolve) => {
    const options = { cwd: home.path("p"), env: home.env, timeout: 120_000 };
    const ended = (error, out, err) => resolve({ status: error ? (error.code ?? error.signal) : 0, out, err });
    execFile(`${PROGRAMS}/backtrail`, args, options, ended).stdin.end(input);
  });
}

test("the app, hooks, prune and two restores at once mix nothing and lose nothing", async (t) => {
  const home = new Home(t);
  const fill = (word) => {
    for (const file of FILES) {
      // By rename, or the recorder could catch it empty, and pruning would count that as a version.
      home.write("next", `${word} ${file}`);
      fs.renameSync(home.path("next"), home.path("p", file));
    }
  };
  const words = () => [...new Set(FILES.map((file) => home.read(`p/${file}`).replace(` ${file}`, "")))];
  home.write("p/package.json", "{}");
  fs.mkdirSync(home.path("p/src"));
  const rivals = ["one", "other"].map((word) => {
    fill(word);
    return { word, id: home.json("p", "pin", home.json("p", "checkpoint").id).id };
  });
  home.json("p", "protect");
  const app = (await Desktop.start(home)).startApp();
  await until("the app to record", () => home.json("p", "status").recording, 120_000);

  const hook = (tool_name, tool_input) => {
    const call = { hook_event_name: "PreToolUse", session_id: "s", cwd: home.path("p"), tool_name, tool_input };
    return launch(home, ["hook", "run", "claude-code"], JSON.stringify(call));
  };
  const tally = new Tally();
  for (let round = 0; round < sized(5, 100); round++) {
    fill(`work${round}`);
    const [restores, hooks, prune] = await Promise.all([
      Promise.all(rivals.map(({ id }) => launch(home, ["restore", id, "--yes", "--json"]))),
      Promise.all([hook("Bash", { command: "make" }), hook("Edit", { file_path: home.path("p", FILES[0]) })]),
      // The round's work is one of each file's newest four versions, with the two rivals.
      launch(home, ["prune", "--keep", "4", "--yes", "--json"]),
    ]);
    for (const { status, out, err } of hooks) assert.deepEqual([status, out, IS_SOAK ? err : ""], [0, "", ""]);
    for (const { status, out, err } of [...restores, prune]) {
      assert.ok([0, 1, 3].includes(status), `exit ${status}: ${err}`);
      const code = JSON.parse(out).error?.code;
      // On a starved machine a wait for a lock can run out, which is safe. The soak does not allow for it.
      assert.ok(IS_SOAK ? [undefined, "changed"].includes(code) : code !== "interrupted", out);
      tally.add(code ?? "done");
    }

    const winners = rivals.filter((_, index) => restores[index].status !== 1).map(({ word }) => word);
    for (const word of words())
      assert.ok(winners.length > 0 ? winners.includes(word) : word === `work${round}`, `${word} of ${winners}`);
    // A file that changes while a plan reads it may be skipped, and the restore then says so.
    if (restores.every(({ status }) => status !== 3)) assert.equal(words().length, 1);
    assert.equal(fs.readdirSync(home.path("p/src")).length, FILES.length);
    if (winners.length > 0) {
      tally.add("rounds won");
      const file = FILES[round % FILES.length];
      const holdsWork = ({ snapshot }) => home.run("p", "cat", snapshot, file).out === `work${round} ${file}`;
      assert.ok(home.json("p", "log", file).some(holdsWork), `round ${round}'s work on ${file} is lost`);
    }
  }
  t.diagnostic(`restores and prunes: ${tally}`);
  assert.ok(tally.has("rounds won"), `${tally}`);
  assert.deepEqual([app.child.exitCode, app.child.signalCode], [null, null], "the app is still running");
  assert.deepEqual([home.json("p", "check").problems, home.json("p", "recover")], [[], []]);
});
