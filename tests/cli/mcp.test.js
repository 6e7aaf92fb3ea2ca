import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import test from "node:test";

import { Home, PROGRAMS, REPOSITORY } from "../support/home.js";

const fromPage = createRequire(`${REPOSITORY}/ui/`);
const { Client } = fromPage("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = fromPage("@modelcontextprotocol/sdk/client/stdio.js");

/** Every reply that `call` gets must fit a client's limit. */
async function connect(home, folder) {
  const client = new Client({ name: "test", version: "1" });
  const server = { command: `${PROGRAMS}/backtrail`, args: ["mcp"], cwd: home.path(folder), env: home.env };
  await client.connect(new StdioClientTransport(server));
  home.cleanups.push(() => client.close());
  const blocks = async (name, args = {}) => {
    const { content } = await client.callTool({ name, arguments: args }, undefined, { timeout: 600_000 });
    assert.ok(Buffer.byteLength(content.map(({ text }) => text).join("")) <= 48_000, `${name} is too long`);
    return content.map(({ text }) => JSON.parse(text));
  };
  const call = async (name, args) => (await blocks(name, args))[0];
  const confirm = async (name, args) => call(name, { ...args, confirm: true, plan: (await call(name, args)).plan });
  return { client, blocks, call, confirm };
}

/** A Claude Code session in `folder`, which calls its hooks around each command. */
function session(home, folder) {
  let [prompts, calls] = [0, 0];
  const send = (hook_event_name, fields) => {
    const input = JSON.stringify({
      session_id: folder,
      cwd: home.path(folder),
      prompt_id: `${folder}-${prompts}`,
      hook_event_name,
      ...fields,
    });
    execFileSync(`${PROGRAMS}/backtrail`, ["hook", "run", "claude-code"], { env: home.env, input });
  };
  return {
    prompt(prompt) {
      prompts += 1;
      send("UserPromptSubmit", { prompt });
    },
    run(command) {
      const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: `toolu-${folder}-${(calls += 1)}` };
      send("PreToolUse", call);
      execFileSync("sh", ["-c", command], { cwd: home.path(folder), env: home.env });
      send("PostToolUse", call);
    },
  };
}

async function start(t) {
  const home = new Home(t);
  const files = {
    ".gitignore": ".env\n",
    ".env": "TOKEN=first",
    "a.txt": "good a\n",
    "b.txt": "good b\n".repeat(99),
  };
  for (const [file, text] of Object.entries(files)) home.write(`app/${file}`, text);
  const { client, call } = await connect(home, "app");
  const { id } = await call("checkpoint", { label: "Sound" });
  for (const file of [".env", "a.txt", "b.txt"]) home.write(`app/${file}`, file === ".env" ? "TOKEN=second" : "bad\n");
  return { home, client, call, snapshot: id };
}

test("the official client drives every tool, and nothing is written without the plan's id", async (t) => {
  const { home, client, call, snapshot } = await start(t);
  const { tools } = await client.listTools();
  const hints = tools.map(({ name, annotations }) => [name, [annotations.readOnlyHint, annotations.destructiveHint]]);
  const [reads, adds, replaces] = [
    [true, false],
    [false, false],
    [false, true],
  ];
  assert.deepEqual(Object.fromEntries(hints), {
    changes: reads,
    checkpoint: adds,
    diff: reads,
    list: reads,
    restore: replaces,
    revert: replaces,
    undo: replaces,
  });
  assert.equal(client.getServerVersion().name, "backtrail");
  assert.equal((await call("list"))[0].label, "Sound");

  const request = { snapshot, paths: ["a.txt"] };
  const { plan } = await call("restore", request);
  for (const lacking of [{ confirm: true }, { plan }, { confirm: true, plan: "another" }])
    assert.equal((await call("restore", { ...request, ...lacking })).applied, false);
  assert.equal(home.read("app/a.txt"), "bad\n");
  await call("restore", { ...request, confirm: true, plan });
  assert.deepEqual([home.read("app/a.txt"), home.read("app/b.txt")], ["good a\n", "bad\n"]);
  await call("undo", { confirm: true, plan: (await call("undo")).plan });
  assert.equal(home.read("app/a.txt"), "bad\n");
});

