// Bringing files back with nothing installed before the accident.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import test from "node:test";

import { Home, REPOSITORY } from "../support/home.js";
import { accidentBeforeInstall, git, Transcript } from "../support/transcript.js";
import { until } from "../support/until.js";

const grades = (rows) => Object.fromEntries(rows.map(({ path, fidelity }) => [path.split("/").at(-1), fidelity]));
const GRADES = { "made.js": "exact", "edited.js": "rebuilt", "read.js": "approximate" };

test("one plan brings back each lost file from its best copy, names the rest, and can be undone", (t) => {
  const home = new Home(t);
  const { before } = accidentBeforeInstall(home);
  const damaged = home.fingerprint("shop");
  const { out } = home.run("shop", "rescue", "--dry-run");
  assert.match(out, /4 files look lost: 1 exact, 1 rebuilt, 1 approximate, 1 that cannot come back/);
  assert.match(out, /skip +src\/glimpsed.js/);
  assert.deepEqual(grades(home.json("shop", "rescue", "--dry-run").origins), GRADES);
  assert.deepEqual(home.fingerprint("shop"), damaged);

  home.json("shop", "rescue", "--yes");
  assert.deepEqual(home.fingerprint("shop"), before);
  home.json("shop", "undo", "--yes");
  assert.deepEqual(home.fingerprint("shop"), damaged);
});

test("the loss names its command, under its prompt", (t) => {
  const home = new Home(t);
  accidentBeforeInstall(home);
  const changes = home.json("shop", "changes");
  const command = changes.find(({ title }) => title === "rm -rf src");
  assert.equal(changes.find(({ id }) => id === command.prompt).title, "Clean up what is unused");
  assert.deepEqual(command.files.map(({ change }) => change).slice(0, 3), Array(3).fill("deleted"));
  const states = home.json("shop", "log", "src/edited.js").map(({ state }) => state);
  assert.deepEqual(states, ["present", "present", "absent"]);
});

test("only `rescue` chooses an approximate version, and not with --exact", (t) => {
  const home = new Home(t);
  accidentBeforeInstall(home);
  const sure = { "made.js": "exact", "edited.js": "rebuilt" };
  assert.deepEqual(grades(home.json("shop", "deleted")), sure);
  assert.match(home.run("shop", "deleted").err, /also has an approximate copy of 1 deleted file/);
  assert.deepEqual(grades(home.json("shop", "rescue", "--exact", "--dry-run").origins), sure);
  const { started } = home.json("shop", "changes").find(({ title }) => title === "Clean up what is unused");
  assert.deepEqual(grades(home.json("shop", "restore", "--at", started, ".", "--dry-run").origins), sure);
  assert.match(home.run("shop", "log", "src/read.js").out, /approximate: as an agent read it/);
  assert.match(home.run("shop", "grep", "const read").out, / approximate {2}1: export const read/);
});

test("a file that was made anew, edited by hand or renamed is left alone", (t) => {
  const home = new Home(t);
  const { agent } = accidentBeforeInstall(home);
  agent
    .write("notes.md", "by the agent\n")
    .write("old.md", "renamed by hand\n")
    .write("a.md", "renamed by the agent\n");
  agent.bash("mv a.md b.md");
  home.write("shop/src/made.js", "typed again\n");
  home.write("shop/notes.md", "by hand\n");
  fs.renameSync(home.path("shop/old.md"), home.path("shop/new.md"));
  const { write } = home.json("shop", "rescue", "--dry-run");
  assert.deepEqual(write.toSorted(), [home.path("shop/src/edited.js"), home.path("shop/src/read.js")]);
});

test("a project that has gone comes back, in place or into another folder", (t) => {
  const home = new Home(t);
  accidentBeforeInstall(home);
  fs.rmSync(home.path("shop"), { recursive: true });
  home.json("", "rescue", "shop", "--into", "saved", "--yes");
  assert.equal(home.read("saved/src/edited.js"), "export const edited = 2;\n");
  assert.ok(!home.exists("shop"));
  home.json("", "rescue", "shop", "--yes");
  assert.equal(home.read("shop/src/made.js"), "export const made = 1;\r\n");
  assert.match(home.run("", "rescue", "shpo").err, /no record of anything in it/);
});

test("a rescue of what was committed points to git", (t) => {
  const home = new Home(t);
  home.write("app/package.json", "{}");
  assert.match(home.run("app", "rescue").err, /Nothing here looks lost.*`git restore PATH`/);
  assert.match(home.run("app", "rescue", "src").err, /If it was committed, `git restore`/);
});

