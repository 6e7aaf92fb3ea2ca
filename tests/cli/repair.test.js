// A damaged vault: what the commands say of it, what the hooks do meanwhile, and `repair`.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Chance } from "../support/chance.js";
import { Home, sha256 } from "../support/home.js";
import { Session } from "../support/session.js";

const VAULT = ".local/share/backtrail/vault.db";

function zeroFirstPage(home) {
  fs.writeFileSync(home.path(VAULT), fs.readFileSync(home.path(VAULT)).fill(0, 0, 4096));
}

test("a vault that is cut short names `repair`, which names what was lost and brings back the rest", (t) => {
  const home = new Home(t);
  home.write("p/package.json", "{}");
  home.write("p/early", new Chance(1).bytes(200_000));
  const [{ id }, early] = [home.json("p", "checkpoint"), home.fingerprint("p")];
  home.write("p/late", new Chance(2).bytes(200_000));
  home.json("p", "checkpoint");
  for (const file of ["early", "late"]) fs.rmSync(home.path("p", file));
  fs.truncateSync(home.path(VAULT), fs.statSync(home.path(VAULT)).size - 8192);
  const damaged = fs.readFileSync(home.path(VAULT));
  for (const args of [["check"], ["checkpoint"], ["restore", id, "--yes"], ["list"]])
    assert.match(home.run("p", ...args).err, /backtrail repair/, args[0]);

  assert.equal(home.json("p", "repair", "--dry-run").problems.length, 1);
  assert.equal(home.run("p", "repair").status, 1);
  assert.ok(fs.readFileSync(home.path(VAULT)).equals(damaged));
  const { status, out } = home.run("p", "repair", "--yes");
  assert.equal(status, 3);
  assert.match(out, /lost {2}1 version of late\n/);
  assert.ok(fs.readFileSync(home.path(/kept as ~\/(\S+\.db)/.exec(out)[1])).equals(damaged));
  home.json("p", "restore", id, "--yes");
  assert.deepEqual(home.fingerprint("p"), early);
  assert.equal(home.json("p", "repair").kept, null);
});

test("what a hook saved while the vault was damaged is in the repaired one", (t) => {
  const home = new Home(t);
  home.write("p/package.json", "{}");
  home.write("p/a", "first");
  home.json("p", "checkpoint");
  zeroFirstPage(home);
  home.write("p/a", "second");
  home.hook("p", "Write", { file_path: home.path("p/a") });
  home.write("p/a", "third");
  assert.equal(home.run("p", "cat", "latest", "a").out, "second");
  assert.equal(home.run("p", "repair", "--yes").status, 0);
  const versions = home.json("p", "log", "a").map(({ snapshot }) => home.run("p", "cat", snapshot, "a").out);
  assert.deepEqual(versions, ["second", "first"]);
  assert.deepEqual(fs.readdirSync(home.path(".local/share/backtrail/spool")), []);
});

for (const size of [0, 1])
  test(`a vault that is cut to ${size} bytes is damaged, and what a hook saved since can be restored`, (t) => {
    const home = new Home(t);
    home.write("p/package.json", "{}");
    home.json("p", "checkpoint");
    fs.truncateSync(home.path(VAULT), size);
    assert.match(home.run("p", "check").err, /emptied or cut short.*backtrail repair/);
    home.write("p/a", "wanted");
    new Session(home, "p").run("rm a");
    assert.equal(home.run("p", "revert", "--last").status, 1);
    assert.equal(fs.statSync(home.path(VAULT)).size, size);

    const { status, out, err } = home.run("p", "revert", "--last", "--yes", "--json");
    assert.deepEqual([status, JSON.parse(out).written, home.read("p/a")], [0, [home.path("p/a")], "wanted"]);
    assert.match(err, /list of snapshots could not be read/);
    assert.deepEqual(home.json("p", "check").problems, []);
  });

test("a released vault that is too damaged to upgrade is repaired whole", (t) => {
  const home = new Home(t);
  home.unpack("releases/format-3.tar.gz");
  const { root, contents } = JSON.parse(home.read("expected.json"));
  home.sql(VAULT, "PRAGMA wal_checkpoint(TRUNCATE)");
  zeroFirstPage(home);
  const { lost, incomplete, notes } = home.json("", "repair", "--yes");
  assert.deepEqual([lost, incomplete, notes], [[], [], []]);
  home.json("", "relink", root, home.root);
  for (const [id, files] of Object.entries(contents))
    assert.equal(sha256(home.run("shop", "cat", id, "src/cart.js").bytes), files["src/cart.js"]);
  assert.deepEqual(home.json("", "check").problems, []);
});
