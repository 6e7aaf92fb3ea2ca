import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import test from "node:test";

import { Home, PROGRAMS, REPOSITORY } from "../support/home.js";
import { until } from "../support/until.js";

const PAYLOADS = `${REPOSITORY}/tests/fixtures/hook-payloads`;

function git(home, folder, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  execFileSync("git", [...identity, ...args], {
    cwd: home.path(folder),
    env: home.env,
    stdio: "ignore",
  });
}

const workingFiles = (home) =>
  Object.fromEntries(Object.entries(home.fingerprint("app")).filter(([file]) => !file.split("/").includes(".git")));

const hook = (home, input, ...args) =>
  spawnSync(`${PROGRAMS}/backtrail`, ["hook", "run", ...args], {
    cwd: home.root,
    env: home.env,
    input,
    encoding: "utf8",
  });

test("one restore mends a protected project after reset --hard, clean -fdx, and deleting it whole", async (t) => {
  const home = new Home(t);
  const committed = {
    ".gitignore": ".env\n",
    "src/main.js": "committed",
    "lib/inner/inner.js": "inner",
  };
  for (const [file, text] of Object.entries(committed)) home.write(`app/${file}`, text);
  for (const [folder, ...paths] of [
    ["app/lib/inner", "."],
    ["app", ".gitignore", "src"],
  ]) {
    git(home, folder, "init");
    git(home, folder, "add", ...paths);
    git(home, folder, "commit", "-m", "First");
  }
  home.json("app", "protect");
  assert.equal(home.json("app", "status").recording, false);
  const { child, ended } = home.start("app", "record");
  home.cleanups.push(() => child.kill() && ended);
  await until("the recorder to start", () => home.json("app", "status").recording);

  const work = {
    "src/main.js": "edited\r\n",
    ".env": "KEY=1",
    "draft.txt": "untracked",
    "lib/inner/inner.js": "too",
  };
  for (const [file, text] of Object.entries(work)) home.write(`app/${file}`, text);
  const isSaved = (file) => home.json("app", "log", file).some((version) => version.same_as_disk);
  await until("the work to be recorded", () =>
    Object.keys(work).every((file) => home.run("app", "log", file).status === 0 && isSaved(file)),
  );
  const [{ id }, before] = [home.json("app", "list")[0], workingFiles(home)];
  for (const accident of [
    () => git(home, "app", "reset", "--hard"),
    () => git(home, "app", "clean", "-ffdx"),
    () => fs.rmSync(home.path("app"), { recursive: true }),
  ]) {
    accident();
    assert.notDeepEqual(home.exists("app") && workingFiles(home), before);
    home.json("", "restore", id, "--yes");
    assert.deepEqual(workingFiles(home), before);
  }
  assert.equal(home.json("app", "unprotect", ".").project, home.path("app"));
  assert.equal(home.json("app", "status").protected, null);
  assert.equal(home.run("", "protect").status, 1, "the home folder is refused");
});

test("a second `record` waits, and takes over when the first is killed", async (t) => {
  const home = new Home(t);
  home.write("app/a.txt", "one");
  home.json("app", "protect");
  const holder = () => home.json("app", "status").service?.pid;
  const record = () => {
    const child = spawn(`${PROGRAMS}/backtrail`, ["record"], { cwd: home.path("app"), env: home.env });
    const ended = new Promise((resolve) => child.on("exit", resolve));
    const kill = () => (child.kill("SIGKILL"), ended);
    let said = "";
    child.stderr.on("data", (text) => (said += text));
    home.cleanups.push(kill);
    return { pid: child.pid, kill, says: (text) => until(text, () => said.includes(text)) };
  };
  const first = record();
  await first.says("Recording 1 project");
  const second = record();
  await second.says("Waiting to record");
  assert.equal(holder(), first.pid);
  assert.match(home.run("app", "status").out, new RegExp(`Process ${first.pid}, since`));

  await first.kill();
  home.write("app/a.txt", "two");
  await second.says("Recording 1 project");
  await until("the change to be recorded", () => home.run("app", "cat", "latest", "a.txt").out === "two");
  assert.equal(holder(), second.pid);

  await second.kill();
  assert.ok(home.exists(".local/share/backtrail/service.json"));
  const { recording, service } = home.json("app", "status");
  assert.deepEqual({ recording, service }, { recording: false, service: null });
});

