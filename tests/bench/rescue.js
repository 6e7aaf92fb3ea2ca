// Reading transcripts and git's lost objects, with nothing installed before.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";

import { App } from "../support/app.js";
import { accidentBeforeInstall, git, Transcript } from "../support/transcript.js";
import { figure, heading, memory, race, row, settle, verdict, withHome } from "./measure.js";

const DAY = 24 * 3600 * 1000;
const lines = (count, line) => Array.from({ length: count }, (_, place) => `${line(place)}\n`).join("");
const OUTPUT = lines(60, (place) => `  ✔ the "cart" adds up case ${place} (${place % 7}.25ms)`);
const THOUGHT = "The totals are off by the tax, so the next step is to look at how the cart rounds. ".repeat(25);

/** About 25 kB, as a real turn has: thinking, a read, a search, an edit and a run of the tests. */
function turn(agent, number) {
  const filePath = agent.home.path(agent.project, `src/module${number % 50}.ts`);
  const content = lines(100, (place) => `export const rate${place} = price(${place}) * ${place === 50 ? number : 1};`);
  const [oldString, newString] = [`price(50) * ${number};`, `price(50) * ${number + 50};`];
  const file = { filePath, content, startLine: 1, numLines: 101, totalLines: 101 };
  const changed = [`-export const rate50 = ${oldString}`, `+export const rate50 = ${newString}`];
  const structuredPatch = [{ oldStart: 51, oldLines: 1, newStart: 51, newLines: 1, lines: changed }];
  agent.prompt(`Fix the rate, task ${number}`).say(THOUGHT);
  agent.call("Read", { file_path: filePath }, () => ({ type: "text", file }), content);
  agent.call("Grep", { pattern: "rate" }, () => ({ mode: "content", numFiles: 3 }), OUTPUT.slice(0, 600));
  agent.call("Edit", { file_path: filePath, old_string: oldString, new_string: newString }, () => {
    return { filePath, oldString, newString, originalFile: content, structuredPatch, replaceAll: false };
  });
  agent.call("Bash", { command: "npm test" }, () => ({ stdout: OUTPUT, stderr: "" }), OUTPUT);
}

function session(home, project, time, bytes, first = 0) {
  fs.mkdirSync(home.path(project), { recursive: true });
  const agent = new Transcript(home, project, { time });
  let number = first;
  while (fs.statSync(home.path(agent.file)).size < bytes) turn(agent, number++);
  fs.utimesSync(home.path(agent.file), new Date(agent.time), new Date(agent.time));
  return { agent, next: number };
}

export function manyTranscripts(home, files) {
  const turns = Array(20).fill(0);
  for (let place = 0; place < files; place++) {
    const time = Date.now() - DAY - ((files - place) * 28 * DAY) / files;
    turns[place % 20] = session(home, `work/app${place % 20}`, time, 490_000, turns[place % 20]).next;
  }
  accidentBeforeInstall(home);
}

function report(work, baseline, ours, target, most) {
  const ratio = ours.ms / baseline.ms;
  const times = [baseline, ours].map(({ ms }) => `${figure(ms)} ms`);
  row(work, ...times, `${figure(ratio)}x`, verdict(ratio, target, "x"), ours.mib ? memory(ours.mib, most) : "");
}

const forget = (home) => fs.rmSync(home.path(".cache/backtrail"), { recursive: true, force: true });

async function firstIndex(home) {
  manyTranscripts(home, 2000);
  settle();
  const commands = ["cat .claude/projects/*/*.jsonl | jq -c .type", "backtrail scan"];
  const [jq, scan] = race(home, "", 3, commands, () => forget(home));
  assert.equal(home.json("shop", "rescue", "--dry-run").write.length, 3);
  report("First index of 1 GB of transcripts in 2,000 files", jq, scan, 0.25, 150);

  forget(home);
  const app = await App.launch(home);
  await app.see(".loss", "rm -rf src");
  const ms = await app.run(() => performance.now());
  report("The newest loss on Home, beside that whole index", scan, { ms }, 0.1);
}

function oneMoreTurn(small) {
  return withHome((large) => {
    const results = [small, large].map((home, side) => {
      const { agent, next } = session(home, "app", Date.now() - 20 * DAY, [1e6, 5e8][side]);
      home.json("app", "list");
      settle();
      const [result] = race(home, "app", 11, ["backtrail list --limit 1"], (_, round) => turn(agent, next + round));
      assert.equal(home.json("app", "list")[0].title, `After an edit of module${(next + 10) % 50}.ts`);
      return result;
    });
    report("One more turn of a 500 MB transcript, beside one of 1 MB", ...results, 2);
  });
}

function lostObjects(home) {
  fs.mkdirSync(home.path("repo"));
  git(home, "repo", "init", "-q", "-b", "main");
  const start = Math.floor(Date.now() / 1000) - 200_000;
  const commit = (place) =>
    `commit refs/heads/main\ncommitter Test <test@example.com> ${start + place} +0000\ndata 4\nWork\n` +
    `M 644 inline src/${place % 40}/${place % 1000}.txt\ndata 10\n${String(place).padStart(9)}\n`;
  execFileSync("git", ["fast-import", "--quiet"], {
    cwd: home.path("repo"),
    env: home.env,
    input: lines(100_000, commit),
  });
  git(home, "repo", "reset", "-q", "--hard");
  home.write("repo/src/0/0.txt", "in a dropped stash\n");
  git(home, "repo", "stash", "-q");
  git(home, "repo", "stash", "drop", "-q");
  settle();
  const commands = ["git fsck --unreachable --connectivity-only", "backtrail list"];
  report(
    "Lost objects of a repository with 100,000 commits",
    ...race(home, "repo", 3, commands, () => forget(home)),
    1,
  );
  assert.ok(home.json("repo", "list").some(({ store }) => store === "git"));
  report("The same again, unchanged", ...race(home, "repo", 3, commands));
}

export async function rescue() {
  heading("Work", "Baseline", "Backtrail", "Ratio", "Target", "Peak memory");
  for (const part of [firstIndex, oneMoreTurn, lostObjects]) await withHome(part);
}
