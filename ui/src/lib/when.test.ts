import { expect, test } from "vitest";

import { parseWhen, spell } from "./when";

const now = new Date(2026, 11, 25, 9, 30);

test.each([
  ["10m", "2026-12-25 09:20:00"],
  [" 2 Hours ago", "2026-12-25 07:30:00"],
  ["9:05", "2026-12-25 09:05:00"],
  ["14:30", "2026-12-24 14:30:00"],
  ["2026-12-01 08:00:07", "2026-12-01 08:00:07"],
])("%s is %s", (typed, time) => {
  expect(spell(parseWhen(typed, now))).toBe(time);
});

test.each(["", "soon", "3 months", "25:00", "2026-02-31 10:00", "2027-01-01 00:00", "99999999999d"])(
  "%s is no time in the past",
  (typed) => {
    expect(parseWhen(typed, now)).toBeUndefined();
  },
);
