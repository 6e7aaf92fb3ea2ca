// Commands to disturb. Each scene sets up a home, and has a `verify` that says what must hold however the command
// ended, and returns a word for that ending.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { isDeepStrictEqual as same } from "node:util";

import { Chance } from "./chance.js";
import { sha256 } from "./home.js";
import { trace } from "./strace.js";

const DAY = 86_400_000;
const VAULT = ".local/share/backtrail/vault.db";
const isTemporary = (file) => /\/\.backtrail-[^/]*\.tmp(\/|$)/.test(file);
/** Of several pages, and past compressing. */
const bulk = (seed) => new Chance(seed).bytes(20_000);

/** Returns a function that puts the home back as it is now, in the same place, since the vault holds paths. */
export function remember(home, aside) {
  const copy = (from, to) => execFileSync("cp", ["-a", `${from}/.`, to]);
  const empty = (folder) => execFileSync("find", [folder, "-mindepth", "1", "-delete"]);
  copy(home.root, aside.root);
  return () => {
    empty(home.root);
    copy(aside.root, home.root);
  };
}

function assertSound(home) {
  assert.deepEqual(home.json("p", "check").problems, []);
}

/** A restore with every kind of step. */
function damagedProject(home) {
  const good = {
    "package.json": "{}",
    changed: bulk(1),
    "gone/file": "good",
    "was-file": "good",
    "was-folder/a": "a",
  };
  for (const [file, content] of Object.entries(good)) home.write(`p/${file}`, content);
  fs.symlinkSync("changed", home.path("p/link"));
  const [{ id }, goodTree] = [home.json("p", "checkpoint"), home.fingerprint("p")];
  for (const file of ["gone", "was-file", "was-folder", "link"]) fs.rmSync(home.path("p", file), { recursive: true });
  home.write("p/changed", bulk(2));
  for (const file of ["added/file", "was-file/a", "was-folder", "link"]) home.write(`p/${file}`, `work in ${file}`);
  return {
    restore: ["restore", id, "--purge", "--yes"],
    good: goodTree,
    damaged: home.fingerprint("p"),
  };
}

function assertWhole(now, one, other) {
  const isFolder = (state) => state?.startsWith("40");
  for (const file of Object.keys({ ...now, ...one, ...other }).filter((file) => !isTemporary(file))) {
    const isBetweenKinds = now[file] === undefined && isFolder(one[file]) !== isFolder(other[file]);
    assert.ok([one[file], other[file]].includes(now[file]) || isBetweenKinds, `${file} is neither old nor new`);
  }
}

/** `to` is what the command makes of the project. It starts from the other tree, or with `isRecovery` from a mix. */
function restoring(home, { restore, good, damaged }, { args, to, isRecovery = false }) {
  const from = to === good ? damaged : good;
  const verify = ({ status, out }, { finish, couldTidy }) => {
    const left = home.fingerprint("p");
    assertWhole(left, good, damaged);
    if (status === 0) assert.deepEqual(left, to, "success is reported only for what was written");
    if (couldTidy && !isRecovery) assert.deepEqual(Object.keys(left).filter(isTemporary), []);
    if (out.includes("Nothing was changed") && !isRecovery) assert.deepEqual(left, from);

    // A store that cannot be read while planning has its files skipped, and the rest of the plan goes ahead.
    if (status === 3 && !isRecovery) {
      assert.ok(JSON.parse(out).skipped.length > 0);
      if (!same(left, from)) home.json("p", args[0] === "undo" ? "redo" : "undo", "--yes");
      assert.deepEqual(home.fingerprint("p"), from);
      assertSound(home);
      return "done in part";
    }

    const isInterrupted = home.json("p", "recover").length > 0;
    if (isInterrupted) {
      assert.notEqual(status, 0);
      assert.deepEqual(home.json("p", "recover", finish ? "--finish" : "--undo", "--yes").skipped, []);
      assert.deepEqual(home.json("p", "recover"), []);
    }
    const settled = home.fingerprint("p");
    if (isInterrupted && !isRecovery) assert.deepEqual(settled, finish ? to : from);
    else assert.deepEqual(settled, same(settled, good) ? good : damaged);

    // The work that the restore replaced is in no store but the vault.
    const isGood = same(settled, good);
    home.json("p", ...(isGood ? ["undo", "--yes"] : args[0] === "undo" ? ["redo", "--yes"] : restore));
    assert.deepEqual(home.fingerprint("p"), isGood ? damaged : good);
    assertSound(home);
    return isInterrupted ? "interrupted" : same(settled, to) ? "done" : "refused";
  };
  return { args, verify };
}

