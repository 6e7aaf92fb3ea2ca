import { expect, test } from "vitest";

import { inPlace } from "./fileOrder";
import type { ComparedFile } from "./wire";

const files = (...lines: string[]) =>
  lines
    .map((line) => line.split(" "))
    .map(([path, status]) => ({ path, status, state: status === "added" ? "unknown" : "present" }) as ComparedFile);
const lines = (list: ComparedFile[]) => list.map(({ path, status }) => `${path} ${status}`);

test("damage comes first, and rows then keep their places", () => {
  const first = inPlace([], files("a added", "b modified", "c deleted"));
  expect(lines(first)).toEqual(["c deleted", "b modified", "a added"]);
  expect(lines(inPlace(first, files("b modified", "d deleted")))).toEqual(["c identical", "b modified", "d deleted"]);
});
