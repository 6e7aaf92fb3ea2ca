// What the vault costs as history grows, and what another project's work costs a hook.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { Session } from "../support/session.js";
import { SHADOW, VAULT } from "./commands.js";
import { figure, heading, kibOnDisk, median, row, settle, shell, verdict, withHome } from "./measure.js";
import { fileName, line, project, random } from "./workloads.js";

const COMMIT = `${SHADOW} add -A; ${SHADOW} -c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm step`;
const ROUNDS = 31;

function report(name, unit, baseline, ours, target) {
  const ratio = ours / baseline;
  row(name, `${figure(baseline)} ${unit}`, `${figure(ours)} ${unit}`, `${figure(ratio)}x`, verdict(ratio, target, "x"));
}

function reportSize(home, name) {
  shell(home, "app", `${SHADOW} gc -q --prune=now`);
  assert.deepEqual(home.json("app", "check").problems, []);
  report(name, "MiB", kibOnDisk(home, "shadow") / 1024, kibOnDisk(home, VAULT) / 1024, 1.5);
}

function largeFiles(home) {
  const next = random(4);
  const event = (number) => `{"n":${number},"at":${next(2 ** 30)},"text":${JSON.stringify(line(next))}}\n`;
  project(home, "app", 200);
  home.write("app/events.jsonl", Array.from({ length: 235_000 }, (_, number) => event(number)).join(""));
  home.sql(
    "app/app.db",
    `CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, cents INTEGER, note TEXT);
    INSERT INTO people SELECT value, printf('person %x', value * 2654435761 % 4294967296), value * 7919 % 100000,
      hex(sha3(value)) FROM generate_series(1, 330000)`,
  );
  shell(home, "app", `${SHADOW} init -q; ${COMMIT}`);
  const agent = new Session(home, "app");
  for (let step = 1; step <= 30; step++) {
    const sql = `UPDATE people SET cents = -${step} WHERE id = ${1 + next(330_000)}`;
    agent.run(`echo '{"step":${step}}' >> events.jsonl; sqlite3 app.db '${sql}'; echo // more >> ${fileName(step)}`);
    shell(home, "app", COMMIT);
  }
  for (const file of ["events.jsonl", "app.db"]) assert.equal(home.json("app", "log", file).length, 31);
  reportSize(home, "Size after 30 steps in a 20 MB log, a 30 MB database and a source file");
}

/** The median time of an edit's hook. `isOver` can end the rounds early. */
async function timeEditHook(home, folder, isOver = () => false) {
  const file = home.path(folder, "edited.js");
  const call = { cwd: home.path(folder), tool_name: "Edit", tool_input: { file_path: file } };
  home.write("call.json", JSON.stringify(call));
  const times = [];
  while (times.length < ROUNDS && !isOver()) {
    fs.appendFileSync(file, `// ${times.length}\n`);
    times.push(shell(home, folder, "backtrail hook run claude-code < ../call.json").ms);
    await sleep(10);
  }
  return times;
}

/** Prompts of ten steps: seven edits, most of them to a few files, and three commands, of which one writes. */
async function month(home) {
  const next = random(5);
  project(home, "app", 10_000);
  shell(home, "app", `${SHADOW} init -q; ${COMMIT}`);
  const agent = new Session(home, "app");
  const hooks = [];
  for (let prompt = 1; prompt <= 300; prompt++) {
    agent.prompt(`Task ${prompt}: ${line(next).trim()}`, () => {
      for (let edit = 0; edit < 7; edit++) {
        const file = fileName(1 + next(1 + next(1 + next(9999))));
        const lines = home.read(`app/${file}`).split(/^/m);
        lines.splice(next(lines.length), next(3), ...Array.from({ length: 1 + next(8) }, () => line(next)));
        agent.edit(file, lines.join(""));
        shell(home, "app", COMMIT.replace("add -A", `add ${file}`));
      }
      agent.run("ls | head -3");
      agent.run("sh -c true");
      agent.run(`echo // ${prompt} >> ${fileName(1 + next(9999))}`);
      shell(home, "app", COMMIT);
    });
    if (prompt === 30 || prompt === 300) {
      settle();
      hooks.push(median(await timeEditHook(home, "app")));
    }
  }
  reportSize(home, "Size after 3,000 steps in 10,000 files");
  report("An edit's hook after those steps, beside one after 300", "ms", ...hooks, 1);
}

async function besideAnother(home) {
  project(home, "large", 40_000);
  project(home, "app", 20);
  home.json("app", "checkpoint");
  settle();
  const alone = await timeEditHook(home, "app");
  let isOver = false;
  const { ended } = home.start("large", "checkpoint");
  void ended.then(() => (isOver = true));
  const beside = [];
  while (!isOver) beside.push(...(await timeEditHook(home, "app", () => isOver)));
  assert.deepEqual([await ended, home.json("app", "log", "edited.js").length], [0, alone.length + beside.length]);
  const name = `An edit's hook while another project takes a first checkpoint; the slowest took ${figure(Math.max(...beside))} ms`;
  report(name, "ms", median(alone), median(beside), 2);
}

export async function vault() {
  heading("The vault", "Baseline", "Backtrail", "Ratio", "Target");
  for (const workload of [largeFiles, besideAnother, month]) await withHome(workload);
}
