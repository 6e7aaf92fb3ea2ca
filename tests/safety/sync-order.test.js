// A kill leaves the page cache intact, so only the order of the calls shows what a power cut would leave.
import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";

import { Home } from "../support/home.js";
import { SCENES, hookBeforeAnEdit, largeRestore } from "../support/scenes.js";
import { TRACING, trace } from "../support/strace.js";

const isVault = (file) => /\/vault\.db(-wal|-journal)?$/.test(file);

/** Plays the calls, and shows `look` each one with what is written but not yet synced as it is made. */
function replay(calls, look) {
  const unsynced = new Set();
  for (const call of calls.filter(({ ok }) => ok)) {
    look(call, [...unsynced]);
    const { name, kind, paths } = call;
    // Neither changes the bytes that a file is found to hold.
    if (name === "fchmod" || name === "ftruncate") continue;
    if (name === "syncfs") unsynced.clear();
    else if (kind === "sync") unsynced.delete(paths[0]);
    else if (kind === "write") unsynced.add(paths.at(-1));
    else if (kind) for (const file of paths) unsynced.add(path.dirname(file));
    if (kind === "remove") unsynced.delete(paths[0]);
  }
  return [...unsynced];
}

function traced(t, name, options) {
  const home = new Home(t);
  const { args, input } = { ...SCENES, "a large restore": largeRestore, "a hook": hookBeforeAnEdit }[name](home);
  const { status, calls } = trace(home, "p", args, { ...options, input });
  assert.equal(status, 0);
  const isInProject = (file) => `${file}/`.startsWith(home.path("p/"));
  return { home, calls, isInProject };
}

for (const name of ["restore", "a large restore", "undo", "recover --finish", "recover --undo"]) {
  test(`${name} syncs the vault, then every new file, then the folders, and only then logs its end`, TRACING, (t) => {
    const { calls, isInProject } = traced(t, name);
    const isTemporary = (file) => file.endsWith(".tmp");
    const phases = [];
    replay(calls, ({ name, kind, paths }, unsynced) => {
      const [enter, target] = [(phase) => phases.at(-1) === phase || phases.push(phase), paths.at(-1)];
      if (kind === "write" && isVault(target)) {
        enter("vault");
        if (phases.includes("switch")) assert.deepEqual(unsynced.filter(isInProject), []);
      } else if (kind === "write" && isInProject(target)) {
        enter("stage");
        assert.ok(isTemporary(target), `${target} was written in place`);
      } else if (kind !== "sync" && isInProject(target) && !isTemporary(target)) {
        enter("switch");
        assert.deepEqual([unsynced.filter(isVault), unsynced.filter(isTemporary)], [[], []], `${name} ${target}`);
      }
    });
    assert.deepEqual(phases, ["vault", "stage", "switch", "vault"]);
  });
}

for (const name of ["restore", "the first checkpoint", "a later checkpoint", "pruning the vault"]) {
  test(`${name} syncs the vault before it drops its log, and before it reports success`, TRACING, (t) => {
    const seen = new Set();
    replay(traced(t, name).calls, ({ name, kind, paths: [file], args }, unsynced) => {
      const isReport = kind === "write" && args.startsWith("1<");
      const dropsLog = /vault\.db-(wal|journal)$/.test(file) && (kind === "remove" || name === "ftruncate");
      if (isReport || dropsLog) assert.deepEqual(unsynced.filter(isVault), []);
      if (kind === "write" && (isReport || isVault(file))) seen.add(isReport ? "report" : "write");
    });
    assert.deepEqual([...seen], ["write", "report"]);
  });
}

test("a hook has synced the vault by the time that it exits", TRACING, (t) => {
  const { calls } = traced(t, "a hook");
  assert.ok(calls.some(({ kind, paths }) => kind === "write" && isVault(paths[0])));
  assert.deepEqual(replay(calls, () => {}).filter(isVault), []);
});

test("a large restore changes nothing if a sync fails on another thread", TRACING, (t) => {
  const home = new Home(t);
  const { args, verify } = largeRestore(home);
  // Counted for each thread, and the main one makes fewer before the files are staged.
  const result = trace(home, "p", args, { inject: ["fsync:error=EIO:when=8"] });
  assert.match(result.calls.find(({ injected }) => injected).paths[0], /\.tmp$/);
  assert.equal(verify(result, { finish: true, couldTidy: true }), "refused");
});

test("the folders that lead to a new vault are synced", TRACING, (t) => {
  const { home, calls } = traced(t, "the first checkpoint");
  const synced = calls.filter(({ kind }) => kind === "sync").map(({ paths }) => paths[0]);
  for (const folder of ["", ".local", ".local/share", ".local/share/backtrail"])
    assert.ok(synced.includes(home.path(folder)), folder);
});

test("a file is staged under a new name that only its owner can open", TRACING, (t) => {
  const { calls, isInProject } = traced(t, "restore", { also: ["openat", "openat2"] });
  const writable = calls.filter(({ paths, args }) => /O_WRONLY|O_RDWR/.test(args) && isInProject(paths[0]));
  assert.ok(writable.length > 0);
  for (const { args } of writable) assert.match(args, /\.tmp".*O_EXCL.*\b0600\b/);
});

test("a dry run writes to neither the project nor the vault", TRACING, (t) => {
  for (const name of ["restore", "undo", "recover --finish", "pruning the vault", "pruning other tools' copies"]) {
    const home = new Home(t);
    const args = SCENES[name](home).args.map((word) => word.replace("--yes", "--dry-run"));
    const { status, calls } = trace(home, "p", args);
    const isChange = ({ kind, paths }) =>
      paths.some((file) => file.startsWith(home.path("p/")) || (kind === "write" && isVault(file)));
    assert.deepEqual([status, calls.length > 0, calls.filter(isChange)], [0, true, []], name);
  }
});
