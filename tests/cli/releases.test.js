// What a release stored must open, whole, in every later one. `support/write-release.js` makes the fixtures.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Home, REPOSITORY, sha256 } from "../support/home.js";

const archives = fs.readdirSync(path.join(REPOSITORY, "tests/fixtures/releases"));
assert.notEqual(archives.length, 0);

function opened(t, archive) {
  const home = new Home(t);
  home.unpack(`releases/${archive}`);
  const expected = JSON.parse(home.read("expected.json"));
  home.json("", "relink", expected.root, home.root);
  return { home, expected };
}

for (const archive of archives) {
  test(`${archive}: every snapshot is listed as it was, and has its bytes`, (t) => {
    const { home, expected } = opened(t, archive);
    assert.deepEqual(home.json("shop", "check").problems, []);
    const snapshots = expected.snapshots.map((snapshot) => ({ ...snapshot, project: home.path("shop") }));
    const listed = home.json("shop", "list");
    assert.equal(listed.length, snapshots.length);
    // Fields may be added.
    assert.deepEqual(
      listed,
      snapshots.map((snapshot, index) => ({ ...listed[index], ...snapshot })),
    );
    for (const [id, files] of Object.entries(expected.contents))
      for (const [file, hash] of Object.entries(files))
        assert.equal(sha256(home.run("shop", "cat", id, file).bytes), hash, `${file} in ${id}`);

    home.json("shop", "restore", expected.first, "run.sh", "link", "--into", home.path("copy"), "--yes");
    assert.equal(fs.statSync(home.path("copy/run.sh")).mode & 0o777, 0o755);
    assert.equal(fs.readlinkSync(home.path("copy/link")), "src/cart.js");
  });

  test(`${archive}: its restores can still be undone`, (t) => {
    const { home } = opened(t, archive);
    assert.equal(home.query("shop/app.db", "SELECT group_concat(id) FROM users"), "1,2");
    home.json("shop", "undo", "--yes");
    assert.equal(home.query("shop/app.db", "SELECT group_concat(id) FROM users"), "1");
    home.json("shop", "undo", "--yes");
    assert.equal(home.read("shop/src/cart.js"), "damaged\n");
  });

  test(`${archive}: its settings still hold`, (t) => {
    const { home, expected } = opened(t, archive);
    const { days, keep, vault } = home.json("shop", "retention");
    assert.deepEqual([days, keep, vault.cap], expected.retention);
    assert.deepEqual(home.json("shop", "roots"), [{ path: home.path("shop"), origin: "settings" }]);
    assert.equal(home.json("shop", "status").protected, home.path("shop"));
  });
}
