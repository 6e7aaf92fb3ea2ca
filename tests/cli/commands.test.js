// What scripts depend on: flags, JSON and exit codes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home, PROGRAMS } from "../support/home.js";

function damagedProject(t) {
  const home = new Home(t);
  const id = home.backup("p", { "src/a.txt": "good\n", "b.txt": "good\n" });
  home.write("p/src/a.txt", "bad\n");
  return { home, id };
}

/** Runs a command on a pseudo-terminal. */
function inTerminal(home, cwd, command, input = "") {
  const args = ["--quiet", "--return", "--command", `"${PROGRAMS}/backtrail" ${command}`, "/dev/null"];
  const { status, stdout } = spawnSync("script", args, { cwd: home.path(cwd), env: home.env, input, timeout: 60_000 });
  return { status, out: stdout.toString() };
}

function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}

test("list, log and show answer with no set-up, from anywhere in the project", (t) => {
  const { home, id } = damagedProject(t);
  const [listed] = home.json("p/src", "list");
  const fields = {
    store: "dot-backups",
    native_id: id,
    project: home.path("p"),
    label: "auto-edit-file",
    agent: "opencode",
    tool: "edit",
    session: null,
  };
  assertHas(listed, fields);
  assert.match(listed.time, /^\d{4}-\d\d-\d\dT[\d:.]+Z$/);
  assertHas(home.json("", "-C", "p/src", "log", "a.txt")[0], {
    snapshot: listed.id,
    store: "dot-backups",
    time: listed.time,
    state: "present",
    size: 5,
    same_as_disk: false,
  });
  assert.deepEqual(
    home.json("p", "show").entries.map(({ name, status }) => `${name} ${status}`),
    ["b.txt deleted", "src/a.txt modified"],
  );
  assert.equal(home.run("p/src", "cat", listed.id.slice(0, 6), "../b.txt").out, "good\n");
});

test("list gives 50 by default, and narrows by term, tool, store and time", (t) => {
  const home = new Home(t);
  for (let hours = 0; hours < 60; hours++) {
    home.backup(
      "p",
      { [`file-${hours}.txt`]: "x" },
      { time: Date.now() - (hours + 0.5) * 3_600_000, tool: hours < 2 ? "write" : "edit" },
    );
  }
  const count = (...flags) => home.json("p", "list", ...flags).length;
  assert.deepEqual(
    [
      count(),
      count("--limit", "0"),
      count("--since", "24h"),
      count("--since", "2d"),
      count("--tool", "write"),
      count("--store", "vault"),
      count("FILE-7."),
    ],
    [50, 60, 24, 48, 2, 0, 1],
  );
});

test("a dry run writes nothing, and its plan applies only while it is still true", (t) => {
  const { home, id } = damagedProject(t);
  const before = home.fingerprint("p");
  const stale = home.json("p", "restore", id, "--dry-run");
  assertHas(stale, { write: [home.path("p/b.txt"), home.path("p/src/a.txt")], delete: [], skipped: [] });
  assert.deepEqual([home.fingerprint("p"), home.exists(".local")], [before, false]);

  home.write("p/src/a.txt", "new work\n");
  const refused = home.run("p", "restore", id, "--plan", stale.plan, "--yes", "--json");
  assert.deepEqual(
    [refused.status, JSON.parse(refused.out).error.code, home.read("p/src/a.txt")],
    [1, "changed", "new work\n"],
  );
  assert.match(refused.err, /replace src\/a\.txt/, "the new plan is shown");

  const report = home.json("p", "restore", id, "--plan", home.json("p", "restore", id, "--dry-run").plan);
  assertHas(report, { written: stale.write, deleted: [], skipped: [] });
  assert.equal(home.run("p", "cat", report.pre_restore, "src/a.txt").out, "new work\n");
});

test("a restore asks at a terminal, and refuses without one", (t) => {
  const { home, id } = damagedProject(t);
  assert.equal(JSON.parse(home.run("p", "restore", id, "--json").out).error.code, "not_confirmed");
  assert.equal(inTerminal(home, "p", `restore ${id}`, "\n").status, 1);
  assert.equal(home.read("p/src/a.txt"), "bad\n");
  assert.equal(inTerminal(home, "p", `restore ${id}`, "y\n").status, 0);
  assert.equal(home.read("p/src/a.txt"), "good\n");
});

