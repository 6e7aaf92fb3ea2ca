import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `look` gives something truthy. The limit only keeps a failing test from hanging. */
export async function until(what, look, limit = 30_000) {
  let last;
  for (const deadline = Date.now() + limit; Date.now() < deadline; await sleep(25)) {
    try {
      last = await look();
      if (last) return last;
    } catch (error) {
      last = error;
    }
  }
  throw new Error(`Gave up waiting for ${what}. Last seen: ${last}`);
}