test("a chain of edits is not trusted past a command that may have written", (t) => {
  const home = new Home(t);
  home.write("shop/tidy.sh", "sed -i s/filler/other/ long.txt\n");
  const agent = new Transcript(home, "shop").prompt("Go").write("long.txt", `first\n${"filler\n".repeat(2000)}`);
  agent.edit("long.txt", "first", "second").bash("sh tidy.sh").edit("long.txt", "second", "third");
  fs.rmSync(home.path("shop/long.txt"));
  const versions = home.json("shop", "log", "long.txt").filter(({ state }) => state === "present");
  assert.deepEqual(
    versions.map(({ fidelity }) => fidelity),
    ["approximate", "rebuilt", "exact"],
  );
});

test("a torn last line and unknown rows cost only themselves, and a later turn is taken in", (t) => {
  const home = new Home(t);
  const { agent } = accidentBeforeInstall(home);
  fs.appendFileSync(home.path(agent.file), '{"type":"of-a-later-version"}\n{"type":"user","message":{"con');
  assert.deepEqual(grades(home.json("shop", "rescue", "--dry-run").origins), GRADES);
  fs.appendFileSync(home.path(agent.file), "\n");
  agent.prompt("More").write("late.js", "late\n").bash("rm late.js");
  assert.deepEqual(grades(home.json("shop", "rescue", "--dry-run").origins), { ...GRADES, "late.js": "exact" });
  assert.match(home.json("", "scan").problems[0].message, /^1 row cannot be read/);
});

test("the index has no text of a file or of the conversation, and masks titles", (t) => {
  const home = new Home(t);
  home.write("shop/.env", "PASSWORD=swordfish-in-a-file\n");
  const token = `ghp_${"a1B2".repeat(9)}`;
  const agent = new Transcript(home, "shop").prompt(`Deploy with ${token}\nswordfish in the second line`);
  agent.read(".env").write("key.txt", "swordfish written\n").edit("key.txt", "written", "swordfish edited");
  agent.bash("cat > here.txt <<'EOF'\nswordfish in a heredoc\nEOF").bash("rm .env key.txt here.txt");
  assert.equal(home.json("shop", "rescue", "--dry-run").write.length, 3);
  const files = Object.keys(home.fingerprint(".cache/backtrail")).filter((file) => /\.db/.test(file));
  assert.ok(files.length > 0);
  for (const file of files) assert.doesNotMatch(home.read(file), new RegExp(`swordfish|${token}`));
});

test("what our own hook also saw is listed once", (t) => {
  const home = new Home(t);
  home.write("shop/a.txt", "a\n");
  git(home, "shop", "init", "-q");
  const agent = new Transcript(home, "shop");
  agent.call("Bash", { command: "rm a.txt" }, () => {
    home.hook("shop", "Bash", { command: "rm a.txt" });
    fs.rmSync(home.path("shop/a.txt"));
    return { stdout: "", stderr: "" };
  });
  assert.equal(home.json("shop", "changes").filter(({ title }) => title === "rm a.txt").length, 1);
});

test("a protected project keeps its rescued versions, with their grades, once the transcript has expired", async (t) => {
  const home = new Home(t);
  const { before } = accidentBeforeInstall(home);
  home.json("shop", "protect");
  const { child, ended } = home.start("shop", "record");
  const sql = "SELECT count(*) FROM snapshots WHERE title = 'After $ rm -rf src'";
  await until("the copies", () => home.query(".local/share/backtrail/vault.db", sql) === "1").finally(() =>
    child.kill(),
  );
  await ended;
  fs.rmSync(home.path(".claude"), { recursive: true });
  fs.rmSync(home.path(".cache"), { recursive: true });
  assert.deepEqual(grades(home.json("shop", "rescue", "--dry-run").origins), GRADES);
  home.json("shop", "rescue", "--yes");
  assert.deepEqual(home.fingerprint("shop"), before);
});

