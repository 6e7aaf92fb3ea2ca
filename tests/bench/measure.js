// Timing whole processes, each beside its baseline.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";

import { Home, PROGRAMS } from "../support/home.js";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function withHome(work) {
  let cleanUp;
  const home = new Home({ after: (action) => (cleanUp = action) });
  home.env.PATH = `${PROGRAMS}:${home.env.PATH}`;
  try {
    return await work(home);
  } finally {
    await cleanUp();
  }
}

/** The shell times the command, which leaves out what it costs Node to start a process. */
export function shell(home, folder, command) {
  const script = `set -e; start=$EPOCHREALTIME; { ${command}; } >/dev/null; echo $start $EPOCHREALTIME`;
  const args = ["-f", "%M %I", "-o", home.path("peak"), "bash", "-c", script];
  const done = spawnSync("/usr/bin/time", args, { cwd: home.path(folder), env: home.env, encoding: "utf8" });
  assert.equal(done.status, 0, `${command}: ${done.stderr}`);
  const [start, end] = done.stdout.split(" ").map(Number);
  const [kib, sectors] = home.read("peak").split(" ").map(Number);
  return { ms: (end - start) * 1000, mib: kib / 1024, mibRead: sectors / 2048 };
}

/** Takes turns between the commands, so that a slow spell of the machine falls on all. `before` is not timed. */
export function race(home, folder, rounds, commands, before = () => {}) {
  const runs = commands.map(() => []);
  for (let round = 0; round < rounds; round++) {
    commands.forEach((command, index) => {
      before(index, round);
      runs[index].push(shell(home, folder, command));
    });
  }
  return runs.map((all) => ({
    ms: median(all.map(({ ms }) => ms)),
    mib: Math.max(...all.map(({ mib }) => mib)),
    mibRead: median(all.map(({ mibRead }) => mibRead)),
  }));
}

export function kibOnDisk(home, folder) {
  return parseInt(execFileSync("du", ["-sk", home.path(folder)], { encoding: "utf8" }));
}

/** Writes out what a workload has left in memory, and lets its files grow older than any disk's time grain. */
export function settle() {
  execFileSync("bash", ["-c", "sync; sleep 2.5"]);
}

export const figure = (value) =>
  Number(value.toPrecision(value >= 100 ? 3 : 2)).toLocaleString("en", { maximumFractionDigits: 4 });

export function heading(...columns) {
  console.log(`\n| ${columns.join(" | ")} |\n${"|---".repeat(columns.length)}|`);
}

export function row(...cells) {
  console.log(`| ${cells.join(" | ")} |`);
}

export const memory = (mib, most = 100) => `${figure(mib)} MiB${mib <= most ? "" : `, **over ${most}**`}`;

export const verdict = (value, most, unit) => (most ? `${most}${unit}${value <= most ? "" : ", **missed**"}` : "");
