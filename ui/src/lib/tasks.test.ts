import { expect, test, vi } from "vitest";

import { coalesced, Queue } from "./tasks";

test("a burst of calls becomes one more run, which sees the last change", async () => {
  let state = 0;
  const seen: number[] = [];
  const run = coalesced(async () => {
    seen.push(state);
    await Promise.resolve();
  });
  await Promise.all([1, 2, 3, 4].map((value) => ((state = value), run())));
  expect(seen).toEqual([1, 4]);
});

test("a queue keeps its order, and a drop skips what waits and holds nothing up", async () => {
  const [queue, seen] = [new Queue(), [] as string[]];
  const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
  const job = (name: string, ms: number) => async (dropped: AbortSignal) => {
    await pause(ms);
    seen.push(dropped.aborted ? `${name}, dropped` : name);
  };
  vi.useFakeTimers();
  [job("slow", 20), job("quick", 1), job("running", 50), job("waiting", 1)].forEach((each) => queue.add(each));
  await vi.advanceTimersByTimeAsync(30);
  queue.drop();
  queue.add(job("new", 1));
  await vi.runAllTimersAsync();
  vi.useRealTimers();
  expect(seen).toEqual(["slow", "quick", "new", "running, dropped"]);
});