function recovering(home, flag) {
  const project = damagedProject(home);
  // The first rename that fails comes after the removals, and the next removal to fail leaves temporary files.
  const removals = trace(home, "p", project.restore).calls.filter(({ name }) => name === "unlinkat").length;
  home.json("p", "undo", "--yes");
  const inject = ["?renameat,?renameat2:error=EIO:when=2+", `unlinkat:error=EIO:when=${removals + 1}+`];
  assert.equal(JSON.parse(trace(home, "p", project.restore, { inject }).out).error.code, "interrupted");
  const to = flag === "--finish" ? project.good : project.damaged;
  return restoring(home, project, {
    args: ["recover", flag, "--yes"],
    to,
    isRecovery: true,
  });
}

/** A snapshot's files, as `fingerprint` would give them in the project. */
function contentsOf(home, id) {
  assert.deepEqual(home.json("p", "restore", id, "--into", home.path(id), "--yes").skipped, []);
  return Object.fromEntries(
    Object.entries(home.fingerprint(id)).map(([file, state]) => [file.replace(id, "p"), state]),
  );
}

const listed = (home) => home.json("p", "list", "--limit", "0").map(({ id }) => id);

function checkpointing(home, earlier) {
  const tree = home.fingerprint("p");
  const verify = ({ status }) => {
    assert.deepEqual(home.fingerprint("p"), tree);
    const ids = listed(home);
    const added = ids.filter((id) => !(id in earlier));
    assert.deepEqual(ids, [...added, ...Object.keys(earlier)]);
    assert.ok(status === 0 ? added.length === 1 : added.length <= 1, `exit ${status} with ${added.length} added`);
    const id = added[0] ?? home.json("p", "checkpoint").id;
    for (const [kept, files] of Object.entries({ ...earlier, [id]: tree }))
      assert.deepEqual(contentsOf(home, kept), files);
    assertSound(home);
    return added.length > 0 ? "done" : "refused";
  };
  return { args: ["checkpoint"], verify };
}

/** `versions` has each snapshot's copy of `file`, by its id. */
function pruning(home, file, versions, ...stores) {
  const args = ["prune", "--keep", "1", ...stores.flatMap((kind) => ["--store", kind]), "--yes"];
  const going = home.json("p", ...args.slice(0, -1), "--dry-run").stores.flatMap(({ remove }) => remove);
  const staying = Object.keys(versions).filter((id) => going.every((gone) => gone.id !== id));
  assert.ok(going.length >= 2 && staying.length > 0);
  const live = home.read(`p/${file}`);
  const verify = ({ status, out }) => {
    const ids = listed(home);
    const removed = ((out && JSON.parse(out).removed) || []).map(({ id }) => id);
    if (status === 0) assert.deepEqual([...ids, ...removed].sort(), Object.keys(versions).sort());
    for (const id of new Set([...staying, ...ids]))
      assert.ok(home.run("p", "cat", id, file).bytes.equals(versions[id]), `${id} has lost its copy`);
    for (const id of removed) assert.ok(!ids.includes(id), `${id} is still there`);

    home.json("p", ...args);
    assert.deepEqual(listed(home).toSorted(), staying.toSorted());
    assert.deepEqual([Object.keys(home.fingerprint("p")).filter(isTemporary), home.read(`p/${file}`)], [[], live]);
    assertSound(home);
    return ids.length === staying.length ? "done" : "refused";
  };
  return { args, verify };
}

