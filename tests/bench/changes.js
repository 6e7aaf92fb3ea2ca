// Searching the timeline of changes, in a long history beside a short one.
import assert from "node:assert/strict";

import { median, shell, withHome } from "./measure.js";
import { manyChanges } from "./workloads.js";

const ROUNDS = 21;

export function changes(large, scale) {
  return withHome((small) => {
    const homes = [small, large];
    const firsts = [5000, 50_000].map((count, side) => {
      manyChanges(homes[side], "app", count * scale);
      return shell(homes[side], "app", "backtrail changes");
    });
    // A rare term makes the search read every change. A common one fills the page at once.
    const search = (terms) => `backtrail changes ${terms}`;
    const found = large.json("app", "changes", "task", "4990", "--limit", "0").filter(({ kind }) => kind === "prompt");
    assert.ok(found.some(({ title }) => title.endsWith("task 4990")));
    const race = (command, before = () => {}) => {
      const runs = homes.map(() => []);
      for (let round = 0; round < ROUNDS; round++)
        homes.forEach((home, side) => {
          before(home, round);
          runs[side].push(shell(home, "app", command));
        });
      return runs.map((all) => ({ ms: median(all.map(({ ms }) => ms)), mib: Math.max(...all.map(({ mib }) => mib)) }));
    };
    const step = (home, round) => home.hook("app", "Bash", { command: `make ${round}` });
    return [
      ["`changes` with a rare term, among 50,000 and 5,000", ...race(search("nowhere")), 2],
      ["`changes` with a common term", ...race(search("generate")), 2],
      ["`changes` after one more step", ...race(search("make"), step)],
      ["The first `changes`, which derives them all", ...firsts],
    ];
  });
}
