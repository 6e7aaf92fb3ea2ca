import { expect, test } from "vitest";

import { ago, count, day, distinctNames, foldersBetween, size, typeable, visible } from "./format";
import cases from "./format.cases.json";

test.each(cases.count)("%i files read as %s, as in the engine", (number, text) => {
  expect(count(number, "file")).toBe(text);
});

test.each(cases.size)("%i bytes read as %s, as in the engine", (bytes, text) => {
  expect(size(bytes)).toBe(text);
});

test.each(cases.ago)("%i seconds read as %s, as in the engine", (seconds, text) => {
  expect(ago(new Date(0).toISOString(), new Date(seconds * 1000))).toBe(text);
});

test("a time is written so that it can be typed back in", () => {
  expect(typeable(new Date(2026, 0, 2, 8, 0, 7))).toBe("2026-01-02 08:00:07");
});

test("days go by the calendar, not by 24 hours", () => {
  const named = (...parts: [number, number, number, number]) =>
    day(new Date(...parts).toISOString(), new Date(2026, 0, 2, 0, 5));
  expect([named(2026, 0, 2, 0), named(2026, 0, 1, 23), named(2025, 11, 31, 23)]).toEqual([
    "Today",
    "Yesterday",
    "31 Dec 2025",
  ]);
});

test("projects with one name are told apart by the folders above them", () => {
  expect([...distinctNames(["/a/shop/api", "/a/blog/api", "/a/shop"]).values()]).toEqual([
    "shop/api",
    "blog/api",
    "shop",
  ]);
});

test("a file's folders stop at its project, on either system", () => {
  expect(foldersBetween("/p", "/p/a/b/c.txt")).toEqual(["/p/a/b", "/p/a"]);
  expect(foldersBetween("C:\\p", "C:\\p\\a\\c.txt")).toEqual(["C:\\p\\a"]);
  expect(foldersBetween("/p", "/p2/a/c.txt")).toEqual([]);
});

test.each(cases.visible)(
  "characters that would hide or reorder a name are shown, as in the engine (%#)",
  (text, shown) => {
    expect(visible(text)).toBe(shown);
  },
);