/** A hook exits 0 whatever happens, so only its snapshot says how it ended. */
export function hookBeforeAnEdit(home) {
  home.write("p/package.json", "{}");
  const { id } = home.json("p", "checkpoint");
  home.write("p/a", bulk(1));
  const call = {
    cwd: home.path("p"),
    tool_name: "Edit",
    tool_input: { file_path: home.path("p/a") },
  };
  const verify = ({ status, out }) => {
    assert.deepEqual([status === "SIGKILL" ? 0 : status, out], [0, ""]);
    const [added, ...others] = listed(home).filter((other) => other !== id);
    assert.deepEqual([others, home.run("p", "cat", id, "package.json").out], [[], "{}"]);
    if (added) assert.ok(home.run("p", "cat", added, "a").bytes.equals(bulk(1)));
    assertSound(home);
    return added ? "done" : "refused";
  };
  return {
    args: ["hook", "run", "claude-code"],
    input: JSON.stringify(call),
    verify,
  };
}

/** With its first page gone, the vault opens for nobody, and has lost nothing else. Returns what `cat` must give again. */
function damageVault(home) {
  home.write("p/package.json", "{}");
  home.write("p/a", bulk(1));
  const { id } = home.json("p", "checkpoint");
  home.write("p/a", bulk(2));
  fs.writeFileSync(home.path(VAULT), fs.readFileSync(home.path(VAULT)).fill(0, 0, 4096));
  return id;
}

/** The hook leaves its copy in the spool. */
export function hookWithNoVault(home) {
  const id = damageVault(home);
  const call = { cwd: home.path("p"), tool_name: "Edit", tool_input: { file_path: home.path("p/a") } };
  const verify = ({ status, out }) => {
    assert.deepEqual([status === "SIGKILL" ? 0 : status, out], [0, ""]);
    home.json("p", "repair", "--yes");
    const [added, ...others] = listed(home).filter((other) => other !== id);
    assert.deepEqual(others, []);
    if (added) assert.ok(home.run("p", "cat", added, "a").bytes.equals(bulk(2)));
    assertSound(home);
    return added ? "done" : "refused";
  };
  return { args: ["hook", "run", "claude-code"], input: JSON.stringify(call), verify };
}

/** Enough files to be compared on several threads, and synced in more than one batch. */
export function largeRestore(home) {
  const fill = (word) => {
    for (let file = 0; file < 210; file++) home.write(`p/${file % 20}/${file}`, `${word} ${file}`);
    return home.fingerprint("p");
  };
  home.write("p/package.json", "{}");
  const good = fill("good");
  const restore = ["restore", home.json("p", "checkpoint").id, "--yes"];
  return restoring(home, { restore, good, damaged: fill("work") }, { args: restore, to: good });
}

/** Two batches of small files, one read while the other is stored, with a streamed file between them. */
export function largeCheckpoint(home) {
  home.write("p/package.json", "{}");
  const earlier = { [home.json("p", "checkpoint").id]: home.fingerprint("p") };
  for (const [seed, kib] of [900, 900, 900, 900, 900, 2100, 900].entries())
    home.write(`p/${seed}`, new Chance(seed).bytes(kib << 10));
  return checkpointing(home, earlier);
}

