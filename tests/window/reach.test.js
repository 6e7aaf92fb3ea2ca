// Git's history, files outside the project and the budget, as the window shows them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";

import { App } from "../support/app.js";
import { Home } from "../support/home.js";
import { Session } from "../support/session.js";
import { until } from "../support/until.js";

function repository(t) {
  const home = new Home(t);
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: home.path("shop"), env: home.env }).toString();
  home.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n");
  home.write("shop/a.js", "one\n");
  sh("git init -qb main; git add -A; git commit -qm one; git branch idea");
  return { home, branches: () => sh("git branch --format='%(refname:short)'").trim().split("\n") };
}

test("the review shows refs and a file outside the project, and undoes only what is ticked", async (t) => {
  const { home, branches } = repository(t);
  home.write("notes/plan.md", "the only copy\n");
  new Session(home, "shop").run("git branch -D idea; rm ~/notes/plan.md");
  const app = await App.launch(home, { view: "timeline" });
  await app.click(".change", "git branch -D idea");
  await app.see(".git-card", "Deleted the branch idea");
  await app.see(".file-card", "~/notes/plan.md");
  await app.see(".file-card", "Outside the project");

  await app.click(".git-card input");
  await app.see(".git-card", "will be kept");
  await app.click("#undo-change", "Undo what is ticked");
  await app.click("section[aria-label=Review] .primary", "Undo this");
  await app.see(".toast", "plan.md");
  assert.deepEqual([home.read("notes/plan.md"), branches()], ["the only copy\n", ["main"]]);

  await app.click(".git-card input");
  await app.click("#undo-change");
  await app.see("section[aria-label=Review]", "Bring back the branch idea");
  await app.click("section[aria-label=Review] .primary", "Undo this");
  await until("the branch", () => branches().includes("idea"));
});

test("Protection names what did not fit in the budget, raises it, and has the agents that are not here", async (t) => {
  const { home } = repository(t);
  home.write("shop/.gitignore", "data/\n");
  home.write("shop/data/model.bin", Buffer.alloc(3 << 20, 1));
  home.write(".config/backtrail/settings.json", JSON.stringify({ projectBudgetBytes: 2 ** 20 }));
  home.write(".codex/config.toml", "");
  home.json("shop", "protect");
  const app = await App.launch(home);
  await app.click("#page-protection");
  await app.see(".project", "data/model.bin (3 MiB) did not fit");
  await app.click("[aria-label=Budget] button", "1 GiB");
  await until("the budget", () => home.json("shop", "status").budget.limit === 2 ** 30);
  await app.see(".project", "3 MiB of 1 GiB used");

  await app.click("#absent-agents");
  await app.see(".agent[aria-label=Cursor]", "Untested");
  await app.click("#protect-all");
  await app.click(".dialog .primary", "Protect everything");
  await app.see(".toast", "trust");
  await app.see(".agent[aria-label=Codex]", "Start Codex");
  home.json("shop", "setup", "--remove", "--yes");
});
