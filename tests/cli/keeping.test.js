import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Home } from "../support/home.js";

const DAY = 86_400_000;

/** a.txt as it was 100, 60, 40, 3 and 2 days ago. Returns the snapshots' names in that order. */
function ageing(home) {
  home.write("p/a.txt", "now");
  return [100, 60, 40, 3, 2].map((days) =>
    home.backup("p", { "a.txt": `${days} days old` }, { time: Date.now() - days * DAY }),
  );
}

const folders = (home) => fs.readdirSync(home.path("p/.backups"));

test("prune leaves other tools' stores unless they are named, asks first, and removes exactly its plan", (t) => {
  const home = new Home(t);
  const names = ageing(home);
  const before = home.fingerprint("p");
  const prune = ["prune", "--store", "dot-backups"];

  assert.deepEqual(home.json("p", "prune", "--yes").removed, []);
  assert.equal(JSON.parse(home.run("p", ...prune, "--json").out).error.code, "not_confirmed");
  const plan = home.json("p", ...prune, "--dry-run");
  assert.equal(
    JSON.parse(home.run("p", ...prune, "--days", "50", "--plan", plan.plan, "--json").out).error.code,
    "changed",
  );
  assert.deepEqual(home.fingerprint("p"), before);

  const report = home.json("p", ...prune, "--plan", plan.plan);
  assert.deepEqual(
    [plan.days, plan.snapshots, report.removed, report.bytes],
    [30, 3, plan.stores[0].remove, plan.bytes],
  );
  assert.deepEqual(folders(home), names.slice(3));
});

test("a limit that is not given removes nothing", (t) => {
  const home = new Home(t);
  const names = ageing(home);
  home.json("p", "prune", "--store", "dot-backups", "--keep", "4", "--yes");
  assert.deepEqual(folders(home), names.slice(1));
});

test("a pin is spared with its reason, outlives its store, and can be unpinned", (t) => {
  const home = new Home(t);
  const [oldest] = ageing(home);
  const { id } = home.json("p", "pin", oldest);
  assert.match(
    home.run("p", "prune", "--store", "dot-backups", "--dry-run").out,
    new RegExp(`spare +${id}.*it is pinned`),
  );

  fs.rmSync(home.path("p/.backups"), { recursive: true });
  assert.deepEqual(
    home.json("p", "list", "--pinned").map((snapshot) => [snapshot.id, snapshot.store]),
    [[id, "dot-backups"]],
  );
  home.json("p", "restore", id, "--yes");
  assert.equal(home.read("p/a.txt"), "100 days old");
  assert.equal(home.json("p", "unpin", id).pinned, false);
  assert.equal(home.run("p", "cat", id, "a.txt").out, "100 days old");
});

test("retention is 30 days at first, warns of the plugin, and writes to the plugin only when told to twice", (t) => {
  const home = new Home(t);
  ageing(home);
  const file = ".config/opencode/auto-backup.json";
  home.write(file, '{"retentionDays": 14, "debounceMs": 5}');
  assert.equal(home.json("p", "retention").days, 30);
  assert.match(home.run("p", "retention", "50").err, /deletes its snapshots sooner/);
  assert.equal(JSON.parse(home.read(".config/backtrail/settings.json")).retentionDays, 50);
  assert.equal(home.run("p", "retention", "-1").status, 2);

  const refused = home.run("p", "retention", "--plugin");
  assert.match(refused.err, /In every project .* 2 known snapshots/);
  assert.deepEqual([refused.status, JSON.parse(home.read(file)).retentionDays], [1, 14]);
  assert.equal(home.json("p", "retention", "--plugin", "--yes").tools[0].sooner, false);
  assert.deepEqual(JSON.parse(home.read(file)), { retentionDays: 50, debounceMs: 5 });
});

test("deleted lists what is gone, with a snapshot that brings it back", (t) => {
  const home = new Home(t);
  home.unpackSamples();
  const gone = home.json("work/ledger", "deleted", "old");
  assert.deepEqual(
    gone.map(({ path }) => path),
    [home.path("work/ledger/old/importer.py")],
  );
  home.json("work/ledger", "restore", gone[0].snapshot, gone[0].path, "--yes");
  assert.deepEqual(home.json("work/ledger", "deleted", "old"), []);
  assert.ok(home.json("", "deleted", "work").some(({ path }) => path.endsWith("shop/src/coupons.js")));
});

test("open says why when there can be no window", (t) => {
  const { status, err } = new Home(t).run("", "open", "a.txt");
  assert.equal(status, 1);
  assert.match(err, /there is no display/);
});
