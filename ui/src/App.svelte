<!-- The whole page: the sidebar, the current view, and every dialog. -->
<script lang="ts">
  import { onMount, untrack } from "svelte";

  import ActivityChart from "./components/ActivityChart.svelte";
  import Notice from "./components/common/Notice.svelte";
  import Splitter from "./components/common/Splitter.svelte";
  import DropTarget from "./components/files/DropTarget.svelte";
  import NoHistory from "./components/files/NoHistory.svelte";
  import Home from "./components/home/Home.svelte";
  import KeysDialog from "./components/KeysDialog.svelte";
  import LostView from "./components/lost/LostView.svelte";
  import NoSnapshots from "./components/NoSnapshots.svelte";
  import Panes from "./components/Panes.svelte";
  import ProblemsDialog from "./components/ProblemsDialog.svelte";
  import CheckpointDialog from "./components/project/CheckpointDialog.svelte";
  import CoverageDialog from "./components/project/CoverageDialog.svelte";
  import ForgetDialog from "./components/project/ForgetDialog.svelte";
  import ForgetLabelDialog from "./components/project/ForgetLabelDialog.svelte";
  import HookDialog from "./components/project/HookDialog.svelte";
  import ProjectBar from "./components/project/ProjectBar.svelte";
  import ProtectAllDialog from "./components/protection/ProtectAllDialog.svelte";
  import ProtectionView from "./components/protection/ProtectionView.svelte";
  import Banners from "./components/restore/Banners.svelte";
  import PlanDialog from "./components/restore/PlanDialog.svelte";
  import TimeDialog from "./components/restore/TimeDialog.svelte";
  import Toast from "./components/restore/Toast.svelte";
  import ReviewDialog from "./components/retention/ReviewDialog.svelte";
  import FoldersDialog from "./components/settings/FoldersDialog.svelte";
  import SettingsDialog from "./components/settings/SettingsDialog.svelte";
  import Shortcuts from "./components/Shortcuts.svelte";
  import Sidebar from "./components/Sidebar.svelte";
  import StatusBar from "./components/StatusBar.svelte";
  import RepairDialog from "./components/stores/RepairDialog.svelte";
  import StoresView from "./components/stores/StoresView.svelte";
  import RefusalDialog from "./components/tables/RefusalDialog.svelte";
  import Tabs from "./components/Tabs.svelte";
  import TopBar from "./components/TopBar.svelte";
  import { changes, lately } from "./state/changes.svelte";
  import { followEvents } from "./state/events";
  import { files } from "./state/files.svelte";
  import { geometry } from "./state/geometry.svelte";
  import { library } from "./state/library.svelte";
  import { navigation } from "./state/navigation.svelte";
  import { protector } from "./state/protector.svelte";
  import { repair } from "./state/repair.svelte";
  import { restorer } from "./state/restorer.svelte";
  import { retention } from "./state/retention.svelte";
  import { timeline } from "./state/timeline.svelte";
  import { toasts } from "./state/toasts.svelte";

  const isBrought = $derived(navigation.view === "brought");
  const project = $derived(library.overview?.projects.find(({ path }) => path === timeline.project));

  onMount(() => void followEvents().catch(toasts.fail));

  $effect(() => {
    void [timeline.filter, timeline.zoom];
    if (navigation.listsSnapshots || navigation.hasChart) untrack(() => timeline.follow());
  });
  $effect(() => {
    const list = navigation.view === "home" ? lately : navigation.view === "timeline" ? changes : undefined;
    if (list?.filter) untrack(list.reload);
  });
  $effect(() => {
    void timeline.project;
    untrack(() => restorer.reload());
  });
  $effect(() => {
    void files.query;
    untrack(files.reload);
  });
  $effect(() => {
    for (const [pane, width] of Object.entries(geometry.widths))
      document.documentElement.style.setProperty(`--chosen-${pane}`, width === null ? null : `${width}px`);
  });

  /** Shows an uncaught error. A page that has failed may be out of date, so the user must be told. */
  function reportFault(event: Event): void {
    const cause: unknown = event instanceof ErrorEvent ? event.error : (event as PromiseRejectionEvent).reason;
    if (!cause) return;
    document.body.dataset.fault = String(cause);
    toasts.fail(`The window hit a fault of its own (${cause}). Your files are not affected; please restart Backtrail.`);
  }
</script>

<svelte:window onerror={reportFault} onunhandledrejection={reportFault} />

{#if library.failure && !library.overview}
  <Notice title="Backtrail cannot read its index" isFailure>
    {library.failure.message}
    {#snippet actions()}<button class="button" onclick={library.reload}>Try again</button>{/snippet}
  </Notice>
{:else}
  <div class="app">
    <div class="columns">
      <Sidebar />
      <main>
        <TopBar />
        <Banners />
        {#if project}<ProjectBar {project} />{/if}
        <Tabs />
        {#if navigation.hasChart}<ActivityChart />{/if}
        {#if navigation.view === "home"}<Home />
        {:else if navigation.view === "lost"}<LostView />
        {:else if navigation.view === "protection"}<ProtectionView />
        {:else if navigation.view === "stores"}<StoresView />
        {:else if isBrought && !navigation.brought?.some((lookup) => lookup.has_history)}<NoHistory />
        {:else if library.overview && library.total === 0 && navigation.view === "snapshots"}<NoSnapshots />
        {:else}<Panes />{/if}
      </main>
      <Splitter pane="sidebar" label="Width of the sidebar" />
    </div>
    <StatusBar />
  </div>
{/if}
<FoldersDialog />
<ProblemsDialog />
<KeysDialog />
{#if navigation.isOpen("settings")}<SettingsDialog />{/if}
{#if retention.isReviewing && retention.limits}<ReviewDialog limits={retention.limits} />{/if}
{#if restorer.travel}<TimeDialog travel={restorer.travel} />{/if}
{#if protector.hookChange}
  <HookDialog {...protector.hookChange} />
{:else if protector.coverage}
  <CoverageDialog coverage={protector.coverage} />
{/if}
{#if protector.checkpointing}<CheckpointDialog project={protector.checkpointing} />{/if}
{#if protector.forgetting}<ForgetDialog plan={protector.forgetting} />{/if}
{#if protector.forgettingLabel}<ForgetLabelDialog {...protector.forgettingLabel} />{/if}
{#if repair.isRunning || repair.report}<RepairDialog />{/if}
{#if restorer.refusal}<RefusalDialog {...restorer.refusal} />{/if}
{#if protector.allPlan}<ProtectAllDialog plan={protector.allPlan} />{/if}
{#if !restorer.isInline}<PlanDialog />{/if}
<Shortcuts />
<Toast />
<DropTarget />

<style>
  /* However wide they were dragged, a smaller window still has room for the diff. */
  :root {
    --sidebar-width: clamp(160px, var(--chosen-sidebar, clamp(176px, 15.4vw, 228px)), 25vw);
    --list-width: clamp(240px, var(--chosen-list, clamp(280px, 27vw, 420px)), 100vw - var(--sidebar-width) - 354px);
  }

  .app,
  main {
    display: flex;
    flex-direction: column;
    height: 100%;
  }

  .columns {
    position: relative;
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / var(--sidebar-width) minmax(0, 1fr);
    min-height: 0;
  }
</style>
