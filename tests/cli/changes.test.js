// `changes`, and `show`, `diff` and `revert` for a change, on what the real hook and the real tools recorded.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home, PROGRAMS } from "../support/home.js";

const lines = (edits = {}) => Array.from({ length: 20 }, (_, index) => `${edits[index + 1] ?? index + 1}\n`).join("");

/** One prompt that edits, deletes and renames, with a hand edit in the middle of it. */
function accident(t) {
  const home = new Home(t);
  for (const [file, text] of Object.entries({ "package.json": "{}", "cart.js": lines(), "old/a": "a", notes: "n" }))
    home.write(`shop/${file}`, text);
  const send = (event, fields) => {
    const input = JSON.stringify({ session_id: "s", cwd: home.path("shop"), hook_event_name: event, ...fields });
    const options = { cwd: home.root, env: home.env, input, encoding: "utf8" };
    assert.equal(spawnSync(`${PROGRAMS}/backtrail`, ["hook", "run", "claude-code"], options).status, 0);
  };
  const step = (tool_name, tool_input, effect) => {
    const call = { tool_name, tool_input, tool_use_id: JSON.stringify(tool_input) };
    send("PreToolUse", call);
    effect();
    send("PostToolUse", { ...call, duration_ms: 9000 });
  };
  const run = (command) =>
    step("Bash", { command }, () => execFileSync("sh", ["-c", command], { cwd: home.path("shop") }));
  send("UserPromptSubmit", { prompt: "Tidy \u001b[31mup" });
  step("Edit", { file_path: home.path("shop/cart.js") }, () => home.write("shop/cart.js", lines({ 2: "x", 18: "y" })));
  home.write("shop/cart.js", lines({ 2: "x", 10: "mine", 18: "y" }));
  ["rm -rf old", "ls", "mv notes NOTES"].forEach(run);
  send("Stop", {});
  const find = (title) => home.json("shop", "changes").find((change) => change.title.startsWith(title));
  return { home, find };
}

test("`changes` tells the story, as JSON and to a person", (t) => {
  const { home, find } = accident(t);
  const changes = home.json("shop", "changes");
  const prompt = find("Tidy").id;
  const name = (path) => path?.replace(`${home.path("shop")}/`, "");
  const files = ({ files }) => files.map(({ path, change, from }) => [change, name(from), name(path)].join(" "));
  assert.deepEqual(
    changes.map((change) => [change.kind, change.agent, change.prompt, change.complete, ...files(change)]),
    [
      ["other", null, null, true, "modified  cart.js"],
      ["prompt", "claude-code", null, true, "renamed notes NOTES", "modified  cart.js", "deleted  old/a"],
      ["command", "claude-code", prompt, true, "renamed notes NOTES"],
      ["command", "claude-code", prompt, true],
      ["command", "claude-code", prompt, true, "deleted  old/a"],
      ["edit", "claude-code", prompt, true, "modified  cart.js"],
    ],
  );
  const { out } = home.run("shop", "changes");
  assert.match(out, /You +Edited cart\.js {2}1 modified\n.*Claude Code +“Tidy .*\$ rm -rf old {2}1 deleted\n/s);
  assert.ok(!out.includes("\u001b"));
  assert.equal(home.json("shop", "changes", "--limit", "3").length, 3);
  assert.deepEqual(home.json("shop", "changes", "rm -rf").at(-1).title, "rm -rf old");
  assert.deepEqual(home.json("shop", "changes", "--since", "now"), []);
  assert.ok(home.json("shop", "list", "--limit", "0").every(({ id, files }) => files > 0 && !id.startsWith("ch-")));
});

test("`show` and `diff` say what one change did, and its patch takes it back", (t) => {
  const { home, find } = accident(t);
  const { id } = find("Tidy");
  const shown = home.json("shop", "show", id.slice(0, 9));
  assert.deepEqual([shown.id, shown.steps.length], [id, 4]);
  assert.deepEqual(shown.files.find(({ name }) => name === "cart.js").lines, { added: 2, removed: 2 });
  assert.match(home.run("shop", "show", id).out, /renamed +notes → NOTES/);
  execFileSync("git", ["apply", "-R"], {
    cwd: home.path("shop"),
    env: home.env,
    input: home.run("shop", "diff", id).bytes,
  });
  assert.deepEqual(
    ["cart.js", "old/a", "notes"].map((file) => home.read(`shop/${file}`)),
    [lines({ 10: "mine" }), "a", "n"],
  );

  for (const [args, code] of [
    [["show", "ch-00000000"], "not_found"],
    [["diff", id, "package.json"], "not_found"],
    [["revert", id, "package.json", "--yes"], "not_found"],
    [["revert", id, "cart.js", "--hunk", "3", "--yes"], "usage"],
    [["revert", id, "--hunk", "1"], "usage"],
    [["revert"], "usage"],
  ])
    assert.equal(JSON.parse(home.run("shop", ...args, "--json").out).error.code, code, args.join(" "));
});

