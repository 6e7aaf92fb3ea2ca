import { expect, test } from "vitest";

import { day, distinctNames, foldersBetween, size, visible } from "./format";

test("sizes round to the unit that reads best", () => {
  expect([1, 999, 1000, 9960, 999_600].map(size)).toEqual(["1 B", "999 B", "1.0 KB", "10 KB", "1.0 MB"]);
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

test("characters that would hide or reorder a name are shown", () => {
  expect(visible("a\nb\u202egnp.exe")).toBe("a␊b\ufffdgnp.exe");
});
