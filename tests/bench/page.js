/** Runs in the page: does one thing, and gives the milliseconds until its result has been painted. */
export async function timeInPage(action, round) {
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
  } else if (action === "long") {
    [...document.querySelectorAll(".snapshot")]
      .find((row) => row.textContent.includes(round % 2 ? "long-b" : "long-a"))
      .click();
    isDone = () =>
      $("[aria-label=File][aria-busy=false] .row.removed") &&
      $("[aria-label=File] h2").textContent.includes(round % 2 ? "long-b" : "long-a");
  } else {
    enter("#search", `module-${round}.js`);
    const edits = () => titles().filter((title) => title.includes("module-"));
    isDone = () => edits().length > 0 && edits().every((title) => title.endsWith(`module-${round}.js`));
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
