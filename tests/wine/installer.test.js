// What Backtrail adds to the Windows installer, in the outline of Tauri's that installer.nsi gives.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { AGENTS, lineOf } from "../support/agents.js";
import { REPOSITORY, sha256 } from "../support/home.js";
import { PROGRAM, Windows } from "./wine.js";

const FOLDER = "AppData/Local/Backtrail";
const [PLAIN, EXPANDING] = ["hex(1)", "hex(2)"];

function compile(home, name, settings) {
  const all = { TARGET: "amd64-unicode", OUTFILE: home.path(name), PROGRAM, ...settings };
  const flags = Object.entries(all).map(([key, value]) => `-D${key}=${value}`);
  execFileSync("makensis", ["-V2", "-WX", ...flags, path.join(import.meta.dirname, "installer.nsi")], {
    env: home.env,
  });
}

/** `value` is its type and its text, or null for none. It goes through a file, since `reg` mangles what is not ASCII. */
function setValue(home, key, name, value) {
  const bytes = value && Buffer.from(`${value[1]}\0`, "utf16le").toString("hex").match(/../g);
  const line = `"${name}"=${value ? `${value[0]}:${bytes}` : "-"}`;
  const text = `\ufeffWindows Registry Editor Version 5.00\r\n\r\n[HKEY_CURRENT_USER\\${key}]\r\n${line}\r\n`;
  home.write("value.reg", Buffer.from(text, "utf16le"));
  assert.equal(home.wine(["reg", "import", "value.reg"]).status, 0);
}

function valueOf(home, key, name) {
  assert.equal(home.wine(["reg", "export", `HKCU\\${key}`, "value.reg", "/y"]).status, 0);
  const text = fs.readFileSync(home.path("value.reg"), "utf16le").replace(/\\\r\n +/g, "");
  const value = text.match(new RegExp(`^"${name}"=(.*)`, "im"))?.[1];
  if (!value) return null;
  if (value.startsWith('"')) return [PLAIN, JSON.parse(value)];
  const [type, bytes] = value.split(":");
  return [type, Buffer.from(bytes.replaceAll(",", ""), "hex").toString("utf16le").replace(/\0$/, "")];
}

test("the installer", async (t) => {
  const home = new Windows(t);
  const HOOKS = path.join(REPOSITORY, "src-tauri/bundle/installer.nsh");
  // Wine has no 32-bit half here, so this one is only compiled.
  compile(home, "x86.exe", { HOOKS, TARGET: "x86-unicode" });
  compile(home, "new.exe", { HOOKS });
  // Bytes after its end change nothing in a program, and tell the two releases apart.
  home.write("released.exe", Buffer.concat([fs.readFileSync(PROGRAM), Buffer.from("released")]));
  compile(home, "old.exe", { PROGRAM: home.path("released.exe") });

  const succeeds = (line) => assert.equal(home.cmd(line).status, 0, line);
  const install = (flags = "") => succeeds(`new.exe /S ${flags}`.trim());
  function uninstall(folder = FOLDER) {
    // Given its folder, an uninstaller does not return until it is done.
    fs.copyFileSync(home.path(folder, "uninstall.exe"), home.path("uninstall.exe"));
    succeeds(`uninstall.exe /S _?=${home.spell(folder)}`);
  }
  const userPath = () => valueOf(home, "Environment", "Path");
  const setUserPath = (value) => setValue(home, "Environment", "Path", value);
  const hashOf = (file) => sha256(fs.readFileSync(file));
  const ours = home.spell(FOLDER);

  const long = Array.from({ length: 600 }, (_, place) => `%USERPROFILE%\\größe ${place}`).join(";");
  const paths = {
    "no PATH": [null, [EXPANDING, ours]],
    "a PATH of 14,000 characters with variables": [
      [EXPANDING, long],
      [EXPANDING, `${long};${ours}`],
    ],
    "a plain PATH that ends in a semicolon": [
      [PLAIN, "C:\\a;"],
      [PLAIN, `C:\\a;${ours};`],
    ],
    "a PATH with folders of a like name": [
      [EXPANDING, `${ours}\\bin;${ours}2`],
      [EXPANDING, `${ours}\\bin;${ours}2;${ours}`],
    ],
    "a PATH that names the folder by a variable": Array(2).fill([EXPANDING, "%LOCALAPPDATA%\\backtrail\\"]),
  };
  for (const [name, [before, after]] of Object.entries(paths)) {
    await t.test(`puts the folder once on ${name}, and leaves it as it was`, () => {
      setUserPath(before);
      install();
      install();
      assert.deepEqual(userPath(), after);
      uninstall();
      assert.deepEqual(userPath(), before);
    });
  }

  await t.test("takes its entry from the middle of the PATH", () => {
    setUserPath([EXPANDING, "C:\\a"]);
    install();
    assert.deepEqual(fs.readdirSync(home.path(FOLDER)), ["backtrail-app.exe", "backtrail.exe", "uninstall.exe"]);
    setUserPath([EXPANDING, `C:\\a;${ours.toUpperCase()};%B%`]);
    uninstall();
    assert.deepEqual([userPath(), home.exists(FOLDER)], [[EXPANDING, "C:\\a;%B%"], false]);
  });

  await t.test("goes where it is told to", () => {
    setUserPath(null);
    install(`/D=${home.spell("my tools")}`);
    assert.deepEqual([userPath()[1], home.exists("my tools/backtrail.exe")], [home.spell("my tools"), true]);
    uninstall("my tools");
    assert.equal(userPath(), null);
  });

  for (const [way, flags] of [
    ["over the first release", ""],
    ["after uninstalling the first release", "/UNINSTALLFIRST"],
  ]) {
    await t.test(`${way}, keeps its hooks working, and no uninstall touches the vault`, () => {
      succeeds("old.exe /S");
      home.program = home.spell(FOLDER, "backtrail.exe");
      home.json("", "hook", "install", "codex", "--yes");
      const { command } = lineOf(home, "codex", "PreToolUse");
      assert.ok(command.includes(home.program), command);

      install(flags);
      assert.equal(hashOf(home.path(FOLDER, "backtrail.exe")), hashOf(PROGRAM));
      home.write(`${way}/package.json`, "{}");
      home.write(`${way}/a.txt`, way);
      home.cmd(command, { input: JSON.stringify(AGENTS.codex.shell("PreToolUse", home.spell(way), "del a.txt", way)) });
      assert.equal(home.run(way, "cat", "latest", "a.txt").out, way);

      uninstall();
      assert.equal(home.exists(FOLDER), false);
      home.copyProgram();
      assert.equal(home.run(way, "cat", "latest", "a.txt").out, way);
    });
  }

  await t.test("replaces and removes backtrail.exe while the recorder runs", () => {
    install();
    const installed = home.path(FOLDER, "backtrail.exe");
    fs.copyFileSync(home.path("released.exe"), installed);
    home.program = home.spell(FOLDER, "backtrail.exe");
    assert.deepEqual(home.json("", "setup", "--yes").failures, []);
    install();
    assert.equal(hashOf(installed), hashOf(PROGRAM));
    assert.notEqual(home.json("", "status").service, null);

    home.json("", "setup", "--remove", "--yes");
    assert.deepEqual(home.json("", "setup", "--yes").failures, []);
    uninstall();
    assert.equal(home.exists(FOLDER), false);
  });
});
