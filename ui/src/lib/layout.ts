// Where each row of the timeline lies. It is worked out from the count for each day, so no row has to be loaded or
// drawn to be placed.
import type { Day, Snapshot } from "./wire";

export const DAY_HEIGHT = 36;
export const PROMPT_HEIGHT = 38;
export const SNAPSHOT_HEIGHT = 52;
export const FILE_HEIGHT = 26;
export const VERSION_HEIGHT = 44;

/** The snapshot whose files are shown beneath it, and the room they take. */
export interface Opening {
  index: number;
  height: number;
}

export interface Rows {
  days: { start: string; top: number }[];
  /** The prompts, each with the index of its newest snapshot. */
  prompts: { index: number; top: number }[];
  snapshots: { index: number; top: number }[];
}

/** Groups these snapshots by day, newest first. The layout uses this until the engine has counted every day. */
export function daysOf(snapshots: Pick<Snapshot, "time" | "prompt">[]): Day[] {
  const days: Day[] = [];
  snapshots.forEach(({ time, prompt }, index) => {
    const start = new Date(new Date(time).setHours(0, 0, 0, 0)).toISOString().replace(".000", "");
    let day = days.at(-1);
    if (day?.start !== start) days.push((day = { start, snapshots: 0, prompts: [] }));
    if (prompt && (day.snapshots === 0 || prompt !== snapshots[index - 1]?.prompt)) day.prompts.push(day.snapshots);
    day.snapshots++;
  });
  return days;
}

export class Layout {
  readonly height: number;
  /** The index of each day's first snapshot. */
  readonly #firsts: number[] = [];
  /** The index of each snapshot that has a prompt above it. */
  readonly #prompts: number[];
  readonly #days: Day[];
  readonly #opening: Opening | null;
  readonly #total: number;

  constructor(days: Day[], opening: Opening | null) {
    this.#days = days;
    this.#opening = opening;
    this.#total = days.reduce((first, day) => (this.#firsts.push(first), first + day.snapshots), 0);
    this.#prompts = days.flatMap(({ prompts }, day) => prompts.map((offset) => (this.#firsts[day] ?? 0) + offset));
    this.height =
      days.length * DAY_HEIGHT +
      this.#prompts.length * PROMPT_HEIGHT +
      this.#total * SNAPSHOT_HEIGHT +
      (opening?.height ?? 0);
  }

  #dayOf(index: number): number {
    return lastWhere(this.#firsts.length, (day) => (this.#firsts[day] ?? 0) <= index);
  }

  #promptsUpTo(index: number): number {
    return lastWhere(this.#prompts.length + 1, (count) => (this.#prompts[count - 1] ?? 0) <= index);
  }

  /** The room that a prompt takes directly above this snapshot. */
  headingOf(index: number): number {
    return this.#prompts[this.#promptsUpTo(index) - 1] === index ? PROMPT_HEIGHT : 0;
  }

  topOf(index: number): number {
    const opened = this.#opening && this.#opening.index < index ? this.#opening.height : 0;
    const headings = (this.#dayOf(index) + 1) * DAY_HEIGHT + this.#promptsUpTo(index) * PROMPT_HEIGHT;
    return headings + index * SNAPSHOT_HEIGHT + opened;
  }

  indexAt(position: number): number {
    return lastWhere(this.#total, (index) => this.topOf(index) <= position);
  }

  /** The day that `position` lies in. */
  dayAt(position: number): string | undefined {
    return this.#days[this.#dayOf(this.indexAt(position))]?.start;
  }

  /** Every row that shows between two positions. */
  rows(from: number, to: number): Rows {
    const rows: Rows = { days: [], prompts: [], snapshots: [] };
    for (let index = this.indexAt(from); index < this.#total; index++) {
      const top = this.topOf(index);
      const day = this.#dayOf(index);
      const heading = this.headingOf(index);
      if (top - heading - DAY_HEIGHT >= to) break;
      const start = this.#days[day]?.start;
      if (start && this.#firsts[day] === index) rows.days.push({ start, top: top - heading - DAY_HEIGHT });
      if (heading > 0) rows.prompts.push({ index, top: top - heading });
      rows.snapshots.push({ index, top });
    }
    return rows;
  }
}

/** Binary search: the last index below `count` for which `holds` is true, or 0. It must be true up to some point only. */
export function lastWhere(count: number, holds: (index: number) => boolean): number {
  let low = 0;
  let high = count - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The indexes of the equally tall rows that show between two positions. */
export function evenRows(count: number, height: number, from: number, to: number): number[] {
  const first = Math.max(0, Math.floor(from / height));
  return Array.from(
    { length: Math.max(0, Math.min(count, Math.ceil(to / height)) - first) },
    (_, step) => first + step,
  );
}
