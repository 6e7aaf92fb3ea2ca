// How the window answers with 50 projects of 1,000 snapshots, beside one project of 200 in the same run.
import { setTimeout as sleep } from "node:timers/promises";

import { App } from "../support/app.js";
import { Home } from "../support/home.js";

const ROUNDS = 15;
const SPAN = 29 * 86_400_000;
const source = (seed) =>
  Array.from({ length: 40 }, (_, line) => `export const value${line} = ${line % 9 ? line : seed};\n`).join("");
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function populate(home, projects, snapshots) {
  for (let project = 0; project < projects; project++) {
    for (let number = 0; number < snapshots; number++) {
      const time = Date.now() - 600_000 - (number * projects + project) * Math.round(SPAN / (projects * snapshots));
      home.backup(`work/project-${project}`, { [`src/module-${number % 20}.js`]: source(number) }, { time });
    }
    for (let file = 0; file < 20; file++) home.write(`work/project-${project}/src/module-${file}.js`, source(-1));
  }
}

/** Runs in the page: does one thing, and gives the milliseconds until its result has been painted. */
async function timeInPage(action, round) {
  const frame = () => new Promise(requestAnimationFrame);
  const $ = (selector) => document.querySelector(selector);
  const enter = (input, value) =>
    Object.assign($(input), { value }).dispatchEvent(new Event("input", { bubbles: true }));
  const titles = () => [...document.querySelectorAll(".snapshot .title")].map((title) => title.textContent);
  const started = performance.now();
  let isDone;
  if (action === "scroll") {
    let longest = 0;
    for (let step = 0, last = started; step < 12; step++, last = performance.now()) {
      $("#timeline").scrollTop += 50;
      await frame();
      longest = Math.max(longest, performance.now() - last);
    }
    return longest;
  } else if (action === "jump") {
    $("#timeline").scrollTop = (((round * 7) % 15) / 15) * $("#timeline").scrollHeight;
    isDone = () => !$(".placeholder");
  } else if (action === "open") {
    $("#timeline").querySelectorAll(".snapshot[aria-selected=false]")[8].click();
    isDone = () => $("[aria-label=File][aria-busy=false] .row.removed");
  } else if (action === "slide") {
    enter("footer input", 1 + (round % 3));
    isDone = () => !$("#outlook.stale");
  } else if (action === "deleted") {
    $("#view-timeline").click();
    await frame();
    $("#view-deleted").click();
    isDone = () => $("[aria-label=List] .notice:not(.isLoading)");
  } else {
    enter("#search", `module-${round}.js`);
    isDone = () => titles().every((title) => title.endsWith(`module-${round}.js`));
  }
  do await frame();
  while (!isDone());
  await frame();
  return performance.now() - started;
}

async function measure(projects, snapshots) {
  let cleanUp;
  const home = new Home({ after: (action) => (cleanUp = action) });
  try {
    populate(home, projects, snapshots);
    home.json("", "roots", "add", "work");
    home.json("", "scan");
    const app = await App.launch(home);
    await app.see("footer", "Watching");
    await sleep(5000);
    const actions = {
      "Longest frame in a scroll": "scroll",
      "Jump to a far row": "jump",
      "Click to a drawn diff": "open",
      "Keystroke to results": "search",
      "Slider to its preview": "slide",
      "Opening Deleted files": "deleted",
    };
    const results = {};
    for (const [name, action] of Object.entries(actions)) {
      const times = [];
      for (let round = 0; round < ROUNDS; round++)
        times.push(await app.run(timeInPage, action, round).finally(() => sleep(300)));
      results[name] = median(times);
    }
    return results;
  } finally {
    await cleanUp();
  }
}

const [baseline, large] = [await measure(1, 200), await measure(50, 1000)];
console.log(`| Median of ${ROUNDS} | 200 snapshots | 50,000 snapshots | Ratio |\n|---|---|---|---|`);
for (const name in baseline) {
  console.log(
    `| ${name} | ${baseline[name].toFixed(0)} ms | ${large[name].toFixed(0)} ms | ${(large[name] / baseline[name]).toFixed(1)}x |`,
  );
}
