// Tables and their changes, in words.
import { count, number } from "./format";
import type { TableChange, TableDiff } from "./wire";

export function differingRows({ missing, changed, extra }: TableDiff): number {
  return missing + changed + extra;
}

export function tableSummary(table: TableDiff): string {
  if (table.status === "dropped" || table.status === "added") return table.status;
  const counts = (["missing", "changed", "extra"] as const).filter((kind) => table[kind] > 0);
  return [
    ...(table.status === "altered" ? ["altered"] : []),
    ...counts.map((kind) => `${number(table[kind])} ${kind}`),
  ].join(", ");
}

export function changeSummary({ action, inserted, updated, deleted }: TableChange): string {
  const rows = Object.entries({ "put back": inserted, "changed back": updated, deleted })
    .filter(([, rows]) => rows > 0)
    .map(([verb, rows]) => `${count(rows, "row")} ${verb}`);
  const parts = [...(action === "alter" ? ["Its definition goes back"] : []), ...rows];
  return parts.join(", ") || (action === "change" ? "Its counter goes back" : "It has no rows");
}
