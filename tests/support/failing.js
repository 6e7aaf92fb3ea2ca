// Fails each call that a scene's command makes to change the disk.
import assert from "node:assert/strict";
import test from "node:test";

import { Chance, IS_SOAK, Tally, during } from "./chance.js";
import { Home } from "./home.js";
import { SCENES, remember } from "./scenes.js";
import { FAULTS, TRACING, stretches, trace } from "./strace.js";

/**
 * At full size every call fails once, and again in one of the two lasting ways. The quick size leaves out SQLite's
 * housekeeping, takes only the last page of each commit, and lets all three ways take turns.
 */
function cases(calls) {
  const ways = Object.keys(FAULTS);
  if (IS_SOAK)
    return calls.flatMap((call, index) => [
      [call, "once"],
      [call, ways[1 + (index % 2)]],
    ]);
  const isHousekeeping = ({ kind, paths: [file] }) =>
    file.endsWith("-shm") || (kind === "remove" && file.endsWith("-wal")) || /\/backtrail$/.test(file);
  return stretches(calls.filter((call) => !isHousekeeping(call))).map((stretch, index) => [
    stretch.at(-1),
    ways[index % ways.length],
  ]);
}

/** For a command with too many calls to fail each. */
function spread(calls, count) {
  const ways = Object.keys(FAULTS);
  return Array.from({ length: count }, (_, index) => [
    calls[Math.floor(((index + 0.5) * calls.length) / count)],
    ways[index % ways.length],
  ]);
}

export function testEveryFailure(name, endings, setUp = SCENES[name], most = Infinity) {
  test(`whichever write, sync or rename fails in ${name}, nothing is lost`, TRACING, (t) => {
    const home = new Home(t);
    const scene = setUp(home);
    const reset = remember(home, new Home(t));
    reset();
    const { status, calls } = trace(home, "p", scene.args, { input: scene.input });
    assert.equal(status, 0);

    const [tally, all] = [new Tally(), calls.length > most ? spread(calls, most) : cases(calls)];
    let reached = 0;
    for (const [index, [call, way]] of all.entries()) {
      reset();
      during(`${call.name} number ${call.nth} (${call.paths}) failed ${way}`, () => {
        const result = trace(home, "p", scene.args, { inject: FAULTS[way](call, calls), input: scene.input });
        assert.ok([0, 1, 3].includes(result.status), `exit ${result.status}: ${result.err}`);
        const ending = scene.verify(result, { finish: new Chance(index).below(2) === 0, couldTidy: way === "once" });
        const isReached = result.calls.some(({ injected }) => injected);
        tally.add(isReached ? ending : "not reached");
        reached += Number(isReached);
      });
    }
    t.diagnostic(`${name}: ${tally}`);
    assert.ok(reached > all.length * (IS_SOAK ? 0.9 : 0.5), `${tally}`);
    for (const ending of endings) assert.ok(tally.has(ending), `no failure left it ${ending}: ${tally}`);
  });
}
