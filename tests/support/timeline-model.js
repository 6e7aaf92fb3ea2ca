// A project under hooks and a moving clock, and what its timeline must go on offering.
// A tree is an object from each file's path to the hash of its content.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual as same } from "node:util";

import { runClockAhead } from "./clock.js";

export const HOUR = 3600;
/** Longer than a hook's debounce. */
const STEP = 60;

export class TimelineModel {
  /** Oldest first: `{ id, time, files, file, lastOnDisk }`. `file` is set where the record is of that file alone. */
  records = [];
  #versionsPruned = 0;

  constructor(home, { days, capMiB, startHours }) {
    this.home = home;
    this.promised = capMiB ? 48 * HOUR : days * 24 * HOUR;
    this.offset = startHours * HOUR;
    this.wait(0);
    home.write("p/package.json", "{}");
    home.json("p", "retention", String(days), ...(capMiB ? ["--cap", String(capMiB)] : []));
  }

  #tree(folder = "p") {
    const files = Object.entries(this.home.fingerprint(folder)).filter(([, state]) => !state.startsWith("40"));
    return Object.fromEntries(files.map(([file, state]) => [path.relative(folder, file), state.split(" ")[1]]));
  }

  #listed() {
    return this.home.json("p", "list", "--limit", "0");
  }

  #offered() {
    const ids = this.#listed().map(({ id }) => id);
    return this.records.filter(({ id }) => ids.includes(id));
  }

  pruned() {
    return this.records.length - this.#offered().length + this.#versionsPruned;
  }

  /** Whatever is on disk stays there while the time passes. */
  wait(seconds) {
    this.offset += seconds;
    runClockAhead(this.home, this.offset);
    const tree = this.home.exists("p") ? this.#tree() : {};
    for (const record of this.records.filter(({ hasGone }) => !hasGone)) {
      record.hasGone = record.file ? tree[record.file] !== record.files[record.file] : !same(tree, record.files);
      if (!record.hasGone) record.lastOnDisk = this.offset;
    }
  }

  write(file, content) {
    this.home.write(`p/${file}`, content);
    this.wait(STEP);
  }

  remove(file) {
    fs.rmSync(this.home.path("p", file), { recursive: true, force: true });
    this.wait(STEP);
  }

  /** Over whatever is there. The files keep their own times. */
  move(from, to) {
    if (from === to || !this.home.exists(`p/${from}`)) return;
    fs.rmSync(this.home.path("p", to), { recursive: true, force: true });
    fs.mkdirSync(path.dirname(this.home.path("p", to)), { recursive: true });
    fs.renameSync(this.home.path("p", from), this.home.path("p", to));
    this.wait(STEP);
  }

  shellHook() {
    this.#record(() => this.home.hook("p", "Bash", { command: "make" }));
  }

  checkpoint() {
    this.#record(() => this.home.json("p", "checkpoint"));
  }

  editWithHook(file, content) {
    this.#record(() => this.home.hook("p", "Write", { file_path: this.home.path("p", file) }), file);
    this.write(file, content);
  }

  /** Saving is also what sets off pruning. */
  #record(save, file) {
    const tree = this.#tree();
    save();
    this.#waitForPruning();
    const [{ id, time }] = this.#listed();
    assert.ok(!this.records.some((record) => record.id === id), "it left no record");
    this.records.push({
      id,
      time,
      file,
      files: file ? { [file]: tree[file] } : tree,
      lastOnDisk: this.offset,
    });
    this.#assertPromiseIsKept();
    this.wait(STEP);
  }

  /** A hook leaves the pruning to a process of its own, which would take records while they are being compared. */
  #waitForPruning() {
    const isOurs = (pid) => {
      try {
        return fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(`HOME=${this.home.env.HOME}`);
      } catch {
        return false;
      }
    };
    const running = () => spawnSync("pgrep", ["-f", "backtrail hook tidy"], { encoding: "utf8" }).stdout.split("\n");
    while (running().some(isOurs)) spawnSync("sleep", ["0.02"]);
  }

  #assertPromiseIsKept() {
    const offered = this.#offered();
    for (const { id, file, files } of this.records.filter(
      ({ lastOnDisk }) => this.offset - lastOnDisk < this.promised,
    )) {
      const holdsIt = (other) =>
        file ? files[file] === undefined || other.files[file] === files[file] : !other.file && same(other.files, files);
      assert.ok(offered.some(holdsIt), `what ${id} held was pruned too soon`);
    }
  }

  /** Past the promise, a moment may have lost versions. Each is then named, and no other stands in for it. */
  #assertComesBack({ id, time, files, lastOnDisk }, folder, ...args) {
    const before = this.home.exists(folder) ? this.#tree(folder) : {};
    const { status, out, err } = this.home.run("p", "restore", "--at", time, ...args, "--yes", "--json");
    assert.notEqual(out, "", `restore --at ${time} exited ${status} with no result: ${err}`);
    const { skipped = [], error } = JSON.parse(out);
    const pruned = skipped.map((remark) => path.relative(this.home.path("p"), remark.path));
    assert.ok(pruned.length === 0 || this.offset - lastOnDisk >= this.promised, `${id} was pruned too soon: ${err}`);
    // An earlier restore may have set off the pruning of this very record. Nothing then shows which files were missing.
    const isGone = () => !this.#listed().some((snapshot) => snapshot.id === id);
    const isTrue = ({ code }) => code === "pruned" || (code === "only_later_copy" && isGone());
    assert.ok(skipped.every(isTrue), out);
    const expected = Object.entries({ ...files, ...Object.fromEntries(pruned.map((file) => [file, before[file]])) });
    assert.deepEqual(
      [status, error, this.home.exists(folder) ? this.#tree(folder) : {}],
      [pruned.length > 0 ? 3 : 0, undefined, Object.fromEntries(expected.filter(([, hash]) => hash))],
      `${id} at ${time}: ${err}`,
    );
    this.#versionsPruned += pruned.length;
  }

  assertEveryMomentComesBack() {
    // Or the first restore would set off the pruning that is due.
    this.shellHook();
    for (const record of this.#offered().filter(({ file, files }) => !file || files[file])) {
      this.#assertComesBack(record, "then", record.file ?? ".", "--into", "../then");
      fs.rmSync(this.home.path("then"), { recursive: true, force: true });
    }
  }

  /** Each restore starts from what the last one left, which is as unlike that moment as any accident. */
  assertMomentsComeBackInPlace() {
    // Restoring sets off pruning too.
    this.home.json("p", "retention", "0", "--cap", "0");
    for (const record of this.#offered().filter(({ file }) => !file)) {
      this.#assertComesBack(record, "p", ".", "--purge");
      this.wait(STEP);
    }
  }
}
