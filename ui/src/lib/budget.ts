// A project's budget for ignored and large files, in words.
import { count, size, visible, within } from "./format";
import type { Budget } from "./wire";

export function budgetUse({ used, limit }: Budget): string {
  return `${size(used)} of ${size(limit)} used for ignored and large files`;
}

/** Names the largest of what did not fit, and counts the rest. */
export function unfitSummary(project: string, { unfit: [largest, ...rest] }: Budget): string {
  if (!largest) return "";
  const name = visible(within(project, largest.path));
  const what = largest.files > 1 ? `${count(largest.files, "file")} in ${name}` : name;
  const others = rest.reduce((sum, { files }) => sum + files, 0);
  return `${what} (${size(largest.bytes)})${others > 0 ? ` and ${count(others, "other file")}` : ""} did not fit`;
}