test("`revert --last` walks backwards, from anywhere, and keeps the hand edit", (t) => {
  const { home } = accident(t);
  assert.equal(home.run("shop", "revert", "--last").status, 1);
  home.json("shop", "revert", "--last", "--yes");
  assert.deepEqual([home.exists("shop/notes"), home.exists("shop/old")], [true, false]);
  home.json("", "revert", "--last", "--yes");
  assert.equal(home.read("shop/old/a"), "a");
  home.json("shop/old", "revert", "--last-prompt", "--yes");
  assert.equal(home.read("shop/cart.js"), lines({ 10: "mine" }));
  assert.equal(JSON.parse(home.run("shop", "revert", "--last", "--yes", "--json").out).error.code, "nothing_to_do");

  home.write("other/package.json", "{}");
  home.json("shop", "undo", "--yes");
  assert.equal(JSON.parse(home.run("other", "revert", "--last", "--yes", "--json").out).error.code, "nothing_to_do");
});

test("one hunk can be reverted, and a conflict waits for a side", (t) => {
  const { home, find } = accident(t);
  const { id } = find("Tidy");
  home.json("shop", "revert", id, "cart.js", "--hunk", "2", "--yes");
  assert.equal(home.read("shop/cart.js"), lines({ 2: "x", 10: "mine" }));

  home.write("shop/cart.js", lines({ 2: "later", 10: "mine" }));
  const refused = home.run("shop", "revert", id, "--yes");
  assert.deepEqual([refused.status, home.exists("shop/old")], [1, false]);
  assert.match(refused.err, /cart\.js:2.*--on-conflict keep/);
  for (const [side, text] of Object.entries({ keep: "later", undo: "2" })) {
    home.json("shop", "revert", id, "--on-conflict", side, "--yes");
    assert.deepEqual([home.read("shop/cart.js"), home.read("shop/old/a")], [lines({ 2: text, 10: "mine" }), "a"]);
    home.json("shop", "undo", "--yes");
  }
});

test("every kind of store gives changes, and a prompt from an agent's own store can be reverted", (t) => {
  const home = new Home(t);
  home.unpackSamples();
  home.unpackToolStores();
  const changes = home.json("", "changes", "--all", "--limit", "0");
  assert.equal(new Set(changes.map(({ id }) => id)).size, changes.length);
  assert.deepEqual([...new Set(changes.map(({ agent }) => agent))].sort(), [
    "claude-code",
    "kilo",
    null,
    "opencode",
    "preimage",
    "sidecar",
  ]);
  const titled = (title) => changes.filter((change) => change.title === title);
  // These were saved in an editor.
  assert.deepEqual(
    titled("Edited todo.txt").map(({ kind }) => kind),
    ["other"],
  );

  const [prompt, ...repeats] = titled("Remove the legacy forecast code and tidy up");
  const deleted = prompt.files.filter(({ change }) => change === "deleted").map(({ path }) => path);
  assert.deepEqual([repeats, deleted.map(fs.existsSync)], [[], [false, false]]);
  home.json("", "revert", prompt.id, "--yes");
  assert.deepEqual(deleted.map(fs.existsSync), [true, true]);
});

test("what a released vault holds is on the timeline", (t) => {
  const home = new Home(t);
  home.unpack("releases/format-3.tar.gz");
  home.json("", "relink", JSON.parse(home.read("expected.json")).root, home.root);
  const changes = home.json("shop", "changes").map(({ kind, title }) => `${kind}: ${title}`);
  assert.deepEqual(changes, [
    "restore: Restored app.db",
    "restore: Restored src/cart.js",
    "other: Edited app.db",
    "other: Edited cart.js",
    "other: Edited cart.js",
    "edit: Edited cart.js",
  ]);
});

test("a shell that is still inside a deleted project can bring it back", (t) => {
  const home = new Home(t);
  home.write("shop/package.json", "{}");
  home.hook("shop", "Bash", { command: "rm -rf ../shop" });
  // Nothing may depend on the index having seen the hook's snapshot yet.
  home.env.XDG_CACHE_HOME = home.path("other-cache");
  const script = `cd shop; rm -rf ../shop; "$0" revert --last --yes`;
  const options = { cwd: home.root, env: home.env, encoding: "utf8" };
  const { status, stderr } = spawnSync("bash", ["-c", script, `${PROGRAMS}/backtrail`], options);
  assert.equal(status, 0, stderr);
  assert.equal(home.read("shop/package.json"), "{}");
  assert.match(home.run("", "-C", "never-there", "changes").err, /Cannot work in/);
});
