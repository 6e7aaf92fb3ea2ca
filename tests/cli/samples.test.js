// The stores in the fixture were written by the real tools, and each version in them was recorded from the live file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home, REPOSITORY, sha256 } from "../support/home.js";

const VERSIONS = JSON.parse(fs.readFileSync(`${REPOSITORY}/tests/fixtures/sample-versions.json`, "utf8"));

test("every recorded version is listed, read, restored and undone", (t) => {
  const home = new Home(t);
  home.unpackSamples();
  home.json("", "roots", "add", "work");
  assert.deepEqual(home.json("", "scan").problems, []);
  const snapshots = home.json("", "list", "--all", "--limit", "0");
  const damaged = home.fingerprint("work");

  let checked = 0;
  for (const { id, native_id, project, time } of snapshots) {
    const versions = VERSIONS.filter(
      (version) => version.snapshot === native_id && home.path(version.project) === project,
    );
    assert.equal(Date.parse(time), Date.parse(versions[0].time), native_id);
    const report = home.json(versions[0].project, "restore", id, "--yes");
    for (const version of versions) {
      const file = `${project}/${version.path}`;
      const stored = home.run("", "cat", id, file);
      checked++;
      if (version.sha256 === null) {
        assert.deepEqual([stored.status, stored.out, report.skipped.map(({ path }) => path)], [1, "", [file]]);
        continue;
      }
      assert.equal(sha256(stored.bytes), version.sha256, file);
      // A capture of some tables restores only those.
      if (report.tables.some(({ database }) => database === file)) continue;
      assert.equal(
        sha256(version.kind === "symlink" ? fs.readlinkSync(file) : fs.readFileSync(file)),
        version.sha256,
        file,
      );
      if (version.kind === "file") assert.equal((fs.statSync(file).mode & 0o777).toString(8), version.mode, file);
    }
    if (report.pre_restore) home.json(versions[0].project, "undo", "--yes");
    assert.deepEqual(home.fingerprint("work"), damaged, native_id);
  }
  assert.equal(checked, VERSIONS.length);
});

test("git applies every patch, both ways", (t) => {
  const home = new Home(t);
  home.unpackSamples();
  const odd = {
    'tab\tand "quote".txt': "a\n",
    "no newline": "a",
    "was empty": "",
    "back\\slash": "a\r\nb\r\n",
    latin1: Buffer.from("\xe9\n", "latin1"),
  };
  home.backup("work/shop", odd);
  for (const name of Object.keys(odd)) home.write(`work/shop/${name}`, "b");

  const snapshots = home.json("work", "list", "--limit", "0");
  assert.equal(snapshots.length, 27);
  for (const { id, project } of snapshots) {
    const folder = project.slice(home.root.length);
    const { bytes: input, status } = home.run(folder, "diff", id);
    assert.equal(status, folder.endsWith("ledger") ? 3 : 0, "the ledger's oversize log cannot be in a patch");
    const git = (...flags) =>
      execFileSync("git", ["apply", "--allow-empty", "--whitespace=nowarn", ...flags], {
        input,
        cwd: project,
        env: home.env,
      });
    const damaged = home.fingerprint(folder);
    git("--reverse");
    const differing = home.json(folder, "diff", id, "--no-hunks").filter((change) => change.status !== "unavailable");
    assert.deepEqual(differing, []);
    git();
    assert.deepEqual(home.fingerprint(folder), damaged);
  }
});
