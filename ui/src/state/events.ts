// Keeps every view in step with what the engine and the app announce.
import { backend } from "../lib/backend";
import { contains } from "../lib/format";
import { coalesced } from "../lib/tasks";
import type { AppEvent, EngineEvent } from "../lib/wire";
import { changes, lately } from "./changes.svelte";
import { damage } from "./damage.svelte";
import { files } from "./files.svelte";
import { grep } from "./grep.svelte";
import { library } from "./library.svelte";
import { navigation } from "./navigation.svelte";
import { protector } from "./protector.svelte";
import { restorer } from "./restorer.svelte";
import { retention } from "./retention.svelte";
import { reviewer } from "./reviewer.svelte";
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

/** Only the list on show is loaded. The others are when they are next shown. */
const reloadChanges = paced(async () => {
  if (navigation.view === "home") await lately.reload();
  if (navigation.view === "timeline") await changes.reload();
});
const reloadLists = paced(() => {
  timeline.expire();
  const needsSnapshots = navigation.listsSnapshots || navigation.hasChart;
  return Promise.all([library.reload(), needsSnapshots && timeline.follow(), navigation.recheck()]);
});
const reloadLibrary = paced(() => library.reload(), 10);
const reloadSelection = paced(() => Promise.all([selection.reload(), reviewer.reload()]));
const reloadLosses = paced(() => damage.reloadLosses(), 4);
const reloadFiles = paced(() => files.reload());
// Each of these looks at every file that has history.
const reloadLost = paced(() => damage.reloadGroups(), 5);
const reloadRetention = paced(() => retention.reload(), 10);
const reloadProtection = paced(() => Promise.all([protector.reload(), library.reloadAgents()]), 5);

function reloadWhatTheDiskDecides(): void {
  for (const reload of [reloadChanges, reloadLosses, reloadFiles, reloadLost, reloadRetention, reloadProtection])
    void reload();
}

function reloadAll(): void {
  for (const reload of [reloadLists, reloadSelection, restorer.reload, reloadWhatTheDiskDecides]) void reload();
}

function onEngineEvent(event: EngineEvent): void {
  if (event.type === "progress" && (event.phase === "searching" || event.phase === "reading")) {
    library.progress = event;
  } else if (event.type === "progress" && event.phase === "upgrading") {
    library.upgraded = event.done === event.total ? null : event.done;
  } else if (event.type === "progress") {
    restorer.progress = event;
  } else if (event.type === "disk_changed") {
    const open = selection.snapshot?.project ?? selection.diff?.project ?? reviewer.review?.change.project;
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
  if (request.type === "history" && request.change) {
    navigation.showChange(request.change);
  } else if (request.type === "history") {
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
  // waits until the first rows have loaded, because it would delay them.
  void lately.reload().then(() => {
    window.addEventListener("focus", reloadAll);
    reloadAll();
  });
  await takeOpenRequest();
}
