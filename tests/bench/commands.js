// The command line, beside the tools that it replaces. Each workload gives [name, baseline, ours, target] rows.
import assert from "node:assert/strict";
import fs from "node:fs";

import { figure, kibOnDisk, race, settle, shell, verdict } from "./measure.js";
import { editedText, fileName, project, realProject } from "./workloads.js";

export const SHADOW = "git --git-dir ../shadow --work-tree .";
export const SNAPSHOT = `${SHADOW} add -A; ${SHADOW} write-tree`;
export const VAULT = ".local/share/backtrail";

const remove = (home, ...folders) =>
  folders.forEach((folder) => fs.rmSync(home.path(folder), { recursive: true, force: true }));

/** In a home that has the `backups` workload. */
function index(home, _, rounds) {
  settle();
  const manifests = "find work -name .backup-meta.json -exec cat {} +";
  const [baseline, scan] = race(
    home,
    "",
    rounds,
    [manifests, "backtrail scan"],
    (turn) => turn && remove(home, ".cache"),
  );
  assert.equal(home.json("", "log", "work/project-7/src/module-7.js").length, 50);
  assert.equal(home.json("", "list", "--all", "src", "module-7.js").length, 50);
  const queries = ["list --all module-7.js", "list --all src module-7.js", "log work/project-7/src/module-7.js"];
  const [list, twoTerms, log] = race(
    home,
    "",
    15,
    queries.map((query) => `backtrail ${query}`),
  );
  return [
    ["First `scan`", baseline, scan, 0.5],
    ["`list --all TERM`", baseline, list, 0.01],
    ["`list --all` with two terms, of which one is in every path", baseline, twoTerms, 0.01],
    ["`log PATH`", baseline, log, 0.01],
  ];
}

function firstCheckpoint(home, rounds) {
  settle();
  const start = (turn) => {
    remove(home, ...(turn ? [".cache", VAULT] : ["shadow"]));
    shell(home, "app", turn ? "sync" : `${SHADOW} init -q; sync`);
  };
  const first = race(home, "app", rounds, [SNAPSHOT, "backtrail checkpoint"], start);
  const [theirs, vault, cache] = ["shadow", VAULT, ".cache"].map((folder) => kibOnDisk(home, folder));
  const disk = `${figure(vault / theirs)}x the disk of shadow git, ${figure((vault + cache) / theirs)}x with the index (target ${verdict((vault + cache) / theirs, 0.5, "x")})`;
  return [...first, 0.25, disk];
}

function real(home, _, rounds) {
  realProject(home, "app", 10_000);
  return [["First checkpoint of real code", ...firstCheckpoint(home, rounds)]];
}

function checkpoints(home, scale, rounds) {
  const files = 10_000 * scale;
  project(home, "app", files);
  const first = firstCheckpoint(home, rounds);
  const size = () => kibOnDisk(home, VAULT) + kibOnDisk(home, ".cache");
  const sizeBefore = size();
  const unchanged = race(home, "app", 15, [SNAPSHOT, "backtrail checkpoint"]);
  const growth = (size() - sizeBefore) / 15;
  const changed = race(home, "app", 9, [SNAPSHOT, "backtrail checkpoint"], (turn, round) => {
    if (turn === 0) fs.appendFileSync(home.path("app", fileName(1)), `// ${round}\n`);
  });

  const [[{ id }], victim] = [home.json("app", "list"), `app/${fileName(50)}`];
  shell(home, "app", `${SHADOW} write-tree > ../tree`);
  const good = home.read(victim);
  const damage = (turn, round) => {
    assert.equal(home.read(victim), good);
    for (let file = 50; file < files; file += files / 100)
      fs.appendFileSync(home.path("app", fileName(file)), `// ${turn} ${round}\n`);
    fs.appendFileSync(home.path(victim), "\n");
  };
  const restore = race(
    home,
    "app",
    7,
    [`${SNAPSHOT}; ${SHADOW} read-tree -u -m ${home.read("tree").trim()}`, `backtrail restore ${id} --yes 2>&1`],
    damage,
  );

  const call = {
    cwd: home.path("app"),
    hook_event_name: "PreToolUse",
    tool_name: "Edit",
    tool_input: { file_path: home.path(victim) },
  };
  home.write("call.json", JSON.stringify(call));
  const commands = [`cp ${fileName(50)} ../copy; sync ../copy`, "backtrail hook run claude-code < ../call.json"];
  const hook = race(home, "app", 31, commands, (turn, round) =>
    fs.appendFileSync(home.path(victim), `// hook ${turn} ${round}\n`),
  );
  assert.equal(home.json("app", "list", "--tool", "edit").length, 31);
  return [
    ["First checkpoint", ...first],
    [
      "Unchanged checkpoint",
      ...unchanged,
      1,
      `${figure(growth)} KiB more on disk (target ${verdict(growth, 4, " KiB")})`,
    ],
    ["Checkpoint after one edit", ...changed],
    ["Restore 100 files", ...restore, 1],
    ["`hook run` for one file", ...hook, 3],
  ];
}

function diff(home) {
  const [old, edited] = editedText(100_000);
  home.write("old.js", old);
  home.write("app/package.json", "{}");
  home.write("app/long.js", old);
  const { id } = home.json("app", "checkpoint");
  home.write("app/long.js", edited);
  settle();
  assert.ok(home.run("app", "diff", id).out.match(/^@@/gm).length === 2000);
  return [
    [
      "`diff` of 100,000 lines",
      ...race(home, "app", 9, ["git diff --no-index ../old.js long.js || true", `backtrail diff ${id}`]),
      0.5,
    ],
  ];
}

function tables(home, scale, rounds) {
  const rows = 1_000_000 * scale;
  home.write("app/package.json", "{}");
  home.sql(
    "app/app.db",
    `CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, cents INTEGER, rate REAL);
    INSERT INTO people SELECT value, printf('person %x', value * 2654435761 % 4294967296), value * 7919 % 100000, value / 7.0 FROM generate_series(1, ${rows})`,
  );
  fs.copyFileSync(home.path("app/app.db"), home.path("old.db"));
  const { id } = home.json("app", "checkpoint", "--db", "app.db");
  const damaged = `id % ${rows / 100} = 1`;
  const damage = (_, round) => home.sql("app/app.db", `UPDATE people SET cents = -1 - ${round} WHERE ${damaged}`);
  const commands = [
    "sqldiff app.db ../old.db",
    `backtrail diff ${id} --db app.db`,
    `backtrail restore ${id} --db app.db --yes 2>&1`,
  ];
  const [baseline, compared, restored] = race(home, "app", rounds, commands, damage);
  assert.equal(home.query("app/app.db", "SELECT count(*) FROM people WHERE cents < 0"), "0");
  return [
    ["`diff --db`, a million rows", baseline, compared, 2],
    ["`restore --db`, which diffs them too", baseline, restored, 2],
  ];
}

export const COMMANDS = { index, checkpoints, real, diff, tables };
