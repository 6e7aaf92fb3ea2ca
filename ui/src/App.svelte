<script lang="ts">
  import { onMount, untrack } from "svelte";

  import ActivityChart from "./components/ActivityChart.svelte";
  import Notice from "./components/common/Notice.svelte";
  import FilePane from "./components/diff/FilePane.svelte";
  import FoldersDialog from "./components/FoldersDialog.svelte";
  import NoSnapshots from "./components/NoSnapshots.svelte";
  import InterruptedBanner from "./components/restore/InterruptedBanner.svelte";
  import PlanDialog from "./components/restore/PlanDialog.svelte";
  import Toast from "./components/restore/Toast.svelte";
  import Sidebar from "./components/Sidebar.svelte";
  import StatusBar from "./components/StatusBar.svelte";
  import Timeline from "./components/timeline/Timeline.svelte";
  import TopBar from "./components/TopBar.svelte";
  import Welcome from "./components/Welcome.svelte";
  import { followEngine } from "./state/events";
  import { library } from "./state/library.svelte";
  import { restorer } from "./state/restorer.svelte";
  import { timeline } from "./state/timeline.svelte";
  import { toasts } from "./state/toasts.svelte";

  let showsFolders = $state(false);

  onMount(() => void followEngine().catch(toasts.fail));

  $effect(() => {
    void [timeline.filter, timeline.zoom];
    untrack(() => Promise.all([timeline.reload(), restorer.reload()]));
  });

  /** A page that has failed may no longer show the truth, so that is never silent. */
  function reportFault(event: Event): void {
    const cause: unknown = event instanceof ErrorEvent ? event.error : (event as PromiseRejectionEvent).reason;
    if (!cause) return;
    document.body.dataset.fault = String(cause);
    toasts.fail(`The window hit a fault of its own (${cause}). Your files are not affected; please restart Backtrail.`);
  }

  /** The web view's own menu offers Back and Reload, which make no sense here. It stays for copying text. */
  function guardContextMenu(event: MouseEvent): void {
    if (!(event.target instanceof HTMLInputElement) && getSelection()?.isCollapsed !== false) event.preventDefault();
  }
</script>

<svelte:window oncontextmenu={guardContextMenu} onerror={reportFault} onunhandledrejection={reportFault} />

{#if library.failure && !library.overview}
  <Notice title="Backtrail cannot read its index" isFailure>
    {library.failure.message}
    {#snippet actions()}<button class="button" onclick={library.reload}>Try again</button>{/snippet}
  </Notice>
{:else if library.isFirstRun}
  <Welcome />
{:else}
  <div class="app">
    <Sidebar onmanage={() => (showsFolders = true)} />
    <main>
      <InterruptedBanner />
      {#if library.overview && library.total === 0}
        <NoSnapshots onmanage={() => (showsFolders = true)} />
      {:else}
        <TopBar />
        <ActivityChart />
        <div class="panes">
          <Timeline />
          <FilePane />
        </div>
      {/if}
    </main>
    <StatusBar />
  </div>
{/if}
<FoldersDialog bind:open={showsFolders} />
<PlanDialog />
<Toast />

<style>
  :root {
    --sidebar-width: clamp(182px, 16vw, 228px);
    --timeline-width: clamp(264px, 27vw, 400px);
  }

  .app {
    display: grid;
    grid-template: minmax(0, 1fr) auto / var(--sidebar-width) minmax(0, 1fr);
    height: 100%;
  }

  main {
    display: flex;
    flex-direction: column;
  }

  .panes {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / var(--timeline-width) minmax(0, 1fr);
    min-height: 0;
  }
</style>