test("undo and redo work across runs, and undo shows its plan when a file has changed", (t) => {
  const { home, id } = damagedProject(t);
  home.json("p", "restore", id, "--yes");
  home.write("p/src/a.txt", "new work\n");
  const undone = home.run("p/src", "undo", "--yes", "--json");
  assert.match(undone.err, /src\/a\.txt.*changed since/);
  assertHas(JSON.parse(undone.out), { written: [home.path("p/src/a.txt")], deleted: [home.path("p/b.txt")] });
  assert.equal(home.read("p/src/a.txt"), "bad\n");
  home.json("p", "redo", "--yes");
  assert.equal(home.read("p/src/a.txt"), "new work\n");
  assertHas(home.json("p", "check"), { restores: 3, problems: [] });
});

test("failures have a code, a next step and the right exit status", (t) => {
  const { home, id } = damagedProject(t);
  const cases = [
    [["frobnicate"], 2, "usage", /--help/],
    [["list", "--store", "nope"], 2, "usage", /dot-backups/],
    [["list", "--since", "soon"], 2, "usage", /30m/],
    [["restore", id, "--purge", "--into", "x"], 2, "usage", /--purge/],
    [["restore", "latest", "--yes"], 1, "refused", /backtrail list/],
    [["show", "ffffffffffff"], 1, "not_found", /backtrail list/],
    [["cat", id, "typo.txt"], 1, "not_found", /backtrail show/],
    [["diff", "src/a.txt"], 1, "not_found", /diff latest src\/a\.txt/],
    [["undo", "--yes"], 1, "nothing_to_do", /nothing to undo/],
    [["roots", "add", "missing"], 1, "io", /Check the path/],
    [["-C", "missing", "list"], 1, "not_found", /-C/],
  ];
  for (const [args, status, code, message] of cases) {
    const done = home.run("p", ...args, "--json");
    const { error } = JSON.parse(done.out);
    assert.deepEqual([done.status, error.code], [status, code], args.join(" "));
    assert.match(error.message, message);
  }
});

test("what is done in part exits 3 and names the rest", (t) => {
  const { home, id } = damagedProject(t);
  home.write(`p/.backups/${id}/b.txt`, "go");
  for (const args of [["scan"], ["diff", id], ["restore", id, "--yes"]]) {
    const { status, out, err } = home.run("p", ...args);
    assert.equal(status, 3, args[0]);
    assert.match(out + err, /b\.txt.*truncated/);
  }
  assert.deepEqual([home.read("p/src/a.txt"), home.exists("p/b.txt")], ["good\n", false]);
});

test("names, labels and contents cannot drive a terminal", (t) => {
  const home = new Home(t);
  const attack = "\x1b]0;owned\x07\u202e";
  const id = home.backup("p", { [`${attack}.txt`]: "a\n", "plain.txt": `${attack}\n` });
  for (const command of ["list", "show", "diff", `cat ${id} plain.txt`, `restore ${id} --dry-run`]) {
    const { status, out } = inTerminal(home, "p", command);
    assert.equal(status, 0, command);
    assert.ok(!out.includes("\x1b]") && !out.includes("\u202e"), command);
    if (command !== "list") assert.ok(out.includes("\\u{1b}]0;owned"), command);
  }
  assert.equal(home.run("p", "cat", id, "plain.txt").out, `${attack}\n`, "a pipe gets the exact bytes");
});

test("the XDG variables move every folder of ours", (t) => {
  const { home, id } = damagedProject(t);
  for (const kind of ["CONFIG", "DATA", "CACHE"]) home.env[`XDG_${kind}_HOME`] = home.path("xdg", kind);
  home.json("p", "roots", "add", ".");
  home.json("p", "restore", id, "--yes");
  assert.deepEqual(fs.readdirSync(home.root).sort(), ["p", "xdg"]);
  assert.ok(home.exists("xdg/DATA/backtrail/vault.db") && home.exists("xdg/CONFIG/backtrail/settings.json"));
});

test("a command that needs no project indexes no store in order to find one", (t) => {
  const home = new Home(t);
  home.unpack("tool-stores.tar.gz");
  home.write("elsewhere/a.txt", "no marker is above this folder");
  const hasIndex = () =>
    home.exists(".cache/backtrail") &&
    fs.readdirSync(home.path(".cache/backtrail")).some((name) => /^index/.test(name));
  for (const command of ["roots", "check"]) assert.equal(home.run("elsewhere", command).status, 0);
  assert.equal(hasIndex(), false);
  home.run("elsewhere", "undo");
  assert.equal(hasIndex(), true, "undo has to find its project");
});
