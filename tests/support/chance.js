// Seeded choices, and how many of them a run makes. `scripts/soak` asks for the full size.

export const IS_SOAK = Boolean(process.env.BACKTRAIL_SOAK);

export const sized = (quick, full) => (IS_SOAK ? full : quick);

/** The same seeds every time, unless BACKTRAIL_SEED names another first one. */
export const seeds = (count) =>
  Array.from({ length: count }, (_, index) => Number(process.env.BACKTRAIL_SEED ?? 1) + index);

export class Chance {
  constructor(seed) {
    this.state = seed;
  }

  /** SplitMix32, whose neighbouring seeds give unrelated runs. */
  below(limit) {
    let mixed = (this.state = (this.state + 0x9e3779b9) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % limit;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  bytes(length) {
    return Buffer.from(Array.from({ length }, () => this.below(256)));
  }
}

/** Runs one of many cases, so that a failure says which. */
export function during(what, act) {
  try {
    return act();
  } catch (error) {
    throw new Error(`${what}\n${error.message}`, { cause: error });
  }
}

/** Counts how the cases ended, for the test's report. */
export class Tally extends Map {
  add(ending) {
    this.set(ending, (this.get(ending) ?? 0) + 1);
  }

  toString() {
    return [...this].map(([ending, count]) => `${count} ${ending}`).join(", ");
  }
}