export const SCENES = {
  restore(home) {
    const project = damagedProject(home);
    return restoring(home, project, {
      args: project.restore,
      to: project.good,
    });
  },

  undo(home) {
    const project = damagedProject(home);
    home.json("p", ...project.restore);
    return restoring(home, project, {
      args: ["undo", "--yes"],
      to: project.damaged,
    });
  },

  "recover --finish": (home) => recovering(home, "--finish"),

  "recover --undo": (home) => recovering(home, "--undo"),

  "the first checkpoint"(home) {
    home.write("p/package.json", "{}");
    home.write("p/src/a", bulk(1));
    return checkpointing(home, {});
  },

  "a later checkpoint"(home) {
    const { restore, good } = damagedProject(home);
    return checkpointing(home, { [restore[1]]: good });
  },

  "migrating a released vault"(home) {
    home.unpack("releases/format-3.tar.gz");
    home.write("p/package.json", "{}");
    const { root, contents } = JSON.parse(home.read("expected.json"));
    const released = home.query(VAULT, ".sha3sum --schema");
    const verify = ({ status }) => {
      const isMigrated = home.query(VAULT, "PRAGMA user_version") !== "3";
      if (!isMigrated) assert.deepEqual([home.query(VAULT, ".sha3sum --schema"), status === 0], [released, false]);
      home.json("", "relink", root, home.root);
      for (const [id, files] of Object.entries(contents))
        assert.equal(sha256(home.run("shop", "cat", id, "src/cart.js").bytes), files["src/cart.js"]);
      assertSound(home);
      return isMigrated ? "done" : "refused";
    };
    return { args: ["checkpoint"], verify };
  },

  /** It also takes in what a hook has left in the spool. */
  "repairing the vault"(home) {
    const id = damageVault(home);
    home.hook("p", "Edit", { file_path: home.path("p/a") });
    const verify = ({ status }) => {
      const wasLeft = home.json("p", "repair", "--yes").kept !== null;
      assert.ok(status !== 0 || !wasLeft, "success is reported only for a sound vault");
      const copies = listed(home).map((snapshot) => sha256(home.run("p", "cat", snapshot, "a").bytes));
      assert.deepEqual([copies, listed(home)[1]], [[bulk(2), bulk(1)].map(sha256), id]);
      assertSound(home);
      return wasLeft ? "refused" : "done";
    };
    return { args: ["repair", "--yes"], verify };
  },

  "pruning versions"(home) {
    home.write("p/package.json", "{}");
    const ids = [1, 2, 3].map((seed) => {
      home.write("p/a", bulk(seed));
      home.write(`p/scratch-${seed}`, `${seed}`);
      const { id } = home.json("p", "checkpoint");
      fs.rmSync(home.path(`p/scratch-${seed}`));
      return id;
    });
    home.write("p/a", "live");
    const args = ["prune", "--keep", "1", "--yes"];
    const hasCopy = (id, index) => home.run("p", "cat", id, "a").bytes.equals(bulk(index + 1));
    const verify = ({ status, out }) => {
      const isDone = same(ids.map(hasCopy), [false, false, true]);
      assert.ok(isDone || (status !== 0 && ids.every(hasCopy)), `exit ${status} with ${ids.map(hasCopy)}: ${out}`);
      assert.deepEqual(
        ids.map((id, index) => home.run("p", "cat", id, `scratch-${index + 1}`).out),
        ["1", "2", "3"],
      );
      assertSound(home);
      return isDone ? "done" : "refused";
    };
    return { args, verify };
  },

  "pruning the vault"(home) {
    home.write("p/package.json", "{}");
    const versions = [1, 2, 3].map((seed) => {
      home.write("p/a", bulk(seed));
      return [home.json("p", "checkpoint").id, bulk(seed)];
    });
    home.write("p/a", "live");
    return pruning(home, "a", Object.fromEntries(versions));
  },

  "pruning other tools' copies"(home) {
    const time = (seed) => Date.now() - (10 - seed) * DAY;
    home.write("p/a", "live");
    home.write(`p/a.backup.${time(1)}`, bulk(1));
    for (const seed of [2, 3, 4]) home.backup("p", { a: bulk(seed), "sub/b": "same" }, { time: time(seed) });
    const versions = listed(home).map((id, index) => [id, bulk(4 - index)]);
    return pruning(home, "a", Object.fromEntries(versions), "dot-backups", "sidecar");
  },

  "pruning a journal"(home) {
    home.unpackSamples();
    for (const name of [".preimage", "src"])
      fs.cpSync(home.path("work/ledger", name), home.path("p", name), {
        recursive: true,
      });
    fs.rmSync(home.path("work"), { recursive: true });
    home.sql("p/.preimage/journal.db", "PRAGMA foreign_keys = ON; DELETE FROM checkpoints WHERE id < 4");
    const versions = listed(home).map((id) => [id, home.run("p", "cat", id, "src/post.py").bytes]);
    return pruning(home, "src/post.py", Object.fromEntries(versions), "preimage");
  },
};
