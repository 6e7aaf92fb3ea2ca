import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import test from "node:test";

import { Home, PROGRAMS, REPOSITORY } from "../support/home.js";

const fromPage = createRequire(`${REPOSITORY}/ui/`);
const { Client } = fromPage("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = fromPage("@modelcontextprotocol/sdk/client/stdio.js");

async function start(t) {
  const home = new Home(t);
  const files = {
    ".gitignore": ".env\n",
    ".env": "TOKEN=first",
    "a.txt": "good a\n",
    "b.txt": "good b\n".repeat(99),
  };
  for (const [file, text] of Object.entries(files)) home.write(`app/${file}`, text);
  const client = new Client({ name: "test", version: "1" });
  const server = {
    command: `${PROGRAMS}/backtrail`,
    args: ["mcp"],
    cwd: home.path("app"),
    env: home.env,
  };
  await client.connect(new StdioClientTransport(server));
  home.cleanups.push(() => client.close());
  const call = async (name, args = {}) =>
    JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);
  const { id } = await call("checkpoint", { label: "Sound" });
  for (const file of [".env", "a.txt", "b.txt"]) home.write(`app/${file}`, file === ".env" ? "TOKEN=second" : "bad\n");
  return { home, client, call, snapshot: id };
}

test("the official client drives every tool, and nothing is written without the plan's id", async (t) => {
  const { home, client, call, snapshot } = await start(t);
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map(({ name }) => name).sort(), ["checkpoint", "diff", "list", "restore", "undo"]);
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
