// The stores in the fixture were written by the real tools, and each version in them was recorded from the live file.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Home, REPOSITORY, sha256 } from "../support/home.js";

const RECORDED = JSON.parse(fs.readFileSync(`${REPOSITORY}/tests/fixtures/tool-versions.json`, "utf8"));

function start(t) {
  const home = new Home(t);
  home.unpackToolStores();
  const named = (project, title) => home.json(project, "list").find((snapshot) => snapshot.title.includes(title)).id;
  return { home, named };
}

test("every tool's snapshots are listed, labelled, restored and undone in a home that has moved", (t) => {
  const { home } = start(t);
  const listed = home.json("", "list", "--all", "--limit", "0").filter(({ tool }) => tool !== "transcript");
  const name = (store, id, project) => `${store} ${id} ${project}`;
  assert.deepEqual(
    listed.map(({ store, native_id, project }) => name(store, native_id, project)).sort(),
    RECORDED.map(({ store, snapshot, project }) => name(store, snapshot, home.path(project))).sort(),
  );
  const damaged = home.fingerprint("work");
  for (const { store, snapshot, project, label, files } of RECORDED) {
    const found = listed.find((other) => other.store === store && other.native_id === snapshot);
    if (store !== "kilo-nested" && store !== "vscode") assert.equal(found.label, label, snapshot);
    if (found.note) {
      const [[file, hash]] = Object.entries(files);
      assert.equal(sha256(home.run(project, "cat", snapshot, file).bytes).slice(0, 16), hash);
      continue;
    }
    const report = home.json(project, "restore", snapshot, "--yes");
    const restored = home.fingerprint("work");
    for (const [file, hash] of Object.entries(files).filter(([, hash]) => hash)) {
      const [mode, content] = restored[path.join(project, file)].split(" ");
      assert.equal((mode.startsWith("120") ? sha256(content) : content).slice(0, 16), hash, `${snapshot} ${file}`);
    }
    if (report.pre_restore) home.json(project, "undo", "--yes");
    assert.deepEqual(home.fingerprint("work"), damaged, snapshot);
  }
});

test("--prompt restores what one prompt changed, in every generation of every agent", (t) => {
  const { home, named } = start(t);
  const plan = (project, title) => {
    const { write, delete: gone } = home.json(project, "restore", named(project, title), "--prompt", "--purge", "-n");
    return [write, gone].map((paths) => paths.map((file) => path.relative(home.path(project), file)));
  };
  for (const project of ["work/journal", "work/weather", "work/planner", "work/kiosk"]) {
    const [written] = plan(project, "Remove the legacy").map((paths) => paths.filter((file) => file !== "ui/view.js"));
    assert.deepEqual(written, ["setup.bat", "src/legacy.py", "todo.txt"], project);
  }
  assert.deepEqual(plan("work/ferry-times", "Add a night fare"), [["src/fares.ts"], ["CHANGELOG.md"]]);
  assert.deepEqual(plan("work/bell-ringer", "Ring twelve"), [["src/peal.rs"], []]);
});

test("--at shows where each file comes from, and takes the times that people type", (t) => {
  const { home } = start(t);
  home.write("work/ferry-times/src/fares.ts", "wrecked");
  const { out } = home.run("work/ferry-times", "restore", "--at", "2026-12-25T09:15:53Z", "src", "--dry-run");
  assert.match(out, /replace src\/fares\.ts {2}\(claude-code \w{12}, \d+ \w+ old\)/);
  assert.match(out, /create {2}src\/legacy\.ts/);

  home.backup("p", { "a.txt": "good" }, { time: Date.now() - 1000 });
  home.write("p/a.txt", "bad");
  const clock = new Date(Date.now() - 90_000).toLocaleTimeString("en-GB", { timeZone: home.env.TZ }).slice(0, 5);
  const past = (time) => Date.parse(home.json("p", "restore", "--at", time, ".", "-n").basis.time);
  assert.ok(Math.abs(past("10m") - (Date.now() - 600_000)) < 60_000);
  assert.ok(Math.abs(past(clock) - (Date.now() - 120_000)) < 90_000);
  for (const wrong of [
    ["--at", "soon", "."],
    ["--at", "10m"],
    ["--at", "2999-01-01", "."],
  ])
    assert.equal(home.run("p", "restore", ...wrong).status, 2, wrong.join(" "));
});

test("a note is printed and compared, and restoring it is refused", (t) => {
  const { home } = start(t);
  const note = "2026-12-22-091146-1Knx2F";
  assert.match(home.run("work/notebook", "show", note).out, /## Open changes\n- \.opencode/);
  assert.match(home.run("work/notebook", "diff", note).out, /^-- branch: main\n.*^\+- branch: feat\/search/ms);
  const { status, err } = home.run("work/notebook", "restore", note, "--yes");
  assert.deepEqual([status, err.includes("nothing to restore")], [1, true]);
});

test("stores says whose each is and when its tool expires it", (t) => {
  const { home } = start(t);
  const days = ({ expires, oldest }) => expires && (Date.parse(expires) - Date.parse(oldest)) / 86_400_000;
  const stores = home.json("", "stores").map((store) => `${store.tool} ${days(store)}`);
  assert.deepEqual(stores.sort(), [
    "Claude Code 30",
    "Kilo 7",
    "Kilo nested null",
    "Kilo nested null",
    "Memory note null",
    "OpenCode 7",
    "OpenCode 7",
    "OpenCode null",
    "Sidecar null",
    "code-server null",
  ]);
  const { status, err } = home.run("", "prune", "--store", "vscode", "--days", "1", "--yes");
  assert.deepEqual([status, err.includes("never prunes")], [1, true]);
});