test("git's dropped stash, deleted branch, amended commit and reset work are found, and git is not changed", (t) => {
  const home = new Home(t);
  const run = (...args) => git(home, "shop", ...args);
  const commit = (name, text, ...more) => {
    home.write(`shop/${name}`, text);
    run("add", "-A");
    run("commit", "-qm", name, ...more);
  };
  home.write("shop/stashed.txt", "committed\n");
  run("init", "-q", "-b", "main");
  run("config", "user.email", "test@example.com");
  commit("amended.txt", "first try\n");
  commit("amended.txt", "second try\n", "--amend");
  run("checkout", "-qb", "idea");
  commit("branch.txt", "on a branch\n");
  run("checkout", "-q", "main");
  run("branch", "-qD", "idea");
  home.write("shop/stashed.txt", "in a stash\n");
  run("stash", "-q");
  run("stash", "drop", "-q");
  home.write("shop/staged.txt", "only ever staged\n");
  run("add", "-A");
  run("reset", "-q", "--hard");
  const before = home.fingerprint("shop");

  const texts = (name) =>
    home.json("shop", "log", name).map(({ snapshot }) => home.run("shop", "cat", snapshot, name).out);
  assert.ok(texts("amended.txt").includes("first try\n"));
  assert.ok(texts("branch.txt").includes("on a branch\n"));
  assert.ok(texts("stashed.txt").includes("in a stash\n"));
  const [{ path, snapshot }] = home.json("shop", "grep", "only ever staged");
  assert.deepEqual(home.fingerprint("shop"), before);
  home.json("shop", "restore", snapshot, path, "--into", "../saved", "--yes");
  const saved = Object.keys(home.fingerprint("saved")).at(-1);
  assert.equal(home.read(saved), "only ever staged\n");

  home.json("shop", "rescue", "--yes");
  const now = ["amended", "branch", "stashed"].map((name) => home.read(`shop/${name}.txt`));
  assert.deepEqual(now, ["second try\n", "on a branch\n", "in a stash\n"]);
});

function repository(t) {
  const home = new Home(t);
  home.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  home.write("shop/a.js", "one\r\n");
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: home.path("shop"), env: home.env, stdio: "pipe" });
  sh("git init -qb main; git add -A; git commit -qm one");
  return { home, sh, agent: new Transcript(home, "shop").prompt("Go") };
}

const MORE = "echo more >> a.js; echo more >> n.js";
for (const [what, act] of Object.entries({
  "an amended commit": ({ sh }) =>
    sh(`${MORE}; git add -A; git commit -qm two; ${MORE}; git commit -qa --amend -m two`),
  "a popped stash": ({ sh }) => sh(`${MORE}; git stash -qu; git stash pop -q; ${MORE}; git add -A; git commit -qm two`),
  "an agent's draft": ({ sh, agent }) => {
    agent.edit("a.js", "one", "two").write("n.js", "draft\n");
    sh(`${MORE}; git add -A; git commit -qm two`);
  },
  "an agent's draft, in a stash": ({ sh, agent }) => {
    agent.edit("a.js", "one", "two").write("n.js", "draft\n");
    sh(`${MORE}; git stash -qu`);
  },
  "a committed deletion": ({ sh, agent }) => {
    agent.write("n.js", "draft\n");
    sh(`${MORE}; git add -A; git commit -qm two`);
    agent.bash("git rm -q n.js && git commit -qm three");
  },
})) {
  test(`after ${what} and a switch, nothing looks lost`, (t) => {
    const scene = repository(t);
    scene.sh("git switch -qc feature");
    act(scene);
    scene.sh("git switch -q main");
    const { write, skipped } = scene.home.json("shop", "rescue", "--dry-run");
    assert.deepEqual([write, skipped], [[], []]);
  });
}

test("an edit that `git reset --hard` threw away is rebuilt on git's copy, with its line endings", (t) => {
  const { home, agent } = repository(t);
  agent.read("a.js").edit("a.js", "one", "two").bash("git reset --hard");
  home.json("shop", "rescue", "--exact", "--yes");
  assert.equal(home.read("shop/a.js"), "two\r\n");
});

test("the here-documents of a longer command are approximate versions", (t) => {
  const { home, agent } = repository(t);
  const write = (name) => `cat > ${name} <<'EOF'\necho ${name}\nEOF\n`;
  agent
    .bash(`mkdir s && ${write("s/one.sh")}${write("s/two.sh")}${write("temp.sh")}sh temp.sh; rm temp.sh`)
    .bash("rm -r s");
  assert.deepEqual(grades(home.json("shop", "rescue", "--dry-run").origins), {
    "one.sh": "approximate",
    "two.sh": "approximate",
  });
  home.json("shop", "rescue", "--yes");
  assert.equal(home.read("shop/s/two.sh"), "echo s/two.sh\n");
});

