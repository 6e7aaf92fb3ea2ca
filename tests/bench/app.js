// The app on 50,000 snapshots, beside an empty Tauri app.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { App } from "../support/app.js";
import { Desktop } from "../support/desktop.js";
import { PROGRAMS } from "../support/home.js";
import { until } from "../support/until.js";
import { figure, heading, median, row, settle, verdict, withHome } from "./measure.js";
import { painted, timeInPage } from "./page.js";
import { backups, editedText } from "./workloads.js";

const [EMPTY, OURS] = [`${PROGRAMS}/examples/empty`, `${PROGRAMS}/backtrail-app`];
const IDLE_SECONDS = 60;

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
  await sleep(10_000);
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

async function start(app, program) {
  await app.quit();
  const started = Date.now();
  await app.start([], program);
  return (await app.run(painted, ...(program === OURS ? [".snapshot", "module"] : ["h1", "Empty"]))) - started;
}

async function measure(home) {
  backups(home, 50, 1000);
  home.json("", "scan");
  home.json("work/project-49", "protect");
  settle();
  const desktop = await Desktop.start(home, { hasPanel: true });
  const [theirs, ours] = [await footprint(desktop, EMPTY), await footprint(desktop, OURS)];
  heading("The app", "Empty Tauri app", "Backtrail", "", "Target");
  for (const [name, when, most] of [
    ["window open", "open", 60],
    ["closed", "closed", 25],
    ["never opened", "never", 25],
  ]) {
    const more = ours[when] - theirs[when];
    row(
      `Memory, ${name}`,
      `${figure(theirs[when])} MiB`,
      `${figure(ours[when])} MiB`,
      `${figure(more)} MiB more`,
      verdict(more, most, " MiB"),
    );
  }
  row("Idle", "", `${figure(ours.idle)}% of a core`, "", verdict(ours.idle, 0.1, "%"));

  const [app, starts] = [await App.launch(home), [[], []]];
  for (let turn = 0; turn < 18; turn++) starts[turn % 2].push(await start(app, turn % 2 ? OURS : EMPTY));
  // WebDriver waits half a second whenever its first try to connect is too early, which would decide a median.
  const [empty, timeline] = starts.map((times) => Math.min(...times));
  row(
    "Start to a painted timeline",
    `${figure(empty)} ms`,
    `${figure(timeline)} ms`,
    `${figure(timeline / empty)}x`,
    verdict(timeline / empty, 1.5, "x"),
  );

  await app.see("footer", "Watching");
  await sleep(3000);
  const report = (name, ms, most) => row(name, "", `${figure(ms)} ms`, "", most ? verdict(ms, most, " ms") : "");
  const arrival = async (round) => {
    const seen = app.run(painted, ".snapshot", `fresh-${round}.js`);
    await sleep(1500);
    home.backup("work/project-0", { [`fresh-${round}.js`]: "" }, { time: Date.now() });
    const written = Date.now();
    return (await seen) - written;
  };
  report("A new snapshot to the screen", await repeat(9, arrival), 200);

  const [old, edited] = editedText(100_000);
  for (const name of ["long-a", "long-b"]) {
    home.write(`work/project-1/${name}.js`, edited);
    home.backup("work/project-1", { [`${name}.js`]: old }, { time: Date.now() - 10_000, slug: name });
    await app.see(".snapshot", name);
  }
  await sleep(3000);
  const actions = [
    ["The 100,000-line diff to the screen", "long", 500],
    ["Longest frame in a scroll", "scroll"],
    ["Click to a drawn diff", "open"],
    ["Keystroke to search results", "search", 50],
    ["Retention slider to its preview", "slide"],
  ];
  for (const [name, action, most] of actions)
    report(name, await repeat(9, (round) => app.run(timeInPage, action, round)), most);
}

export const app = () => withHome(measure);