test("patches keep to their budget, and never show an ignored file, even once the rule is gone", async (t) => {
  const { home, call, snapshot } = await start(t);
  const small = await call("diff", { snapshot, budget: 200 });
  assert.match(small.patch, /-good a\n\+bad/);
  assert.deepEqual([small.left_out, small.ignored], [2, [home.path("app/.env")]]);
  home.write("app/.gitignore", "");
  for (const paths of [[], [".env"]])
    assert.doesNotMatch(JSON.stringify(await call("diff", { snapshot, paths })), /TOKEN/);
});

test("a secret stays hidden when its rule goes unsaved, and an agent cannot save what the user keeps out", async (t) => {
  const { home, call } = await start(t);
  home.write("app/inner/.git/info/exclude", "key.txt\n");
  home.write("app/inner/key.txt", "TOKEN=nested");
  const { id } = await call("checkpoint");
  fs.rmSync(home.path("app/inner"), { recursive: true });
  assert.deepEqual((await call("diff", { snapshot: id })).ignored, [home.path("app/inner/key.txt")]);

  home.json("app", "forget", ".env", "--yes");
  assert.equal((await call("checkpoint", { paths: [".env"] })).error.code, "not_saved");
  home.write("app/.backtrailignore", "a.txt\n");
  assert.equal((await call("checkpoint", { paths: ["a.txt"] })).error.code, "refused");
});

test("another project's files and snapshots are out of reach", async (t) => {
  const { home, call } = await start(t);
  home.write("other/private.txt", "not yours");
  const { id } = home.json("other", "checkpoint");
  home.write("other/private.txt", "changed");
  fs.symlinkSync(home.path("other"), home.path("app/door"));
  for (const path of ["../other/private.txt", home.path("other"), "door/private.txt"])
    assert.equal((await call("checkpoint", { paths: [path] })).error.code, "refused", path);
  assert.doesNotMatch(JSON.stringify([await call("list"), await call("diff", { snapshot: id })]), /private|yours/);
  assert.ok((await call("restore", { snapshot: id })).error);
  assert.match(home.run("", "mcp").err, /whole home/);
});

test("what looks secret is neither shown nor changed, though no rule ignores it", async (t) => {
  const { home, call } = await start(t);
  fs.rmSync(home.path("app/.gitignore"));
  const secrets = {
    "api/.env.production": "DB=xyzzy",
    "deploy/id_ed25519": "xyzzy",
    "certs/tls.KEY": "xyzzy",
    "gcp-credentials.json": '{ "a": "xyzzy" }',
    "notes.txt": "-----BEGIN RSA PRIVATE KEY-----\n1\n2\n3\n4\n5\nxyzzy",
    "config.yml": "url: postgres://app:xyzzy@db/shop",
  };
  const writeAll = (ending) =>
    Object.entries(secrets).forEach(([file, text]) => home.write(`app/${file}`, text + ending));
  writeAll("1\n");
  const { id: snapshot } = await call("checkpoint");
  writeAll("2\n");
  home.write("app/a.txt", "plain change\n");
  for (const paths of [[], ...Object.keys(secrets).map((file) => [file])])
    assert.doesNotMatch(JSON.stringify(await call("diff", { snapshot, paths })), /xyzzy/, String(paths));
  assert.match((await call("diff", { snapshot })).patch, /\+plain change/);

  await call("restore", {
    snapshot,
    confirm: true,
    plan: (await call("restore", { snapshot })).plan,
  });
  assert.deepEqual([home.read("app/a.txt"), home.read("app/api/.env.production")], ["bad\n", "DB=xyzzy2\n"]);
});

test("commands are masked in what an agent is told", async (t) => {
  const { home, call } = await start(t);
  home.hook("app", "Bash", {
    command: "curl -H 'Authorization: Bearer xyzzy123' example.test",
  });
  const listed = JSON.stringify(await call("list"));
  assert.match(listed, /curl -H/);
  assert.doesNotMatch(listed, /xyzzy/);
});

