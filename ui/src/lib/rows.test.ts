import { expect, test } from "vitest";

import { layOut, marksIn, type Piece, type RowOptions, rowOfHunk } from "./rows";
import type { Hunk } from "./wire";

const numbered = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, line) => `${from + line}\n`).join("");
const hunk = (...lines: Hunk["lines"]): Hunk => ({ lines, words: [lines] });

function drawn(left: string, right: string, hunks: Hunk[], options: Partial<RowOptions> = {}) {
  const show = (piece?: Piece) =>
    piece
      ? `${piece.number ?? ""}${piece.hunk === undefined ? ":" : "!"}${" ".repeat(piece.indent)}${(piece.side === "left" ? left : right).slice(piece.from, piece.to)}`
      : "";
  const rows = layOut({ left, right, hunks, isSplit: true, width: 80, isFolded: () => true, ...options });
  return rows.map((row) => row.folded ?? row.pieces.map(show).join("|"));
}

test("context is folded to three lines, and the sides stay level around an insertion", () => {
  const [start, end] = [numbered(1, 10), numbered(10, 20)];
  const hunks = [hunk(start.length, start.length, start.length, start.length + 4)];
  const rows = [6, "7:7|7:7", "8:8|8:8", "9:9|9:9", "|10!new", "10:10|11:10", "11:11|12:11", "12:12|13:12", 7];
  expect(drawn(start + end, `${start}new\n${end}`, hunks)).toEqual(rows);
  expect(drawn(start + end, `${start}new\n${end}`, hunks, { isFolded: () => false })).toHaveLength(20);
});

test("the unified layout has removed lines first, each under its own side's number", () => {
  expect(drawn("a\nb\nc\n", "B\nc\n", [hunk(0, 4, 0, 2)], { isSplit: false })).toEqual(["1!a", "2!b", "1!B", "2:c"]);
});

test("an empty text has no line, and a final newline makes none", () => {
  expect(drawn("a\n", "", [hunk(0, 2, 0, 0)])).toEqual(["1!a|"]);
  expect(drawn("a\n", "a", [hunk(0, 2, 0, 1)])).toEqual(["1!a|1!a"]);
});

test("long lines wrap at blanks, beneath their indentation, and lose nothing", () => {
  const narrow = (text: string) => drawn(text, text, [], { isSplit: false, width: 12 });
  expect(narrow("  one two three four")).toEqual(["1:  one two ", ":    three ", ":    four"]);
  expect(narrow("😀".repeat(7))).toEqual([`1:${"😀".repeat(6)}`, ":  😀"]);
  for (const text of [" ".repeat(99), "\t".repeat(30), "x".repeat(99), "漢 a\tb ".repeat(20)]) {
    const rows = layOut({ left: text, right: text, hunks: [], isSplit: false, width: 8, isFolded: () => true });
    expect(rows.map(({ pieces: [piece] }) => text.slice(piece?.from, piece?.to)).join("")).toBe(text);
  }
});

test("words are marked, whole lines are not, and a change deep in a long line can be found", () => {
  const [left, right] = [`${"a".repeat(500)}b\n`, `${"a".repeat(500)}c\nnew\n`];
  const hunks: Hunk[] = [
    {
      lines: [0, 502, 0, 506],
      words: [
        [500, 501, 500, 501],
        [502, 502, 502, 506],
      ],
    },
  ];
  const rows = layOut({ left, right, hunks, isSplit: true, width: 52, isFolded: () => true });
  expect(rows.flatMap(({ pieces: [, piece] }) => (piece ? marksIn(piece, right, hunks) : []))).toEqual([[500, 501]]);
  expect(rowOfHunk(rows, hunks, 0)).toBe(9);
});
