// A project, and what Backtrail should know of it. Each action is done to both, and they must then agree.
// A tree is an object from each path to "folder", "link TARGET" or "file MODE CONTENT".
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

const FOLDER = "folder";
const isLeaf = (state) => state !== undefined && state !== FOLDER;
const isBeneath = (file, folder) => file.startsWith(`${folder}/`);
const foldersOf = (file) => [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
const only = (tree, wanted) => Object.fromEntries(Object.entries(tree).filter(([file, state]) => wanted(state, file)));
const differing = (one, other) => Object.keys({ ...one, ...other }).filter((file) => one[file] !== other[file]);
const withoutMode = (state) => state?.replace(/^file \d+/, "file");

export class Model {
  /** Oldest first: `{ id, files, emptyFolders, isCheckpoint }`. */
  snapshots = [];
  /** Each has `{ id, before, after }`, with the next one last. */
  stacks = { undo: [], redo: [] };

  constructor(home) {
    this.home = home;
    home.write("p/package.json", "{}");
  }

  tree() {
    const state = (file, kind) => {
      if (kind.startsWith("40")) return FOLDER;
      if (kind.startsWith("120")) return `link ${fs.readlinkSync(this.home.path(file))}`;
      return `file ${kind.slice(3, 6)} ${this.home.read(file)}`;
    };
    const found = Object.entries(this.home.fingerprint("p"));
    return Object.fromEntries(found.map(([file, kind]) => [file.slice("p/".length), state(file, kind)]));
  }

  /** Puts `state` at `file`, or nothing, whatever is in its way. */
  edit(file, state) {
    const [place, now] = [(file) => this.home.path("p", file), this.tree()];
    for (const folder of foldersOf(file).filter((folder) => isLeaf(now[folder]))) fs.unlinkSync(place(folder));
    fs.mkdirSync(path.dirname(place(file)), { recursive: true });
    if (isLeaf(now[file])) fs.unlinkSync(place(file));
    else fs.rmSync(place(file), { recursive: true, force: true });
    const [kind, detail, content] = state?.split(" ") ?? [];
    if (kind === FOLDER) fs.mkdirSync(place(file));
    if (kind === "link") fs.symlinkSync(detail, place(file));
    if (kind === "file") {
      fs.writeFileSync(place(file), content);
      fs.chmodSync(place(file), detail);
    }
  }

  checkpoint() {
    const { id, skipped } = this.home.json("p", "checkpoint");
    assert.deepEqual(skipped, []);
    const tree = this.tree();
    const emptyFolders = Object.keys(tree).filter(
      (folder) => tree[folder] === FOLDER && !Object.keys(tree).some((other) => isBeneath(other, folder)),
    );
    this.snapshots.push({ id, files: only(tree, isLeaf), emptyFolders, isCheckpoint: true });
    return this.snapshots.at(-1);
  }

  /** Runs a command that writes, which must report just what it changed. */
  #write(...args) {
    const before = this.tree();
    const report = this.home.json("p", ...args, "--yes");
    const after = this.tree();
    const changed = differing(only(before, isLeaf), only(after, isLeaf));
    const named = (paths) => paths.map((file) => path.relative(this.home.path("p"), file)).sort();
    assert.deepEqual(named([...report.written, ...report.deleted]), changed.sort());
    const files = only(before, (state, file) => isLeaf(state) && changed.includes(file));
    if (report.pre_restore) this.snapshots.push({ id: report.pre_restore, files });
    return { id: report.pre_restore, before, after, skipped: named(report.skipped.map((remark) => remark.path)) };
  }

  restore({ id, files, emptyFolders }, purge) {
    const done = this.#write("restore", id, ...(purge ? ["--purge"] : []));
    const { before, after, skipped } = done;
    const isInTheWay = (file, other) =>
      purge
        ? // A purge takes only the folders that it empties.
          isBeneath(other, file) && before[other] === FOLDER && skipped.includes(file)
        : isBeneath(other, file) || (isBeneath(file, other) && isLeaf(before[other]));
    const hindered = Object.keys(files).filter((file) => Object.keys(before).some((other) => isInTheWay(file, other)));
    const isBlocked = (folder) => !purge && [...foldersOf(folder), folder].some((part) => isLeaf(before[part]));
    assert.deepEqual(skipped, [...hindered, ...emptyFolders.filter(isBlocked)].sort());
    for (const folder of emptyFolders.filter((folder) => !isBlocked(folder)))
      assert.equal(after[folder], FOLDER, folder);
    const stays = (file) => !purge || hindered.some((folder) => isBeneath(file, folder));
    assert.deepEqual(only(after, isLeaf), {
      ...only(before, (state, file) => isLeaf(state) && stays(file)),
      ...only(files, (_, file) => !hindered.includes(file)),
    });
    if (differing(before, after).length > 0) this.stacks = { undo: [...this.stacks.undo, done], redo: [] };
  }

  /** `verb` is "undo" or "redo". Returns whether the model could say exactly what it would do. */
  reverse(verb) {
    const [{ before, after }, now] = [this.stacks[verb].pop(), this.tree()];
    const touched = differing(before, after);
    const isNear = (file) => touched.some((other) => isBeneath(other, file) || `${file}/`.startsWith(`${other}/`));
    const isTangled = differing(after, now).some(
      (file) => isNear(file) && ([after[file], now[file]].includes(FOLDER) || !touched.includes(file)),
    );
    if (isTangled) return this.#reverseTangled(verb, now);

    const done = this.#write(verb);
    const expected = { ...now, ...Object.fromEntries(touched.map((file) => [file, before[file]])) };
    assert.deepEqual([done.after, done.skipped], [only(expected, Boolean), []]);
    this.stacks[verb === "undo" ? "redo" : "undo"].push(done);
    return true;
  }

  /** Folders have come or gone around what it would put back. It may do part or refuse, but loses nothing. */
  #reverseTangled(verb, now) {
    this.stacks = { undo: [], redo: [] };
    const { status, out } = this.home.run("p", verb, "--dry-run", "--json");
    if (status === 1) {
      assert.equal(JSON.parse(out).error.code, "refused");
    } else {
      const { id, after } = this.#write(verb);
      for (const file of differing(now, after).filter((file) => isLeaf(now[file])))
        this.#assertHeld(id, file, now[file]);
    }
    return false;
  }

  #assertHeld(id, file, state) {
    const { status, out } = this.home.run("p", "cat", id, this.home.path("p", file));
    assert.deepEqual([status, out], [0, state.split(" ").at(-1)], `${file} in ${id}`);
  }

  prune(keep) {
    const [now, all] = [this.tree(), this.snapshots];
    const report = this.home.json("p", "prune", "--keep", String(keep), "--yes");
    const removed = report.removed.map(({ id }) => id);
    const stays = ({ id }) => !removed.includes(id);
    this.snapshots = all.filter(stays).map((kept) => (report.versions.length > 0 ? this.#withoutPruned(kept) : kept));
    this.stacks = { undo: this.stacks.undo.filter(stays), redo: this.stacks.redo.filter(stays) };
    assert.deepEqual(this.tree(), now);

    for (const file of new Set(all.flatMap(({ files }) => Object.keys(files)))) {
      const versionIn = ({ files }) => withoutMode(files[file]);
      const needed = all.map(versionIn).findLast((version) => version && version !== withoutMode(now[file]));
      const isKept = !needed || this.snapshots.some((kept) => versionIn(kept) === needed);
      assert.ok(isKept, `the newest version of ${file} that differs from the disk was pruned`);
    }
    return removed.length;
  }

  /** A snapshot that has lost versions is no longer restored in place, and the audit still reads the rest of it. */
  #withoutPruned(snapshot) {
    const gone = this.home.json("p", "show", snapshot.id).entries.filter(({ state }) => state === "unavailable");
    if (gone.length === 0) return snapshot;
    return { id: snapshot.id, files: only(snapshot.files, (_, file) => gone.every(({ name }) => name !== file)) };
  }

  /** Every snapshot that was not pruned is listed, and still gives each of its files. */
  audit() {
    const listed = this.home.json("p", "list", "--limit", "0").map(({ id }) => id);
    assert.deepEqual(listed.sort(), this.snapshots.map(({ id }) => id).sort());
    for (const { id, files } of this.snapshots.filter(({ files }) => Object.keys(files).length > 0)) {
      this.home.json("p", "restore", id, "--into", this.home.path("audit", id), "--yes");
      const found = Object.entries(this.home.fingerprint(`audit/${id}`)).filter(([, kind]) => !kind.startsWith("40"));
      const read = (file, kind) => (kind.startsWith("120") ? kind.split(" ")[1] : this.home.read(file));
      assert.deepEqual(
        Object.fromEntries(found.map(([file, kind]) => [path.relative(`audit/${id}`, file), read(file, kind)])),
        Object.fromEntries(Object.entries(files).map(([file, state]) => [file, state.split(" ").at(-1)])),
      );
    }
    assert.deepEqual([this.home.json("p", "check").problems, this.home.json("p", "recover")], [[], []]);
  }
}
