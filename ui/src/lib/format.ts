// Formats numbers, times, paths and statuses. `count`, `size`, `ago` and `visible` follow the engine's api/words.rs, and
// the tests of both read format.cases.json.
import type { Status } from "./wire";

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const thousands = new Intl.NumberFormat("en");
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1, roundingMode: "halfEven", useGrouping: false });

export function number(value: number): string {
  return thousands.format(value);
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** "512 bytes", "1.5 GiB". */
export function size(bytes: number): string {
  const units = [bytes === 1 ? "byte" : "bytes", "KiB", "MiB", "GiB"];
  const power = Math.max(
    0,
    units.findLastIndex((_, index) => bytes >= 1024 ** index),
  );
  return `${tenths.format(bytes / 1024 ** power)} ${units[power]}`;
}

export function clock(time: string, withSeconds = false): string {
  const date = new Date(time);
  const parts = [date.getHours(), date.getMinutes(), ...(withSeconds ? [date.getSeconds()] : [])];
  return parts.map((part) => String(part).padStart(2, "0")).join(":");
}

function daysAgo(date: Date, now: Date): number {
  const dayNumber = (of: Date): number => Date.UTC(of.getFullYear(), of.getMonth(), of.getDate()) / 86_400_000;
  return dayNumber(now) - dayNumber(date);
}

/** "Today", "Yesterday", "6 Dec", "6 Dec 2024". */
export function day(time: string, now = new Date()): string {
  const date = new Date(time);
  const year = date.getFullYear() === now.getFullYear() ? "" : ` ${date.getFullYear()}`;
  return ["Today", "Yesterday"][daysAgo(date, now)] ?? `${date.getDate()} ${MONTHS[date.getMonth()]}${year}`;
}

export function dayHeading(time: string, now = new Date()): string {
  const date = new Date(time);
  return [0, 1].includes(daysAgo(date, now)) ? day(time, now) : `${WEEKDAYS[date.getDay()]}, ${day(time, now)}`;
}

export function moment(time: string, withSeconds = false): string {
  return `${day(time)} ${clock(time, withSeconds)}`;
}

/** Like `moment`, for the middle of a sentence: "today 14:30". */
export function momentInSentence(time: string): string {
  return moment(time).replace(/^(Today|Yesterday)/, (word) => word.toLowerCase());
}

/** The local date and time, in a form that can be typed back in: "2026-12-24 14:30:00". */
export function typeable(time: Date): string {
  const two = (part: number): string => String(part).padStart(2, "0");
  return `${time.getFullYear()}-${two(time.getMonth() + 1)}-${two(time.getDate())} ${clock(time.toISOString(), true)}`;
}

/** "40 minutes ago". */
export function ago(time: string, now = new Date()): string {
  const minutes = Math.floor((now.getTime() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${count(minutes, "minute")} ago`;
  if (minutes < 48 * 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return `${count(Math.floor(minutes / 1440), "day")} ago`;
}

/** For a sentence: "12 minutes ago", "yesterday at 18:02", "on 6 Dec at 09:41". For a column: "14:22", "Yesterday 18:02". */
export function when(time: string, style?: "short"): string {
  if (style) return moment(time).replace(/^Today /, "");
  if (Date.now() - Date.parse(time) < 2 * 3_600_000) return ago(time);
  return `${/^\d/.test(day(time)) ? `on ${day(time)}` : day(time).toLowerCase()} at ${clock(time)}`;
}

/** "a, b and c". */
export function listed(names: string[]): string {
  return new Intl.ListFormat("en-GB").format(names);
}

/** From `since` up to, but not including, `until`. */
export function period(since: string, until: string, hourly: boolean): string {
  const first = day(since);
  const last = day(new Date(Date.parse(until) - 1).toISOString());
  if (!hourly) return first === last ? first : `${first} – ${last}`;
  return first === last ? `${moment(since)} – ${clock(until)}` : `${moment(since)} – ${moment(until)}`;
}

/** Names and labels come from stores. Characters that could hide or reorder part of one are shown instead. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069\u{10fe80}-\u{10feff}]/gu, (letter) =>
    letter < " " ? String.fromCharCode(0x2400 + letter.charCodeAt(0)) : "\ufffd",
  );
}

function separatorIn(path: string): string {
  return path.startsWith("/") ? "/" : "\\";
}

export function baseName(path: string): string {
  return visible(path.slice(path.lastIndexOf(separatorIn(path)) + 1) || path);
}

export function contains(folder: string, path: string): boolean {
  const separator = separatorIn(folder);
  return path === folder || path.startsWith(folder.endsWith(separator) ? folder : folder + separator);
}

/** Relative if `path` lies beneath `folder`, else whole. */
export function within(folder: string, path: string): string {
  return visible(path !== folder && contains(folder, path) ? path.slice(folder.length).replace(/^[/\\]/, "") : path);
}

export function fromHome(home: string, path: string): string {
  return visible(home.length > 1 && contains(home, path) ? `~${path.slice(home.length)}` : path);
}

/** The folders between `project` and the file, innermost first. */
export function foldersBetween(project: string, path: string): string[] {
  const folder = path.slice(0, path.lastIndexOf(separatorIn(path)));
  return folder !== project && contains(project, folder) ? [folder, ...foldersBetween(project, folder)] : [];
}

/** The shortest ending of each path that no other path shares. */
export function distinctNames(paths: string[]): Map<string, string> {
  const ending = (path: string, parts: number): string => path.split(separatorIn(path)).slice(-parts).join("/");
  const names = new Map<string, string>();
  for (let parts = 1, left = [...new Set(paths)]; left.length > 0; parts++) {
    const uses = new Map<string, number>();
    for (const path of left) uses.set(ending(path, parts), (uses.get(ending(path, parts)) ?? 0) + 1);
    for (const path of left) names.set(path, visible(ending(path, parts) || path));
    left = left.filter((path) => uses.get(ending(path, parts)) !== 1 && parts < path.length);
  }
  return names;
}

type Tone = "added" | "removed" | "warning" | "muted";

export const STATUSES: Record<Status, { letter: string; words: string; tone: Tone }> = {
  identical: { letter: "=", words: "identical", tone: "muted" },
  modified: { letter: "M", words: "modified", tone: "warning" },
  deleted: { letter: "D", words: "deleted", tone: "removed" },
  added: { letter: "A", words: "added", tone: "added" },
  mode_only: { letter: "M", words: "mode only", tone: "warning" },
  line_endings_only: { letter: "M", words: "line endings", tone: "warning" },
  binary: { letter: "M", words: "binary", tone: "warning" },
  too_large: { letter: "M", words: "too large", tone: "warning" },
  unavailable: { letter: "!", words: "unavailable", tone: "removed" },
  unknown: { letter: "?", words: "not compared", tone: "muted" },
};

/** The engine's reasons are written to follow a colon. */
export function sentence(reason: string): string {
  return visible(reason.charAt(0).toUpperCase() + reason.slice(1) + (reason.endsWith(".") ? "" : "."));
}

/** A change's title, short enough for a sentence. */
export function quoted(title: string): string {
  const letters = [...visible(title)];
  return `“${letters.length > 50 ? `${letters.slice(0, 49).join("")}…` : letters.join("")}”`;
}
