// Permissions, crashes and other processes.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Home } from "../support/home.js";

function lockedDown(t, file, mode) {
  const home = new Home(t);
  const id = home.backup("p", { "a.txt": "good", "sub/b.txt": "good" });
  for (const name of ["p/a.txt", "p/sub/b.txt"]) home.write(name, "two days of work");
  home.dropPrivileges();
  const [before, oldMode] = [home.fingerprint("p"), fs.statSync(home.path(file)).mode];
  fs.chmodSync(home.path(file), mode);
  const { status, out } = home.run("p", "restore", id, "--yes", "--json");
  fs.chmodSync(home.path(file), oldMode);
  assert.deepEqual([status, home.fingerprint("p"), home.json("p", "recover")], [1, before, []]);
  return { home, error: JSON.parse(out).error };
}

test("one target that cannot be saved first stops the restore, and is named", (t) => {
  const { home, error } = lockedDown(t, "p/sub/b.txt", 0o200);
  assert.equal(error.code, "not_saved");
  assert.ok(error.message.includes(home.path("p/sub/b.txt")));
});

test("a folder that cannot be written to stops the restore before any file is changed", (t) => {
  assert.match(lockedDown(t, "p/sub", 0o555).error.message, /sub\/b\.txt: permission denied.*Nothing was changed/);
});

test("unreadable folders are named, and the rest loads, even from a read-only journal", (t) => {
  const home = new Home(t);
  home.unpackSamples();
  home.write("work/closed/file", "");
  home.dropPrivileges();
  const closed = ["work/closed", "work/shop/packages/web/.backups"];
  const setModes = (shut, readOnly) => {
    for (const folder of closed) fs.chmodSync(home.path(folder), shut);
    fs.chmodSync(home.path("work/ledger/.preimage"), readOnly);
  };
  setModes(0, 0o555);
  home.cleanups.push(() => setModes(0o755, 0o755));

  home.json("", "roots", "add", "work");
  const { problems, snapshots } = home.json("", "scan");
  assert.deepEqual([problems.map(({ path }) => path), snapshots], [closed.map((folder) => home.path(folder)), 25]);
  assert.equal(home.run("work/ledger", "cat", "0001", "active.toml").out, "conf/a.toml");
});

for (const [flag, word] of [
  ["--finish", "good"],
  ["--undo", "damaged"],
]) {
  test(`a killed restore is noticed, and recover ${flag} settles it`, async (t) => {
    const home = new Home(t);
    const files = await home.interruptRestore("p");
    const words = () => new Set(files.map((file) => home.read(file).replace(` ${file.slice(2)}`, "")));
    assert.deepEqual(words(), new Set(["good", "damaged"]), "each file is wholly old or wholly new");
    assert.match(home.run("p", "list").err, /was interrupted/);

    home.json("p", "recover", flag, "--yes");
    assert.deepEqual([words(), fs.readdirSync(home.path("p/src")).length], [new Set([word]), files.length]);
    assert.deepEqual([home.json("p", "recover"), home.json("p", "check").problems], [[], []]);
  });
}

test("many commands can start at once on a new home", async (t) => {
  const home = new Home(t);
  const projects = Array.from({ length: 12 }, (_, number) => `p${number}`);
  const ids = projects.map((project) => home.backup(project, { "a.txt": project }));
  const runs = projects.flatMap((project, index) => [
    home.start(project, "restore", ids[index], "--yes"),
    home.start(project, "roots", "add", "."),
  ]);
  assert.deepEqual(new Set(await Promise.all(runs.map(({ ended }) => ended))), new Set([0]));
  assert.deepEqual(
    projects.map((project) => home.read(`${project}/a.txt`)),
    projects,
  );
  assert.deepEqual([home.json("", "roots").length, home.json("", "check").restores], [12, 12]);
});
