// Tables and their changes, in words.
import { count, number, visible } from "./format";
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

export function changeSummary({ action, inserted, updated, deleted, alterations }: TableChange): string {
  const rows = Object.entries({ "put back": inserted, "changed back": updated, deleted })
    .filter(([, rows]) => rows > 0)
    .map(([verb, rows]) => `${count(rows, "row")} ${verb}`);
  const parts = [...alterations, ...rows];
  const text = parts.join(", ") || (action === "change" ? "its counter goes back" : "it has no rows");
  return visible(text.replace(/^./, (letter) => letter.toUpperCase()));
}
