// Vaults store other tools' snapshot ids, for pins and copies. An id that changed would list each of those twice.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Home, REPOSITORY } from "../support/home.js";

/** What the first release listed for each archive. Never write it again. */
const RELEASED = JSON.parse(fs.readFileSync(`${REPOSITORY}/tests/fixtures/released-ids.json`, "utf8"));

const UNPACK = {
  "sample-stores": (home) => {
    home.unpackSamples();
    home.json("", "roots", "add", "work");
    home.json("", "scan");
  },
  "tool-stores": (home) => home.unpackToolStores(),
};

for (const [archive, unpack] of Object.entries(UNPACK)) {
  test(`every snapshot in ${archive} has the id that was released`, (t) => {
    const home = new Home(t);
    unpack(home);
    const listed = home
      .json("", "list", "--all", "--limit", "0")
      .filter(({ tool }) => tool !== "transcript")
      .map(({ store, project, native_id, id }) => `${store} ${path.relative(home.root, project)} ${native_id} ${id}`);
    assert.deepEqual(listed.sort(), RELEASED[archive]);
  });
}
