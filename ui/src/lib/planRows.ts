// Turns a restore's plan into the rows of its dialog.
import { ago, moment, sentence, visible } from "./format";
import { changeSummary } from "./tables";
import type { Grade, Preview, Remark } from "./wire";

export interface PlanRow {
  verb: "replace" | "change" | "alter" | "create" | "drop" | "delete" | "skip" | "keep" | "git";
  path: string;
  isFolder?: boolean;
  /** The table, if this row is about one table of the database at `path`. */
  table?: string;
  /** Words for any other part of that database, or of the repository at `path`. */
  part?: string;
  remark?: string;
  grade?: Grade;
}

/** The new folders that get nothing in them, and so have no other row to speak for them. */
function emptyFolders({ create_folders, create }: Preview): string[] {
  const parents = new Set([...create, ...create_folders].map((path) => path.replace(/[/\\][^/\\]*$/, "")));
  return create_folders.filter((folder) => !parents.has(folder));
}

/** A plan as a list. What would surprise comes first: deletions, then what cannot be done. */
export function planRows(preview: Preview, storeTitle: (kind: string) => string): PlanRow[] {
  const remarks = new Map(preview.changed.map((path) => [path, "Changed since."]));
  const grades = new Map(preview.origins.map((origin) => [origin.path, origin]));
  for (const { path, reason } of preview.warnings)
    remarks.set(path, `${remarks.get(path) ?? ""} ${sentence(reason)}`.trim());
  const doubtful = new Set(remarks.keys());
  for (const { path, time, title, store, may_be_older, fidelity, how } of preview.origins) {
    if (fidelity === "approximate") doubtful.add(path);
    const age = `${moment(time)}, ${ago(time)}${may_be_older ? " (may be older)" : ""}`;
    remarks.set(path, `${remarks.get(path) ?? ""} ${storeTitle(store)} · ${age} · ${how ?? visible(title)}`.trim());
  }
  const databases = new Set(preview.tables.map(({ database }) => database));
  const created = new Set(preview.create);
  const explained = (verb: PlanRow["verb"], list: Remark[]): PlanRow[] =>
    list.map(({ path, reason }) =>
      databases.has(path) ? { verb, path, part: reason } : { verb, path, remark: sentence(reason) },
    );
  const tables = preview.tables.map((change): PlanRow => ({
    verb: change.action,
    path: change.database,
    table: change.table,
    remark: changeSummary(change),
  }));
  const writes = preview.write
    .filter((path) => !databases.has(path))
    .map((path): PlanRow => ({
      verb: created.has(path) ? "create" : "replace",
      path,
      remark: remarks.get(path),
      grade: grades.get(path),
    }));
  const folders = [
    ...emptyFolders(preview).map((path): PlanRow => ({ verb: "create", path, isFolder: true })),
    ...preview.chmod_folders.map((path): PlanRow => ({
      verb: "change",
      path,
      isFolder: true,
      remark: "It gets its permissions back.",
    })),
  ];
  return [
    ...preview.delete.map((path): PlanRow => ({ verb: "delete", path, remark: remarks.get(path) })),
    ...preview.delete_folders.map((path): PlanRow => ({ verb: "delete", path, isFolder: true })),
    ...explained("skip", preview.skipped),
    ...preview.refs.map(({ repository, words }): PlanRow => ({ verb: "git", path: repository, part: words })),
    ...tables,
    ...writes.filter((row) => doubtful.has(row.path)),
    ...writes.filter((row) => !doubtful.has(row.path)),
    ...folders,
    ...explained("keep", preview.left),
  ];
}
