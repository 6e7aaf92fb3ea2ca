// Our own vault and index, damaged.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Chance, during, seeds, sized } from "../support/chance.js";
import { Home } from "../support/home.js";
import { remember } from "../support/scenes.js";

const FILES = [".local/share/backtrail/vault.db", ".cache/backtrail/index-6.db"];

/** Most of a small database is empty space, so only bytes that are in use are hit. */
function scratch(file, chance) {
  const bytes = fs.readFileSync(file);
  const used = [...bytes.keys()].filter((place) => bytes[place] !== 0);
  for (let hits = 1 + chance.below(6); hits > 0; hits--) bytes[chance.pick(used)] = chance.below(256);
  fs.writeFileSync(file, bytes);
}

test("a damaged vault or index causes no panic, and a restore from it writes only bytes that were saved", (t) => {
  const home = new Home(t);
  const write = (seed) =>
    ["a", "b", "c/d"].forEach((name, index) => home.write(`p/${name}`, new Chance(seed + index).bytes(2000)));
  home.write("p/package.json", "{}");
  write(10);
  const [{ id }, good] = [home.json("p", "checkpoint"), home.fingerprint("p")];
  write(20);
  const work = home.fingerprint("p");
  const contentsOf = (tree) => Object.values(tree).map((state) => state.split(" ")[1]);
  const [known, reset, statuses] = [[good, work].flatMap(contentsOf), remember(home, new Home(t)), {}];

  for (const seed of seeds(sized(16, 400))) {
    reset();
    scratch(home.path(FILES[seed % 2]), new Chance(seed));
    during(`seed ${seed}`, () => {
      const run = (...args) => {
        const { status, err } = home.run("p", ...args);
        assert.ok([0, 1, 3].includes(status) && !err.includes("panicked"), `${args[0]} exited ${status}: ${err}`);
        return status;
      };
      run("check");
      const status = run("restore", id, "--yes");
      statuses[status] = (statuses[status] ?? 0) + 1;
      const restored = home.fingerprint("p");
      assert.deepEqual(
        contentsOf(restored).filter((content) => !known.includes(content)),
        [],
      );
      run("undo", "--yes");
      assert.deepEqual(home.fingerprint("p"), work);
    });
  }
  t.diagnostic(`restores by exit code: ${JSON.stringify(statuses)}`);
  assert.ok(statuses[0] > 0 && Object.keys(statuses).length > 1);
});

test("a vault that takes a restore's log but cannot give it back stops the restore", (t) => {
  for (const [damage, cause] of [
    ["ALTER TABLE steps RENAME after_kind TO after_kinx", /no such column: after_kind\. Run `backtrail repair`/],
    ["CREATE TRIGGER lose AFTER INSERT ON steps BEGIN DELETE FROM steps; END", /does not read back/],
  ]) {
    const home = new Home(t);
    home.write("p/package.json", "{}");
    const { id } = home.json("p", "checkpoint");
    home.write("p/package.json", "work");
    home.sql(FILES[0], damage);
    const { status, err } = home.run("p", "restore", id, "--yes");
    assert.deepEqual([status, home.read("p/package.json")], [1, "work"]);
    assert.match(err, cause);
  }
});
