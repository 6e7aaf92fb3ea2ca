// The app on the `backups` workload, beside an empty Tauri app, and its responses with 50,000 changes.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { Session } from "../support/session.js";
import { App } from "../support/app.js";
import { Desktop } from "../support/desktop.js";
import { PROGRAMS } from "../support/home.js";
import { until } from "../support/until.js";
import { figure, heading, median, row, settle, shell, verdict, withHome } from "./measure.js";
import { painted, timeInPage } from "./page.js";
import { timeToText } from "./screen.js";
import { editedText, manyChanges } from "./workloads.js";

const [EMPTY, OURS] = [`${PROGRAMS}/examples/empty`, `${PROGRAMS}/backtrail-app`];
/** Ten minutes hold a whole round of all but the rarest of the timers. BACKTRAIL_IDLE_SECONDS sets another length. */
const IDLE_SECONDS = Number(process.env.BACKTRAIL_IDLE_SECONDS ?? 600);
/** Where on the screen the empty app has its heading, and ours what agents did lately. */
const [HEADING, ROWS] = [
  [85, 90],
  [700, 520],
];
const MEMORY = [
  ["Memory, window open", "open", 60],
  ["Memory, window closed", "closed", 25],
  ["Memory, never opened", "never", 25],
];
const ACTIONS = [
  ["The 100,000-line diff to the screen", "long", 500],
  ["A change of 10,000 files to the screen", "wide"],
  ["Longest frame in a scroll of that change", "scroll review"],
  ["Longest frame in a scroll of the timeline", "scroll"],
  ["Click to a drawn review", "open", 100],
  ["Keystroke to search results", "search", 50],
  ["Retention slider to a stop's first preview", "slide", 100],
  ["Retention slider to a preview that it has ready", "slide", 100],
];
const START = "Start to a painted Home";

async function repeat(rounds, work) {
  const values = [];
  for (let round = 0; round < rounds; round++) values.push(await work(round).finally(() => sleep(500)));
  return median(values);
}

/** Adds up a figure over the app and WebKit's helpers. */
function total(leader, read) {
  const processes = execFileSync("pgrep", ["-g", `${leader}`], { encoding: "utf8" })
    .trim()
    .split("\n");
  return processes.reduce((sum, id) => sum + read(`/proc/${id}`), 0);
}

const mibOf = (folder) => Number(/^Pss: +(\d+)/m.exec(fs.readFileSync(`${folder}/smaps_rollup`, "utf8"))[1]) / 1024;
const secondsOf = (folder) => {
  const [user, system] = fs.readFileSync(`${folder}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return (Number(user) + Number(system)) / 100;
};

async function footprint(desktop, program) {
  const inTray = desktop.spawn(program, ["--background"]);
  // With many snapshots the tray's menu takes this long to settle.
  await sleep(30_000);
  const [never, busy] = [mibOf, secondsOf].map((read) => total(inTray.child.pid, read));
  await sleep(program === OURS ? IDLE_SECONDS * 1000 : 0);
  const idle = (100 * (total(inTray.child.pid, secondsOf) - busy)) / IDLE_SECONDS;
  await inTray.stop();
  const { child, stop } = desktop.spawn(program, []);
  await until("the window", () => desktop.windows()[0]);
  await sleep(10_000);
  const open = total(child.pid, mibOf);
  await desktop.closeWindow();
  await sleep(10_000);
  const closed = total(child.pid, mibOf);
  await stop();
  return { open, closed, never, idle };
}

async function starts(desktop) {
  const times = [[], []];
  for (let turn = 0; turn < 30; turn++) {
    await sleep(1500);
    times[turn % 2].push(await (turn % 2 ? timeToText(desktop, OURS, ROWS) : timeToText(desktop, EMPTY, HEADING)));
  }
  return times.map(median);
}

/** Gives [name, milliseconds, target] rows. */
export async function responses(home, changes) {
  manyChanges(home, "app", changes);
  shell(home, "app", "backtrail changes");
  const app = await App.launch(home, { view: "timeline" });
  await sleep(3000);
  const agent = new Session(home, "app");
  const arrival = async (round) => {
    // The hooks block this process, so the page must be watching before they run.
    const seen = app.run(painted, ".change", `fresh-${round}`);
    await sleep(1500);
    let started;
    agent.prompt(`fresh-${round}`, () => (started = Date.now()));
    return (await seen) - started;
  };
  const rows = [["A new change to the screen", await repeat(9, arrival), 200]];

  const [old, edited] = editedText(100_000);
  home.write("large/package.json", "{}");
  for (let file = 0; file < 10_000; file++) home.write(`large/src/${file}.txt`, "a\n");
  for (const name of ["a", "b"]) home.write(`large/${name}.js`, old);
  const other = new Session(home, "large");
  for (const name of ["a", "b"]) {
    other.prompt(`long-${name}`, () => other.edit(`${name}.js`, edited));
    other.prompt(`wide-${name}`, () => other.run(`sed -i s/$/${name}/ src/*.txt`));
  }
  await app.see(".change", "wide-b");
  await sleep(3000);
  for (const [name, action, most] of ACTIONS)
    rows.push([name, await repeat(9, (round) => app.run(timeInPage, action, round)), most]);
  return rows;
}

export async function measureApp(home, scale) {
  // A test's time limit is too short for the first scan of the larger workload.
  shell(home, "", "backtrail scan");
  home.json("work/project-49", "protect");
  settle();
  const desktop = await Desktop.start(home, { hasPanel: true, hasScreenFile: true });
  // The first program on a display loads 30 MiB of graphics libraries that later ones do not.
  await timeToText(desktop, EMPTY, HEADING);
  const [theirs, ours] = [await footprint(desktop, EMPTY), await footprint(desktop, OURS)];
  [theirs.start, ours.start] = await starts(desktop);
  return { theirs, ours, times: await withHome((other) => responses(other, 50_000 * scale)) };
}

export function reportApp({ theirs, ours, times }) {
  heading("The app", "Empty app", "Backtrail", "Target");
  const ratio = ours.start / theirs.start;
  row(START, `${figure(theirs.start)} ms`, `${figure(ours.start)} ms, ${figure(ratio)}x`, verdict(ratio, 1.5, "x"));
  for (const [name, when, most] of MEMORY) {
    const target = verdict(ours[when] - theirs[when], most, " more");
    row(name, `${figure(theirs[when])} MiB`, `${figure(ours[when])} MiB`, target);
  }
  row("Idle", "", `${figure(ours.idle)}% of a core`, verdict(ours.idle, 0.05, "%"));
  for (const [name, ms, most] of times) row(name, "", `${figure(ms)} ms`, verdict(ms, most, " ms"));
}

export function reportAppGrowth(small, large) {
  heading("The app at ten times the size", "Backtrail", "Grows", "Target");
  const report = (name, before, now, unit, most) =>
    row(name, `${figure(now)}${unit}`, `${figure(now / before)}x`, verdict(now / before, most, "x"));
  report(START, small.ours.start, large.ours.start, " ms", 12);
  for (const [name, when] of MEMORY) report(name, small.ours[when], large.ours[when], " MiB");
  report("Idle", small.ours.idle, large.ours.idle, "% of a core", 12);
  large.times.forEach(([name, ms], index) =>
    report(name, small.times[index][1], ms, " ms", name.startsWith("Keystroke") ? 2 : 12),
  );
}
