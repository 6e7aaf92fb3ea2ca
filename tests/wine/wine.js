// A scratch Windows, under Wine, whose user has a name that is awkward to quote. scripts/platforms runs these tests.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { Home } from "../support/home.js";

export const WINE = "/usr/lib/wine/wine64";
export const PROGRAM = process.env.WINDOWS_PROGRAM;
const USER = "Zoë O'Neil";

/** Its paths start at the user's profile. */
export class Windows extends Home {
  constructor(test) {
    super(test);
    assert.ok(PROGRAM, "Run this with scripts/platforms.");
    const outside = this.root;
    this.outside = (...parts) => path.join(outside, ...parts);
    this.drive = this.outside("wine/drive_c");
    // Wine links Documents and the like into the Linux home, unless there is none.
    Object.assign(this.env, { USER, HOME: this.outside("none"), WINEPREFIX: this.outside("wine") });
    Object.assign(this.env, { WINEDEBUG: "-all", WINEDLLOVERRIDES: "mscoree,mshtml=" });
    const server = (flag) => spawnSync(path.join(WINE, "../wineserver"), [flag], { env: this.env, stdio: "ignore" });
    this.cleanups.push(() => ["--kill", "--wait"].forEach(server));

    // Wine's own processes would otherwise start with each command, and hold its pipes open.
    fs.mkdirSync(this.env.WINEPREFIX);
    server("--persistent");
    execFileSync(WINE, ["wineboot", "--init"], { env: this.env, stdio: "ignore" });
    fs.rmSync(this.outside("wine/dosdevices/z:"));
    fs.copyFileSync(process.env.WINDOWS_SHIM, path.join(this.drive, "windows/system32/bcryptprimitives.dll"));
  }

  path(...parts) {
    return path.join(this.drive, "users", USER, ...parts);
  }

  /** The same place as Windows names it. */
  spell(...parts) {
    return path.win32.join("C:\\users", USER, ...parts);
  }

  /** Makes the real backtrail.exe the one that `run` runs. */
  copyProgram(file = "bin/backtrail.exe") {
    this.write(file, fs.readFileSync(PROGRAM));
    this.program = this.spell(file);
  }

  wine(words, { cwd = "", input, env } = {}) {
    const options = { cwd: this.path(cwd), env: { ...this.env, ...env }, input, timeout: 120_000 };
    // Wine hands its Linux output on to whatever is left running, so that goes to files and not to pipes.
    const files = ["out", "err"].map((name) => this.outside(name));
    files.forEach((file) => fs.rmSync(file, { force: true }));
    const outputs = files.map((file) => fs.openSync(file, "w"));
    const { status, error } = spawnSync(WINE, words, { ...options, stdio: ["pipe", ...outputs] });
    outputs.forEach((output) => fs.closeSync(output));
    assert.ifError(error);
    const [bytes, err] = files.map((file) => fs.readFileSync(file));
    return { status, bytes, out: bytes.toString(), err: err.toString() };
  }

  run(cwd, ...args) {
    return this.wine([this.program, ...args], { cwd });
  }

  /** Gives `line` to cmd as it is. As an argument, Wine would put a backslash before each of its quotes. */
  cmd(line, options) {
    fs.writeFileSync(path.join(this.drive, "line.cmd"), "@%LINE%\r\n");
    return this.wine(["cmd", "/d", "/c", "C:\\line.cmd"], { ...options, env: { LINE: line } });
  }
}
