import { expect, test } from "vitest";

import { cardsOf, sectionsOf } from "./changes";

const file = (name, change) => ({ name, path: `/p/${name}`, change });

test("many deleted files are their folder, which comes first and opens onto them", () => {
  const gone = ["a", "b", "c", "deep/d"].map((name) => file(`src/old/${name}`, "deleted"));
  const files = [file("new", "added"), file("edited", "modified"), ...gone, file("lone", "deleted")];
  const names = (isOpen) => cardsOf(files, () => isOpen).map((card) => card.folder ?? card.file.name);
  expect(names(false)).toEqual(["src/old/", "lone", "edited", "new"]);
  expect(names(true).slice(0, 5)).toEqual(["src/old/", ...gone.map(({ name }) => name)]);
});

test("each hunk is a section with at most three lines around it, and no line is shown twice", () => {
  const text = (changed) => Array.from({ length: 20 }, (_, line) => (changed.includes(line) ? "x\n" : "a\n")).join("");
  const hunks = [1, 4, 18].map((line) => ({ lines: [2 * line, 2 * line + 2, 2 * line, 2 * line + 2], words: [] }));
  const sections = sectionsOf({ old: { text: text([]) }, new: { text: text([1, 4, 18]) }, hunks }, true, 80);
  expect(sections.map(({ hunk, lines, rows }) => [hunk, lines, rows.map((row) => row.pieces[0].number)])).toEqual([
    [0, "Line 2", [1, 2, 3]],
    [1, "Line 5", [4, 5, 6, 7, 8]],
    [2, "Line 19", [16, 17, 18, 19, 20]],
  ]);
});
