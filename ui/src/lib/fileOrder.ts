// Orders the files of a snapshot for its list.
import type { ComparedFile } from "./wire";

/** The order of statuses in a list: damaged files first, and identical or unreadable ones last. */
function rank({ status }: ComparedFile): number {
  return { deleted: 0, modified: 1, added: 3, unavailable: 4, unknown: 4, identical: 5 }[status as string] ?? 2;
}

/** Rows that are listed already keep their places, so that none moves from under the pointer as files are restored. */
export function inPlace(listed: ComparedFile[], fresh: ComparedFile[]): ComparedFile[] {
  const unplaced = fresh.toSorted((a, b) => rank(a) - rank(b));
  const byPath = new Map(unplaced.map((file) => [file.path, file]));
  const kept = listed.flatMap((file): ComparedFile[] => {
    const now = byPath.get(file.path);
    byPath.delete(file.path);
    // The comparison of a whole tree leaves out identical files.
    return now ? [now] : file.state === "present" ? [{ ...file, status: "identical", added: null, removed: null }] : [];
  });
  return [...kept, ...byPath.values()];
}