test("the work that follows a hook saves each project and prunes, and indexes no other tool's store", (t) => {
  const home = new Home(t);
  const projects = ["one", "other"];
  for (const project of projects) home.write(`${project}/a.txt`, project);
  home.write(".claude/file-history/session/0123456789abcdef@v1", "a backup");
  home.write(".claude/projects/one/session.jsonl", "");
  const isIndexed = () =>
    fs
      .readdirSync(home.path(".cache/backtrail"), { withFileTypes: true })
      .some((file) => file.isFile() && fs.readFileSync(`${file.parentPath}/${file.name}`).includes(".claude"));

  assert.equal(home.run("", "hook", "tidy", ...projects.map((project) => home.path(project))).status, 0);
  assert.ok(home.exists(".cache/backtrail/last-pruned"));
  assert.equal(isIndexed(), false);
  for (const project of projects) assert.equal(home.run(project, "cat", "latest", "a.txt").out, project);
  assert.equal(isIndexed(), true, "any other command does index it");
});

test("a tracked file is saved even in a folder of dependencies", (t) => {
  const home = new Home(t);
  for (const name of ["tracked", "fetched"]) home.write(`app/node_modules/lib/${name}.js`, name);
  git(home, "app", "init");
  git(home, "app", "add", "node_modules/lib/tracked.js");
  const { entries } = home.json("app", "show", home.json("app", "checkpoint").id);
  assert.deepEqual(
    entries.map(({ name }) => name),
    ["node_modules/lib/tracked.js"],
  );
});

test("twenty checkpoints at once all succeed, and a file over the limit is named", async (t) => {
  const home = new Home(t);
  home.write("app/small.txt", "small");
  home.write("app/large.bin", "x".repeat(2000));
  const runs = Array.from({ length: 20 }, (_, index) => home.start("app", "checkpoint", "-m", `n${index}`).ended);
  assert.deepEqual(await Promise.all(runs), Array(20).fill(0));
  assert.equal(new Set(home.json("app", "list").map(({ label }) => label)).size, 20);

  home.write("app/large.bin", "y".repeat(2000));
  const { status, out } = home.run("app", "checkpoint", "--max-bytes", "1000", "--tag", "lean", "--json");
  const { tags, skipped } = JSON.parse(out);
  assert.deepEqual([status, tags, skipped.map(({ path }) => path)], [3, ["lean"], [home.path("app/large.bin")]]);
});

test("killed in mid-checkpoint, every .git is unchanged and the vault holds none of it", async (t) => {
  const home = new Home(t);
  home.write("app/inner/a.txt", "inner");
  for (const folder of ["app", "app/inner"]) git(home, folder, "init");
  const { id } = home.json("app", "checkpoint");
  for (let index = 0; index < 200; index++) home.write(`app/${index}.bin`, randomBytes(200_000));
  const [before, log] = [home.fingerprint("app"), home.path(".local/share/backtrail/vault.db-wal")];
  const { child, ended } = home.start("app", "checkpoint");
  // A busy loop: a timer could miss the writing.
  for (const deadline = Date.now() + 120_000; !(fs.statSync(log, { throwIfNoEntry: false })?.size > 2 ** 20);)
    assert.ok(Date.now() < deadline, "the checkpoint never began");
  child.kill("SIGKILL");
  assert.equal(await ended, "SIGKILL");
  assert.deepEqual(home.fingerprint("app"), before);
  assert.deepEqual([home.json("app", "list").map((kept) => kept.id), home.json("app", "check").problems], [[id], []]);
});

test("Claude Code's hook is shown first, saves for its real payloads, and leaves the settings as typed", (t) => {
  const home = new Home(t);
  const [settings, typed] = [".claude/settings.json", '{\n    "model":   "opus"\n}\n'];
  home.write(settings, typed);
  const refused = home.run("", "hook", "install", "claude-code");
  assert.deepEqual([refused.status, home.read(settings)], [1, typed]);
  assert.match(refused.err, /\+.*hook run claude-code/);
  home.json("", "hook", "install", "claude-code", "--yes");
  const { command } = JSON.parse(home.read(settings)).hooks.PreToolUse[0].hooks[0];

  for (const name of fs.readdirSync(PAYLOADS).filter((name) => name.startsWith("PreToolUse"))) {
    const input = fs.readFileSync(`${PAYLOADS}/${name}`, "utf8").replaceAll("/home/dev", home.root);
    const project = JSON.parse(input).cwd.slice(home.root.length + 1);
    const file = JSON.parse(input).tool_input.file_path?.slice(home.root.length + 1) ?? `${project}/src/legacy.ts`;
    home.write(file, name);
    const { status, stdout } = spawnSync("sh", ["-c", command], {
      env: home.env,
      input,
      encoding: "utf8",
    });
    assert.deepEqual([status, stdout], [0, ""]);
    fs.rmSync(home.path(file));
    home.json(project, "restore", home.json(project, "log", home.path(file))[0].snapshot, home.path(file), "--yes");
    assert.equal(home.read(file), name);
  }
  home.json("", "hook", "uninstall", "claude-code", "--yes");
  assert.equal(home.read(settings), typed);
});