test("cat and patches say how far a version can be trusted, apart from its bytes", (t) => {
  const home = new Home(t);
  accidentBeforeInstall(home);
  const [read, edited] = ["src/read.js", "src/edited.js"].map((name) => {
    const { snapshot } = home.json("shop", "log", name).find(({ state }) => state === "present");
    return [snapshot, name];
  });
  const [removal] = home.json("shop", "changes");
  assert.match(home.run("shop", "show", removal.id).out, /src.read.js.* approximate: as an agent read it/);
  assert.match(home.run("shop", "revert", removal.id, "--dry-run").out, /src.edited.js.* rebuilt: /);
  assert.match(home.run("shop", "restore", ...edited, "--dry-run").out, /src.edited.js.* rebuilt: /);
  const printed = home.run("shop", "cat", ...read);
  assert.equal(printed.out, "export const read = 1;\n");
  assert.match(printed.err, /^warning: This version is approximate: as an agent read it/);
  assert.match(home.run("shop", "diff", ...edited).err, /The old side of src.edited.js is rebuilt/);
  const written = home.json("shop", "log", edited[1]).findLast(({ state }) => state === "present").snapshot;
  const sides = ["diff", written, edited[1], "--to", edited[0]];
  assert.match(home.run("shop", ...sides).err, /old side of src.edited.js is exact.*\n.*new side .* is rebuilt/);
  assert.equal(home.json("shop", ...sides)[0].to_grade.fidelity, "rebuilt");
});

test("a row of an unknown type is counted, in each tool's transcript", (t) => {
  const home = new Home(t);
  for (const set of ["claude", "codex-gemini", "copilot-cline"])
    execFileSync("tar", ["-xzf", `${REPOSITORY}/tests/fixtures/rescue-${set}.tar.gz`, "-C", home.root]);
  const counted = () => {
    home.json("", "scan");
    const problems = home.json("", "stores").flatMap(({ problems }) => problems);
    return problems.filter(({ message }) => message.includes("understood")).map(({ path, message }) => [path, message]);
  };
  assert.deepEqual(counted(), []);
  const files = fs.readdirSync(home.root, { recursive: true }).sort();
  const tools = [".claude/projects", ".codex/sessions", ".copilot/session-state", ".gemini/tmp", ".qwen/projects"];
  const chosen = tools.map((top) => home.path(files.find((file) => file.startsWith(top) && file.endsWith(".jsonl"))));
  const row = JSON.stringify({ type: "teleport", timestamp: "2026-01-01T00:00:00Z" });
  for (const file of chosen) fs.appendFileSync(file, `${row}\n${row}\n`);
  const message = "2 rows here cannot be understood. A newer Backtrail may read them.";
  assert.deepEqual(
    counted().sort(),
    chosen.map((file) => [file, message]),
  );
});

test("an editor's text is not called exact if another copy shows that the file has a BOM", (t) => {
  const { home, sh } = repository(t);
  home.write("shop/marked.js", "\ufeffone\n");
  home.write("shop/plain.js", "one\n");
  sh("git add -A; git commit -qm two");
  const workspace = ".config/Code/User/workspaceStorage/w";
  const name = createHash("sha1").update("two\n").digest("hex").slice(0, 7);
  const entries = ["marked.js", "plain.js"].map((file) => ({
    resource: `file://${home.path("shop", file)}`,
    currentHash: name,
  }));
  home.write(`${workspace}/workspace.json`, JSON.stringify({ folder: `file://${home.path("shop")}` }));
  home.write(`${workspace}/chatEditingSessions/s/contents/${name}`, "two\n");
  home.write(`${workspace}/chatEditingSessions/s/state.json`, JSON.stringify({ recentSnapshot: { entries } }));
  const grade = (file) => home.json("shop", "log", file).find(({ how }) => how?.includes("editor")).fidelity;
  assert.deepEqual([grade("marked.js"), grade("plain.js")], ["approximate", "exact"]);
});

test("a record of a path that is thousands of folders deep costs only itself", (t) => {
  const home = new Home(t);
  const { agent } = accidentBeforeInstall(home);
  const filePath = home.path("shop", "a/".repeat(12_000), "deep.js");
  agent.call("Write", { file_path: filePath, content: "x" }, () => ({ type: "create", filePath, content: "x" }));
  assert.equal(grades(home.json("shop", "rescue", "--dry-run").origins)["made.js"], "exact");
});
