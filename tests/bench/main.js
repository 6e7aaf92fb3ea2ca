// Prints the tables of docs/performance.md. Its arguments name the parts to run; with none, all.
import { app } from "./app.js";
import { COMMANDS } from "./commands.js";
import { extremes } from "./extremes.js";
import { figure, heading, memory, row, verdict, withHome } from "./measure.js";

const PARTS = [...Object.keys(COMMANDS), "extremes", "app", "growth"];
const asked = process.argv.slice(2);
if (asked.some((name) => !PARTS.includes(name))) {
  console.error(`Name some of: ${PARTS.join(", ")}.`);
  process.exit(2);
}
const wanted = asked.length > 0 ? asked : PARTS;
const named = Object.keys(COMMANDS).filter((name) => wanted.includes(name));
const workloads = named.length === 0 && wanted.includes("growth") ? Object.keys(COMMANDS) : named;

const results = {};
if (workloads.length > 0) heading("Work", "Baseline", "Backtrail", "Ratio", "Target", "Peak memory");
for (const workload of workloads) {
  results[workload] = await withHome((home) => COMMANDS[workload](home, 1, 5));
  for (const [name, baseline, ours, target, remark] of results[workload]) {
    const [ratio, times] = [ours.ms / baseline.ms, [baseline, ours].map(({ ms }) => `${figure(ms)} ms`)];
    row(
      remark ? `${name}; ${remark}` : name,
      ...times,
      `${figure(ratio)}x`,
      verdict(ratio, target, "x"),
      memory(ours.mib, workload === "tables" ? 150 : 100),
    );
  }
}
if (wanted.includes("growth")) {
  heading("At ten times the size", "Baseline grows", "Backtrail grows", "Target", "Peak memory");
  // A million lines are past the 16 MiB that a diff shows, and there is only so much real code.
  for (const workload of workloads.filter((name) => !["diff", "real"].includes(name))) {
    (await withHome((home) => COMMANDS[workload](home, 10, 1))).forEach(([name, baseline, ours], index) => {
      const [theirs, own] = [baseline, ours].map(({ ms }, side) => ms / results[workload][index][side + 1].ms);
      row(
        name,
        `${figure(theirs)}x`,
        `${figure(own)}x`,
        verdict(own, /^`(list|log) /.test(name) ? 2 : 12, "x"),
        memory(ours.mib, workload === "tables" ? 150 : 100),
      );
    });
  }
}
if (wanted.includes("extremes")) await extremes();
if (wanted.includes("app")) await app();
