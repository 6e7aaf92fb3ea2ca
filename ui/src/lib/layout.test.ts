import { expect, test } from "vitest";

import { DAY_HEIGHT, daysOf, evenRows, Layout, PROMPT_HEIGHT, SNAPSHOT_HEIGHT } from "./layout";

const days = [
  { start: "today", snapshots: 2, prompts: [] },
  { start: "yesterday", snapshots: 50_000, prompts: [] },
];

test("rows follow each other, with room for headings and the open snapshot", () => {
  const layout = new Layout(days, { index: 0, height: 100 });
  expect([0, 1, 2].map((index) => layout.topOf(index))).toEqual([
    DAY_HEIGHT,
    DAY_HEIGHT + SNAPSHOT_HEIGHT + 100,
    2 * DAY_HEIGHT + 2 * SNAPSHOT_HEIGHT + 100,
  ]);
  expect(layout.topOf(50_001) + SNAPSHOT_HEIGHT).toBe(layout.height);
});

test("the open snapshot stays drawn for as long as its files are in view", () => {
  const rows = new Layout(days, { index: 1, height: 9000 }).rows(5000, 5600);
  expect(rows.snapshots.map(({ index }) => index)).toEqual([1]);
});

test("only what is in view is listed", () => {
  const layout = new Layout(days, null);
  expect(layout.rows(0, 200).days.map(({ start }) => start)).toEqual(["today", "yesterday"]);
  expect(layout.rows(layout.topOf(40_000), layout.topOf(40_002)).snapshots.map(({ index }) => index)).toEqual([
    40_000, 40_001, 40_002,
  ]);
  expect(new Layout([], null).rows(0, 600).snapshots).toEqual([]);
  expect(evenRows(5, 10, 25, 900)).toEqual([2, 3, 4]);
});

test("a prompt stands between its day and its newest snapshot", () => {
  const layout = new Layout(
    [
      { start: "today", snapshots: 3, prompts: [1] },
      { start: "yesterday", snapshots: 1, prompts: [0] },
    ],
    null,
  );
  const { days, prompts } = layout.rows(0, 1000);
  const yesterday = DAY_HEIGHT + PROMPT_HEIGHT + 3 * SNAPSHOT_HEIGHT;
  expect(days.map(({ top }) => top)).toEqual([0, yesterday]);
  expect(prompts).toEqual([
    { index: 1, top: DAY_HEIGHT + SNAPSHOT_HEIGHT },
    { index: 3, top: yesterday + DAY_HEIGHT },
  ]);
  expect(layout.topOf(3) + SNAPSHOT_HEIGHT).toBe(layout.height);
});

test("the first rows are grouped by local day, with a heading for each run of one prompt", () => {
  const at = (day, hour, prompt) => ({ time: new Date(2026, 2, day, hour).toISOString(), prompt });
  const found = daysOf([at(9, 23, "b"), at(9, 5, "b"), at(9, 4, null), at(9, 0, "a"), at(8, 23, "a"), at(8, 1, "c")]);
  expect(found.map(({ start, ...rest }) => ({ start: new Date(start), ...rest }))).toEqual([
    { start: new Date(2026, 2, 9), snapshots: 4, prompts: [0, 3] },
    { start: new Date(2026, 2, 8), snapshots: 2, prompts: [0, 1] },
  ]);
});
