// A disk that is really full: a small tmpfs, in a mount namespace that ends with this process.
// Where that is not allowed, the injected ENOSPC of the `failing-` tests is what remains.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import test from "node:test";

import { Tally, during, sized } from "../support/chance.js";
import { runClockAhead } from "../support/clock.js";
import { Home } from "../support/home.js";
import { SCENES } from "../support/scenes.js";
import { TRACING } from "../support/strace.js";

const PRIVATELY = ["--map-root-user", "--mount"];
const isInside = process.argv.includes("--inside");
const TRIAL = 'test -r "$0" && mount -t tmpfs -o size=8m none "$1" && mount -o remount,size=4m "$1"';
if (!isInside && spawnSync("unshare", [...PRIVATELY, "sh", "-c", TRIAL, process.argv[1], os.tmpdir()]).status === 0) {
  const again = spawnSync("unshare", [...PRIVATELY, process.execPath, process.argv[1], "--inside"], {
    stdio: "inherit",
  });
  process.exit(again.status ?? 1);
}
const MOUNTING = isInside ? TRACING : { skip: "this system does not allow a mount namespace" };

const PAGE = 4096;
const mount = (...args) => execFileSync("mount", ["--no-mtab", ...args]);

function testFilling(name, what, folder, step) {
  test(`however little room ${what} has, ${name} loses nothing`, MOUNTING, (t) => {
    const [home, aside] = [new Home(t), new Home(t)];
    const disk = home.path(folder);
    fs.mkdirSync(disk, { recursive: true });
    mount("-t", "tmpfs", "-o", "size=8m,mode=755", "none", disk);
    home.cleanups.push(() => execFileSync("umount", ["--no-mtab", disk]));
    const scene = SCENES[name](home);
    execFileSync("cp", ["-a", `${home.root}/.`, aside.root]);

    const tally = new Tally();
    for (let room = 0; !tally.has("done"); room += step) {
      execFileSync("find", [home.root, "-mindepth", "1", "!", "-path", disk, "-delete"]);
      execFileSync("cp", ["-a", `${aside.root}/.`, home.root]);
      const { blocks, bfree, bsize } = fs.statfsSync(disk);
      assert.ok(room < 4 << 20, "it never had room enough");
      mount("-o", `remount,size=${(blocks - bfree) * bsize + room}`, disk);
      const result = home.run("p", ...scene.args, "--json");
      mount("-o", "remount,size=8m", disk);
      const { status } = result;
      during(`with ${room} bytes free: ${result.out}${result.err}`, () => {
        assert.ok([0, 1, 3].includes(status), `exit ${status}`);
        if (status !== 0) assert.match(result.out + result.err, /space|room|full/, "the cause is named");
        tally.add(
          scene.verify(result, {
            finish: (room / step) % 2 === 0,
            couldTidy: true,
          }),
        );
      });
    }
    t.diagnostic(`${name}, ${what}: ${tally}`);
    assert.ok(tally.size > 1, "it never ran out of room");
  });
}

for (const name of ["restore", "undo"]) testFilling(name, "the project's disk", "p", sized(4, 1) * PAGE);
const QUICK = [
  "restore",
  "undo",
  "recover --finish",
  "a later checkpoint",
  "pruning the vault",
  "migrating a released vault",
  "repairing the vault",
];
for (const name of sized(QUICK, [
  ...QUICK,
  "recover --undo",
  "the first checkpoint",
  "pruning versions",
  "pruning other tools' copies",
]))
  testFilling(name, "the only disk", "", sized(20, 2) * PAGE);

test("an index with no room for its lookups is read without them", MOUNTING, (t) => {
  const home = new Home(t);
  const disk = home.path(".cache");
  fs.mkdirSync(disk, { recursive: true });
  mount("-t", "tmpfs", "-o", "size=8m,mode=755", "none", disk);
  home.cleanups.push(() => execFileSync("umount", ["--no-mtab", disk]));
  home.write("p/package.json", "{}");
  home.backup("p", { a: "good" });
  for (let age = 1; age <= 500; age++) home.backup("other", { a: "x" }, { time: Date.now() - age * 60_000 });
  home.json("other", "list");
  const index = `.cache/backtrail/${fs.readdirSync(`${disk}/backtrail`).find((name) => name.endsWith(".db"))}`;
  // Until a store has been still for two seconds, every command indexes it again.
  runClockAhead(home, 60);
  home.json("p", "list");
  const lookups = "SELECT count(*) FROM sqlite_schema WHERE name = 'snapshots_by_time'";
  home.sql(index, "DROP INDEX snapshots_by_time");
  const { blocks, bfree, bsize } = fs.statfsSync(disk);
  mount("-o", `remount,size=${(blocks - bfree) * bsize + 20 * PAGE}`, disk);
  const { out, err } = home.run("p", "cat", "latest", "a");
  assert.equal(out, "good", err);
  mount("-o", "remount,size=8m", disk);
  assert.equal(home.query(index, lookups), "0");
  home.json("p", "list");
  assert.equal(home.query(index, lookups), "1");
});