test("the plugin saves before an edit and a command, in both generations and for Kilo", async (t) => {
  const calls = {
    first: `const hooks = await plugin.server({ directory, worktree: "/" });
      await hooks["tool.execute.before"]({ tool, sessionID: "s" }, { args });`,
    second: `let before;
      await plugin.setup({ location: { directory }, tool: { hook: (name, handle) => name === "execute.before" && (before = handle) } });
      await before({ tool, input: args, sessionID: "s" });`,
  };
  for (const [agent, call] of [
    ["opencode", calls.first],
    ["opencode", calls.second],
    ["kilo", calls.first],
  ]) {
    const home = new Home(t);
    fs.copyFileSync(home.json("", "hook", "install", agent, "--yes").file, home.path("plugin.mjs"));
    const act = (text, tool, args) => {
      home.write("app/a.txt", text);
      const given = JSON.stringify({ tool, args, directory: home.path("app") });
      home.write("agent.mjs", `import plugin from "./plugin.mjs"; const { tool, args, directory } = ${given}; ${call}`);
      execFileSync(process.execPath, [home.path("agent.mjs")], {
        env: home.env,
      });
      return home.run("app", "cat", "latest", "a.txt").out;
    };
    assert.equal(act("one", "edit", { filePath: "a.txt" }), "one");
    assert.equal(act("two", "bash", { command: "rm a.txt" }), "two");
    home.write(".config/backtrail/settings.json", '{ "hookDebounceSeconds": 3600 }');
    assert.equal(act("three", "bash", { command: "rm a.txt" }), "two", "a command is debounced");
    assert.equal(act("four", "edit", { filePath: "a.txt" }), "four", "an edit never is");
  }
});

test("a hook that fails or hangs exits 0 in silence, and the failure is shown later", async (t) => {
  const home = new Home(t);
  for (const args of [[], ["nobody"], ["kilo", "--stray"], ["claude-code"]]) {
    const { status, stdout } = hook(home, "{ torn", ...args);
    assert.deepEqual([status, stdout], [0, ""]);
  }
  assert.match(home.run("", "status").err, /Install the hook again/);
  const stuck = spawn(`${PROGRAMS}/backtrail`, ["hook", "run", "opencode"], {
    env: home.env,
  });
  assert.equal(await new Promise((resolve) => stuck.on("exit", resolve)), 0);
  assert.match(home.run("", "status").err, /gave up/);
});

test("forget asks, then leaves no version of the file; the cap is shown and set", (t) => {
  const home = new Home(t);
  home.write("app/.env", "TOKEN=hunter2");
  home.write("app/main.js", "kept");
  const { id } = home.json("app", "checkpoint");
  assert.equal(home.run("app", "forget", ".env").status, 1);
  assert.equal(home.run("app", "cat", id, ".env").out, "TOKEN=hunter2");
  assert.equal(home.json("app", "forget", ".env", "--yes").versions, 1);
  assert.equal(home.run("app", "cat", id, ".env").status, 1);
  assert.equal(home.run("app", "cat", id, "main.js").out, "kept");
  assert.deepEqual(home.json("app", "check").problems, []);

  assert.equal(home.json("app", "retention").vault.cap, 2 ** 31);
  home.json("app", "retention", "--cap", "100");
  assert.equal(home.json("app", "retention").vault.cap, 100 * 2 ** 20);
});

test("forget --label erases one command's text, and keeps its snapshot", (t) => {
  const home = new Home(t);
  home.write("p/package.json", "{}");
  home.hook("p", "Bash", { command: "open-door xyzzy" });
  const [{ id }] = home.json("p", "list");
  assert.equal(home.json("p", "forget", "--label", id, "--dry-run").label, "open-door xyzzy");
  assert.match(home.run("p", "list").out, /xyzzy/);
  home.json("p", "forget", "--label", id, "--yes");
  assert.doesNotMatch(home.run("p", "list", "--json").out, /xyzzy/);
  assert.equal(home.run("p", "cat", id, "package.json").out, "{}");
});
