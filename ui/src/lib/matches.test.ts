import { expect, test } from "vitest";

import { stretches, termsOf } from "./matches";

const marked = (text: string, search: string) =>
  stretches(text, termsOf(search))
    .map(({ text, isMatch }) => (isMatch ? `[${text}]` : text))
    .join("");

test("every term is marked wherever it is, whatever its case", () => {
  expect(marked("src/Cart.js cart", "CART js")).toBe("src/[Cart].[js] [cart]");
  expect(marked("abcd", "abc bcd")).toBe("[abcd]");
  expect(marked("a.*b", ".*")).toBe("a[.*]b");
  expect(marked("abc", "  ")).toBe("abc");
});

test("either Unicode form finds the other, and the text keeps its own", () => {
  expect(marked("Cafe\u0301.txt", "CAF\u00c9")).toBe("[Cafe\u0301].txt");
  expect(marked("Caf\u00e9 😀 ΟΔΟΣ", "fe\u0301 😀 οδος")).toBe("Ca[f\u00e9] [😀] [ΟΔΟΣ]");
  expect(marked("Caf\u00e9", "cafe")).toBe("Caf\u00e9");
});
