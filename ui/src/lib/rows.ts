// Lays a diff out as rows of one height, so that any of them can be drawn alone and the two sides cannot drift apart.
import type { Hunk } from "./wire";

const CONTEXT_LINES = 3;
const FEWEST_FOLDED_LINES = 4;
const TAB_WIDTH = 4;

export type Side = "left" | "right";

/** As much of a line as fits in one row. Offsets are into the text of its side. */
export interface Piece {
  side: Side;
  from: number;
  to: number;
  /** The line number. Only a line's first piece has one. */
  number?: number;
  indent: number;
  /** The index of the hunk that the line is in. */
  hunk?: number;
}

export interface Row {
  /** The row's offset in the left text, which is used to keep the reader's place. */
  at: number;
  /** One for each column of text. */
  pieces: (Piece | undefined)[];
  /** For a fold, how many lines it hides. */
  folded?: number;
}

export interface RowOptions {
  left: string;
  right: string;
  hunks: Hunk[];
  isSplit: boolean;
  /** How many letters fit across one column. */
  width: number;
  /** Is called for each possible fold, with its `at` and the offset where the next change starts. */
  isFolded: (at: number, end: number) => boolean;
}

/** Estimates a character's width, never too low. An overestimate only leaves some room at the end of a row. */
function widthOf(code: number): number {
  if (code === 9) return TAB_WIDTH;
  if (code >= 0xdc00 && code <= 0xdfff) return 0;
  return code < 0x1100 ? 1 : 2;
}

/** Walks through one side's lines. */
class Lines {
  position = 0;
  #number = 0;
  readonly #side: Side;
  readonly #text: string;

  constructor(side: Side, text: string) {
    this.#side = side;
    this.#text = text;
  }

  #endOfLine(from: number): number {
    const newline = this.#text.indexOf("\n", from);
    return newline < 0 ? this.#text.length : newline;
  }

  countUpTo(end: number): number {
    let count = 0;
    for (let from = this.position; from < end; from = this.#endOfLine(from) + 1) count++;
    return count;
  }

  skip(count: number): void {
    for (let left = count; left > 0; left--) this.position = this.#endOfLine(this.position) + 1;
    this.#number += count;
  }

  /** The next line, wrapped at blanks where it can be, and carried on beneath its own indentation. */
  take(width: number, hunk?: number): Piece[] {
    const text = this.#text;
    const side = this.#side;
    const start = this.position;
    const end = this.#endOfLine(this.position);
    this.position = end + 1;
    let piece: Piece = { side, from: start, to: end, number: ++this.#number, indent: 0, hunk };
    const pieces = [piece];
    for (let position = start, used = 0, afterBlank = 0, leading = 0; position < end; position++) {
      const code = text.charCodeAt(position);
      if (code === 32 || code === 9) {
        if (position === Math.max(start, afterBlank) && leading === used) leading += widthOf(code);
        afterBlank = position + 1;
      }
      used += widthOf(code);
      if (used > width && position > piece.from) {
        const isBlankNear = afterBlank <= position && position - afterBlank < (position - piece.from) / 2;
        piece.to = isBlankNear ? afterBlank : position;
        used = Math.min(leading + 2, Math.floor(width / 3));
        piece = { side, from: piece.to, to: end, indent: used, hunk };
        pieces.push(piece);
        position = piece.from - 1;
        afterBlank = 0;
      }
    }
    return pieces;
  }
}

export function layOut({ left, right, hunks, isSplit, width, isFolded }: RowOptions): Row[] {
  const old = new Lines("left", left);
  const fresh = new Lines("right", right);
  const rows = [] as Row[];
  const add = (at: number, ...columns: Piece[][]): void => {
    const height = Math.max(...columns.map((pieces) => pieces.length));
    for (let row = 0; row < height; row++) rows.push({ at, pieces: columns.map((pieces) => pieces[row]) });
  };
  const addEqual = (count: number): void => {
    for (let line = 0; line < count; line++) {
      const at = old.position;
      const columns = [old.take(width), fresh.take(width)];
      add(at, ...(isSplit ? columns : columns.slice(1)));
    }
  };
  const addEqualUpTo = (end: number, before: number, after: number): void => {
    const count = old.countUpTo(end);
    const folded = count - before - after;
    if (hunks.length === 0 || folded < FEWEST_FOLDED_LINES) return addEqual(count);
    addEqual(before);
    if (!isFolded(old.position, end)) return addEqual(count - before);
    rows.push({ at: old.position, pieces: [], folded });
    for (const lines of [old, fresh]) lines.skip(folded);
    addEqual(after);
  };

  hunks.forEach(({ lines: [oldFrom, oldTo, , freshTo] }, hunk) => {
    addEqualUpTo(oldFrom, hunk === 0 ? 0 : CONTEXT_LINES, CONTEXT_LINES);
    const next = (lines: Lines, end: number): Piece[] => (lines.position < end ? lines.take(width, hunk) : []);
    while (old.position < oldTo || fresh.position < freshTo) {
      if (isSplit) add(old.position, next(old, oldTo), next(fresh, freshTo));
      else add(old.position, old.position < oldTo ? next(old, oldTo) : next(fresh, freshTo));
    }
  });
  addEqualUpTo(left.length, CONTEXT_LINES, 0);
  return rows;
}

/** The changed words in a piece, as offsets into its text. A line that changed as a whole has none. */
export function marksIn({ side, from, to, hunk }: Piece, text: string, hunks: Hunk[]): [number, number][] {
  const words = hunks[hunk ?? -1]?.words ?? [];
  const spans = words.map((word): [number, number] => (side === "left" ? [word[0], word[1]] : [word[2], word[3]]));
  const inside = spans.filter(([start, end]) => start < to && end > from && start < end);
  const isAtLineStart = (position: number): boolean => position === 0 || text[position - 1] === "\n";
  const isWhole = ([start, end]: [number, number]): boolean =>
    (isAtLineStart(start) || text.slice(start, from).includes("\n")) &&
    (end === text.length || text.slice(to, end + 1).includes("\n"));
  return inside.filter((span) => !isWhole(span)).map(([start, end]) => [Math.max(start, from), Math.min(end, to)]);
}

/** The row where a hunk's first change is, which in a very long line may be far from the line's start. */
export function rowOfHunk(rows: Row[], hunks: Hunk[], index: number): number {
  const [left, , right] = hunks[index]?.words[0] ?? [0, 0, 0];
  const isThere = (piece?: Piece): boolean =>
    piece?.hunk === index && piece.to >= (piece.side === "left" ? left : right);
  return rows.findIndex((row) => row.pieces.some(isThere));
}
