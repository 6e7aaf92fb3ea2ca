// A vault of format 3 gets the fixes that came with format 4. The release wrote `format-3-faults.tar.gz`: a shell hook
// that saved a torn database, `forget key.txt`, an edit hook that found b.txt unchanged, and a prompt with a password.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home } from "../support/home.js";

const VAULT = ".local/share/backtrail/vault.db";

function migrated(t) {
  const home = new Home(t);
  home.unpack("format-3-faults.tar.gz");
  assert.equal(home.query(VAULT, "PRAGMA user_version"), "3");
  assert.ok(fs.readFileSync(home.path(VAULT)).includes("hunter2"));
  home.json("", "relink", home.read("root.txt"), home.root);
  return { home, listed: home.json("p", "list") };
}

test("a migrated vault has the same tables, columns and indexes as a new one", (t) => {
  const [{ home }, fresh] = [migrated(t), new Home(t)];
  fresh.write("p/package.json", "{}");
  fresh.json("p", "checkpoint");
  const shape = `PRAGMA user_version;
    SELECT s.type, s.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
    FROM sqlite_schema s LEFT JOIN pragma_table_info(s.name) c ORDER BY s.name, c.name`;
  assert.equal(home.query(VAULT, shape), fresh.query(VAULT, shape));
  assert.deepEqual(home.json("p", "check").problems, []);
});

test("its prompts are masked, and their old text is in none of Backtrail's files", (t) => {
  const { home, listed } = migrated(t);
  assert.equal(listed[0].title, "Before “the password is ***”");
  assert.equal(spawnSync("grep", ["-r", "hunter2", home.path(".local"), home.path(".cache")]).status, 1);
});

test("an edit that the hook only noted becomes a snapshot", (t) => {
  const { home, listed } = migrated(t);
  const edit = listed.find(({ title }) => title.includes("b.txt"));
  assert.equal(home.run("p", "cat", edit.id, "b.txt").out, "one\n");
});

test("its torn database is named when a restore is planned", (t) => {
  const { home, listed } = migrated(t);
  const { warnings } = home.json("p", "restore", listed[0].id, "app.db", "--dry-run");
  assert.match(warnings[0].reason, /corrupt/);
});

test("what it forgot or kept out stays out, after a move and once the rules are gone", (t) => {
  const { home } = migrated(t);
  fs.rmSync(home.path("p/.backtrailignore"));
  fs.renameSync(home.path("p/key.txt"), home.path("p/moved.txt"));
  const { id } = home.json("p", "checkpoint");
  const saved = ["a.txt", "private.txt", "moved.txt"].map((file) => home.run("p", "cat", id, file).out);
  assert.deepEqual(saved, ["two\n", "", ""]);
});

test("its limits outlast its settings file, though nothing has been saved or pruned since the upgrade", (t) => {
  const home = new Home(t);
  home.unpack("format-3-faults.tar.gz");
  home.json("p", "list");
  fs.rmSync(home.path(".config/backtrail/settings.json"));
  assert.equal(home.json("p", "retention").days, 0);
});
