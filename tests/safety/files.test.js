// Names, attributes and times that a careless copy would lose.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import test from "node:test";

import { sized } from "../support/chance.js";
import { freezeClock, runClockAhead } from "../support/clock.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

function project(t) {
  const home = new Home(t);
  home.write("p/package.json", "{}");
  return home;
}

test("names come back byte for byte: both Unicode forms, both cases, and ones that are not UTF-8", (t) => {
  const home = project(t);
  const names = ["caf\u00e9", "cafe\u0301", "README", "readme", "line\nbreak", "-rf", "x".repeat(255)].map(Buffer.from);
  const files = [...names, Buffer.from("caf\u00e9", "latin1")].map((name) =>
    Buffer.concat([Buffer.from(home.path("p/")), name]),
  );
  files.forEach((file, index) => fs.writeFileSync(file, `file ${index}`));
  const { id, skipped } = home.json("p", "checkpoint");
  for (const file of files) fs.unlinkSync(file);
  assert.match(home.run("p", "restore", id, "--dry-run").out, /caf\\xe9/);
  assert.deepEqual([skipped, home.json("p", "restore", id, "--yes").skipped], [[], []]);
  files.forEach((file, index) => assert.equal(fs.readFileSync(file, "utf8"), `file ${index}`));
  home.json("p", "undo", "--yes");
  assert.deepEqual(fs.readdirSync(home.path("p")), ["package.json"]);
});

test("a replaced file keeps its extended attributes, even if it is read-only", (t) => {
  const home = project(t);
  const python = (call) =>
    spawnSync("python3", ["-c", `import os; print(os.${call})`], { cwd: home.path("p"), encoding: "utf8" });
  home.write("p/a", "good");
  if (python("setxattr('a', 'user.note', b'kept')").stderr.includes("not supported"))
    return t.skip("this disk has no extended attributes");
  home.dropPrivileges();
  const { id } = home.json("p", "checkpoint");
  home.write("p/a", "work");
  fs.chmodSync(home.path("p/a"), 0o400);
  home.json("p", "restore", id, "--yes");
  assert.deepEqual([home.read("p/a"), python("getxattr('a', 'user.note')").stdout], ["good", "b'kept'\n"]);
});

test("a checkpoint never opens a pipe, and a purge leaves it", (t) => {
  const home = project(t);
  execFileSync("mkfifo", [home.path("p/pipe")]);
  const { id } = home.json("p", "checkpoint");
  home.write("p/added", "added");
  home.json("p", "restore", id, "--purge", "--yes");
  assert.deepEqual(fs.readdirSync(home.path("p")), ["package.json", "pipe"]);
});

test("a file that is rewritten with the same size and time is saved each time", (t) => {
  const home = project(t);
  for (let round = 0; round < sized(8, 100); round++) {
    const text = String(round).padStart(3, "0");
    home.write("p/a", text);
    fs.utimesSync(home.path("p/a"), 1e9, 1e9);
    assert.equal(home.run("p", "cat", home.json("p", "checkpoint").id, "a").out, text);
  }
});

/** Gives a function that overwrites the file through one map. Only its first write moves the file's times. */
function mapped(home, file) {
  const script = `import mmap, os, sys
mapped = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 0)
for line in sys.stdin.buffer:
    mapped[:] = line.strip()
    print(flush=True)`;
  const writer = spawn("python3", ["-c", script, home.path(file)], { env: home.env });
  home.cleanups.push(() => writer.kill());
  return (text) => writer.stdin.write(`${text}\n`) && once(writer.stdout, "data");
}

test("a young file is read again, though a second write has moved none of its times", async (t) => {
  const home = project(t);
  home.write("p/a", "none");
  const write = mapped(home, "p/a");
  await write("good");
  // The file stays young, however long a busy machine takes to start the checkpoint.
  const { ctime } = fs.statSync(home.path("p/a"));
  freezeClock(home, ctime);
  const { id } = home.json("p", "checkpoint");
  const { time } = home.json("p", "list").find((snapshot) => snapshot.id === id);
  assert.ok(Math.abs(new Date(time) - ctime) <= 1000, "the clock is frozen");
  runClockAhead(home, 60);
  await write("work");
  assert.equal(home.run("p", "cat", home.json("p", "checkpoint").id, "a").out, "work");
});

test("a write through an open memory map, which moves no time, is restored and can be brought back", async (t) => {
  const home = project(t);
  // Enough for the restore to compare them on every core.
  for (let file = 0; file < 250; file++) home.write(`p/${file}`, "none");
  const write = mapped(home, "p/0");
  await write("good");
  // The file is then old enough for its times to be trusted.
  runClockAhead(home, 60);
  const { id } = home.json("p", "checkpoint");
  await write("work");
  home.json("p", "restore", id, "--yes");
  assert.equal(home.read("p/0"), "good");
  home.json("p", "undo", "--yes");
  assert.equal(home.read("p/0"), "work");
});

for (const others of [0, 100]) {
  test(`a checkpoint sees each write through an open memory map, among ${others} other new files`, async (t) => {
    const home = project(t);
    for (let file = 0; file <= others; file++) home.write(`p/${file}`, "none");
    const write = mapped(home, "p/0");
    // Every file is then old enough for its times to be trusted.
    runClockAhead(home, 60);
    for (const text of ["good", "work", "more"]) {
      await write(text);
      assert.equal(home.run("p", "cat", home.json("p", "checkpoint").id, "0").out, text);
    }
  });
}

test("a file that no checkpoint would take, ignored and over the limit, is saved before it is replaced", (t) => {
  const home = project(t);
  home.write("p/data", "good");
  const { id } = home.json("p", "checkpoint");
  const work = Buffer.alloc(51 << 20, "work");
  home.write("p/data", work);
  for (const rules of [".gitignore", ".backtrailignore"]) home.write(`p/${rules}`, "data\n");
  home.json("p", "restore", id, "--yes");
  assert.equal(home.read("p/data"), "good");
  home.json("p", "undo", "--yes");
  assert.ok(fs.readFileSync(home.path("p/data")).equals(work));
});

test("a change that comes after the kernel's queue of events has overflowed is recorded", async (t) => {
  const home = project(t);
  home.write("p/quiet/a", "old");
  home.json("p", "protect");
  const { child, ended } = home.start("p", "record");
  home.cleanups.push(() => child.kill("SIGKILL") && ended);
  const recorded = (text) => until(text, () => home.run("p", "cat", "latest", "quiet/a").out === text, 120_000);
  home.write("p/quiet/a", "watched");
  await recorded("watched");

  child.kill("SIGSTOP");
  // Two files in turn, since the kernel folds an event into an equal one just before it.
  const noisy = ["x", "y"].map((name) => fs.openSync(home.path("p", name), "w"));
  const queue = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
  for (let event = 0; event < Math.min(queue, 1 << 20) + 100; event++) fs.writeSync(noisy[event % 2], "x", 0);
  for (const file of noisy) fs.closeSync(file);
  home.write("p/quiet/a", "unseen");
  child.kill("SIGCONT");
  await recorded("unseen");
});

test("the vault is written by a SQLite that is past the WAL-reset bug", (t) => {
  const home = project(t);
  home.json("p", "checkpoint");
  const VERSION_OFFSET = 96;
  assert.ok(fs.readFileSync(home.path(".local/share/backtrail/vault.db")).readUInt32BE(VERSION_OFFSET) >= 3_051_003);
});
