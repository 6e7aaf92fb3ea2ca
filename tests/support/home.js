// A scratch home, the stores in it, and the command line run against it with a clean environment.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { until } from "./until.js";

export const REPOSITORY = path.resolve(import.meta.dirname, "../..");
export const PROGRAMS = process.env.BACKTRAIL_PROGRAMS ?? path.join(REPOSITORY, "target/debug");

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export class Home {
  /** Is removed when the test ends. */
  constructor(test) {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "backtrail-")));
    this.env = {
      PATH: process.env.PATH,
      HOME: this.root,
      LANG: "C.UTF-8",
      TZ: "America/Chicago",
    };
    this.cleanups = [];
    test.after(async () => {
      const failures = [];
      for (const cleanup of this.cleanups.reverse())
        await Promise.resolve()
          .then(cleanup)
          .catch((error) => failures.push(error));
      fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
      assert.ifError(failures[0]);
    });
  }

  path(...parts) {
    return path.join(this.root, ...parts);
  }

  write(file, content) {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), content);
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  exists(file) {
    return fs.existsSync(this.path(file));
  }

  sql(database, statement) {
    this.query(database, statement);
  }

  query(database, statement) {
    const args = ["-cmd", ".timeout 60000", this.path(database), statement];
    return execFileSync("sqlite3", args, {
      env: this.env,
      encoding: "utf8",
    }).trim();
  }

  /** A program in bin/ that notes its arguments, and a function that waits for them. */
  fakeProgram(name) {
    const [program, record] = [this.path("bin", name), `bin/${name}.ran`];
    this.write(`bin/${name}`, `#!/bin/sh\nprintf '%s\\0' "$@" > "$0.part" && mv "$0.part" "$0.ran"\n`);
    fs.chmodSync(program, 0o755);
    const ran = () => until(`${name} to run`, () => this.exists(record) && this.read(record).split("\0").slice(0, -1));
    return { program, ran };
  }

  /** work/shop and work/ledger, whose stores the real tools wrote. */
  unpackSamples() {
    this.unpack("sample-stores.tar.gz");
  }

  /** The other kinds of store and their projects, as the real tools wrote them in a home that has since moved here. */
  unpackToolStores() {
    this.unpack("tool-stores.tar.gz");
    this.json("", "relink", "/home/dev", this.root);
    this.json("", "roots", "add", "work");
    assert.deepEqual(this.json("", "scan").problems, []);
  }

  unpack(archive) {
    const file = path.join(REPOSITORY, "tests/fixtures", archive);
    execFileSync("tar", ["-xzpf", file, "--no-same-owner", "-C", this.root]);
  }

  /** Writes a `.backups` snapshot as the plugin does, and returns its folder's name. */
  backup(project, files, { time = Date.now() - 60_000, slug = "auto-edit-file", tool = "edit" } = {}) {
    const id = `${new Date(time).toISOString().slice(0, 19).replace("T", "_").replaceAll(":", "-")}_${slug}`;
    const listed = Object.entries(files).map(([relativePath, content]) => {
      this.write(`${project}/.backups/${id}/${relativePath}`, content);
      return {
        relativePath,
        originalPath: this.path(project, relativePath),
        size: Buffer.byteLength(content),
        mtimeMs: time - 1000,
      };
    });
    const manifest = {
      id,
      timestamp: new Date(time).toISOString(),
      timeMs: time,
      slug,
      tool,
      root: this.path(project),
      files: listed,
    };
    this.write(`${project}/.backups/${id}/.backup-meta.json`, JSON.stringify(manifest, null, 2));
    return id;
  }

  /** Every path beneath `folder`, with its mode and content. SQLite's own companions come and go with each read. */
  fingerprint(folder) {
    const found = {};
    const visit = (inside) => {
      for (const name of fs.readdirSync(this.path(inside)).filter((name) => !/^journal\.db-(wal|shm)$/.test(name))) {
        const file = path.join(inside, name);
        const stat = fs.lstatSync(this.path(file));
        const content = stat.isSymbolicLink()
          ? fs.readlinkSync(this.path(file))
          : stat.isFile() && sha256(fs.readFileSync(this.path(file)));
        found[file] = `${stat.mode.toString(8)} ${content}`;
        if (stat.isDirectory()) visit(file);
      }
    };
    visit(folder);
    return found;
  }

  run(cwd, ...args) {
    const options = {
      cwd: this.path(cwd),
      env: this.env,
      maxBuffer: 1 << 28,
      timeout: 120_000,
      ...this.user,
    };
    const done = spawnSync(this.program ?? path.join(PROGRAMS, "backtrail"), args, options);
    assert.ifError(done.error);
    return {
      status: done.status,
      bytes: done.stdout,
      out: done.stdout.toString(),
      err: done.stderr.toString(),
    };
  }

  /** The result of a command that must succeed, if only in part. */
  json(cwd, ...args) {
    const { status, out, err } = this.run(cwd, ...args, "--json");
    assert.ok(status === 0 || status === 3, `${args.join(" ")} exited ${status}: ${err}`);
    return JSON.parse(out);
  }

  /** Calls Claude Code's hook as the agent does before it uses `tool`. */
  hook(cwd, tool, input) {
    const call = JSON.stringify({
      cwd: this.path(cwd),
      tool_name: tool,
      tool_input: input,
    });
    const options = {
      cwd: this.path(cwd),
      env: this.env,
      input: call,
      encoding: "utf8",
    };
    const { status, stdout, stderr } = spawnSync(
      path.join(PROGRAMS, "backtrail"),
      ["hook", "run", "claude-code"],
      options,
    );
    assert.deepEqual([status, stdout, stderr], [0, "", ""]);
  }

  start(cwd, ...args) {
    const child = spawn(path.join(PROGRAMS, "backtrail"), args, {
      cwd: this.path(cwd),
      env: this.env,
      stdio: "ignore",
    });
    return {
      child,
      ended: new Promise((resolve) => child.on("exit", (status, signal) => resolve(status ?? signal))),
    };
  }

  /** Root ignores permissions, so as root the commands that follow are run by a user who owns only this home. */
  dropPrivileges() {
    if (process.getuid() !== 0) return;
    this.program = this.path("backtrail");
    fs.copyFileSync(path.join(PROGRAMS, "backtrail"), this.program);
    execFileSync("chown", ["-R", "65534:65534", this.root]);
    this.user = { uid: 65534, gid: 65534 };
  }

  /** Damages many files, and kills a restore of them once it has put the first back. Returns their names. */
  async interruptRestore(project) {
    const names = Array.from({ length: 1500 }, (_, index) => `src/${String(index).padStart(4, "0")}.txt`);
    const id = this.backup(project, Object.fromEntries(names.map((name) => [name, `good ${name}`])));
    for (const name of names) this.write(`${project}/${name}`, `damaged ${name}`);
    const { child, ended } = this.start(project, "restore", id, "--yes");
    // A busy loop: the renames take only a moment, and a timer could miss them.
    for (const deadline = Date.now() + 120_000; this.read(`${project}/${names[0]}`).startsWith("damaged");) {
      assert.ok(Date.now() < deadline, "the restore never began");
    }
    child.kill("SIGKILL");
    assert.equal(await ended, "SIGKILL");
    return names.map((name) => `${project}/${name}`);
  }
}
