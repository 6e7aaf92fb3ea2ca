// `setup` and `setup --remove`.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { AGENTS, fire, install } from "../support/agents.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

/** A home whose PATH has no real agent, and a service manager that only notes that it was called. */
function scratch(t) {
  const home = new Home(t);
  home.fakeProgram("systemctl");
  for (const name of ["sh", "mv"]) fs.symlinkSync(`/bin/${name}`, home.path("bin", name));
  home.env.PATH = home.path("bin");
  home.cleanups.push(() => home.run("", "setup", "--remove", "--yes"));
  return home;
}

function work(home, project) {
  home.write(`${project}/package.json`, "{}");
  for (const event of ["BeforeTool", "AfterTool"]) {
    home.write(`${project}/a.txt`, event);
    fire(home, "gemini", event, AGENTS.gemini.shell(event, home.path(project), `make ${project}`));
  }
}

const settings = (home) => JSON.parse(home.read(".config/backtrail/settings.json"));

test("setup hooks the agents that are found, protects their projects now and later, and all of it comes out again", async (t) => {
  const home = scratch(t);
  const typed = '{ "theme": "dark" }\n';
  home.write(".gemini/settings.json", typed);
  home.fakeProgram("codex");
  install(home, "gemini");
  work(home, "old");
  home.json("", "hook", "uninstall", "gemini", "--yes");

  assert.equal(home.run("", "setup").status, 1);
  const plan = home.json("", "setup", "--dry-run");
  assert.deepEqual([plan.hooks.map(({ agent }) => agent), plan.projects], [["codex", "gemini"], [home.path("old")]]);
  assert.deepEqual([home.exists(".codex"), fs.existsSync(plan.login)], [false, false]);

  const { failures, waiting } = home.json("", "setup", "--plan", plan.plan);
  assert.deepEqual([failures, waiting.map(({ agent, trouble }) => [agent, trouble])], [[], [["codex", "untrusted"]]]);
  assert.match(fs.readFileSync(plan.login, "utf8"), /^Exec=".*backtrail" "record" "--at-login"$/m);
  assert.equal(home.json("old", "status").recording, true);
  const again = home.json("", "setup");
  assert.deepEqual([again.hooks, again.projects, again.later_projects, again.login], [[], [], false, null]);

  home.json("old", "unprotect");
  work(home, "new");
  await until("the new project to be protected", () => settings(home).protected?.length);
  assert.deepEqual(settings(home).protected, [home.path("new")]);
  home.write("new/mine.txt", "by hand");
  await until("the recorder", () => home.run("new", "cat", "latest", "mine.txt").out === "by hand");

  assert.deepEqual(home.json("", "setup", "--remove", "--yes").failures, []);
  const { service, hooks } = home.json("new", "status");
  assert.deepEqual([service, hooks.filter(({ installed }) => installed), settings(home)], [null, [], { roots: [] }]);
  assert.deepEqual([home.read(".gemini/settings.json"), fs.existsSync(plan.login)], [typed, false]);
  assert.equal(home.run("new", "cat", "latest", "mine.txt").out, "by hand");
});

test("a part that fails is named and the rest is done, and systemd is given a unit without being called", (t) => {
  const home = scratch(t);
  home.write(".qwen/settings.json", '{ "model": ');
  home.write(".copilot/config.json", "{}");
  home.write("run/systemd/private", "");
  home.env.XDG_RUNTIME_DIR = home.path("run");

  const { status, out } = home.run("", "setup", "--yes", "--json");
  const { failures, hooks } = JSON.parse(out);
  assert.deepEqual([status, failures.length, hooks.map(({ agent }) => agent)], [3, 1, ["copilot"]]);
  assert.ok(failures[0].includes(home.path(".qwen/settings.json")));
  assert.ok(home.exists(AGENTS.copilot.file));
  assert.match(home.read(".config/systemd/user/default.target.wants/backtrail.service"), /^ExecStart=.*"--at-login"$/m);

  home.json("", "setup", "--remove", "--yes");
  assert.deepEqual(fs.readdirSync(home.path(".config/systemd/user"), { recursive: true }), ["default.target.wants"]);
  assert.deepEqual([home.read(".qwen/settings.json"), home.exists("bin/systemctl.ran")], ['{ "model": ', false]);
});
