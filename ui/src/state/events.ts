// Keeps every view in step with what the engine and the app announce.
import { backend } from "../lib/backend";
import { contains } from "../lib/format";
import { coalesced } from "../lib/tasks";
import type { AppEvent, EngineEvent } from "../lib/wire";
import { files } from "./files.svelte";
import { grep } from "./grep.svelte";
import { library } from "./library.svelte";
import { navigation } from "./navigation.svelte";
import { protector } from "./protector.svelte";
import { restorer } from "./restorer.svelte";
import { retention } from "./retention.svelte";
import { selection } from "./selection.svelte";
import { timeline } from "./timeline.svelte";
import { toasts } from "./toasts.svelte";

/** After each run, waits a multiple of the time it took, so that a stream of events leaves the engine free for the user. */
function paced(work: () => Promise<unknown>, multiple = 2): () => Promise<void> {
  return coalesced(async () => {
    const started = performance.now();
    await work();
    await new Promise((resolve) => setTimeout(resolve, multiple * Math.min(1000, performance.now() - started)));
  });
}

const reloadLists = paced(() => Promise.all([library.reload(), timeline.reload(), navigation.recheck()]));
const reloadLibrary = paced(() => library.reload(), 10);
const reloadSelection = paced(() => selection.reload());
const reloadFiles = paced(() => files.reload());
// Each of these looks at every file that has history.
const recountDeleted = paced(() => files.recount(), 5);
const reloadRetention = paced(() => retention.reload(), 10);
const reloadProtection = paced(() => protector.reload(), 5);

function reloadWhatTheDiskDecides(): void {
  for (const reload of [reloadFiles, recountDeleted, reloadRetention, reloadProtection]) void reload();
}

function reloadAll(): void {
  for (const reload of [reloadLists, reloadSelection, restorer.reload, reloadWhatTheDiskDecides]) void reload();
}

function onEngineEvent(event: EngineEvent): void {
  if (event.type === "progress" && event.phase === "searching") {
    library.progress = event;
  } else if (event.type === "progress") {
    restorer.progress = event;
  } else if (event.type === "disk_changed") {
    const open = selection.snapshot?.project ?? selection.diff?.project;
    if (open && event.projects.some((project) => contains(project, open) || contains(open, project)))
      void reloadSelection();
    // A project may have gone, or come back.
    void reloadLibrary();
    reloadWhatTheDiskDecides();
  } else {
    if (event.type === "search_finished") library.progress = null;
    reloadAll();
  }
}

async function takeOpenRequest(): Promise<void> {
  const request = await backend.takeOpenRequest();
  if (!request) return;
  navigation.dialog = null;
  retention.cancel();
  if (!restorer.isBusy) restorer.review = restorer.travel = null;
  if (request.type === "history") {
    if (request.version) toasts.show({ text: "This file changed after the menu was drawn, so nothing was restored." });
    await navigation.showBrought(request.version);
  } else if (request.type === "plan") {
    restorer.review = { preview: request.preview };
  } else {
    toasts.fail(request.failure);
  }
}

function onAppEvent(event: AppEvent): void {
  if (event.type === "dragging") navigation.isDragging = event.is_over;
  else if (event.type === "matches") grep.take(event.search, event.matches);
  else void takeOpenRequest().catch(toasts.fail);
}

export async function followEvents(): Promise<void> {
  await Promise.all([backend.onEngineEvent(onEngineEvent), backend.onAppEvent(onAppEvent)]);
  // Reloading catches whatever happened before the listeners were set, or while the user was in another window. It
  // waits until the first rows and the chart have loaded, because it would delay them.
  void timeline.follow().then(() => {
    window.addEventListener("focus", reloadAll);
    reloadAll();
  });
  await takeOpenRequest();
}
