// What each reader of leftovers gets: from real agents' accidents, and from made-up stores where there is no sample.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Home, sha256 } from "../support/home.js";
import { cursorChat, linuxTrash, macTrash, unpackLeftovers, windowsTrash } from "../support/leftovers.js";

for (const set of ["claude", "codex-gemini", "copilot-cline"]) {
  test(`${set}: 95% of what can be had comes back, and no guess passes for more`, (t) => {
    const home = new Home(t);
    unpackLeftovers(home, set);
    const expected = (name) => JSON.parse(home.read(`expected/${name}.json`));
    const here = (path) => path.replace("/home/dev/", "");
    const before = home.fingerprint("work");
    const offered = new Set();
    for (const [path, digests] of Object.entries(expected("truth"))) {
      for (const { snapshot, state, fidelity } of home.json("", "log", here(path))) {
        if (state !== "present") continue;
        const digest = sha256(home.run("", "cat", snapshot, here(path)).bytes);
        assert.ok(fidelity === "approximate" || digests.includes(digest), `${path} in ${snapshot} is not ${fidelity}`);
        offered.add(`${path} ${digest}`);
      }
    }
    assert.deepEqual(home.fingerprint("work"), before);
    const rows = expected("recoverable");
    const found = rows.filter((row) =>
      [row.sha256, row.derived_sha256].some((one) => offered.has(`${row.path} ${one}`)),
    );
    t.diagnostic(`${found.length} of ${rows.length} contents`);
    assert.ok(found.length >= 0.95 * rows.length, `${found.length} of ${rows.length}`);
    if (set !== "claude") return;

    const lost = expected("lost");
    for (const project of ["apiary", "harbor", "orchard", "windmill"])
      home.json("", "rescue", `work/${project}`, "--yes");
    const after = home.fingerprint("work");
    const wanted = rows.filter((row) => lost[row.path] === row.sha256);
    const back = wanted.filter((row) => after[here(row.path)]?.endsWith(row.sha256));
    assert.ok(back.length >= 0.9 * wanted.length, `${back.length} of ${wanted.length}`);
    for (const path of Object.keys(expected("truth")).filter((path) => !lost[path] && before[here(path)]))
      assert.equal(after[here(path)], before[here(path)], path);
  });
}

for (const [system, put] of [
  ["Linux", (home, origin) => linuxTrash(home, "plan.2.txt", origin, "thrown away\n")],
  ["macOS", (home, origin) => macTrash(home, "plan 10.15.txt", origin, "thrown away\n")],
  ["Windows", (home, origin) => windowsTrash(home, origin, "thrown away\n")],
]) {
  test(`a file is copied out of the Trash of ${system}, which keeps it`, (t) => {
    const home = new Home(t);
    fs.mkdirSync(home.path("shop"));
    put(home, home.path("shop/plan é.txt"));
    const [{ fidelity, how }] = home.json("shop", "rescue", "--dry-run").origins;
    assert.deepEqual([fidelity, how], ["exact", "from the Trash"]);
    home.json("shop", "rescue", "--yes");
    assert.equal(home.read("shop/plan é.txt"), "thrown away\n");
    assert.equal(home.json("shop", "log", "plan é.txt").filter(({ store }) => store === "trash").length, 1);
  });
}

test("a record in the Trash cannot send a file up and out, or into git's own folder", (t) => {
  const home = new Home(t);
  fs.mkdirSync(home.path("shop/.git/hooks"), { recursive: true });
  linuxTrash(home, "up", `${home.path("shop")}/../outside`, "no\n");
  linuxTrash(home, "hook", home.path("shop/.git/hooks/pre-commit"), "no\n");
  linuxTrash(home, "fine", home.path("shop/fine"), "yes\n");
  assert.deepEqual(home.json("shop", "rescue", "--dry-run").write, [home.path("shop/fine")]);
});

test("Cursor's texts are offered as approximate and untested", (t) => {
  const home = new Home(t);
  fs.mkdirSync(home.path("shop"));
  cursorChat(home, home.path("shop/a.txt"), "before\n", "after\n");
  const versions = home.json("shop", "log", "a.txt").filter(({ state }) => state === "present");
  assert.deepEqual(
    versions.map(({ snapshot }) => home.run("shop", "cat", snapshot, "a.txt").out),
    ["after\n", "before\n"],
  );
  for (const { fidelity, how } of versions) assert.match(`${fidelity} ${how}`, /^approximate .* not been tested/);
});
