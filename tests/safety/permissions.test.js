// What a user who is not root meets. `cli/hazards` has targets that cannot be read or replaced, and closed stores.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Home } from "../support/home.js";

const DATA = ".local/share/backtrail";

function project(t) {
  const home = new Home(t);
  for (const file of ["package.json", "a.txt", "sub/b.txt"]) home.write(`p/${file}`, "good");
  home.dropPrivileges();
  const { id } = home.json("p", "checkpoint");
  for (const file of ["a.txt", "sub/b.txt"]) home.write(`p/${file}`, "work");
  return { home, id };
}

function withMode(home, file, mode, act) {
  const old = fs.statSync(home.path(file)).mode;
  fs.chmodSync(home.path(file), mode);
  try {
    return act();
  } finally {
    fs.chmodSync(home.path(file), old);
  }
}

const errorOf = (home, ...args) => JSON.parse(home.run("p", ...args, "--json").out).error;

test("a read-only file is replaced with a warning, stays read-only, and comes back", (t) => {
  const { home, id } = project(t);
  fs.chmodSync(home.path("p/a.txt"), 0o444);
  const before = home.fingerprint("p");
  const { warnings } = home.json("p", "restore", id, "--yes");
  assert.match(warnings.find(({ path }) => path === home.path("p/a.txt")).reason, /read-only/);
  assert.deepEqual([home.read("p/a.txt"), fs.statSync(home.path("p/a.txt")).mode & 0o777], ["good", 0o444]);
  home.json("p", "undo", "--yes");
  assert.deepEqual(home.fingerprint("p"), before);
});

test("a vault that cannot be written to stops a restore before any file is touched", (t) => {
  const { home } = project(t);
  const id = home.backup("p", { "a.txt": "older" });
  const before = home.fingerprint("p");
  for (const [file, mode] of [
    [DATA, 0o500],
    [DATA, 0],
    [`${DATA}/vault.db`, 0],
    [`${DATA}/vault.db`, 0o400],
  ]) {
    const error = withMode(home, file, mode, () => errorOf(home, "restore", id, "--yes"));
    assert.ok(error.message.includes(home.path(DATA)), error.message);
    assert.deepEqual(home.fingerprint("p"), before);
  }
  assert.deepEqual(home.json("p", "check").problems, []);

  const companion = home.path(DATA, "vault.db-shm");
  assert.ok(errorOf(home, "restore", id, "--yes").message.includes(`Make ${companion} writable`));
  fs.chmodSync(companion, 0o600);
  assert.deepEqual(home.json("p", "restore", id, "--yes").written, [home.path("p/a.txt")]);
});

test("pruning a vault that cannot be opened says so, and is not called a success", (t) => {
  const { home } = project(t);
  home.json("p", "checkpoint");
  const { status, err } = withMode(home, `${DATA}/vault.db`, 0, () => home.run("p", "prune", "--keep", "1", "--yes"));
  assert.equal(status, 3);
  assert.match(err, /Cannot use the vault/);
});

test("what a checkpoint could not read is named, and no purge takes it for absent", (t) => {
  const { home } = project(t);
  const before = home.fingerprint("p");
  const { id, skipped } = withMode(home, "p/a.txt", 0, () =>
    withMode(home, "p/sub", 0, () => home.json("p", "checkpoint")),
  );
  assert.deepEqual(skipped.map(({ path }) => path).sort(), [home.path("p/a.txt"), home.path("p/sub")]);
  home.run("p", "restore", id, "--purge", "--yes");
  assert.deepEqual(home.fingerprint("p"), before);
});

test("a purge that meets a read-only folder loses nothing, and can be settled once it is writable", (t) => {
  const { home, id } = project(t);
  home.json("p", "restore", id, "--into", "added", "--yes");
  const before = home.fingerprint("p");
  const error = withMode(home, "p/added", 0o555, () => errorOf(home, "restore", id, "--purge", "--yes"));
  assert.match(error.message, /added.*permission denied/);
  home.json("p", "recover", "--undo", "--yes");
  assert.deepEqual(home.fingerprint("p"), before);
});

test("settings that may not be read or written are left as they are", (t) => {
  const { home } = project(t);
  const settings = ".config/backtrail/settings.json";
  home.json("", "retention", "365");
  const before = home.fingerprint(".config");
  for (const [file, mode, commands] of [
    [settings, 0, ["retention 5", "prune --yes"]],
    [".config/backtrail", 0, ["retention 5", "prune --yes"]],
    [".config/backtrail", 0o500, ["retention 5"]],
  ])
    for (const command of commands) {
      const error = withMode(home, file, mode, () => errorOf(home, ...command.split(" ")));
      assert.match(error.message, /settings\.json: permission denied/);
    }
  assert.deepEqual(home.fingerprint(".config"), before);
});

test("a store that may not be changed is not pruned, and says so", (t) => {
  const home = new Home(t);
  for (const day of [1, 2, 3]) home.backup("p", { a: `day ${day}` }, { time: Date.UTC(2020, 0, day) });
  home.dropPrivileges();
  const before = home.fingerprint("p");
  const { removed, skipped } = withMode(home, "p/.backups", 0o555, () =>
    home.json("p", "prune", "--keep", "1", "--store", "dot-backups", "--yes"),
  );
  assert.deepEqual([removed, skipped.length, home.fingerprint("p")], [[], 2, before]);
  assert.match(skipped[0].reason, /permission denied/);
});

test("a .backtrailignore that cannot be read counts by its last saved copy", (t) => {
  const home = new Home(t);
  for (const file of ["package.json", "sub/key.pem"]) home.write(`p/${file}`, "{}");
  home.write("p/sub/.backtrailignore", "*.pem\n");
  home.dropPrivileges();
  home.json("p", "checkpoint");
  const { id } = withMode(home, "p/sub/.backtrailignore", 0, () => home.json("p", "checkpoint"));
  const names = home.json("p", "show", id).entries.map(({ name }) => name);
  assert.deepEqual(names.sort(), ["package.json", "sub/.backtrailignore"]);
});

const AS_ROOT = { skip: process.getuid() !== 0 && "only root can give a file to another user" };

test("a file that root restores stays its owner's", AS_ROOT, (t) => {
  const { home, id } = project(t);
  home.user = undefined;
  home.json("p", "restore", id, "--yes");
  const { uid, gid } = fs.statSync(home.path("p/a.txt"));
  assert.deepEqual([home.read("p/a.txt"), uid, gid], ["good", 65534, 65534]);
});
