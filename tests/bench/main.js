// Prints the tables of docs/performance.md. Its arguments name the parts to run; with none, all.
import { measureApp, reportApp, reportAppGrowth } from "./app.js";
import { changes } from "./changes.js";
import { COMMANDS } from "./commands.js";
import { extremes } from "./extremes.js";
import { figure, heading, memory, row, verdict, withHome } from "./measure.js";
import { reach } from "./reach.js";
import { rescue } from "./rescue.js";
import { steps } from "./steps.js";
import { vault } from "./vault.js";
import { backups } from "./workloads.js";

const WORKLOADS = { ...COMMANDS, steps, reach, changes, app: measureApp };
/** These share a home, which takes minutes to fill. The app comes last, since it adds to it. */
const ON_BACKUPS = ["index", "app"];
/** A million lines are past the 16 MiB that a diff shows, there is only so much real code, and the other two have sizes of their own. */
const OF_ONE_SIZE = ["diff", "real", "reach", "changes"];

const PARTS = [...Object.keys(WORKLOADS), "vault", "rescue", "extremes", "growth"];
const asked = process.argv.slice(2);
if (asked.some((name) => !PARTS.includes(name))) {
  console.error(`Name some of: ${PARTS.join(", ")}.`);
  process.exit(2);
}
const wanted = asked.length > 0 ? asked : PARTS;
const named = Object.keys(WORKLOADS).filter((name) => wanted.includes(name));
const workloads = named.length === 0 && wanted.includes("growth") ? Object.keys(WORKLOADS) : named;

async function measure(names, scale, rounds) {
  const results = {};
  const sharing = names.filter((name) => ON_BACKUPS.includes(name));
  const alone = names.filter((name) => !sharing.includes(name));
  for (const group of [sharing, ...alone.map((name) => [name])].filter((group) => group.length > 0)) {
    await withHome(async (home) => {
      if (group === sharing) backups(home, 50 * scale, 1000);
      for (const name of group) results[name] = await WORKLOADS[name](home, scale, rounds);
    });
  }
  return results;
}

const peak = (workload, { mib }) => memory(mib, workload === "tables" ? 150 : 100);

function reportCommands(results) {
  heading("Work", "Baseline", "Backtrail", "Ratio", "Target", "Peak memory");
  for (const [workload, rows] of Object.entries(results)) {
    for (const [name, baseline, ours, target, remark] of rows) {
      const [ratio, times] = [ours.ms / baseline.ms, [baseline, ours].map(({ ms }) => `${figure(ms)} ms`)];
      const work = remark ? `${name}; ${remark}` : name;
      row(work, ...times, `${figure(ratio)}x`, verdict(ratio, target, "x"), peak(workload, ours));
    }
  }
}

function reportCommandsGrowth(small, large) {
  heading("At ten times the size", "Baseline grows", "Backtrail grows", "Target", "Peak memory", "Read from disk");
  for (const [workload, rows] of Object.entries(large)) {
    rows.forEach(([name, baseline, ours], index) => {
      const [theirs, own] = [baseline, ours].map(({ ms }, side) => ms / small[workload][index][side + 1].ms);
      const target = verdict(own, /^`(list|log) /.test(name) ? 2 : 12, "x");
      row(
        name,
        `${figure(theirs)}x`,
        `${figure(own)}x`,
        target,
        peak(workload, ours),
        `${figure(Math.round(ours.mibRead))} MiB`,
      );
    });
  }
}

const { app, ...commands } = await measure(workloads, 1, 5);
if (Object.keys(commands).length > 0) reportCommands(commands);
if (app) reportApp(app);
if (wanted.includes("growth")) {
  const growing = workloads.filter((name) => !OF_ONE_SIZE.includes(name));
  const { app: largeApp, ...large } = await measure(growing, 10, 3);
  if (Object.keys(large).length > 0) reportCommandsGrowth(commands, large);
  if (app) reportAppGrowth(app, largeApp);
}
if (wanted.includes("vault")) await vault();
if (wanted.includes("rescue")) await rescue();
if (wanted.includes("extremes")) await extremes();
