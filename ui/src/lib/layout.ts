// Where each row of the timeline lies. It is worked out from the count for each day, so no row has to be loaded or
// drawn to be placed.
import type { Day } from "./wire";

export const DAY_HEIGHT = 36;
export const SNAPSHOT_HEIGHT = 52;
export const FILE_HEIGHT = 26;

/** The snapshot whose files are shown beneath it, and the room they take. */
export interface Opening {
  index: number;
  height: number;
}

export interface Rows {
  days: { start: string; top: number }[];
  snapshots: { index: number; top: number }[];
}

export class Layout {
  readonly height: number;
  /** The index of each day's first snapshot. */
  readonly #firsts: number[] = [];
  readonly #days: Day[];
  readonly #opening: Opening | null;
  readonly #total: number;

  constructor(days: Day[], opening: Opening | null) {
    this.#days = days;
    this.#opening = opening;
    this.#total = days.reduce((first, day) => (this.#firsts.push(first), first + day.snapshots), 0);
    this.height = days.length * DAY_HEIGHT + this.#total * SNAPSHOT_HEIGHT + (opening?.height ?? 0);
  }

  #dayOf(index: number): number {
    return lastWhere(this.#firsts.length, (day) => (this.#firsts[day] ?? 0) <= index);
  }

  topOf(index: number): number {
    const opened = this.#opening && this.#opening.index < index ? this.#opening.height : 0;
    return (this.#dayOf(index) + 1) * DAY_HEIGHT + index * SNAPSHOT_HEIGHT + opened;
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
    const rows: Rows = { days: [], snapshots: [] };
    for (let index = this.indexAt(from); index < this.#total && this.topOf(index) - DAY_HEIGHT < to; index++) {
      const [top, day] = [this.topOf(index), this.#dayOf(index)];
      const start = this.#days[day]?.start;
      if (start && this.#firsts[day] === index) rows.days.push({ start, top: top - DAY_HEIGHT });
      rows.snapshots.push({ index, top });
    }
    return rows;
  }
}

/** The last of `0..count` for which `holds` does, given that it holds up to some point and not after; else 0. */
function lastWhere(count: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, count - 1];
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