test("an error's next step names a tool for an agent, and a command for a person", async (t) => {
  const { home, call } = await start(t);
  const { error } = await call("restore", { snapshot: "latest" });
  assert.match(error.message, /needs an id\. The `list` tool shows them/);
  const printed = JSON.parse(home.run("app", "restore", "latest", "--json").out).error;
  assert.match(printed.message, /needs an id\. `backtrail list` shows them/);
  assert.deepEqual(Object.keys(printed).sort(), ["code", "message", "path"]);
});

test("an agent lists changes, reads one, and reverts it only with the plan's id, keeping later work", async (t) => {
  const home = new Home(t);
  for (const name of ["package.json", "a.txt", "b.txt"]) home.write(`app/${name}`, "one\n");
  const agent = session(home, "app");
  agent.prompt("Tidy up");
  agent.run("sed -i s,one,two, a.txt");
  agent.run("rm b.txt");
  const { call, confirm } = await connect(home, "app");
  const changes = await call("changes");
  assert.deepEqual(
    changes.map(({ title }) => title),
    ["Tidy up", "rm b.txt", "sed -i s,one,two, a.txt"],
  );
  assert.deepEqual(await call("changes", { search: "nowhere", since: "an hour ago" }), []);
  const change = changes[2].id;
  for (const name of [{ change }, { snapshot: change }])
    assert.match((await call("diff", name)).patch, /^--- a\/a.txt\n\+\+\+ b\/a.txt\n@@.*\n-one\n\+two\n$/);
  for (const wrong of [{}, { change, last: true }]) assert.equal((await call("revert", wrong)).error.code, "usage");
  assert.match((await call("revert", { change: "ch-00000000" })).error.message, /The `changes` tool/);

  const { plan } = await call("revert", { last: true });
  for (const lacking of [{ confirm: true }, { plan }, { confirm: true, plan: "another" }])
    assert.equal((await call("revert", { last: true, ...lacking })).applied, false);
  assert.ok(!home.exists("app/b.txt"));
  await call("revert", { last: true, confirm: true, plan });
  assert.deepEqual([home.read("app/a.txt"), home.read("app/b.txt")], ["two\n", "one\n"]);

  home.write("app/a.txt", "by hand\n");
  assert.match((await confirm("revert", { last_prompt: true })).error.message, /a\.txt:1.*on_conflict/);
  assert.equal(home.read("app/a.txt"), "by hand\n");
  await confirm("revert", { change, paths: ["a.txt"], on_conflict: "undo" });
  assert.equal(home.read("app/a.txt"), "one\n");
});

test("no change shows or alters a secret, through a conflict or a rename", async (t) => {
  const home = new Home(t);
  const files = {
    "package.json": "{}",
    ".gitignore": "*.local\n",
    ".env": "xyzzy 1\n",
    "old.local": "xyzzy 2\n",
    "notes.txt": "notes\n",
    "a.txt": "one\n",
    "config.yml": "url: postgres://app:xyzzy@db/shop\n",
  };
  for (const [name, text] of Object.entries(files)) home.write(`app/${name}`, text);
  const agent = session(home, "app");
  agent.prompt("Reorganise");
  agent.run(
    "sed -i s/1/3/ .env; sed -i s/shop/store/ config.yml; mv old.local plain.txt; mv notes.txt new.local; sed -i s,one,two, a.txt",
  );
  const later = {
    ".env": "xyzzy 4\n",
    "new.local": "xyzzy 5\n",
    "notes.txt": "in the way\n",
    "plain.txt": "xyzzy 6\n",
    "config.yml": "url: postgres://app:xyzzy@db/later\n",
  };
  for (const [name, text] of Object.entries(later)) home.write(`app/${name}`, text);
  const { call, confirm } = await connect(home, "app");
  const changes = await call("changes");
  for (const { id: change } of changes)
    for (const paths of [[], ...Object.keys({ ...files, ...later }).map((name) => [name])])
      for (const tool of ["diff", "revert"])
        assert.doesNotMatch(JSON.stringify(await call(tool, { change, paths })), /xyzzy/, `${tool} ${paths}`);

  const { report } = await confirm("revert", { last: true, on_conflict: "undo" });
  assert.deepEqual(report.written, [home.path("app/a.txt"), home.path("app/config.yml")]);
  assert.deepEqual([report.deleted, report.skipped.length], [[], 5]);
  assert.equal((await call("changes")).find(({ kind }) => kind === "command").undone, false);
});

