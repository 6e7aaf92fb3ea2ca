/** Runs in the page: does one thing, and gives the milliseconds until its result has been painted. */
export async function timeInPage(action, round) {
  const frame = () => new Promise(requestAnimationFrame);
  const $ = (selector) => document.querySelector(selector);
  const enter = (input, value) =>
    Object.assign($(input), { value }).dispatchEvent(new Event("input", { bubbles: true }));
  const titles = () => [...document.querySelectorAll(".change .title")].map((title) => title.textContent);
  const isDrawn = (title) =>
    $("[aria-label=Review][aria-busy=false] h2")?.textContent === title && $(".file-card .row");
  const open = (row) => {
    row.click();
    const title = row.querySelector(".title").textContent;
    return () => isDrawn(title);
  };
  const started = performance.now();
  let isDone;
  if (action === "scroll" || action === "scroll review") {
    let longest = 0;
    for (let step = 0, last = started; step < 12; step++, last = performance.now()) {
      $(action === "scroll" ? "#changes" : ".stack").scrollTop += 50;
      await frame();
      longest = Math.max(longest, performance.now() - last);
    }
    return longest;
  } else if (action === "open") {
    const rows = [...document.querySelectorAll(".change[aria-selected=false]")];
    isDone = open(rows.findLast((row) => row.textContent.includes("Rework")));
  } else if (action === "slide") {
    enter("footer input", [0, 1, 2, 3, 5, 6, 7][round % 7]);
    isDone = () => $("#outlook:not(.stale)");
  } else if (action === "long" || action === "wide") {
    const name = `${action}-${round % 2 ? "b" : "a"}`;
    isDone = open([...document.querySelectorAll(".change")].find((row) => row.textContent.includes(name)));
  } else {
    const task = `task ${4000 + 110 * round}`;
    enter("#search", task);
    isDone = () => $("#changes mark") && titles().some((title) => title.endsWith(task));
  }
  do await frame();
  while (!isDone());
  await frame();
  return performance.now() - started;
}

/** Runs in the page: the time of day at which something with this text has been painted. */
export async function painted(selector, text) {
  const frame = () => new Promise(requestAnimationFrame);
  while (![...document.querySelectorAll(selector)].some((found) => found.textContent.includes(text))) await frame();
  await frame();
  return Date.now();
}
