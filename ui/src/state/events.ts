// Keeps every view in step with what the engine announces.
import { backend } from "../lib/backend";
import { contains } from "../lib/format";
import { coalesced } from "../lib/tasks";
import type { EngineEvent } from "../lib/wire";
import { library } from "./library.svelte";
import { restorer } from "./restorer.svelte";
import { selection } from "./selection.svelte";
import { timeline } from "./timeline.svelte";

/** Rests for as long as it worked, so that a stream of events leaves the engine time for the user. */
function paced(work: () => Promise<unknown>): () => Promise<void> {
  return coalesced(async () => {
    const started = performance.now();
    await work();
    await new Promise((resolve) => setTimeout(resolve, Math.min(2000, 2 * (performance.now() - started))));
  });
}

const reloadLists = paced(() => Promise.all([library.reload(), timeline.reload()]));
const reloadSelection = paced(() => selection.reload());

function reloadAll(): void {
  void reloadLists();
  void reloadSelection();
  void restorer.reload();
}

function handle(event: EngineEvent): void {
  if (event.type === "progress" && event.phase === "searching") {
    library.progress = event;
  } else if (event.type === "progress") {
    restorer.progress = event;
  } else if (event.type === "disk_changed") {
    const open = selection.snapshot?.project;
    if (open && event.projects.some((project) => contains(project, open) || contains(open, project)))
      void reloadSelection();
  } else {
    if (event.type === "search_finished") library.progress = null;
    reloadAll();
  }
}

export async function followEngine(): Promise<void> {
  await backend.onEvent(handle);
  // Whatever happened before we were listening, or while the user was elsewhere, is picked up by looking.
  window.addEventListener("focus", reloadAll);
  reloadAll();
}