test("of changes beyond the project, an agent sees and reverts only what lies inside", async (t) => {
  const home = new Home(t);
  for (const name of ["mono/app/a.txt", "mono/app/leaving.txt", "mono/private-1", "mono/private-2", "other/private-3"])
    home.write(name, name.includes("private") ? `xyzzy ${name}\n` : `${name}\n`);
  for (const name of ["mono/.git/HEAD", "mono/app/package.json", "other/package.json"]) home.write(name, "{}");
  home.write(
    "script",
    "echo two > app/a.txt; echo 2 >> private-1; mv private-2 app/arrived.txt; mv app/leaving.txt private-4",
  );
  session(home, "mono").run("sh ../script");
  session(home, "other").run("rm private-3");
  home.write("mono/private-4", "xyzzy since\n");
  const [{ id: foreign }] = home.json("other", "changes");
  const { call, confirm } = await connect(home, "mono/app");

  const changes = await call("changes");
  const { id: change, counts } = changes.find(({ kind }) => kind === "command");
  assert.deepEqual(counts, { added: 1, modified: 1, deleted: 1, renamed: 0 });
  const replies = [changes];
  for (const tool of ["diff", "revert"]) {
    replies.push(await call(tool, { change }), await call(tool, { change: foreign }));
    assert.equal(replies.at(-1).error.code, "not_found");
    assert.equal((await call(tool, { change, paths: ["../private-1"] })).error.code, "refused");
  }
  const before = home.fingerprint("mono");
  replies.push(await confirm("revert", { change, on_conflict: "undo" }));
  assert.doesNotMatch(JSON.stringify(replies), /private|xyzzy/);
  assert.deepEqual([replies.at(-1).skipped_outside, home.read("mono/app/a.txt")], [3, "mono/app/a.txt\n"]);
  home.write("mono/app/a.txt", "two\n");
  assert.deepEqual(home.fingerprint("mono"), before);
});

const MANY = Number(process.env.BACKTRAIL_MCP_FILES ?? 2000);

test("after thousands of deletions every reply fits, keeps its plan, and counts what it leaves out", async (t) => {
  const home = new Home(t);
  home.write("app/package.json", "{}");
  const names = Array.from({ length: MANY }, (_, index) => `app/src/components/checkout/part-${index}.txt`);
  for (const name of names) home.write(name, `"${name}"\n`.repeat(9));
  const { blocks, call, confirm } = await connect(home, "app");
  const { id: snapshot } = await call("checkpoint");
  const agent = session(home, "app");
  agent.run("rm -rf src");

  const [{ id: change, counts }] = await call("changes");
  assert.equal(counts.deleted, MANY);
  for (const name of [{ snapshot }, { change }]) {
    const { patch, left_out } = await call("diff", { ...name, budget: 1e9 });
    assert.equal(patch.match(/^--- /gm).length + left_out, MANY);
  }
  for (const [tool, name] of [
    ["restore", { snapshot }],
    ["revert", { change }],
  ]) {
    const { plan, preview, omitted } = await call(tool, name);
    assert.ok(preview.write.length > 0);
    assert.equal(preview.write.length + omitted["preview.write"], MANY);
    const done = await call(tool, { ...name, confirm: true, plan });
    assert.equal(done.report.written.length + done.omitted["report.written"], MANY);
    assert.ok(names.every((name) => home.exists(name)));
    assert.equal((await confirm("undo")).applied, true);
  }

  for (const name of names) home.write(name, "in the way\n");
  const { error } = await confirm("revert", { change });
  assert.match(error.message, /bytes left out.*on_conflict/);

  for (let round = 0; round < 3; round += 1)
    await call("checkpoint", { tags: Array.from({ length: 900 }, (_, index) => `a-rather-long-tag-${index}`) });
  const [listed, { omitted }] = await blocks("list", { limit: 3 });
  assert.equal(listed.flatMap(({ tags }) => tags).length + omitted["items.tags"], 2700);
});
