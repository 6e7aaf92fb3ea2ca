import assert from "node:assert/strict";
import test from "node:test";

import { Home } from "../support/home.js";

function edited(t, now) {
  const home = new Home(t);
  const first = home.backup("app", { "a.txt": "lost line\n-\ntwo\n" }, { time: Date.now() - 120_000 });
  home.backup("app", { "a.txt": "bad\n-\ntwo\n" });
  home.write("app/a.txt", now);
  return { home, first };
}

test("revert shows its patch and keeps later edits", (t) => {
  const { home, first } = edited(t, "bad\n-\nlater\n");
  assert.match(home.run("app", "revert", first, "--dry-run").out, /-bad\n\+lost line\n/);
  assert.deepEqual(home.json("app", "revert", first, "a.txt", "--yes").written, [home.path("app/a.txt")]);
  assert.equal(home.read("app/a.txt"), "lost line\n-\nlater\n");
});

test("on a conflict revert names it, writes nothing and exits 1", (t) => {
  const { home, first } = edited(t, "worse\n-\ntwo\n");
  for (const flag of ["--yes", "--dry-run"]) {
    const { status, out, err } = home.run("app", "revert", first, flag, "--json");
    assert.deepEqual([status, JSON.parse(out).error.code], [1, "conflict"]);
    assert.match(err, /conflict a\.txt:1\n {2}was lost line\n {2}now worse/);
  }
  assert.equal(home.read("app/a.txt"), "worse\n-\ntwo\n");
});

test("grep lists the versions that have a text, and says when it went", (t) => {
  const { home } = edited(t, "bad\n-\ntwo\n");
  assert.match(home.run("app", "grep", "lost").out, /^a\.txt {2}gone by .*\n.* 1: lost line\n$/);
  assert.deepEqual(
    home.json("app", "grep", "-i", "TWO", "a.txt").map(({ line, on_disk }) => [line, on_disk]),
    [
      [3, true],
      [3, true],
    ],
  );
  assert.deepEqual(home.json("app", "grep", "nowhere"), []);
});
