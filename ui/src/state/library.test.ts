import { expect, test } from "vitest";

import { withBackend } from "./testing";

test("a kind of store that the page has never heard of gets its name and colour from the engine", async () => {
  const toy = {
    kind: "toy",
    title: "Toy",
    colour: { light: "#123456", dark: "#abcdef" },
    agent_titles: { fork: "Fork" },
  };
  await withBackend({ isSearching: async () => false, overview: async () => ({ projects: [], kinds: [toy] }) });
  const { library } = await import("./library.svelte");
  await library.reload();
  expect([null, "fork", "constructor"].map((agent) => library.storeTitle("toy", agent))).toEqual([
    "Toy",
    "Fork",
    "Toy",
  ]);
  expect([library.storeColour("toy"), library.storeColour("other")]).toEqual(["#123456", "var(--muted)"]);
});
