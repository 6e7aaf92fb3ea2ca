// Changes, in words, and how a review's files and hunks are laid out.
import { count } from "./format";
import { layOut, type Row } from "./rows";
import type { Change, FileDiff, ReviewedFile } from "./wire";

/** This many files that came or went in one folder are shown as that folder. */
const FEWEST_IN_A_FOLDER = 4;
const CONTEXT_LINES = 3;

export function fileCount({ counts }: Change): number {
  return counts.added + counts.modified + counts.deleted + counts.renamed;
}

/** A checkpoint or a note: it marks a moment, and changed nothing. */
export function isMark({ kind }: Change): boolean {
  return kind === "checkpoint" || kind === "note";
}

export function isIdle(change: Change): boolean {
  return fileCount(change) + change.refs.length === 0 && change.complete;
}

export function canUndo(change: Change): boolean {
  return !change.undone && (change.restore !== null || fileCount(change) + change.refs.length > 0);
}

/** How many files it deleted, less those of its steps that have been undone. */
export function damageOf({ kind, counts, undone }: Change, steps: Change[] = []): number {
  if (undone || kind === "restore") return 0;
  return Math.max(
    0,
    steps.reduce((left, step) => left - (step.undone ? step.counts.deleted : 0), counts.deleted),
  );
}

export function idleSummary(steps: Change[]): string {
  return `${count(steps.length, steps.every(({ kind }) => kind === "command") ? "command" : "step")} changed nothing`;
}

/** One card of a review: a file, or a folder of files that all came or all went. */
export type Card =
  { key: string; file: ReviewedFile; isInFolder: boolean } | { key: string; folder: string; files: ReviewedFile[] };

function commonFolder(files: ReviewedFile[]): string {
  let folder = files[0]?.name.replace(/[^/]*$/, "") ?? "";
  for (const { name } of files) while (!name.startsWith(folder)) folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}

/** Deletions come first, and new files last. An open folder is followed by its files. */
export function cardsOf(files: ReviewedFile[], isOpen: (key: string) => boolean): Card[] {
  const single = (file: ReviewedFile, isInFolder = false): Card => ({ key: file.path, file, isInFolder });
  const byFolder = (change: "deleted" | "added"): Card[] => {
    const groups = new Map<string, ReviewedFile[]>();
    for (const file of files.filter((file) => file.change === change)) {
      const top = file.name.slice(0, file.name.indexOf("/", 1) + 1);
      if (!groups.get(top)?.push(file)) groups.set(top, [file]);
    }
    return [...groups].flatMap(([top, members]): Card[] => {
      if (!top || members.length < FEWEST_IN_A_FOLDER) return members.map((file) => single(file));
      const key = `${change} ${top}`;
      const inside = isOpen(key) ? members.map((file) => single(file, true)) : [];
      return [{ key, folder: commonFolder(members), files: members }, ...inside];
    });
  };
  const edited = files.filter(({ change }) => change === "modified" || change === "renamed");
  return [...byFolder("deleted"), ...edited.map((file) => single(file)), ...byFolder("added")];
}

/** One hunk, with the unchanged lines around it. */
export interface Section {
  hunk: number;
  rows: Row[];
  /** "Line 4", or "Lines 18–25": the changed lines, as they are numbered afterwards if any are left. */
  lines: string;
}

export function sectionsOf({ old, new: fresh, hunks }: FileDiff, isSplit: boolean, width: number): Section[] {
  const rows = layOut({ left: old.text ?? "", right: fresh.text ?? "", hunks, isSplit, width, isFolded: () => true });
  const sections: Section[] = [];
  /** The unchanged lines since the last changed one, each as its rows. */
  let between: Row[][] = [];
  const shareOut = (next?: Section): void => {
    const last = sections.at(-1);
    const after = last ? Math.min(CONTEXT_LINES, next ? Math.floor(between.length / 2) : between.length) : 0;
    last?.rows.push(...between.slice(0, after).flat());
    next?.rows.push(...between.slice(after).slice(-CONTEXT_LINES).flat());
    between = [];
  };
  for (const row of rows) {
    const piece = row.pieces.find((piece) => piece);
    if (!piece) continue;
    if (piece.hunk === undefined) {
      if (piece.number === undefined) between.at(-1)?.push(row);
      else between.push([row]);
      continue;
    }
    if (sections.at(-1)?.hunk !== piece.hunk) {
      const section = { hunk: piece.hunk, rows: [], lines: "" };
      shareOut(section);
      sections.push(section);
    }
    sections.at(-1)?.rows.push(row);
  }
  shareOut();
  for (const section of sections) {
    const changed = section.rows.flatMap((row) => row.pieces).filter((piece) => piece?.hunk !== undefined);
    const numbersOn = (side: string): number[] =>
      changed.flatMap((piece) => (piece?.side === side ? (piece.number ?? []) : []));
    const numbers = numbersOn("right").length > 0 ? numbersOn("right") : numbersOn("left");
    section.lines = numbers.length > 1 ? `Lines ${numbers[0]}–${numbers.at(-1)}` : `Line ${numbers[0]}`;
  }
  return sections;
}
